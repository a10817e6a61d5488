"""From levels to labels, as pure functions that other code can recombine into variants of the rules."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from subsurf_audit.common.arrays import BoolArray, FloatArray, IntArray
from subsurf_audit.labels.levels import Levels, Readings
from subsurf_audit.physics.teos import depth_from_pressure
from subsurf_contracts.protocol import Truth


class Casts(NamedTuple):
    """The valid levels of ``profiles`` profiles, sorted by profile and then strictly by pressure."""

    profiles: int
    profile: IntArray
    pressure: FloatArray
    """In dbar."""
    depth: FloatArray
    """In metres. ``casts._replace(depth=casts.pressure)`` reads dbar as metres."""
    value: FloatArray
    extremes: tuple[FloatArray, ...] = ()
    """Where any pressure was repeated: the least and the greatest of the readings behind each value."""


class Brackets(NamedTuple):
    """For each profile and depth: the nearest levels in metres, NaN where there is none, and the value between them."""

    value: FloatArray
    above: FloatArray
    below: FloatArray


def flagged(flags: ArrayLike, truth: Truth) -> BoolArray:
    """Where a quality flag is one that ``truth`` admits."""
    return np.asarray(np.logical_or.reduce([np.equal(flags, flag) for flag in truth.flags]))


def valid_levels(levels: Levels, truth: Truth, *, raw: bool = False) -> Casts:
    """The levels that count under ``truth``, with repeated pressures averaged.

    Profiles in mode R have raw values alone, and the others are read from their adjusted values alone. ``raw`` takes
    raw values and flags throughout, to show what ignoring the adjustment would do.
    """
    profile, pressure, value, extremes = valid_readings(levels, truth, raw=raw)
    depth = depth_from_pressure(pressure, levels.profiles["lat"].to_numpy()[profile])
    if truth.profiles:  # a depth that was given in metres, such as a mooring's, must come back exactly
        depth = depth.round(4)
    return Casts(len(levels.profiles), profile, pressure, depth, value, extremes)


def shared_valid_levels(levels: Levels, truth: Truth) -> Casts:
    """:func:`valid_levels`, worked out once for the labels and all their extras. None of them may change it."""
    key = truth.flags, truth.max_pressure_error, bool(truth.profiles)
    if key not in levels.known:
        levels.known[key] = valid_levels(levels, truth)
    casts: Casts = levels.known[key]
    return casts


def valid_readings(
    levels: Levels, truth: Truth, *, raw: bool = False
) -> tuple[IntArray, FloatArray, FloatArray, tuple[FloatArray, ...]]:
    """The ``profile``, ``pressure``, ``value`` and ``extremes`` of :func:`valid_levels`, without the cost of depths."""
    readings, error = levels.raw if raw else levels.adjusted, levels.pressure_error
    real_time = (levels.profiles["mode"] == "R").to_numpy()
    if real_time.any():
        is_raw = real_time[levels.profile]
        readings = Readings(*(np.where(is_raw, *pair) for pair in zip(levels.raw, readings, strict=True)))
    valid = np.isfinite(readings.pressure) & np.isfinite(readings.value) & ~(error >= truth.max_pressure_error)
    valid &= flagged(readings.pressure_flag, truth) & flagged(readings.value_flag, truth)
    return _in_order(levels.profile[valid], readings.pressure[valid].astype(float), readings.value[valid].astype(float))


def bracket(casts: Casts, depths: ArrayLike) -> Brackets:
    """Linear interpolation to rising ``depths``, over any gap. A level at a depth is both ends of its bracket."""
    return between_ends(casts, depths, bracket_ends(casts, depths))


def bracket_ends(casts: Casts, depths: ArrayLike) -> tuple[IntArray, IntArray]:
    """For each profile and depth, the rows of ``casts`` that lie next above and below it, -1 where there is none."""
    depths = np.asarray(depths, dtype=float)
    width = len(depths) + 1
    # Counting the levels between successive depths finds every bracket in one pass, with no search within profiles.
    between = np.bincount(
        casts.profile * width + np.searchsorted(depths, casts.depth), minlength=casts.profiles * width
    )
    passed = between.cumsum().reshape(casts.profiles, width)
    after, ends = passed[:, :-1], passed[:, -1:]
    starts = np.append(0, ends)[:-1, None]
    upper = np.where(after > starts, after - 1, -1)
    exact = np.append(casts.depth, np.nan)[upper] == depths
    return upper, np.where(exact, upper, np.where(after < ends, after, -1))


def between_ends(casts: Casts, depths: ArrayLike, ends: tuple[IntArray, IntArray]) -> Brackets:
    """The brackets that have the ``ends`` which :func:`bracket_ends` found."""
    (upper, lower), depth, value = ends, np.append(casts.depth, np.nan), np.append(casts.value, np.nan)
    above, below = depth[upper], depth[lower]
    weight = (np.asarray(depths, dtype=float) - above) / np.where(upper == lower, 1, below - above)
    return Brackets(value[upper] + weight * (value[lower] - value[upper]), above, below)


def within_gaps(brackets: Brackets, depths: ArrayLike, truth: Truth) -> FloatArray:
    """The brackets' values, NaN where the span is not under the limit for its depth."""
    limits = [truth.gap_limit(depth) for depth in np.asarray(depths).tolist()]
    return np.where(brackets.below - brackets.above < limits, brackets.value, np.nan)


def interpolate(casts: Casts, depths: ArrayLike, truth: Truth) -> FloatArray:
    """Labels (profiles, depths) under the gap limits of ``truth``. The seabed is not looked at."""
    return within_gaps(bracket(casts, depths), depths, truth)


def _in_order(
    profile: IntArray, pressure: FloatArray, value: FloatArray
) -> tuple[IntArray, FloatArray, FloatArray, tuple[FloatArray, ...]]:
    same = profile[1:] == profile[:-1]
    if len(disordered := profile[1:][same & (pressure[1:] < pressure[:-1])]):
        rows = np.flatnonzero(np.isin(profile, disordered, kind="table"))
        order = rows[np.lexsort((pressure[rows], profile[rows]))]
        pressure[rows], value[rows] = pressure[order], value[order]
    repeats = same & (pressure[1:] == pressure[:-1])
    if not repeats.any():
        return profile, pressure, value, ()
    is_first = np.append(True, ~repeats)
    # Repeats are rare, so only they are reduced.
    involved = np.flatnonzero(~is_first | np.append(repeats, False))
    starts = np.flatnonzero(is_first[involved])
    mean = value[is_first]
    least, greatest = mean.copy(), mean.copy()
    at = involved[starts] - (starts - np.arange(len(starts)))  # less the repeats before it
    mean[at] = np.add.reduceat(value[involved], starts) / np.diff(starts, append=len(involved))
    least[at], greatest[at] = (each.reduceat(value[involved], starts) for each in (np.minimum, np.maximum))
    return profile[is_first], pressure[is_first], mean, (least, greatest)
