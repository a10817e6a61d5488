"""The demo: the whole job on a simulated ocean."""

from os import PathLike
from pathlib import Path

from subsurf_audit.harness import plugins
from subsurf_audit.harness.running import run
from subsurf_audit.results.model import Results
from subsurf_audit.simulate import write_audit_study
from subsurf_contracts.errors import InputError

REPORT = "run/report.html"


def demo(folder: str | PathLike[str], *, train: bool = False) -> Results:
    """Write a simulated study into a folder, and audit it.

    Parameters
    ----------
    folder : str or path
        Where the simulated files, ``study.toml`` and the run go. The report is ``run/report.html``.
    train : bool, default False
        Train the candidate with the pipeline, which needs the extra ``pipeline``. By default it is simulated too.

    Returns
    -------
    Results
        The run's results. They say nothing about the real ocean.

    Raises
    ------
    InputError
        If a file that no demo wrote is in the way, or ``train`` is asked for without the pipeline.

    Examples
    --------
    >>> import subsurf_audit as audit
    >>> audit.demo("demo").simulated  # doctest: +SKIP
    True
    """
    folder = Path(folder)
    writers = (
        [each.train_demo for each in plugins.installed().values() if each.train_demo] if train else [write_audit_study]
    )
    if not writers:
        raise InputError('Training needs the pipeline: install subsurf-audit with the extra "pipeline".')
    return run(writers[0](folder), reports=[folder / REPORT])
