"""``prepare``: harmonises all that a study's training and prediction will read."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from zarr.storage import MemoryStore

from subsurf_audit.scheduler import use_scheduler
from subsurf_audit.training.nodes import checked_days, length, with_lead
from subsurf_audit.training.raw import TARGET
from subsurf_audit.training.store import Store
from subsurf_audit.training.year_stores import restore_files
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError, file_errors
from subsurf_contracts.loading import StudyLike, load_study
from subsurf_contracts.pipeline import HISTORY_DAYS
from subsurf_contracts.quantities import INPUTS


@dataclass(frozen=True)
class Prepared:
    """What the prepared folder holds: ``NAME/YEAR.zarr`` for each source, and ``bathymetry.zarr``."""

    folder: Path
    days: dict[str, Days]
    new_days: dict[str, int]
    """How many days of each source this call harmonised. The others were up to date and undamaged."""
    empty_days: dict[str, int]
    """How many have no value, even with gaps filled: no file has the day, or it has half of its stamps or fewer."""
    simulated: bool


@file_errors()
def prepare(study: StudyLike, *, scheduler: str | None = None) -> Prepared:
    """Harmonise the inputs up to their newest day, the target on the fit and stop windows, and the bathymetry.

    ``scheduler`` is the address of a Dask scheduler; by default the work is done on this machine's threads. Raises
    ``ContractError`` for unknown units or impossible values.
    """
    store = Store(load_study(study))
    days = {name: due_days(store, name) for name in store.origins if name in INPUTS or name == TARGET}
    if not days:
        raise InputError(f"{store.study.file} has nothing to prepare. Add [inputs.NAME] tables and a [target].")
    with use_scheduler(scheduler):
        new_days = store.update(days)
    attrs = {"units": "m", "long_name": "mean depth of the water around the node"}
    seabed = xr.DataArray(store.seabed, store.nodes.coords(), ("lat", "lon"), name="bathymetry", attrs=attrs)
    files: dict[str, Any] = {}
    seabed.to_zarr(MemoryStore(files), mode="w", consolidated=False)
    restore_files(store.folder / "bathymetry.zarr", files)
    empty_days = {name: int((store.contents(name, span) == 0).sum()) for name, span in days.items()}
    return Prepared(store.folder, days, new_days, empty_days, store.simulated(days))


def due_days(store: Store, name: str) -> Days:
    """The days of a source that are worth harmonising ahead of their use."""
    windows = store.study.windows
    first = next(iter(windows.declared().values()))
    if name == TARGET:
        return Days(first.first, max(first.last, (windows.stop or first).last))
    span = with_lead(Days(first.first, store.last_day(name) or windows.test.last), HISTORY_DAYS - 1)
    if length(span) < 1:
        raise InputError(f"inputs.{name} ends on {span.last}, before the study's first window ({first}).")
    return span


def fields_on(study: StudyLike, day: date) -> dict[str, xr.DataArray]:
    """Each input and the bathymetry on one day, to look at, and the target's middle depth if it is prepared then."""
    store, one = Store(load_study(study)), checked_days(day, day)
    fields = {name: store.daily(name, one).values[0] for name in store.origins if name in INPUTS}
    units = [store.origins[name].unit for name in fields]
    if TARGET in store.origins and (days := due_days(store, TARGET)).first <= day <= days.last:
        middle = len(store.nodes.depths) // 2
        fields[f"{TARGET} at {store.nodes.depths[middle]:g} m"] = store.daily(TARGET, one).values[0, middle]
        units.append(store.origins[TARGET].unit)
    fields["bathymetry"] = np.where(store.seabed > 0, store.seabed, np.nan)
    return {
        name: xr.DataArray(values, store.nodes.coords(), ("lat", "lon"), attrs={"units": unit})
        for (name, values), unit in zip(fields.items(), [*units, "m"], strict=True)
    }
