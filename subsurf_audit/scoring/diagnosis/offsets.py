"""``position_offset`` and ``time_offset``: the product fits clearly better when it is shifted or flipped."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.common.remembering import remembered
from subsurf_audit.common.wording import counted
from subsurf_audit.results.scores import Finding
from subsurf_audit.scoring.diagnosis.evidence import Evidence, ReadableGrid, degrees_east
from subsurf_audit.scoring.diagnosis.search import MIN_GAIN, TABLE_CAUTION, Alignment, align, coarse_search, least_gain
from subsurf_audit.scoring.diagnosis.shifts import NO_SHIFT, Shift, gain
from subsurf_audit.scoring.diagnosis.significance import CHANCE, centred, column_means, where_finite
from subsurf_audit.scoring.diagnosis.wording import series

_LAGS = (1, 15, 25, 55, 85, 115, 145, 175, 205)
"""Days. Within each span, a row is held against its float's nearest profile."""


def grid_offsets(name: str, field: ReadableGrid, found: Alignment) -> Iterator[Finding]:
    """The findings on a grid that fits the floats better under ``found.shift``."""
    levels, effect = _effect(found)
    for kind, how, size, unit, cause in _parts(found.shift, field, found.evidence):
        message = f"{name} fits the floats better when it is read {how}: {effect}. {cause}"
        yield found.evidence.finding(kind, name, levels, message, size=size, unit=unit)


def table_offsets(evidence: Evidence, name: str, reference: str) -> Iterator[Finding]:
    """A table cannot be read elsewhere. Instead, look for where and when the grid ``reference`` has its values."""
    field, as_truth = evidence.fields[reference], replace(evidence, observed=evidence.observed + evidence.errors(name))
    field = replace(field, read=partial(_read_once, field.read))
    found = align(field, as_truth, coarse_search(field, as_truth, reference), against_table=True)
    if found is None:
        return
    # Two products may differ by a shift and both be honest. Undoing it must also bring the table nearer the floats;
    # by half, since the reference's own errors come with it.
    tested = evidence.take(found.rows)
    undone = tested.errors(name) - (found.values[found.shift] - found.values[NO_SHIFT]) / 2
    if not gain(tested.errors(name), undone, tested.float_index).above(0, 10 * CHANCE):
        return
    levels, effect = _effect(found)
    for kind, how, size, unit, _ in _parts(found.shift, field, found.evidence):
        message = (
            f"{name}'s values match {reference} better when that is read {how}: {effect}. Check the "
            f"{'dates' if kind == 'time_offset' else 'positions'} at which the table was sampled from its field."
        )
        yield evidence.finding(kind, name, levels, message, size=-size if kind == "time_offset" else size, unit=unit)


@remembered
def _read_once(read: Callable[..., FloatArray], *where: object) -> FloatArray:
    """A model's variants have the same rows, and so ask the same of the grid."""
    return read(*where)


def track_offset(evidence: Evidence, name: str) -> Finding | None:
    """A table whose rows fit the same float's earlier or later profiles better than their own."""
    values, months, better = evidence.products[name], evidence.months(), []
    for least, most in pairwise(_LAGS):
        first, second = evidence.pairs(least, most)
        for own, other in ((first, second), (second, first)):
            before, after = values[own] - evidence.observed[own], values[own] - evidence.observed[other]
            gained = gain(before, after, evidence.float_index[own])
            if gained.value > TABLE_CAUTION * least_gain(1, months) and gained.above(0, CHANCE / len(_LAGS)):
                lag = np.median(evidence.time[own] - evidence.time[other]) / np.timedelta64(1, "D")
                better.append((gained.value, round(lag), *_change(before, after, evidence.unit)))
    if not better:
        return None
    _, days, levels, effect = max(better, key=lambda each: each[0])
    message = (
        f"{name}'s rows fit the same float's profile of about {counted(abs(days), 'day')} "
        f"{'earlier' if days > 0 else 'later'} better than their own: {effect}. Check its cycle numbers, and the dates "
        "at which it was sampled."
    )
    return evidence.finding("time_offset", name, levels, message, size=days, unit="days")


def _parts(shift: Shift, field: ReadableGrid, evidence: Evidence) -> Iterator[tuple[str, str, float, str, str]]:
    """For position and for time: the kind, the shift in words, its size and unit, and the likely cause."""
    flips = [axis for axis, flip in (("latitude", shift.flip_lat), ("longitude", shift.flip_lon)) if flip]
    shifts = [
        f"{round(abs(degrees), 2 if abs(degrees) < 1 else 1):g}° {sides[degrees < 0]}"
        for degrees, sides in ((shift.north, ("north", "south")), (shift.east, ("east", "west")))
        if abs(degrees) > max(abs(shift.north), abs(shift.east)) / 5
    ]
    if flips:
        north = sum(field.lat) - 2 * evidence.lat if shift.flip_lat else 0
        east = degrees_east(sum(field.lon) - evidence.lon, evidence.lon) if shift.flip_lon else 0
        cause = "Its values were probably stored in the opposite order to their coordinates."
        size = float(np.hypot(north, east).mean())
        yield "position_offset", f"with its {series(flips)} reversed", size, "degrees", cause
    elif shifts:
        cause = "Check its coordinates: cell edges taken for centres, a wrong origin, or an index that is off."
        size = math.hypot(shift.north, shift.east)
        yield "position_offset", f"{series(shifts)} of each float", size, "degrees", cause
    if shift.later:
        how = f"{counted(abs(shift.later), str(field.step))} {'after' if shift.later > 0 else 'before'} each profile"
        cause = "Check its time axis: a wrong origin, an index that is off, or a lag in its inputs."
        yield "time_offset", how, shift.later, f"{field.step}s", cause


def _effect(found: Alignment) -> tuple[IntArray, str]:
    return _change(
        found.values[NO_SHIFT] - found.evidence.observed,
        found.values[found.shift] - found.evidence.observed,
        found.evidence.unit,
    )


def _change(before: FloatArray, after: FloatArray, unit: str) -> tuple[IntArray, str]:
    """The levels that improve, and by how much."""
    old, new = (
        np.sqrt(column_means(centred(each) ** 2)) for each in (where_finite(before, after), where_finite(after, before))
    )
    levels = np.flatnonzero(new**2 < (1 - MIN_GAIN) * old**2)
    levels = levels if len(levels) else np.flatnonzero(old)
    return levels, (
        f"the scatter falls from {old[levels].mean():.2f} to {new[levels].mean():.2f} {unit} on average at "
        f"{counted(len(levels), 'depth')}"
    )
