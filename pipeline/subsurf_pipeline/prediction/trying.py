"""``train --trial``: every step of the pipeline on a few weeks of a study, so that its errors come in minutes."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from subsurf_audit import Outcome
from subsurf_audit.training import Store
from subsurf_contracts.base import Days
from subsurf_contracts.loading import StudyLike, load_study
from subsurf_contracts.study import Study
from subsurf_pipeline.bundles.blending import blend
from subsurf_pipeline.bundles.training import train
from subsurf_pipeline.prediction.predicting import Predicted, predict

_BRIEF = {"epochs": 2, "ensemble": 2, "trees": 10}
_STEPS = {"daily": (28, 14), "monthly": (12, 3)}
"""How many are kept of the fit window, and of the stop and blend windows."""


def trial(
    study: StudyLike,
    *,
    device: str | None = None,
    compiled: bool | None = None,
    on_gates: Callable[[list[Outcome]], object] = lambda _: None,
) -> Predicted:
    """Train, blend and predict briefly, in the folder ``trial`` inside the training folder.

    The study's own members, bundle and predictions are left as they are, and no test label is read.

    Parameters
    ----------
    study : Study, str or path
        A study that could be trained on, except that its fit window may be shorter than a year.
    device, compiled, on_gates
        As for :func:`train`.

    Returns
    -------
    Predicted
        The file with the trial's prediction for the start of the stop window.

    Raises
    ------
    ContractError, InputError
        Whatever ``train``, ``blend`` or ``predict`` would raise on those days.

    Examples
    --------
    >>> import subsurf_pipeline as pipeline
    >>> pipeline.trial("study.toml").path  # doctest: +SKIP
    """
    short = _shortened(load_study(study))
    train(short, device=device, compiled=compiled, on_gates=on_gates)
    blend(short, device=device)
    out = short.file.parent / short.training.folder / "prediction.nc"
    return predict(short, out, days="stop", device=device, compiled=compiled)


def _shortened(study: Study) -> Study:
    steps = Store(study).nodes.steps  # which also claims the training folder, before anything is put inside it
    of_fit, of_others = _STEPS[study.training.step]
    windows = {
        name: Days(days.first, min(days.last, steps.step(days.first, of_others - 1).last))
        for name, days in study.windows.declared().items()
        if name in ("stop", "blend")
    }
    # Under a split by float the windows overlap, and the floats may be of the stop window's days alone.
    fit = study.windows["fit"]
    last = windows["stop"].last if "stop" in windows and fit.first <= windows["stop"].last <= fit.last else fit.last
    windows["fit"] = Days(max(fit.first, steps.step(last, 1 - of_fit).first), last)
    folder = PurePath(study.training.folder) / "trial"
    keys: dict[str, Any] = {
        **{f"windows.{name}": list(days) for name, days in windows.items()},
        "training": {"trial": True, "harmonics": 0, "folder": str(folder)},
        "bundle": {"path": str(folder / "bundle"), "digest": None},
        "require.min_rows": 1,
    }
    for name, member in study.members.items():
        keys |= {f"members.{name}.{key}": most for key, most in _BRIEF.items() if getattr(member, key) > most}
    return study.replace(keys)
