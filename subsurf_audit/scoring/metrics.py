"""Per-depth errors and the three ways of summarising them. Sums come first and the root last."""

from dataclasses import dataclass

import numpy as np

from subsurf_audit.common.arrays import BoolArray, FloatArray, IntArray
from subsurf_audit.scoring.statistic import BIAS, RMSE

CACHED_PROFILES = 1 << 11
"""Sums run over this many profiles at a time, which keeps the arithmetic in the processor's cache."""


@dataclass(frozen=True)
class DepthErrors:
    """One value for each depth. A statistic is NaN where it is undefined."""

    rows: IntArray
    rmse: FloatArray
    bias: FloatArray
    correlation: FloatArray


def depth_errors(values: FloatArray, labels: FloatArray, rows: BoolArray) -> DepthErrors:
    """RMSE, mean of ``values − labels`` and Pearson correlation over ``rows``, depth by depth."""
    first = rows.argmax(axis=0), np.arange(rows.shape[1])
    # Moments are taken about one of the rows, so that little cancels and a constant has no spread at all.
    origins = [np.where(rows[first], each[first], 0) for each in (values, labels)]
    sums = np.zeros((8, rows.shape[1]))
    for start in range(0, len(rows), CACHED_PROFILES):
        block = np.s_[start : start + CACHED_PROFILES]
        used = rows[block]
        value, label = np.where(used, values[block], 0.0), np.where(used, labels[block], 0.0)
        v, o = (value - origins[0]) * used, (label - origins[1]) * used
        terms = used, RMSE.of_row(value, label), BIAS.of_row(value, label), v, o, v * v, o * o, v * o
        sums += [np.einsum("pk->k", each, dtype=float) for each in terms]
    with np.errstate(divide="ignore", invalid="ignore"):
        square, error, v, o, vv, oo, vo = sums[1:] / sums[0]
        spreads = np.sqrt([vv - v * v, oo - o * o])
        correlation = np.where((spreads > 1e-10).all(axis=0), (vo - v * o) / spreads.prod(axis=0), np.nan)
    return DepthErrors(sums[0].astype(np.int64), RMSE.finish(square), BIAS.finish(error), correlation.clip(-1, 1))


def weighted_rmse(rmse: FloatArray, weights: FloatArray | IntArray) -> float:
    """``sqrt(Σ w R² / Σ w)``: pooled RMSE when the weights are row counts, thickness-weighted when they are metres."""
    return float(np.sqrt(np.average(rmse**2, weights=weights)))


def layer_thickness(depths: FloatArray) -> FloatArray:
    """Metres between the midpoints with each depth's neighbours. The end layers stop at the end depths."""
    if len(depths) == 1:
        return np.ones(1)
    return np.diff(np.concatenate([depths[:1], (depths[1:] + depths[:-1]) / 2, depths[-1:]]))
