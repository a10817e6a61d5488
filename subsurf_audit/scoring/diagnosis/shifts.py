"""Reads a field at other places and times than the floats', and measures whether it then fits better."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from subsurf_audit.common.arrays import FloatArray, IntArray, TimeArray
from subsurf_audit.scoring.diagnosis.evidence import RESOLVED, Evidence, ReadableGrid, degrees_east
from subsurf_audit.scoring.diagnosis.significance import Estimate, centred, column_means, ratio, where_finite

_MAX_SCALED_SQUARE = 9.0
"""A row's squared error counts up to this many times its depth's mean, so that moving off a local defect is no gain."""
_WORSE_DEPTHS = 0.25
"""The share of the depths, weighted by their rows, at which a true shift may fit worse by chance."""
_ROUNDING = 1e-6


class Shift(NamedTuple):
    """Where a field is read for each profile: mirrored about the middle of its axes, and then shifted."""

    north: float = 0
    east: float = 0
    later: int = 0
    """In the field's steps."""
    flip_lat: bool = False
    flip_lon: bool = False

    def times(self, factor: int) -> "Shift":
        """The shift repeated ``factor`` times, or reversed."""
        return self._replace(north=factor * self.north, east=factor * self.east, later=factor * self.later)


NO_SHIFT = Shift()


def read_shifted(
    field: ReadableGrid, evidence: Evidence, levels: IntArray, shifts: Iterable[Shift]
) -> dict[Shift, FloatArray]:
    """The field (profiles, levels) under each shift, from one read."""
    shifts = list(dict.fromkeys(shifts))
    lat = np.concatenate([_shifted_degrees(evidence.lat, field.lat, shift.flip_lat, shift.north) for shift in shifts])
    lon = np.concatenate([_shifted_degrees(evidence.lon, field.lon, shift.flip_lon, shift.east) for shift in shifts])
    time = np.concatenate([_shifted_time(evidence.time, field, shift.later) for shift in shifts])
    values = field.read(lat, lon, time, evidence.depths[levels])
    # They are summed by level many times over, which is fastest when each level's values lie together.
    return dict(zip(shifts, map(np.asfortranarray, np.split(values, len(shifts))), strict=True))


def gain(before: FloatArray, after: FloatArray, groups: IntArray) -> Estimate:
    """The share of the errors' variance that is lost from ``before`` to ``after``, on the rows that have both.

    Both are (profiles, depths), and ``groups`` gives each profile's float, box or period.
    Each depth has equal weight, and its bias is taken out: any shift along a mean gradient would cancel some bias.
    """
    old, new = _scaled_squares(before, after)
    return ratio(old - new, old, groups)


def improves_most_depths(before: FloatArray, after: FloatArray, evidence: Evidence) -> bool:
    """Whether the errors fall from ``before`` to ``after`` down the whole column, once each depth's tilt is removed.

    A wrong position displaces every level alike. An honest model's error across the basin can look like a shift too,
    but a plane in latitude and longitude explains most of it, and the rest favours other shifts at other depths.
    """
    plane = np.column_stack([np.ones(len(evidence.lat)), evidence.lat, degrees_east(evidence.lon, evidence.lon[0])])
    errors = np.stack([before, after], axis=-1)
    for level in errors.swapaxes(0, 1):
        rows = np.isfinite(level).all(axis=1)
        level[rows] -= plane[rows] @ np.linalg.lstsq(plane[rows], level[rows])[0]
    old, new = _scaled_squares(errors[..., 0], errors[..., 1])
    counts = np.isfinite(old).sum(axis=0)
    return bool(counts[column_means(new - old) > _ROUNDING].sum() <= _WORSE_DEPTHS * counts.sum())


def _scaled_squares(before: FloatArray, after: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Both squared errors on their shared rows, without each depth's bias and in units of its variance."""
    old, new = centred(where_finite(before, after)) ** 2, centred(where_finite(after, before)) ** 2
    scale = np.maximum(column_means(old + new) / 2, RESOLVED**2)
    return np.minimum(old / scale, _MAX_SCALED_SQUARE), np.minimum(new / scale, _MAX_SCALED_SQUARE)


def best_shift(errors: dict[Shift, FloatArray], shifts: Sequence[Shift], float_index: IntArray, chance: float) -> Shift:
    """The one of ``shifts`` with the most gain. One that loses over half of the rows is ranked by its lower bound."""

    def merit(shift: Shift) -> float:
        gained = gain(errors[NO_SHIFT], errors[shift], float_index)
        keeps_most = np.isfinite(errors[shift]).sum() > 0.5 * np.isfinite(errors[NO_SHIFT]).sum()
        return gained.value - (0 if keeps_most else gained.margin(chance))

    return max(shifts, key=merit)


def _shifted_degrees(degrees: FloatArray, ends: tuple[float, float], flip: bool, shift: float) -> FloatArray:
    return (sum(ends) - degrees if flip else degrees) + shift


def _shifted_time(time: TimeArray, field: ReadableGrid, steps: int) -> TimeArray:
    by_month = field.step == "month" and steps != 0
    later: TimeArray = time.astype("datetime64[M]") + steps if by_month else time + np.timedelta64(steps, "D")
    return later.astype(time.dtype)
