"""From a provider's fields to the study's nodes and time step, in standard units, with gaps filled from the past."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from subsurf_audit.common.arrays import Float32Array
from subsurf_audit.common.steps import DAILY
from subsurf_audit.grids import depth_stencil
from subsurf_audit.physics.teos import to_in_situ
from subsurf_audit.training.nodes import Nodes
from subsurf_audit.training.raw import VALUES_AT_ONCE, Origin, Raw
from subsurf_audit.training.regridding import regrid
from subsurf_contracts import units
from subsurf_contracts.base import Days
from subsurf_contracts.errors import ContractError
from subsurf_contracts.sources import TemperatureSource

Reader = Callable[[str, Days], Raw | None]
"""Gives a source's raw fields for some days, or ``None`` if it has no file for them."""

_DEEP_DAYS = 8
"""A fine reanalysis is read this many days at a time, which bounds memory."""


class Daily(NamedTuple):
    """One field for each step: (time, lat, lon), or (time, depth, lat, lon) for the target."""

    values: Float32Array
    age: NDArray[np.int8] | None
    """For an input: how many steps old each value is. It is above 0 where a gap was filled."""

    @classmethod
    def joined(cls, parts: "list[Daily]", axis: int) -> "Daily":
        """Consecutive runs of days, or bands of latitude, as one."""
        if len(parts) == 1:
            return parts[0]
        ages = [part.age for part in parts if part.age is not None]
        return cls(np.concatenate([part.values for part in parts], axis), np.concatenate(ages, axis) if ages else None)


def harmonise(origin: Origin, read: Reader, days: Days, nodes: Nodes, *, values_a_day: int = 1) -> Daily:
    """A source on ``days``. No later day is read. ``values_a_day``, the size of its raw fields, bounds each read."""
    steps, at_once = nodes.steps, max(1, VALUES_AT_ONCE // values_a_day)
    if origin.is_deep:
        runs = steps.pieces(days, 1 if steps.monthly else min(at_once, _DEEP_DAYS))
        return Daily(np.concatenate([_in_situ(origin, read, run, nodes) for run in runs]), None)
    gap = steps.in_days(origin.max_gap_days)
    span = steps.with_lead(days, gap)
    runs = steps.pieces(span, 1 if steps.monthly and origin.source.time == "daily" else at_once)
    fields = np.concatenate([_on_nodes(read(origin.name, run), run, nodes, deep=False) for run in runs])
    values, age = fill_gaps(fields, gap)
    return Daily(values[steps.within(days, span)], age[steps.within(days, span)])


def fill_gaps(values: Float32Array, limit: int) -> tuple[Float32Array, NDArray[np.int8]]:
    """Carry each cell's latest value forward for at most ``limit`` steps, in place. Returns the ages too."""
    age = np.zeros(values.shape, dtype=np.int8)
    missing = np.isnan(values)
    for day in range(1, len(values)):
        carried = missing[day] & ~missing[day - 1] & (age[day - 1] < limit)
        if carried.any():
            values[day][carried], age[day][carried] = values[day - 1][carried], age[day - 1][carried] + 1
            missing[day] &= ~carried
    return values, age


def _in_situ(origin: Origin, read: Reader, days: Days, nodes: Nodes) -> Float32Array:
    source = origin.source
    assert isinstance(source, TemperatureSource)
    if source.temperature != "in_situ" and source.salinity is None:
        raise ContractError(f"{origin.key} is {source.temperature} temperature, and has no salinity to convert it with")
    celsius = _on_nodes(read(origin.name, days), days, nodes, deep=True)
    if source.temperature == "in_situ":
        return celsius
    salinity = _on_nodes(read(origin.salinity, days), days, nodes, deep=True)
    place = {"depth": nodes.depths[:, None, None], "lat": nodes.lat[:, None], "lon": nodes.lon}
    return to_in_situ(celsius, source.temperature, salinity=salinity, **place).astype(np.float32)


def _on_nodes(raw: Raw | None, days: Days, nodes: Nodes, *, deep: bool) -> Float32Array:
    result = np.full(
        (nodes.steps.count(days), len(nodes.depths) if deep else 1, *nodes.shape), np.nan, dtype=np.float32
    )
    if raw is not None and len(raw.values):
        starts = DAILY.index(nodes.steps.each(days), days)
        serves = np.logical_or.reduceat(raw.serves, starts)
        served, usual = np.flatnonzero(serves.any(axis=1)), np.diff(starts, append=len(raw.serves)) * raw.stamps_a_day
        if max(usual.max(), serves.sum(axis=1).max()) > 1:
            means = [_mean(raw.values[serves[at]], usual[at] or serves[at].sum()) for at in served]
            fields = regrid(np.stack(means), raw.lat, raw.lon, nodes)
        else:
            fields = regrid(raw.values, raw.lat, raw.lon, nodes)[serves[served].argmax(axis=1)]
        if raw.levels is not None and raw.reached is not None:
            z = depth_stencil(raw.levels, nodes.depths, surface=True)
            weight = np.where(z.inside & raw.reached, z.weight, np.nan).astype(np.float32)[:, None, None]
            fields = fields[:, z.lower] * (1 - weight) + fields[:, z.upper] * weight
        result[served] = units.to_standard(fields, raw.unit, raw.dimension) if raw.dimension else fields
    return result if deep else result[:, 0]


def _mean(fields: Float32Array, usual: int) -> Float32Array:
    """A cell needs more than half of the step's ``usual`` stamps: fewer would pass a part of it off as its mean."""
    if 2 * len(fields) > usual and not np.isnan(mean := fields.mean(axis=0)).any():
        return np.asarray(mean)
    count = (~np.isnan(fields)).sum(axis=0, dtype=np.float32)
    return np.asarray(np.nansum(fields, axis=0) / np.where(2 * count > usual, count, np.nan))
