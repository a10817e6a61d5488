"""``implausible_residuals``: errors that no estimate made without the floats could have."""

from itertools import islice

import numpy as np

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.common.wording import counted
from subsurf_audit.results.scores import Finding
from subsurf_audit.scoring.diagnosis.evidence import RESOLVED, Evidence, ReadableGrid
from subsurf_audit.scoring.diagnosis.search import DEGREES, STEPS, CoarseSearch
from subsurf_audit.scoring.diagnosis.shifts import NO_SHIFT, Shift
from subsurf_audit.scoring.diagnosis.significance import (
    CHANCE,
    Estimate,
    centred,
    column_means,
    mean,
    ratio,
    where_finite,
)

_COHERENT = 0.7
"""Two levels are neighbours when the labels themselves correlate this well between them."""
_LEAST_CORRELATION = 0.3
"""Half of the least that real residuals show between neighbours above 500 m."""
_LEAST_MISSED = 0.12
"""Internal waves and fronts that no product resolves make up more than this of a float's change between cycles."""
_ROUGHER = 0.1
"""The mean contrast in squared curvature, from −1 to 1, that uneven sampling of an honest field may give."""
_MIN_ROWS = 10


def implausible_residuals(evidence: Evidence, name: str, coarse: CoarseSearch | None) -> Finding | None:
    """A finding on the first sign that a product was made from the labels, or None. A table has no ``coarse``.

    ``evidence`` holds the product and at most one other, which is one of the :func:`references`.
    """
    errors = evidence.errors(name)
    levels = np.flatnonzero(np.isfinite(errors).sum(axis=0) >= _MIN_ROWS)
    if not len(levels):
        return None
    rmse = np.sqrt(column_means(errors**2))
    sign = _copied(rmse, levels, evidence.quantity.resolved)
    if sign is None and (text := _follows_floats(evidence, name) or _unshared(evidence, name)):
        sign = levels, text
    sign = sign or _incoherent(evidence, name)
    if sign is None and coarse is not None and not evidence.fields[name].ingests_truth:
        sign = _bumps_at_floats(coarse, evidence.fields[name])
    if sign is None:
        return None
    at, text = sign
    size = float(rmse[at].mean())
    message = f"{name}, with an RMSE of {size:.2f} {evidence.unit} over {counted(len(at), 'depth')}, {text}"
    return evidence.finding("implausible_residuals", name, at, message, size=size, unit=evidence.unit)


def references(evidence: Evidence) -> list[str]:
    """The first two products that plainly miss eddies, so that each product has another to be held against."""
    return list(islice((name for name in evidence.products if _missed(evidence, name).above(2 * _LEAST_MISSED)), 2))


def _copied(rmse: FloatArray, levels: IntArray, resolved: float) -> tuple[IntArray, str] | None:
    if (rmse[levels] < resolved).mean() < 0.5:
        return None
    return levels[rmse[levels] < resolved], (
        "equals the labels to within a float's own accuracy. Check whether the observed column was scored as the "
        "prediction."
    )


def _missed(evidence: Evidence, name: str) -> Estimate:
    """The share of the labels' change between a float's cycles that the product misses, by regression."""
    (first, second), errors = evidence.pairs(), evidence.errors(name)
    error_change = centred(errors[second] - errors[first])
    change = centred(where_finite(evidence.observed[second] - evidence.observed[first], error_change))
    scale = np.maximum(column_means(error_change**2 + change**2), RESOLVED**2)
    return ratio(-error_change * change / scale, change**2 / scale, evidence.float_index[first])


def _follows_floats(evidence: Evidence, name: str) -> str | None:
    missed = _missed(evidence, name)
    if not missed.below(_LEAST_MISSED):
        return None
    return (
        f"follows {min(1 - missed.value, 1):.0%} of each float's change between cycles, though much of that is "
        "motion that no product resolves. It is probably the labels plus noise, or was fitted to these floats."
    )


def _unshared(evidence: Evidence, name: str) -> str | None:
    """All honest products miss the same eddies."""
    errors = evidence.errors(name)
    reference = next((other for other in evidence.products if other != name), None)
    if reference is None:
        return None
    correlation = _correlation(errors, evidence.errors(reference), evidence.float_index)
    if not correlation.below(_LEAST_MISSED) or _missed(evidence, name).above(_LEAST_MISSED):
        return None
    return (
        f"has errors that correlate by only {correlation.value:.2f} with those of {reference}, though all products "
        "miss the same eddies and internal waves. It is probably the labels plus noise."
    )


def _incoherent(evidence: Evidence, name: str) -> tuple[IntArray, str] | None:
    errors = evidence.errors(name)
    observed = where_finite(evidence.observed, errors)
    pairs = np.flatnonzero(column_means(_standardised_products(observed[:, :-1], observed[:, 1:])) > _COHERENT)
    correlation = _correlation(errors[:, pairs], errors[:, pairs + 1], evidence.float_index)
    if not correlation.below(_LEAST_CORRELATION):
        return None
    return np.union1d(pairs, pairs + 1), (
        f"has errors that correlate by only {correlation.value:.2f} between neighbouring levels, where real ones reach "
        f"0.6 or more. Random noise was probably added, to the labels or to a field."
    )


def _bumps_at_floats(coarse: CoarseSearch, field: ReadableGrid) -> tuple[IntArray, str] | None:
    """A field made without the floats is no more curved at their positions than a step away."""
    # Within a cell the only curvature is the interpolation's own, and past 2° it is the basin's.
    sizes = [size for size in DEGREES if 0.99 * field.cell < size <= 2]
    steps = [step for size in sizes for step in (Shift(north=size), Shift(east=size))]
    steps += [Shift(later=days) for days in STEPS["day"][:3] if field.step == "day"]
    for step in steps:
        line = [coarse.values[step.times(count) if count else NO_SHIFT] for count in range(-2, 3)]
        before, at, after = np.diff(line, n=2, axis=0) ** 2
        contrast = sum((at - side) / (at + side + (RESOLVED / 5) ** 2) for side in (before, after)) / 2
        if mean(np.asarray(contrast), coarse.evidence.float_index).above(_ROUGHER, CHANCE / len(steps)):
            bend = np.sqrt(np.nanmean(at)) / 2
            away = counted(step.later, "day") if step.later else f"{step.north + step.east:g}°"
            return coarse.levels, (
                f"has bumps just where and when the test floats surfaced: it bends by {bend:.2f} "
                f"{coarse.evidence.unit} there, more than it does {away} away. It has probably assimilated or been "
                "fitted to them; if so, declare ingests_truth."
            )
    return None


def _correlation(first: FloatArray, second: FloatArray, float_index: IntArray) -> Estimate:
    """Pearson's correlation, pooled over the columns."""
    first, second = _standardised(where_finite(first, second)), _standardised(where_finite(second, first))
    return ratio(first * second, (first**2 + second**2) / 2, float_index)


def _standardised_products(first: FloatArray, second: FloatArray) -> FloatArray:
    return _standardised(where_finite(first, second)) * _standardised(where_finite(second, first))


def _standardised(values: FloatArray) -> FloatArray:
    """Columns with no mean and unit variance. A constant column becomes NaN."""
    values = centred(values)
    spread = np.sqrt(column_means(values**2))
    return np.asarray(values / np.where(spread > RESOLVED / 5, spread, np.nan))
