"""The mixed layer and the barrier layer, which take both temperature and salinity."""

from itertools import pairwise

import gsw
import numpy as np
from numpy.typing import ArrayLike

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.physics.columns import (
    ISOTHERMAL_RULES,
    Indicator,
    crossing,
    from_the_top,
    value_at,
    without_holes,
)
from subsurf_audit.physics.teos import pressure_from_depth
from subsurf_contracts.hazards import Layer
from subsurf_contracts.protocol import Gap

LAYERS: dict[Layer, Indicator] = {
    "mixed_layer": Indicator("mixed-layer depth", "m"),
    "barrier_layer": Indicator("barrier-layer thickness", "m"),
}
_SEARCHED_DOWN_TO = (-np.inf, 40, 80, np.inf)
"""Metres. Density is dear, and a first crossing among the top levels is the first of all, so few columns need more."""


def column_layers(
    celsius: ArrayLike,
    salinity: ArrayLike,
    depth: ArrayLike,
    *,
    lat: ArrayLike,
    lon: ArrayLike,
    max_gap: float | tuple[Gap, ...] | None = None,
) -> dict[Layer, FloatArray]:
    """Mixed-layer depth and barrier-layer thickness, after de Boyer Montégut et al. (2007).

    The mixed layer ends where σ₀ exceeds its value at 10 m by as much as 0.2 °C of cooling there would add. The barrier
    layer is the depth at which the water is 0.2 °C colder than at 10 m, less that. It is negative where salinity makes
    up for the cooling.

    Parameters
    ----------
    celsius, salinity : array_like
        In-situ °C and practical salinity, shape (columns, levels). A level that lacks either is skipped.
    depth : array_like
        Metres, positive down, shared or for each column.
    lat, lon : array_like
        Degrees, for each column.
    max_gap : float or tuple of Gap, optional
        A column ends above its first span of that many metres between levels.

    Returns
    -------
    dict of str to numpy.ndarray
        ``mixed_layer`` and ``barrier_layer`` in metres, NaN where a column does not show them.

    Examples
    --------
    >>> from subsurf_audit.physics.layers import column_layers
    >>> found = column_layers([[29, 29, 29, 29, 27]], [[32, 32, 32, 33, 34]], [5, 10, 20, 50, 70], lat=[15], lon=[88])
    >>> [round(float(each[0])) for each in found.values()]
    [23, 29]
    """
    both = np.isfinite(np.add(celsius, salinity, dtype=float))
    depth = np.where(both, depth, np.nan)
    (t, z), (s, _) = (from_the_top(np.asarray(each, dtype=float), depth) for each in (celsius, salinity))
    if max_gap is not None:
        t = without_holes(t, z, max_gap)
    lat, lon = (np.broadcast_to(np.asarray(each, dtype=float), len(t)) for each in (lat, lon))
    cooling, reference = ISOTHERMAL_RULES["default"]
    t_there, s_there = value_at(t, z, reference), value_at(s, z, reference)
    step = _sigma0(t_there - cooling, s_there, reference, lat, lon) - _sigma0(t_there, s_there, reference, lat, lon)
    step[step <= 0] = np.nan  # cold, brackish water gets lighter as it cools
    mixed, lightness = np.full(len(t), np.nan), np.full(t.shape, np.nan)
    for top, bottom in pairwise(_SEARCHED_DOWN_TO):
        due = np.flatnonzero(np.isnan(mixed) & np.isfinite(step))
        above = np.hstack([np.zeros((len(due), 1)), z[due, :-1]])  # so that each span has the level that ends it
        rows, levels = np.nonzero((above > top) & (above <= bottom))
        cells = due[rows], levels
        lightness[cells] = -_sigma0(t[cells], s[cells], z[cells], lat[due[rows]], lon[due[rows]])
        known, depths = lightness[due], z[due]
        mixed[due] = crossing(known, depths, value_at(known, depths, reference) - step[due], below=reference)[0]
    isothermal = crossing(t, z, t_there - cooling, below=reference)[0]
    return {"mixed_layer": mixed, "barrier_layer": isothermal - mixed}


def _sigma0(
    celsius: FloatArray, salinity: FloatArray, depth: ArrayLike, lat: FloatArray, lon: FloatArray
) -> FloatArray:
    """Potential density at the surface, less 1,000 kg/m³."""
    pressure = pressure_from_depth(depth, lat)
    absolute = gsw.SA_from_SP(salinity, pressure, lon, lat)
    return np.asarray(gsw.sigma0(absolute, gsw.CT_from_t(absolute, celsius, pressure)), dtype=float)
