"""Reads a field at other places and times than the floats', and measures whether it then fits better."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from subsurf_audit.common.arrays import FloatArray, IntArray, TimeArray
from subsurf_audit.scoring.diagnosis.evidence import RESOLVED, Evidence, Field
from subsurf_audit.scoring.diagnosis.significance import Estimate, centred, column_means, ratio

_CAP = 9.0
"""A row's squared error counts up to this many times its depth's mean, so that moving off a local defect is no gain."""


class Move(NamedTuple):
    """Where a field is read for each profile: mirrored about the middle of its axes, and then shifted."""

    north: float = 0
    east: float = 0
    later: int = 0
    """In the field's steps."""
    flip_lat: bool = False
    flip_lon: bool = False

    def times(self, factor: int) -> "Move":
        """The shift repeated ``factor`` times, or reversed."""
        return self._replace(north=factor * self.north, east=factor * self.east, later=factor * self.later)


STILL = Move()


def read_moved(field: Field, evidence: Evidence, levels: IntArray, moves: Iterable[Move]) -> dict[Move, FloatArray]:
    """The field (profiles, levels) under each move, from one read."""
    moves = list(dict.fromkeys(moves))
    lat = np.concatenate([_moved(evidence.lat, field.lat, move.flip_lat, move.north) for move in moves])
    lon = np.concatenate([_moved(evidence.lon, field.lon, move.flip_lon, move.east) for move in moves])
    time = np.concatenate([_later(evidence.time, field, move.later) for move in moves])
    values = field.read(lat, lon, time, evidence.depths[levels])
    return dict(zip(moves, np.split(values, len(moves)), strict=True))


def gain(before: FloatArray, after: FloatArray, floats: IntArray) -> Estimate:
    """The share of the errors' variance that is lost from ``before`` to ``after``, on the rows that have both.

    Each depth has equal weight, and its bias is taken out: any shift along a mean gradient would cancel some bias.
    """
    old, new = centred(before + 0 * after) ** 2, centred(after + 0 * before) ** 2
    scale = np.maximum(column_means(old + new) / 2, RESOLVED**2)
    old, new = np.minimum(old / scale, _CAP), np.minimum(new / scale, _CAP)
    return ratio(old - new, old, floats)


def best_move(errors: dict[Move, FloatArray], moves: Sequence[Move], floats: IntArray, chance: float) -> Move:
    """Of ``moves``, the one that gains most over no move. A large shift that keeps few rows must earn its place."""

    def merit(move: Move) -> float:
        gained = gain(errors[STILL], errors[move], floats)
        keeps_most = np.isfinite(errors[move]).sum() > 0.5 * np.isfinite(errors[STILL]).sum()
        return gained.value - (0 if keeps_most else gained.margin(chance))

    return max(moves, key=merit)


def _moved(degrees: FloatArray, ends: tuple[float, float], flip: bool, shift: float) -> FloatArray:
    return (sum(ends) - degrees if flip else degrees) + shift


def _later(time: TimeArray, field: Field, steps: int) -> TimeArray:
    by_month = field.step == "month" and steps != 0
    later: TimeArray = time.astype("datetime64[M]") + steps if by_month else time + np.timedelta64(steps, "D")
    return later.astype(time.dtype)
