"""Finds the shift or flip under which a field best fits some values at the floats.

An honest product costs one read of a few profiles, days and depths. Only a promising move is refined, and then tested
on profiles from the whole window.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from subsurf_audit.arrays import Floats, Ints
from subsurf_audit.diagnosis.evidence import Evidence, Field, spread
from subsurf_audit.diagnosis.grouping import GROUP_CHANCE, box_index, period_index
from subsurf_audit.diagnosis.moves import STILL, Move, best_move, gain, improves_most_depths, read_moved
from subsurf_audit.diagnosis.significance import CHANCE

DEGREES = (0.125, 0.25, 0.5, 1, 2, 4, 8)
STEPS = {"day": (1, 2, 4, 8, 16), "month": (1, 2, 3, 4, 5, 6, 12), None: ()}
MIN_GAIN = 0.03
"""A move must remove this share of the error's variance: honest errors are smooth, so some shift always helps."""
TABLE_CAUTION = 1.8
"""A table needs this many times the gain: it is held against another product, whose errors may favour a shift too."""
_SEARCH_CHANCE = CHANCE / 4
"""The move is the best of many, but they amount to both ways along three axes, and the flips."""
_ONE_MONTH_GAIN = 0.5
"""What a move of 4° or a month may gain by chance in a month of data, when one anomaly reaches all floats."""
_PROFILES, _DAYS, _LEVELS = 700, 96, 6
"""The size of the first look."""
_TESTED_PROFILES = 4000
_PROMISING = 0.02
_ROUNDS = 10


class Probe(NamedTuple):
    """A field at a few profiles and levels, under a ladder of moves in each direction."""

    evidence: Evidence
    levels: Ints
    values: dict[Move, Floats]


class Alignment(NamedTuple):
    """A move that fits significantly better, holding only the parts that do."""

    move: Move
    rows: Ints
    """The profiles that it was tested on."""
    evidence: Evidence
    """Theirs."""
    values: dict[Move, Floats]
    """The field there at every depth, with the move and without."""


def probe(field: Field, evidence: Evidence, name: str) -> Probe:
    """The first look at ``field``, where the product ``name`` has rows."""
    has_row = np.isfinite(evidence.errors(name))
    by_level = has_row.sum(axis=0)
    levels = spread(np.flatnonzero(by_level >= by_level.max() / 2), _LEVELS)
    rows = np.flatnonzero(has_row[:, levels].any(axis=1))
    if field.step == "day" and len(rows):  # the cost of a daily field is the number of days that are read
        day = evidence.time[rows].astype("datetime64[D]").astype(int)
        day -= day.min()
        first = np.convolve(np.bincount(day), np.ones(_DAYS, dtype=int)).argmax() - _DAYS + 1
        rows = rows[(day >= first) & (day < first + _DAYS)]
    few = evidence.take(spread(rows, _PROFILES))
    return Probe(few, levels, read_moved(field, few, levels, _ladder(field)))


def align(field: Field, evidence: Evidence, first: Probe, *, against_table: bool = False) -> Alignment | None:
    """The move under which ``field`` fits the labels clearly better, or None.

    With ``against_table``, a table's values stand in for the labels, and more evidence is needed.
    """
    months = evidence.months()
    caution = TABLE_CAUTION if against_table else 1

    def needed(move: Move, base: Move) -> float:
        return caution * least_gain(reach(move, base, field), months)

    floats, target = first.evidence.floats, first.evidence.labels[:, first.levels]
    errors = {move: values - target for move, values in first.values.items()}
    move = best_move(errors, list(errors), floats, _PROMISING)
    if not _is_better(errors, move, STILL, floats, min_gain=needed(move, STILL) / 2, chance=_PROMISING):
        return None
    move = _refine(field, first, move)

    rows = spread(np.arange(len(evidence.floats)), _TESTED_PROFILES)
    tested = evidence.take(rows)
    in_place, on_time = Move(later=move.later), move._replace(later=0)
    wanted = (STILL, move, in_place, on_time, _opposite(move, in_place), _opposite(move, on_time))
    values = read_moved(field, tested, np.arange(len(evidence.depths)), wanted)
    errors = {each: moved - tested.labels for each, moved in values.items()}
    is_placed, is_timed = (
        not _is_confirmed(errors, move, without, tested, min_gain=needed(move, without), against_table=against_table)
        for without in (in_place, on_time)
    )
    if is_placed and is_timed:
        return None
    return Alignment(in_place if is_placed else on_time if is_timed else move, rows, tested, values)


def least_gain(extent: float, months: int) -> float:
    """The gain that no honest product gets from a move whose :func:`reach` is ``extent``."""
    return max(MIN_GAIN, min(extent, 1) * _ONE_MONTH_GAIN / months)


def _ladder(field: Field) -> Iterator[Move]:
    yield STILL
    for sign in (1, -1):
        yield from (Move(later=sign * steps) for steps in STEPS[field.step])
        yield from (Move(**{axis: sign * size}) for size in DEGREES for axis in ("north", "east"))  # type: ignore[arg-type]
        yield from (Move(sign * size, side * size) for size in DEGREES[1::2] for side in (1, -1))
    yield from (Move(flip_lat=True), Move(flip_lon=True), Move(flip_lat=True, flip_lon=True))
    if field.lon[1] - field.lon[0] > 180:
        yield Move(east=180)


def _refine(field: Field, first: Probe, move: Move) -> Move:
    """A pattern search, whose step halves whenever the best move is not at the edge of the pattern."""
    few, levels = first.evidence, first.levels
    step = min(max(abs(move.north), abs(move.east), 0.5), 4) / 2
    for _ in range(_ROUNDS):
        near = [move]
        near += [
            move._replace(north=move.north + step * north, east=move.east + step * east)
            for north, east in product(range(-2, 3), repeat=2)
        ]
        near += [move._replace(later=move.later + sign * steps) for steps in STEPS[field.step] for sign in (1, -1)]
        near = sorted(set(near), key=lambda each: (abs(each.later), abs(each.north) + abs(each.east), each))
        values = read_moved(field, few, levels, [STILL, *near])
        errors = {each: moved - few.labels[:, levels] for each, moved in values.items()}
        last, move = move, best_move(errors, near, few.floats, _PROMISING)
        if move.later == last.later and max(abs(move.north - last.north), abs(move.east - last.east)) < 2 * step:
            step /= 2
        if step < DEGREES[0] / 2:
            break
    return move


def reach(move: Move, base: Move, field: Field) -> float:
    """A move's size, where 1 changes the field on the scale of a basin or a season: 4°, a month or a flip."""
    if move.flip_lat != base.flip_lat or move.flip_lon != base.flip_lon:
        return 1
    months = abs(move.later - base.later) / (30 if field.step == "day" else 1)
    return math.hypot(move.north - base.north, move.east - base.east) / 4 + months


def _opposite(move: Move, base: Move) -> Move:
    """As far from ``base`` as ``move`` is, on the other side."""
    return base._replace(
        north=2 * base.north - move.north, east=2 * base.east - move.east, later=2 * base.later - move.later
    )


def _is_confirmed(
    errors: dict[Move, Floats], move: Move, base: Move, evidence: Evidence, *, min_gain: float, against_table: bool
) -> bool:
    """Whether ``move`` beats ``base``, from which it differs in position or in time, by more than one anomaly could."""
    is_better = partial(_is_better, errors, move, base, min_gain=min_gain)
    if not is_better(evidence.floats, chance=_SEARCH_CHANCE):
        return False
    boxes = box_index(evidence, np.isfinite(errors[move] + errors[base]).any(axis=1))
    if not is_better(boxes, chance=GROUP_CHANCE):
        return False
    # A smooth table may match a rough grid much worse on one side, so beating the opposite shift is not enough.
    if against_table and not gain(errors[base], errors[move], boxes).above(0, GROUP_CHANCE):
        return False
    if move.later != base.later:
        return is_better(period_index(evidence), chance=GROUP_CHANCE)
    return improves_most_depths(errors[base], errors[move], evidence)


def _is_better(
    errors: dict[Move, Floats], move: Move, base: Move, floats: Ints, *, min_gain: float, chance: float
) -> bool:
    """For a small shift, the contrast with the opposite shift has twice the power of the contrast with none."""
    gained = gain(errors[base], errors[move], floats)
    if gained.value < min_gain:
        return False
    opposite = errors.get(_opposite(move, base))
    return gained.above(0, chance) or (opposite is not None and gain(opposite, errors[move], floats).above(0, chance))
