"""The standard deviation of a prediction's error: σ² = a + b g² at each depth, with g the climatology's gradient."""

import numpy as np

from subsurf_audit.plugin.common import Float32Array, FloatArray
from subsurf_pipeline.records.record import Spread
from subsurf_pipeline.regression.rows import Columns

_SHARES = np.linspace(0, 0.9, 10)
"""Of the usual variance, how much may follow the gradient. One share serves all depths, so few floats settle it."""


def squared_gradient(climatology: np.ndarray, depths: FloatArray) -> FloatArray:
    """g² in (°C/m)², for climatological columns (columns, depths)."""
    nothing = np.empty((len(climatology), 0))
    return Columns(nothing, climatology, nothing, depths).gradient ** 2


def calibrate(
    errors: FloatArray, steepness: FloatArray, weights: FloatArray, depths: FloatArray, least: int, on: str
) -> Spread | None:
    """The likeliest spread for held-out ``errors`` (rows, depths), if some depth has ``least`` of them.

    ``steepness`` is g² at those rows. A depth with fewer errors takes its spread from the depths beside it.
    """
    enough = np.isfinite(errors).sum(axis=0) >= max(least, 1)
    if not enough.any():
        return None
    weight = (np.isfinite(errors) * weights[:, None])[:, enough]
    squares, steepness = np.nan_to_num(errors[:, enough]) ** 2, steepness[:, enough]
    usual = np.average(steepness, axis=0, weights=weight) + 1e-12

    def fitted(share: float) -> tuple[float, FloatArray, FloatArray]:
        shape = 1 - share + share * steepness / usual
        variance = np.average(squares / shape, axis=0, weights=weight) + 1e-12
        return float((weight * np.log(variance * shape)).sum()), variance * (1 - share), variance * share / usual

    _, *terms = min(map(fitted, _SHARES), key=lambda each: each[0])
    constant, per_gradient = (np.interp(depths, depths[enough], each).tolist() for each in terms)
    return Spread(constant=constant, per_squared_gradient=per_gradient, calibrated_on=on)


def standard_deviation(spread: Spread, climatology: Float32Array, depths: FloatArray) -> Float32Array:
    """In °C, with the shape of ``climatology`` (time, depth, lat, lon), and NaN where that is."""
    deviation = np.empty_like(climatology, dtype=np.float32)
    for usual, own in zip(climatology, deviation, strict=True):  # a day at a time stays in the processor's cache
        has_water = ~np.isnan(usual).all(axis=0)
        steepness = squared_gradient(usual[:, has_water].T, depths)
        own[:, has_water] = np.sqrt(spread.constant + steepness * spread.per_squared_gradient).T
        own[np.isnan(usual)] = np.nan
    return deviation
