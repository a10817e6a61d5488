"""Two-sided intervals on one product's errors, and which products the sample cannot tell from the best.

Both are studentised bootstraps of whole floats, never narrower than Student's t would give.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from subsurf_audit.common.arrays import BoolArray, FloatArray
from subsurf_audit.common.remembering import remembered
from subsurf_audit.scoring.bounds import means_without_each_float
from subsurf_audit.scoring.resampling import (
    FEWEST_FLOATS,
    ROUNDING,
    critical_value,
    jackknife_error,
    over_resamples,
    strict_risk,
    students_t,
)
from subsurf_audit.scoring.statistic import Statistic
from subsurf_contracts.protocol import BoundRules

_MOST_WIDENING = 1.5
"""Over Student's t. Where one float carries most of an error, the resamples that lack it have next to no standard
error, and the bootstrap alone would put an RMSE of 1 °C at up to 20."""


class _Resampled(NamedTuple):
    values: FloatArray
    """The statistic, as (depths, resamples)."""
    weights: FloatArray
    """How much it moves for each unit that a float adds to the sum."""
    shifts: FloatArray
    """The mean row value, less that of the whole sample."""


@dataclass(frozen=True)
class ProductSums:
    """One product reduced to floats by depths: row counts, and sums of a statistic's row values."""

    rows: FloatArray
    sums: FloatArray
    statistic: Statistic

    def at(self, depths: BoolArray) -> "ProductSums":
        """Some of the depths."""
        return ProductSums(self.rows[:, depths], self.sums[:, depths], self.statistic)

    @cached_property
    def _mean(self) -> FloatArray:
        return np.asarray(self.sums.sum(axis=0) / np.maximum(self.rows.sum(axis=0), 1))

    @cached_property
    def _centred(self) -> FloatArray:
        """The sums about their mean, so that nothing large cancels when the floats are alike."""
        return np.asarray(self.sums - self._mean * self.rows)

    def resampled(self, counts: FloatArray) -> _Resampled:
        """The statistic at each depth under each column of ``counts``; NaN where that leaves a depth without rows."""
        rows = self.rows.T @ counts
        rows[rows == 0] = np.nan
        shifts = self._centred.T @ counts / rows
        values = self.statistic.finish(self._mean[:, None] + shifts)
        return _Resampled(values, self.statistic.slope(values) / rows, shifts)

    def errors(self, drawn: _Resampled, counts: FloatArray) -> FloatArray:
        """The standard error at each depth."""
        x, n = self._centred.T, self.rows.T
        xx, xn, nn = np.split(np.concatenate([x * x, x * n, n * n]) @ counts, 3)
        return np.asarray(drawn.weights * np.sqrt(np.maximum(xx - drawn.shifts * (2 * xn - drawn.shifts * nn), 0)))

    def influence(self, drawn: _Resampled, depths: BoolArray) -> FloatArray:
        """Each float's influence on the mean over ``depths``, as (floats, resamples)."""
        weights, shifts = drawn.weights[depths] / depths.sum(), drawn.shifts[depths]
        return np.asarray(self._centred[:, depths] @ weights - self.rows[:, depths] @ (weights * shifts))


@remembered
def intervals(
    product: ProductSums, statistics: BoundRules, *, averaged: BoolArray | None = None, positive: bool = False
) -> FloatArray:
    """Lower and upper ends (2, depths) of each depth's interval, and one more for the mean of the depths ``averaged``.

    An end is not finite where too few floats support it. A statistic that is ``positive`` is resampled as its
    logarithm, so that its interval is too.
    """

    def estimates(counts: FloatArray) -> tuple[FloatArray, FloatArray]:
        drawn = product.resampled(counts)
        values, errors = drawn.values, product.errors(drawn, counts)
        if averaged is not None:
            influence = product.influence(drawn, averaged)
            values = np.vstack([values, values[averaged].mean(axis=0)])
            errors = np.vstack([errors, np.sqrt(np.einsum("fr,fr,fr->r", counts, influence, influence))])
        return (np.log(values), errors / values) if positive else (values, errors)

    floats = np.count_nonzero(product.rows, axis=0)
    if averaged is not None:
        floats = np.append(floats, floats[averaged].min())
    with np.errstate(all="ignore"):
        value, error = estimates(np.ones((len(product.rows), 1)))
        resampled = over_resamples(estimates, len(product.rows), statistics)
        pivots = np.concatenate([(values - value) / errors for values, errors in resampled], axis=1)
        ends = np.full((2, len(floats)), np.nan)
        for count in np.unique(floats[floats >= FEWEST_FLOATS]):
            at, risk = floats == count, strict_risk(count, statistics) / 2
            by_bootstrap, least = critical_value(np.stack([pivots[at], -pivots[at]]), risk), students_t(count, risk)
            reach = np.clip(by_bootstrap, least, _MOST_WIDENING * least)
            ends[:, at] = value[at, 0] + np.array([[-1], [1]]) * reach * error[at, 0]
        return np.exp(ends) if positive else ends


def behind_the_best(products: Sequence[ProductSums], statistics: BoundRules) -> BoolArray:
    """Whether each of ``products``, which share their rows, is shown to be worse than the first in the mean of depths.

    This is Hsu's multiple comparison with the best: each product is tested against all the others at once, so that
    the truly best is ruled out with no more than the study's risk, however many rivals got lucky.
    """
    floats, every_depth = len(products[0].rows), np.ones(products[0].rows.shape[1], dtype=bool)

    def margins(counts: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each product's score minus each other's, and the standard errors, as (resamples, products, products)."""
        drawn = [each.resampled(counts) for each in products]
        scores = np.stack([each.values.mean(axis=0) for each in drawn], axis=1)
        influence = np.stack([own.influence(each, every_depth) for own, each in zip(products, drawn, strict=True)])
        influence = np.ascontiguousarray(((influence - influence[0]) * np.sqrt(counts)).transpose(2, 0, 1))
        covariance = influence @ influence.transpose(0, 2, 1)
        variance = np.einsum("rii->ri", covariance)
        errors = np.sqrt(np.maximum(variance[:, :, None] + variance[:, None, :] - 2 * covariance, 0))
        return scores[:, :, None] - scores[:, None, :], errors

    (margin,), (error,) = margins(np.ones((floats, 1)))
    # Two products that differ only by rounding have no margin to test, and the quotient for them is noise.
    differ = error > np.maximum(ROUNDING, 1e-6 * np.maximum(error[0], error[:, :1]))

    def largest_pivots(counts: FloatArray) -> FloatArray:
        pieces = map(margins, np.array_split(counts, min(counts.shape[1], 1 + len(products) // 4), axis=1))
        return np.concatenate(
            [((each - margin) / errors).max(axis=2, where=differ, initial=0) for each, errors in pieces]
        )

    largest = over_resamples(largest_pivots, floats, statistics)
    risk = strict_risk(floats, statistics)
    left_out = np.stack([means_without_each_float(each.rows, each.sums, each.statistic) for each in products], axis=1)
    with np.errstate(invalid="ignore"):
        by_bootstrap = critical_value(np.concatenate(largest).T, risk) * error[:, 0]
    reach = np.fmax(by_bootstrap, students_t(floats, risk) * jackknife_error(left_out - left_out[:, :1]))
    return np.asarray(margin[:, 0] > np.fmax(reach, ROUNDING))
