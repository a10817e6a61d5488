"""Resampling whole floats, and what few floats cost. Bounds, intervals and the ranking all draw from here.

A resample is a vector of counts, so every resampled statistic is a matrix product with sums by float, and no row is
touched twice.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit
from threadpoolctl import ThreadpoolController

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.scheduler import map_tasks
from subsurf_contracts.protocol import BoundRules

Result = TypeVar("Result")

_BLOCK = 1 << 16
"""Resample counts held at once: few enough to stay in cache, and to bound memory at any size."""
ROUNDING = 1e-12
"""A standard error below this is zero: the products are identical, or differ alike at every float."""
FEWEST_FLOATS = 6
"""For a verdict on the mean RMSE, and for an interval."""

_FLOATS_AT_EACH_DEPTH, _SHARE_AT_EACH_DEPTH = 10, 0.75
"""With fewer at any depth, resamples that lose that depth would void the mean and, through the maximum, every bound."""
_SHARE_OF_RISK = {30: 0.2, 50: 0.5}
"""By the number of floats, how much of the declared risk a test may nominally take, so that its real risk stays within
it. ``python -m benchmarks.few_floats`` measures that."""
_KEPT_COUNTS = 1 << 27
_FLOATS_FOR_THREADS = 500
"""With fewer, the arrays are so small that threads mostly wait for Python's lock."""


def over_resamples(work: Callable[[FloatArray], Result], floats: int, statistics: BoundRules) -> list[Result]:
    """``work`` on each block (floats, resamples) of how often each float is drawn. The seed alone fixes the blocks."""

    def quietly(counts: NDArray[np.uint8]) -> Result:
        with np.errstate(all="ignore"):  # a resample may lack a depth
            return work(counts.astype(float))

    arguments = floats, statistics.resamples, statistics.seed
    blocks = _kept(*arguments) if floats * statistics.resamples <= _KEPT_COUNTS else _drawn(*arguments)
    # A block goes to each core. BLAS's own threads gain nothing on such small products, and stall if a core is busy.
    with _thread_pools().limit(limits=1, user_api="blas"):
        return list(map_tasks(quietly, blocks, threads=floats >= _FLOATS_FOR_THREADS, cluster=False))


def strict_risk(floats: int, statistics: BoundRules) -> float:
    """The risk to test at. A few floats often miss the rare large errors, and the bootstrap cannot know of those."""
    return (1 - statistics.confidence) * float(np.interp(floats, list(_SHARE_OF_RISK), list(_SHARE_OF_RISK.values())))


def critical_value(pivots: FloatArray, risk: float) -> FloatArray:
    """What ``pivots`` (..., resamples) exceed with that risk. NaN marks an empty resample, and counts as large."""
    rank = max(math.ceil(pivots.shape[-1] * (1 - risk) - 1), 0)  # numpy's "inverted_cdf"
    found = np.partition(pivots, rank, axis=-1)[..., rank]  # NaN sorts last
    return np.where(np.isnan(found), np.inf, found)


def students_t(floats: IntArray | int, risk: float) -> FloatArray:
    """What Student's t exceeds with that risk, for a mean over so many floats."""
    return np.asarray(stdtrit(np.maximum(floats, 2) - 1, 1 - risk))


def jackknife_error(without_each_float: FloatArray) -> FloatArray:
    """The standard error of a statistic, from its values (floats, ...) with each float left out in turn."""
    return np.asarray(np.sqrt((len(without_each_float) - 1) * without_each_float.var(axis=0)))


def supports_the_mean(rows: FloatArray, statistics: BoundRules) -> bool:
    """Whether the floats, with their ``rows`` at each depth, are enough to test the mean over the depths.

    The studentised bound needs only ``FEWEST_FLOATS`` for it, unless the study has raised ``min_floats``.
    """
    floats, needed = np.count_nonzero(rows.any(axis=1)), statistics.min_floats
    if statistics.bound == "studentised" and needed <= BoundRules().min_floats:
        needed = min(needed, FEWEST_FLOATS)
    at_each_depth = min(_FLOATS_AT_EACH_DEPTH, statistics.min_floats, _SHARE_AT_EACH_DEPTH * floats)
    return bool(floats >= needed and np.count_nonzero(rows, axis=0).min() >= at_each_depth)


def _drawn(floats: int, resamples: int, seed: int) -> Iterator[NDArray[np.uint8]]:
    """A byte holds each count: the chance that one float is drawn 256 times is under 1e-500."""
    generator = np.random.default_rng(seed)
    step = max(64, _BLOCK // floats)
    for start in range(0, resamples, step):
        size = min(step, resamples - start)
        drawn = generator.integers(floats, size=(floats, size)) * size + np.arange(size)
        yield np.bincount(drawn.ravel(), minlength=floats * size).reshape(floats, size).astype(np.uint8)


@lru_cache(maxsize=3)
def _kept(floats: int, resamples: int, seed: int) -> tuple[NDArray[np.uint8], ...]:
    return tuple(_drawn(floats, resamples, seed))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
