"""Reads a field at other places and times than the floats', and measures whether it then fits better."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from subsurf_audit.arrays import Floats, Ints, Times
from subsurf_audit.diagnosis.evidence import RESOLVED, Evidence, Field, degrees_east
from subsurf_audit.diagnosis.significance import Estimate, centred, column_means, ratio

_CAP = 9.0
"""A row's squared error counts up to this many times its depth's mean, so that moving off a local defect is no gain."""
_WORSE_DEPTHS = 0.25
"""The share of the depths, weighted by their rows, at which a true shift may fit worse by chance."""
_ROUNDING = 1e-6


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


def read_moved(field: Field, evidence: Evidence, levels: Ints, moves: Iterable[Move]) -> dict[Move, Floats]:
    """The field (profiles, levels) under each move, from one read."""
    moves = list(dict.fromkeys(moves))
    lat = np.concatenate([_moved(evidence.lat, field.lat, move.flip_lat, move.north) for move in moves])
    lon = np.concatenate([_moved(evidence.lon, field.lon, move.flip_lon, move.east) for move in moves])
    time = np.concatenate([_later(evidence.time, field, move.later) for move in moves])
    values = field.read(lat, lon, time, evidence.depths[levels])
    return dict(zip(moves, np.split(values, len(moves)), strict=True))


def gain(before: Floats, after: Floats, floats: Ints) -> Estimate:
    """The share of the errors' variance that is lost from ``before`` to ``after``, on the rows that have both.

    Each depth has equal weight, and its bias is taken out: any shift along a mean gradient would cancel some bias.
    """
    old, new = _scaled_squares(before, after)
    return ratio(old - new, old, floats)


def improves_most_depths(before: Floats, after: Floats, evidence: Evidence) -> bool:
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


def _scaled_squares(before: Floats, after: Floats) -> tuple[Floats, Floats]:
    """Both squared errors on their shared rows, without each depth's bias and in units of its variance."""
    old, new = centred(before + 0 * after) ** 2, centred(after + 0 * before) ** 2
    scale = np.maximum(column_means(old + new) / 2, RESOLVED**2)
    return np.minimum(old / scale, _CAP), np.minimum(new / scale, _CAP)


def best_move(errors: dict[Move, Floats], moves: Sequence[Move], floats: Ints, chance: float) -> Move:
    """Of ``moves``, the one that gains most over no move. A large shift that keeps few rows must earn its place."""

    def merit(move: Move) -> float:
        gained = gain(errors[STILL], errors[move], floats)
        keeps_most = np.isfinite(errors[move]).sum() > 0.5 * np.isfinite(errors[STILL]).sum()
        return gained.value - (0 if keeps_most else gained.margin(chance))

    return max(moves, key=merit)


def _moved(degrees: Floats, ends: tuple[float, float], flip: bool, shift: float) -> Floats:
    return (sum(ends) - degrees if flip else degrees) + shift


def _later(time: Times, field: Field, steps: int) -> Times:
    by_month = field.step == "month" and steps != 0
    later: Times = time.astype("datetime64[M]") + steps if by_month else time + np.timedelta64(steps, "D")
    return later.astype(time.dtype)
