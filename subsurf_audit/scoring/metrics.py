"""Per-depth errors and the three ways of summarising them. Sums come first and the root last."""

from dataclasses import dataclass

import numpy as np

from subsurf_audit.common.arrays import BoolArray, FloatArray, IntArray
from subsurf_audit.scoring.statistic import BIAS, RMSE


@dataclass(frozen=True)
class DepthErrors:
    """One value for each depth. A statistic is NaN where it is undefined."""

    rows: IntArray
    rmse: FloatArray
    bias: FloatArray
    correlation: FloatArray


def depth_errors(values: FloatArray, labels: FloatArray, rows: BoolArray) -> DepthErrors:
    """RMSE, mean of ``values − labels`` and Pearson correlation over ``rows``, depth by depth."""
    statistics = np.full((3, labels.shape[1]), np.nan)
    for k in np.flatnonzero(rows.any(axis=0)):
        value, label = values[rows[:, k], k], labels[rows[:, k], k]
        varies = np.ptp(value) > 1e-9 and np.ptp(label) > 1e-9
        statistics[:, k] = (
            RMSE.of(value, label),
            BIAS.of(value, label),
            np.corrcoef(value, label)[0, 1] if varies else np.nan,
        )
    return DepthErrors(rows.sum(axis=0), *statistics)


def weighted_rmse(rmse: FloatArray, weights: FloatArray | IntArray) -> float:
    """``sqrt(Σ w R² / Σ w)``: pooled RMSE when the weights are row counts, thickness-weighted when they are metres."""
    return float(np.sqrt(np.average(rmse**2, weights=weights)))


def layer_thickness(depths: FloatArray) -> FloatArray:
    """Metres between the midpoints with each depth's neighbours. The end layers stop at the end depths."""
    if len(depths) == 1:
        return np.ones(1)
    return np.diff(np.concatenate([depths[:1], (depths[1:] + depths[:-1]) / 2, depths[-1:]]))
