"""Other defensible ways to score one contrast, each as a change to its labels, its values or its per-float sums."""

import numpy as np

from subsurf_audit.common.arrays import Float32Array, FloatArray, IntArray
from subsurf_audit.labels import Levels, interpolate, valid_levels
from subsurf_audit.labels.interpolation import flagged, shared_valid_levels
from subsurf_audit.scoring.bounds import FloatSums
from subsurf_contracts.study import Study


def flag_one_labels(study: Study, levels: Levels) -> Float32Array:
    """Labels from nothing but flag 1: "good", without "probably good"."""
    truth = study.truth.model_copy(update={"flags": (1,)})
    differs = np.zeros(len(levels.profile), dtype=bool)
    for readings in (levels.adjusted, levels.raw):
        for flags in (readings.pressure_flag, readings.value_flag):
            differs |= flagged(flags, study.truth) != (flags == 1)
    changed = np.unique(levels.profile[differs])
    labels = interpolate(shared_valid_levels(levels, study.truth), study.depths, study.truth)
    labels[changed] = interpolate(valid_levels(levels.take(changed), truth), study.depths, truth)
    labels[(levels.profiles[["position_flag", "time_flag"]] != 1).any(axis=1).to_numpy()] = np.nan
    return labels.astype(np.float32)


def equal_weight(sums: FloatSums) -> FloatSums:
    """Each float counts once at each depth, however many profiles it has."""
    rows = np.maximum(sums.rows, 1)
    return FloatSums(sums.rows / rows, sums.candidate / rows, sums.comparator / rows, sums.statistic)


def other_floats_mean(values: FloatArray, floats: IntArray) -> FloatArray:
    """For each profile and depth, the mean of the finite ``values`` of every float but its own."""
    means = np.empty((floats.max() + 1, values.shape[1]))
    for k, column in enumerate(values.T):
        finite = np.isfinite(column)
        totals, counts = np.bincount(floats, np.where(finite, column, 0)), np.bincount(floats, finite)
        others = counts.sum() - counts
        means[:, k] = (totals.sum() - totals) / np.where(others > 0, others, np.nan)
    return means[floats]


def without_bias(comparator: FloatArray, candidate: FloatArray, labels: FloatArray, floats: IntArray) -> FloatArray:
    """The comparator less its bias at each depth, cross-fitted so that no float corrects itself."""
    errors = comparator - labels
    errors[np.isnan(candidate)] = np.nan
    return np.subtract(comparator, other_floats_mean(errors, floats), out=errors)
