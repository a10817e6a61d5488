"""Coasts and seabed: a freehand sketch of the North Indian Ocean, the same for every seed."""

import numpy as np
from numpy.typing import ArrayLike

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.simulate.places import KM_EAST, KM_NORTH, Field

# Outlines as longitude, latitude, longitude, latitude ...
_MAINLAND = """
    20 -20  40 -20  40 -3  46 2  48 5  50.8 9.5  51.2 11.9  48 11.2  44.5 10.4  43.2 11.6  43.5 12.7  45 12.8
    49 14.1  52.2 15.6  55.2 17.2  57.8 19  58.5 20.5  59.8 22.4  57 24  56.3 26  54 24.2  51.6 24.2  50.2 26
    48 29.5  49 30.3  50.3 30  51.5 27.9  54.5 26.6  56.6 27.2  57.5 25.7  61.6 25.1  66.5 25.4  67.5 23.9
    69 22.3  70.8 20.7  72.6 21.3  72.8 19  73.6 15.8  74.8 12.9  76.3 9.6  77.5 8.1  79.2 10.1  79.8 10.4
    80.3 13.3  80.1 15.5  82.3 16.6  84.8 19.2  86.8 20.4  87.2 21.5  90 21.9  91.5 22.7  92.4 20.7  94.4 18
    94.3 16  95.5 15.8  97.2 17  98.6 13  98.3 8.2  100.3 6  101.3 2.9  103.5 1.3  104.2 1.5  103.4 4.8
    100.6 7.2  99.2 10  100 13.4  101 12.8  102.6 12  104.8 10  104.9 8.6  109.2 11.7  108.8 15.3  105.7 18.9
    108 21.6  130 25  130 60  20 60
"""
_SRI_LANKA = "80 9.8  79.7 8  80.1 6.1  80.7 5.9  81.8 6.7  81.7 7.9"
_SUMATRA = "95.3 5.6  97.5 5.2  100.5 2.3  106 -3  105.5 -5.8  101 -2.5  98.6 1.8"
_LANDS = [np.array(outline.split(), dtype=float).reshape(-1, 2) for outline in (_MAINLAND, _SRI_LANKA, _SUMATRA)]


def bell(x: Field) -> Field:
    """exp(−x²), with a floor that keeps products of two tails out of the subnormal range, where arithmetic is slow."""
    return np.asarray(np.exp(-np.minimum(x**2, 25)))


def patch(lat: Field, lon: Field, north: float, east: float, tall: float, wide: float) -> Field:
    """A Gaussian of height one centred on (``north``, ``east``), with e-folding half-widths in degrees."""
    return bell((lat - north) / tall) * bell((lon - east) / wide)


def _offshore(lat: FloatArray, lon: FloatArray) -> FloatArray:
    """Kilometres from the nearest coast, negative on land."""
    x, y = lon * KM_EAST, lat * KM_NORTH
    nearest, on_land = np.full(x.shape, np.inf), np.zeros(x.shape, bool)
    for land in _LANDS:
        corners = land * (KM_EAST, KM_NORTH)
        along_x, along_y = (np.roll(corners, -1, axis=0) - corners).T
        dx, dy = x[..., None] - corners[:, 0], y[..., None] - corners[:, 1]
        share = np.clip((dx * along_x + dy * along_y) / (along_x**2 + along_y**2), 0, 1)
        nearest = np.minimum(nearest, ((dx - share * along_x) ** 2 + (dy - share * along_y) ** 2).min(axis=-1))
        crossed = ((dy < 0) != (np.roll(dy, -1, axis=-1) < 0)) & ((dx * along_y < dy * along_x) == (along_y > 0))
        on_land |= crossed.sum(axis=-1) % 2 == 1
    return np.asarray(np.where(on_land, -1, 1) * np.sqrt(nearest))


def seabed(lat: ArrayLike, lon: ArrayLike) -> FloatArray:
    """Metres of water at positions that broadcast together. On land it is negative: minus the ground's height."""
    north, east = np.broadcast_arrays(np.asarray(lat, dtype=float), np.asarray(lon, dtype=float))
    km = _offshore(north, east)
    shelf = 25 + 170 * patch(north, east, 20, 71, 3, 3) + 110 * patch(north, east, 22, 90, 2, 4)
    shelf += 500 * patch(north, east, 27.5, 51, 3.5, 4) + 600 * patch(north, east, 8, 104, 7, 4)
    abyss = 4700 - 75 * np.clip(north, 0, 30)
    ridges = (1 - 0.85 * patch(north, east, 8, 73, 5, 0.6)) * (1 - 0.97 * patch(north, east, 11, 92.8, 4, 0.6))
    depth = ridges * (90 * np.tanh(km / 40) + abyss * np.tanh(np.maximum(km - shelf, 0) / 90) ** 2)
    return np.where(km > 0, depth, 600 * np.tanh(km / 200))
