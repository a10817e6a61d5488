"""Simultaneous one-sided lower bounds on differences in a statistic R, such as the RMSE, by resampling whole floats.

For each member j of a family, δ_j = R_j(comparator) − R_j(candidate), and

    basic        ℓ_j = δ_j − Q[ max_j (δ*_j − δ_j) ]
    studentised  ℓ_j = δ_j − s_j · Q[ max_j (δ*_j − δ_j) / s*_j ]

where s is the delta-method standard error. The upper bounds, which test losses, are the mirror of these, in a family
of their own.

The studentised bound on the mean over the depths must also pass a stricter test, which is what lets it rest on few
floats: the same bootstrap over the means alone, and Student's t with the jackknife's standard error, each at
``strict_risk``. In a family that has the depths too, the maximum over them is usually stricter still.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from subsurf_audit.common.arrays import BoolArray, FloatArray, IntArray
from subsurf_audit.common.remembering import remembered
from subsurf_audit.scoring.metrics import CACHED_PROFILES
from subsurf_audit.scoring.resampling import (
    ROUNDING,
    critical_value,
    jackknife_error,
    over_resamples,
    strict_risk,
    students_t,
    supports_the_mean,
)
from subsurf_audit.scoring.statistic import RMSE, Statistic
from subsurf_contracts.protocol import BoundRules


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

    def margins_without_each_float(self) -> FloatArray:
        """The margin in the mean over the depths with each float left out in turn; NaN where that empties a depth."""
        ours, theirs = (
            means_without_each_float(self.rows, each, self.statistic) for each in (self.candidate, self.comparator)
        )
        return theirs - ours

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
    upper: FloatArray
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
    rows, ours, theirs = sums_by_float(floats, labels, [candidate, comparator], statistic, profiles)
    return FloatSums(rows, ours, theirs, statistic)


def sums_by_float(
    floats: IntArray, labels: FloatArray, products: Sequence[FloatArray], statistic: Statistic, among: BoolArray | None
) -> FloatArray:
    """The count of the rows that ``products`` share, then each one's sum over them: (1 + products, floats, depths).

    ``among`` marks the profiles, or the rows of each profile, that may count.
    """
    depths, chosen = labels.shape[1], np.flatnonzero(among) if among is not None and among.ndim == 1 else None
    sums = np.zeros((1 + len(products), floats.max(initial=-1) + 1, depths))
    for start in range(0, len(floats if chosen is None else chosen), CACHED_PROFILES):
        block = np.s_[start : start + CACHED_PROFILES] if chosen is None else chosen[start : start + CACHED_PROFILES]
        values = [statistic.of_row(each[block], labels[block]) for each in products]
        shared = np.isfinite(sum(values)) & (among is None or chosen is not None or among[block])
        # A float's profiles usually lie together, so each run of them is summed at once.
        runs = np.flatnonzero(np.diff(floats[block], prepend=-1))
        for total, terms in zip(sums, (shared, *(np.where(shared, each, 0) for each in values)), strict=True):
            np.add.at(total, floats[block][runs], np.add.reduceat(terms, runs, dtype=float))
    return sums


def means_without_each_float(rows: FloatArray, sums: FloatArray, statistic: Statistic) -> FloatArray:
    """A statistic's mean over the depths with each float left out in turn; NaN where that empties a depth."""
    others = rows.sum(axis=0) - rows
    return np.asarray(statistic.finish((sums.sum(axis=0) - sums) / np.where(others > 0, others, np.nan)).mean(axis=1))


def simultaneous_bounds(
    contrasts: Sequence[FloatSums], family: Sequence[BoolArray], statistics: BoundRules
) -> list[Bounds]:
    """Bounds that hold together over ``family``, which marks each contrast's members: its depths, then their mean."""
    if not contrasts:
        return []
    pool = np.any([sums.rows.any(axis=1) for sums in contrasts], axis=0)
    contrasts = [sums.take(pool) for sums in contrasts]
    once = np.ones((int(pool.sum()), 1))
    difference, error = (
        np.concatenate(column)[:, 0]
        for column in zip(*(_differences(sums, once, studentise=True) for sums in contrasts), strict=True)
    )
    floats, too_few = map(np.concatenate, zip(*(_support(sums, statistics) for sums in contrasts), strict=True))
    judged = np.concatenate(family) & ~too_few & (error > ROUNDING)
    ends = np.cumsum([len(members) for members in family])
    means = np.isin(np.arange(len(judged)), ends - 1) & judged

    reach = np.full((2, len(error)), np.nan)  # from each margin down to its lower bound, and up to its upper one
    if judged.any():
        own = zip(contrasts, *(np.split(each, ends[:-1]) for each in (difference, judged)), strict=True)
        of_all, of_means = reduce(
            np.maximum,
            (_largest_pivots(sums, margins, members, statistics) for sums, margins, members in own if members.any()),
        )
        scale = error[judged] if statistics.bound == "studentised" else 1.0
        reach[:, judged] = critical_value(of_all, 1 - statistics.confidence)[:, None] * scale
        if statistics.bound == "studentised" and means.any():
            risk = strict_risk(floats[means].min(), statistics)
            spread = [_jackknife_error(sums) for sums, end in zip(contrasts, ends, strict=True) if means[end - 1]]
            by_bootstrap = critical_value(of_means, risk)[:, None] * error[means]
            reach[:, means] = np.fmax(np.fmax(reach[:, means], by_bootstrap), students_t(floats[means], risk) * spread)
    columns = difference, error, floats, difference - reach[0], difference + reach[1], too_few
    return [Bounds(*parts) for parts in zip(*(np.split(column, ends[:-1]) for column in columns), strict=True)]


def _support(sums: FloatSums, statistics: BoundRules) -> tuple[IntArray, BoolArray]:
    by_depth = np.count_nonzero(sums.rows, axis=0)
    floats = np.append(by_depth, np.count_nonzero(sums.rows.any(axis=1)))
    return floats, np.append(by_depth < statistics.min_floats, not supports_the_mean(sums.rows, statistics))


def _jackknife_error(sums: FloatSums) -> FloatArray:
    return jackknife_error(sums.margins_without_each_float()[sums.rows.any(axis=1)])


@remembered
def _largest_pivots(sums: FloatSums, difference: FloatArray, judged: BoolArray, statistics: BoundRules) -> FloatArray:
    """In each resample, a contrast's largest pivot and the largest of their negatives, as (2, 2, resamples).

    That is first over the members that are ``judged``, and then over the mean alone, if it is one of them.
    """
    studentise = statistics.bound == "studentised"

    def largest(counts: FloatArray) -> list[list[FloatArray]]:
        resampled, errors = _differences(sums, counts, studentise=studentise)
        pivots = (resampled - difference[:, None]) / (errors if studentise else 1)
        members = pivots[judged], pivots[-1:][judged[-1:]]
        return [[each.max(axis=0, initial=-np.inf), -each.min(axis=0, initial=np.inf)] for each in members]

    return np.concatenate(over_resamples(largest, len(sums.rows), statistics), axis=-1)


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
