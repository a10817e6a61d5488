"""Simultaneous one-sided lower bounds on differences in a statistic R, such as the RMSE, by resampling whole floats.

For each member j of a family, δ_j = R_j(comparator) − R_j(candidate), and

    basic        ℓ_j = δ_j − Q[ max_j (δ*_j − δ_j) ]
    studentised  ℓ_j = δ_j − s_j · Q[ max_j (δ*_j − δ_j) / s*_j ]

where s is the delta-method standard error. A resample is a vector of counts, so every resampled statistic is a matrix
product with per-float sums and no row is touched twice.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from subsurf_audit.common.arrays import BoolArray, FloatArray, IntArray
from subsurf_audit.scoring.statistic import RMSE, Statistic
from subsurf_contracts.protocol import Statistics

_BLOCK = 1 << 16
"""Profiles, or resample counts, held at once: few enough to stay in cache, and to bound memory at any size."""
_ROUNDING = 1e-12
"""A standard error below this is zero: the products are identical, or differ alike at every float."""
_FLOATS_AT_EACH_DEPTH = 10
"""With fewer at any depth, resamples that lose that depth would void J14 and, through the maximum, every bound."""


@dataclass(frozen=True)
class FloatSums:
    """A contrast reduced to floats by depths: row counts and each product's sum of a statistic's row values."""

    rows: FloatArray
    candidate: FloatArray
    comparator: FloatArray
    statistic: Statistic = RMSE

    def take(self, index: Any) -> "FloatSums":
        """Some of the floats or depths."""
        return FloatSums(self.rows[index], self.candidate[index], self.comparator[index], self.statistic)

    @cached_property
    def means(self) -> FloatArray:
        """The candidate's mean row value and the comparator's excess over it, as (2, depths, 1)."""
        totals = np.stack([self.candidate.sum(axis=0), (self.comparator - self.candidate).sum(axis=0)])
        return np.asarray(totals / np.maximum(self.rows.sum(axis=0), 1))[..., None]

    @cached_property
    def terms(self) -> FloatArray:
        """Rows, the candidate's sums and the comparator's excess, as (3 × depths, floats).

        The last two are taken about :attr:`means`, so that nothing large cancels when the products are close or the
        floats are alike.
        """
        centred = np.stack([self.candidate.T, (self.comparator - self.candidate).T]) - self.means * self.rows.T
        return np.concatenate([self.rows.T, *centred])

    @cached_property
    def term_products(self) -> FloatArray:
        """The six distinct products of two terms at one depth, with the mixed ones doubled."""
        n, a, d = np.split(self.terms, 3)
        return np.concatenate([n * n, a * a, d * d, 2 * n * a, 2 * n * d, 2 * a * d])


@dataclass(frozen=True)
class Bounds:
    """One value for each depth of a contrast, then one for their mean."""

    difference: FloatArray
    standard_error: FloatArray
    floats: IntArray
    lower: FloatArray
    """NaN for a member that gets no verdict, and for one outside the family."""
    too_few_floats: BoolArray


def float_sums(
    floats: IntArray,
    labels: FloatArray,
    candidate: FloatArray,
    comparator: FloatArray,
    profiles: BoolArray | None = None,
    statistic: Statistic = RMSE,
) -> FloatSums:
    """Sums over the rows where the label and both products are finite. ``floats`` numbers the profiles' floats."""
    depths = labels.shape[1]
    sums = np.zeros((3, (floats.max(initial=-1) + 1) * depths))
    for start in range(0, len(floats), _BLOCK):
        block = np.s_[start : start + _BLOCK]
        ours, theirs = (statistic.of_row(each[block], labels[block]) for each in (candidate, comparator))
        shared = np.isfinite(ours + theirs) & (profiles is None or profiles[block, None])
        cells = (floats[block, None] * depths + np.arange(depths))[shared]
        for total, weights in zip(sums, (None, ours[shared], theirs[shared]), strict=True):
            total += np.bincount(cells, weights, minlength=len(total))
    rows, ours, theirs = sums.reshape(3, -1, depths)
    return FloatSums(rows, ours, theirs, statistic)


def simultaneous_bounds(
    contrasts: Sequence[FloatSums], family: Sequence[BoolArray], statistics: Statistics
) -> list[Bounds]:
    """Bounds that hold together over ``family``, which marks each contrast's members: its depths, then their mean."""
    if not contrasts:
        return []
    pool = np.any([sums.rows.any(axis=1) for sums in contrasts], axis=0)
    contrasts = [sums.take(pool) for sums in contrasts]
    once = np.ones((int(pool.sum()), 1))
    difference = np.concatenate([_differences(sums, once, studentise=False)[0] for sums in contrasts])
    error = np.concatenate([_differences(sums, once, studentise=True)[1] for sums in contrasts])[:, 0]
    floats, too_few = map(
        np.concatenate, zip(*(_support(sums, statistics.min_floats) for sums in contrasts), strict=True)
    )
    judged = np.concatenate(family) & ~too_few & (error > _ROUNDING)

    lower = np.full(len(error), np.nan)
    if judged.any():
        # These products are too small to gain from threads, which stall badly whenever a core is busy.
        with _thread_pools().limit(limits=1, user_api="blas"):
            quantile = _quantile_of_maximum(contrasts, difference, judged, statistics)
        scale = error[judged] if statistics.bound == "studentised" else 1.0
        lower[judged] = difference[judged, 0] - scale * quantile
    cuts = np.cumsum([len(members) for members in family])[:-1]
    columns = (np.split(column, cuts) for column in (difference[:, 0], error, floats, lower, too_few))
    return [Bounds(*parts) for parts in zip(*columns, strict=True)]


def resample_counts(floats: int, statistics: Statistics) -> Iterator[FloatArray]:
    """How often each float is drawn, in blocks of (floats, resamples). The seed alone fixes them."""
    generator = np.random.default_rng(statistics.seed)
    step = max(64, _BLOCK // floats)
    for start in range(0, statistics.resamples, step):
        size = min(step, statistics.resamples - start)
        drawn = generator.integers(floats, size=(floats, size)) * size + np.arange(size)
        yield np.bincount(drawn.ravel(), minlength=floats * size).reshape(floats, size).astype(float)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _support(sums: FloatSums, min_floats: int) -> tuple[IntArray, BoolArray]:
    by_depth = np.count_nonzero(sums.rows, axis=0)
    floats = np.append(by_depth, np.count_nonzero(sums.rows.any(axis=1)))
    too_few = floats < min_floats
    too_few[-1] |= by_depth.min() < min(_FLOATS_AT_EACH_DEPTH, min_floats)
    return floats, too_few


def _quantile_of_maximum(
    contrasts: Sequence[FloatSums], difference: FloatArray, judged: BoolArray, statistics: Statistics
) -> float:
    studentise = statistics.bound == "studentised"
    maxima = []
    for counts in resample_counts(len(contrasts[0].rows), statistics):
        resampled, errors = zip(*(_differences(sums, counts, studentise=studentise) for sums in contrasts), strict=True)
        with np.errstate(divide="ignore", invalid="ignore"):
            pivots = np.concatenate(resampled) - difference
            if studentise:
                pivots /= np.concatenate(errors)
        maxima.append(pivots[judged].max(axis=0))
    # NaN marks a resample that left a member without rows. It counts against the win.
    largest = np.nan_to_num(np.concatenate(maxima), nan=np.inf, posinf=np.inf)
    return float(np.quantile(largest, statistics.confidence, method="inverted_cdf"))


def _differences(sums: FloatSums, counts: FloatArray, *, studentise: bool) -> tuple[FloatArray, FloatArray]:
    """δ and, if asked, its standard error, as (depths + 1, resamples)."""
    totals = (sums.terms @ counts).reshape(3, -1, counts.shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        shifts = totals[1:] / totals[0]
        means = sums.means + shifts
        means[1] += means[0]
        ours, theirs = sums.statistic.finish(means)
        delta = theirs - ours
        difference = np.vstack([delta, delta.mean(axis=0)])
        if not studentise:
            return difference, np.empty(0)
        # A float's influence on δ is n·(its rows) + a·(its candidate term) + d·(its excess term).
        d = sums.statistic.slope(theirs) / totals[0]
        a = d - sums.statistic.slope(ours) / totals[0]
        n = -(a * shifts[0] + d * shifts[1])
        nn, aa, dd, na, nd, ad = np.split(sums.term_products @ counts, 6)
        variance = n * (n * nn + a * na + d * nd) + a * (a * aa + d * ad) + d * d * dd
        influence_on_mean = sums.terms.T @ np.concatenate([n, a, d]) / len(delta)
        variance_of_mean = np.einsum("fr,fr,fr->r", counts, influence_on_mean, influence_on_mean)
        return difference, np.sqrt(np.maximum(np.vstack([variance, variance_of_mean]), 0))
