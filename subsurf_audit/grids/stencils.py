"""Linear interpolation along one axis, as indices and weights."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from subsurf_audit.common.arrays import BoolArray, FloatArray, IntArray
from subsurf_audit.physics.constants import SURFACE_WITHIN

ON_NODE = 1e-9
"""Degrees or metres. A point this near a node is on it: the difference is rounding, as in ``5 + 3 * 0.1``."""

_HOLE = 1.75
"""A step this many times the usual one on both its sides has lost a node. Stretched grids grow far more slowly."""

_VERTICAL_HOLE, _DEEPEST_HOLE = 3, 8
"""The same for levels, whose steps often double. The deepest has only a finer one beside it."""

_NEVER_A_HOLE = 50
"""Metres or dbar. The labels themselves are interpolated across this much."""


class Stencil(NamedTuple):
    """Where ``inside``, a point's value is ``(1 - weight) * field[lower] + weight * field[upper]``.

    On a node ``upper`` equals ``lower``, so a neighbour with zero weight is never looked at. Outside the axis both
    are valid indices that mean nothing.
    """

    lower: IntArray
    upper: IntArray
    weight: FloatArray
    inside: BoolArray

    def take(self, rows: IntArray | slice) -> "Stencil":
        """The stencil of some of the points."""
        return Stencil(self.lower[rows], self.upper[rows], self.weight[rows], self.inside[rows])


def holes(nodes: FloatArray) -> BoolArray:
    """For each step along an ascending horizontal axis, whether it is a hole: far longer than the steps around it."""
    steps = np.diff(nodes)
    found = np.zeros(len(steps), dtype=bool)
    for at in np.flatnonzero(steps > _HOLE * steps.min(initial=np.inf)):
        sides = (steps[max(at - 3, 0) : at], steps[at + 1 : at + 4])
        found[at] = steps[at] > _HOLE * max(np.sort(side)[(len(side) - 1) // 2] for side in sides if len(side))
    return found


def vertical_holes(levels: FloatArray) -> BoolArray:
    """:func:`holes` for ascending levels."""
    steps = np.diff(levels)
    if len(steps) < 2:
        return np.zeros(len(steps), dtype=bool)
    beside = np.maximum(np.append(0, steps[:-1]), np.append(steps[1:], 0))
    factor = np.append(np.full(len(steps) - 1, _VERTICAL_HOLE), _DEEPEST_HOLE)
    found = (steps > beside * factor) & (steps > _NEVER_A_HOLE)
    # Levels spread out with depth, so a wide step that is followed by a narrower one has lost some too.
    inner = steps[1:-1]
    found[1:-1] |= (inner > _VERTICAL_HOLE * steps[:-2]) & (inner > 1.25 * steps[2:]) & (inner > 2 * _NEVER_A_HOLE)
    return np.asarray(found)


def stencil(axis: ArrayLike, points: ArrayLike, holes: BoolArray | None = None) -> Stencil:
    """The stencil of ``points`` (any shape) on a strictly ascending ``axis``.

    It never extrapolates or clamps, and a point within one of the steps marked in ``holes`` is outside.
    """
    nodes, at = np.asarray(axis, dtype=np.float64), np.asarray(points, dtype=np.float64)
    inside = (at >= nodes[0] - ON_NODE) & (at <= nodes[-1] + ON_NODE)
    at = np.where(inside, at, nodes[0])
    lower = np.maximum(np.searchsorted(nodes, at + ON_NODE, side="right") - 1, 0)
    between = at - nodes[lower] > ON_NODE
    upper = np.minimum(lower + between, len(nodes) - 1)
    weight = np.divide(at - nodes[lower], nodes[upper] - nodes[lower], out=np.zeros(at.shape), where=upper > lower)
    if holes is not None and holes.any():
        inside &= ~(between & np.append(holes, False)[lower])
    return Stencil(lower, upper, weight, inside)


def lon_stencil(axis: ArrayLike, lon: ArrayLike, holes: BoolArray | None = None, *, wraps: bool = False) -> Stencil:
    """:func:`stencil` for longitudes in any convention. If the axis ``wraps``, its last node neighbours its first."""
    nodes = np.asarray(axis, dtype=np.float64)
    west = nodes[0] - ON_NODE / 2
    at = np.asarray(lon, dtype=np.float64)
    with np.errstate(invalid="ignore"):
        at = at - 360 * np.floor((at - west) / 360)
    found = stencil(np.append(nodes, nodes[0] + 360) if wraps else nodes, at, holes)
    return found._replace(lower=found.lower % len(nodes), upper=found.upper % len(nodes))


def depth_stencil(
    levels: ArrayLike, depths: ArrayLike, holes: BoolArray | None = None, *, surface: bool = False
) -> Stencil:
    """:func:`stencil` for depths. With ``surface``, a top level within 5 m stands for the water above it."""
    nodes, at = np.asarray(levels, dtype=np.float64), np.asarray(depths, dtype=np.float64)
    if surface and nodes[0] <= SURFACE_WITHIN:
        at = np.where((at >= 0) & (at < nodes[0]), nodes[0], at)
    return stencil(nodes, at, holes)


def pressure_stencil(
    levels: FloatArray, depths: FloatArray, lat: FloatArray, holes: BoolArray, *, surface: bool = False
) -> Stencil:
    """The (profiles, depths) stencil on levels in dbar. It is linear in depth, which varies with latitude."""
    import gsw

    lat = np.clip(np.nan_to_num(lat), -90, 90)[:, None]
    found = depth_stencil(levels, gsw.p_from_z(-depths, lat), holes, surface=surface)
    above, below = (-gsw.z_from_p(levels[index], lat) for index in (found.lower, found.upper))
    weight = np.divide(depths - above, below - above, out=np.zeros(above.shape), where=found.upper > found.lower)
    return found._replace(weight=weight)
