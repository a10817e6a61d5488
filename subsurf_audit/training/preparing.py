"""``prepare``: harmonises all that a study's training and prediction will read."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from zarr.storage import MemoryStore

from subsurf_audit.scheduler import use_scheduler
from subsurf_audit.training.chunks import restore_files
from subsurf_audit.training.raw import BACKGROUND, TARGET
from subsurf_audit.training.store import Store
from subsurf_contracts.base import Days
from subsurf_contracts.errors import ContractError, InputError, file_errors
from subsurf_contracts.loading import StudyLike, load_study


@dataclass(frozen=True)
class Prepared:
    """What the prepared folder holds: ``NAME/YEAR.zarr`` for each source, and ``bathymetry.zarr``."""

    folder: Path
    days: dict[str, Days]
    new_days: dict[str, int]
    """How many days or months of each source this call harmonised. The others were up to date and undamaged."""
    empty_days: dict[str, int]
    """How many have no value, even with gaps filled: no file has the day, or it has half of its stamps or fewer."""
    simulated: bool
    fullest_day: date
    """The earliest day in a window on which the most sources have a value."""


@file_errors()
def prepare(study: StudyLike, *, scheduler: str | None = None) -> Prepared:
    """Harmonise the inputs up to their newest day, the target on the fit and stop windows, and the bathymetry.

    Parameters
    ----------
    study : Study, str, path or dict
        The study, as :func:`~subsurf_audit.load_study` takes it.
    scheduler : str, optional
        The address of a Dask cluster. By default, the work is done on this machine's threads.

    Returns
    -------
    Prepared
        The folder, and for each source its days and how many of them are new or empty.

    Raises
    ------
    ContractError
        For unknown units, impossible values, or a source that yields no value.

    Examples
    --------
    >>> import subsurf_pipeline as pipeline
    >>> pipeline.prepare("study.toml").empty_days  # doctest: +SKIP
    """
    store = Store(load_study(study))
    days = {name: due_days(store, name) for name in store.origins if name in (*store.study.inputs, TARGET)}
    if not days:
        raise InputError(f"{store.study.file} has nothing to prepare. Add [inputs.NAME] tables and a [target].")
    with use_scheduler(scheduler):
        new_days = store.update(days)
    steps, present = store.nodes.steps, {name: store.contents(name, span) != 0 for name, span in days.items()}
    if empty := [_why_empty(store, name, days[name]) for name, has_values in present.items() if not has_values.any()]:
        raise ContractError("\n".join(empty))
    if BACKGROUND in store.origins and not np.isfinite(store.background).any():
        raise ContractError(
            "background has no value in the study's region and at its depths. Give one that covers them."
        )
    attrs = {"units": "m", "long_name": "mean depth of the water around the node"}
    seabed = xr.DataArray(store.seabed, store.nodes.coords(), ("lat", "lon"), name="bathymetry", attrs=attrs)
    files: dict[str, Any] = {}
    seabed.to_zarr(MemoryStore(files), mode="w", consolidated=False)
    restore_files(store.folder / "bathymetry.zarr", {name: file.to_bytes() for name, file in files.items()})
    full, sources = np.unique(
        np.concatenate([steps.each(days[name])[has] for name, has in present.items()]), return_counts=True
    )
    opens = np.datetime64(min(span.first for span in store.study.windows.declared().values()))
    fullest = full[np.argmax(2 * sources + (full >= opens))].item()
    empty_days = {name: int((~has_values).sum()) for name, has_values in present.items()}
    return Prepared(store.folder, days, new_days, empty_days, store.simulated(days), fullest)


def _why_empty(store: Store, name: str, days: Days) -> str:
    index, noun = store.file_index(name), store.nodes.steps.noun
    cause = (
        f"Its files cover no sea in the region, or no {noun} has more than half of its stamps"
        if index.serving(days)
        else f"None of its {len(index.files):,} files is of those days"
    )
    return f"{store.origins[name].key} yields no value for {days}. {cause}. Add files, or correct the study."


def due_days(store: Store, name: str) -> Days:
    """The days of a source that are worth harmonising ahead of their use."""
    windows, steps = store.study.windows, store.nodes.steps
    first = next(iter(windows.declared().values()))
    if name == TARGET:
        return Days(min(first.first, (windows.stop or first).first), max(first.last, (windows.stop or first).last))
    opens = min(days.first for days in windows.declared().values())
    span = steps.with_lead(Days(opens, store.last_day(name) or windows.test.last), store.study.training.history - 1)
    if span.last < span.first:
        raise InputError(f"inputs.{name} ends on {span.last}, before the study's first window ({first}).")
    return span


def fields_on(study: StudyLike, day: date) -> dict[str, xr.DataArray]:
    """Each input and the bathymetry on one day, to look at, and the middle depth of the background and target."""
    store = Store(load_study(study))
    one, middle = store.nodes.steps.checked(day, day), len(store.nodes.depths) // 2
    fields = {name: store.daily(name, one).values[0] for name in store.study.input_names}
    units = [store.origins[name].unit for name in fields]
    if TARGET in store.origins and (days := due_days(store, TARGET)).first <= day <= days.last:
        fields[f"{TARGET} at {store.nodes.depths[middle]:g} m"] = store.daily(TARGET, one).values[0, middle]
        units.append(store.origins[TARGET].unit)
    if BACKGROUND in store.origins:
        fields[f"{BACKGROUND} at {store.nodes.depths[middle]:g} m"] = store.background[day.month - 1, middle]
        units.append(store.origins[BACKGROUND].unit)
    fields["bathymetry"] = np.where(store.seabed > 0, store.seabed, np.nan)
    return {
        name: xr.DataArray(values, store.nodes.coords(), ("lat", "lon"), attrs={"units": unit})
        for (name, values), unit in zip(fields.items(), [*units, "m"], strict=True)
    }
