"""Estimates whose uncertainty takes groups of profiles as the independent units.

``groups`` gives each profile's group as a number from 0. It is the float, unless a caller groups by box or by period.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from subsurf_audit.common.arrays import FloatArray, IntArray

CHANCE = 0.001
"""How often one test may give an honest product a finding. About ten tests of three products then stay under 5%."""
MIN_GROUPS = 5
"""With fewer floats or other groups, no spread between them can be trusted and nothing is significant."""


@dataclass(frozen=True)
class Estimate:
    """A value and what each group adds to its error. A weighted sum of estimates keeps their covariance."""

    value: float
    influence: FloatArray
    effective_groups: float
    """How many equally weighted groups the evidence is worth."""

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value + other.value,
            self.influence + other.influence,
            min(self.effective_groups, other.effective_groups),
        )

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def __mul__(self, weight: float) -> "Estimate":
        return Estimate(self.value * weight, self.influence * weight, self.effective_groups)

    def margin(self, chance: float = CHANCE) -> float:
        """How far the value exceeds the truth with probability ``chance``, by Student's t."""
        if self.effective_groups < MIN_GROUPS:
            return math.inf
        freedom = self.effective_groups - 1
        error = math.sqrt(float(self.influence @ self.influence) * self.effective_groups / freedom)
        return error * student_quantile(chance, freedom)

    def above(self, limit: float, chance: float = CHANCE) -> bool:
        """Whether the value is significantly above ``limit``."""
        return self.value - self.margin(chance) > limit

    def below(self, limit: float, chance: float = CHANCE) -> bool:
        """Whether the value is significantly below ``limit``."""
        return self.value + self.margin(chance) < limit


def ratio(numerator: FloatArray, denominator: FloatArray, groups: IntArray) -> Estimate:
    """Σ numerator / Σ denominator over the entries where the numerator is finite. Both have a row for each profile."""
    used = np.isfinite(numerator)
    top, bottom = (
        np.bincount(groups, np.where(used, terms, 0).sum(axis=tuple(range(1, used.ndim))))
        for terms in (numerator, denominator)
    )
    if not (total := float(bottom.sum())) > 0:
        return Estimate(0.0, np.zeros(len(top)), 0)
    value, weights = float(top.sum()) / total, bottom / total
    return Estimate(value, top / total - value * weights, round(1 / float(weights @ weights), 6))


def mean(values: FloatArray, groups: IntArray) -> Estimate:
    """The mean of the finite ``values``, which have a row for each profile."""
    return ratio(values, np.ones(1), groups)


def trimmed_mean(values: FloatArray, groups: IntArray, share: float) -> Estimate:
    """The mean of the finite ``values`` (profiles,) without the lowest ``share`` of them and the highest.

    Its standard error is the winsorised mean's over the share that is kept (Tukey and McLaughlin's).
    """
    low, high = np.quantile(values[np.isfinite(values)], [share, 1 - share])
    winsorised, kept = mean(np.clip(values, low, high), groups), 1 - 2 * share
    return Estimate(
        (winsorised.value - share * (low + high)) / kept, winsorised.influence / kept, winsorised.effective_groups
    )


def student_quantile(chance: float, freedom: float) -> float:
    """The upper quantile of Student's t, in a closed form that spares every run the import of scipy."""
    normal = NormalDist().inv_cdf(chance)
    return math.sqrt(freedom * math.expm1(normal**2 * (freedom - 1.5) / (freedom - 1) ** 2))


def column_means(values: FloatArray) -> FloatArray:
    """The mean of each column's finite values, and 0 where it has none."""
    used = np.isfinite(values)
    return np.asarray(np.where(used, values, 0).sum(axis=0) / np.maximum(used.sum(axis=0), 1))


def centred(values: FloatArray) -> FloatArray:
    """Each column minus the mean of its finite values."""
    return values - column_means(values)


def where_finite(values: FloatArray, other: FloatArray) -> FloatArray:
    """``values`` where ``other`` is finite, and NaN elsewhere."""
    return np.where(np.isfinite(other), values, np.nan)
