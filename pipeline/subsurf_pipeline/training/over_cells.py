"""Statistics over the cells of each field. Arrays are (steps, cells), and a step with too few values gives NaN."""

import numpy as np

from subsurf_audit.plugin.common import Float32Array, FloatArray

FEWEST_CELLS = 8


def mean(fields: np.ndarray) -> FloatArray:
    """The mean of the cells that have a value."""
    count, known = _shared(fields)
    return np.asarray(known.sum(axis=1) / count)


def deviation(fields: Float32Array) -> FloatArray:
    """Their standard deviation."""
    return np.asarray(np.sqrt(mean((fields - mean(fields).astype(np.float32)[:, None]) ** 2)))


def gain(departure: Float32Array, other: Float32Array) -> FloatArray:
    """How many times smaller the second departure is in RMS, on the cells that both have."""
    count, before, after = _shared(departure, other)
    return np.asarray(np.sqrt(_dot(before, before) / np.maximum(_dot(after, after), 1e-6 * count)))


def correlation(one: Float32Array, other: Float32Array) -> FloatArray:
    """Pearson's, on the cells that both have. Both must be anomalies, whose means are not far beyond their spread."""
    count, one, other = _shared(one, other)

    def covariance(first: Float32Array, second: Float32Array) -> FloatArray:
        return np.asarray((_dot(first, second) - first.sum(axis=1) * second.sum(axis=1) / count) / count)

    variances = covariance(one, one) * covariance(other, other)
    return np.asarray(covariance(one, other) / np.sqrt(np.maximum(variances, 1e-12)))


def _shared(*fields: np.ndarray) -> list[np.ndarray]:
    """At each step, how many cells have a value in them all; and then each of them, with 0 in the other cells."""
    missing = np.isnan(sum(fields[1:], fields[0]))
    count = missing.shape[1] - np.count_nonzero(missing, axis=1)
    return [np.where(count < FEWEST_CELLS, np.nan, count), *(np.where(missing, 0, each) for each in fields)]


def _dot(one: Float32Array, other: Float32Array) -> FloatArray:
    return np.asarray(np.einsum("tc,tc->t", one, other), dtype=float)
