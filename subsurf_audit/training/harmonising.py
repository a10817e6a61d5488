"""From a provider's fields to daily ones on the study's nodes, in standard units, with gaps filled from the past."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from subsurf_audit.common.arrays import Float32Array
from subsurf_audit.grids import depth_stencil
from subsurf_audit.physics.teos import to_in_situ
from subsurf_audit.training.nodes import Nodes, length, pieces, with_lead, within
from subsurf_audit.training.raw import SALINITY, Origin, Raw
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
    """One field for each day: (time, lat, lon), or (time, depth, lat, lon) for the target."""

    values: Float32Array
    age: NDArray[np.int8] | None
    """For an input: how many days old each value is. It is above 0 where a gap was filled."""


def harmonise(origin: Origin, read: Reader, days: Days, nodes: Nodes) -> Daily:
    """A source on ``days``. No later day is read."""
    if not isinstance(origin.source, TemperatureSource):
        span = with_lead(days, origin.max_gap_days)
        values, age = fill_gaps(_on_nodes(read(origin.name, span), span, nodes, deep=False), origin.max_gap_days)
        return Daily(values[within(days, span)], age[within(days, span)])
    return Daily(np.concatenate([_in_situ(origin, read, some, nodes) for some in pieces(days, _DEEP_DAYS)]), None)


def fill_gaps(values: Float32Array, limit: int) -> tuple[Float32Array, NDArray[np.int8]]:
    """Carry each cell's latest value forward for at most ``limit`` days, in place. Returns the ages too."""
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
        raise ContractError(f"target is {source.temperature} temperature, and has no salinity to convert it with")
    celsius = _on_nodes(read(origin.name, days), days, nodes, deep=True)
    if source.temperature == "in_situ":
        return celsius
    salinity = _on_nodes(read(SALINITY, days), days, nodes, deep=True)
    place = {"depth": nodes.depths[:, None, None], "lat": nodes.lat[:, None], "lon": nodes.lon}
    return to_in_situ(celsius, source.temperature, salinity=salinity, **place).astype(np.float32)


def _on_nodes(raw: Raw | None, days: Days, nodes: Nodes, *, deep: bool) -> Float32Array:
    result = np.full((length(days), len(nodes.depths) if deep else 1, *nodes.shape), np.nan, dtype=np.float32)
    if raw is not None and len(raw.values):
        served = np.flatnonzero(raw.serves.any(axis=1))
        if raw.stamps_a_day > 1:
            means = np.stack([_daily_mean(raw.values[raw.serves[day]], raw.stamps_a_day) for day in served])
            fields = regrid(means, raw.lat, raw.lon, nodes)
        else:
            fields = regrid(raw.values, raw.lat, raw.lon, nodes)[raw.serves[served].argmax(axis=1)]
        if raw.levels is not None and raw.reached is not None:
            z = depth_stencil(raw.levels, nodes.depths, surface=True)
            weight = np.where(z.inside & raw.reached, z.weight, np.nan).astype(np.float32)[:, None, None]
            fields = fields[:, z.lower] * (1 - weight) + fields[:, z.upper] * weight
        result[served] = units.to_standard(fields, raw.unit, raw.dimension)
    return result if deep else result[:, 0]


def _daily_mean(fields: Float32Array, stamps_a_day: int) -> Float32Array:
    """A cell needs more than half of the day's stamps: fewer would pass a part of the daily cycle off as its mean."""
    if 2 * len(fields) > stamps_a_day and not np.isnan(mean := fields.mean(axis=0)).any():
        return np.asarray(mean)
    count = (~np.isnan(fields)).sum(axis=0, dtype=np.float32)
    return np.asarray(np.nansum(fields, axis=0) / np.where(2 * count > stamps_a_day, count, np.nan))
