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
    """Write a simulated study into ``folder`` and audit it. With ``train``, the pipeline makes its candidate."""
    folder = Path(folder)
    writers = (
        [each.train_demo for each in plugins.installed().values() if each.train_demo] if train else [write_audit_study]
    )
    if not writers:
        raise InputError('Training needs the pipeline: install subsurf-audit with the extra "pipeline".')
    return run(writers[0](folder), reports=[folder / REPORT])
