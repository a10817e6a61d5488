"""Scores hazard indicators against those of the floats' full-resolution profiles."""

from collections.abc import Mapping, Sequence

import numpy as np

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.physics.columns import INDICATORS, Indicator
from subsurf_audit.physics.layers import LAYERS
from subsurf_audit.results.hazards import HazardContrast, HazardErrors, HazardScores
from subsurf_audit.results.scores import Scores, verdict
from subsurf_audit.scoring.bounds import float_sums, simultaneous_bounds
from subsurf_audit.scoring.contrasts import Matched, why_no_verdict
from subsurf_audit.scoring.doubts import WITHIN_PRECISION
from subsurf_audit.scoring.indicators import Estimated
from subsurf_audit.scoring.metrics import CACHED_PROFILES, depth_errors
from subsurf_contracts.hazards import Hazard, Layer
from subsurf_contracts.study import Study

_TITLES = dict[str, Indicator]([*INDICATORS.items(), *LAYERS.items()])
THERMOCLINE_GRADIENT = 0.02
"""°C per metre. Where the mean profile is flatter, an error in temperature says little about depth."""


def score_hazards(
    study: Study,
    matched: Matched,
    candidate: str | None,
    observed: FloatArray,
    estimated: Estimated,
    doubts: Mapping[str, str],
) -> dict[str, HazardScores]:
    """Errors and bounds for each indicator. They are a family of their own, studentised because their units differ.

    A product's column is its values at the profile's labels: the ones that the gates have passed. There is no win
    over a comparator for which ``doubts`` gives a reason. The family covers every candidate, and the contrasts are
    those of ``candidate``. The layers are a further family, so that no other bound depends on whether a product has
    a salinity.
    """
    names = study.hazards.of_temperature
    scores: dict[str, HazardScores] = {}
    if names:
        scores |= _score_family(study, matched, candidate, names, observed[:, : len(names)], estimated.hazards, doubts)
    if layers := estimated.layers:
        scores |= _score_family(study, matched, candidate, study.layers, observed[:, len(names) :], layers, doubts)
    return scores


def _score_family(
    study: Study,
    matched: Matched,
    candidate: str | None,
    names: Sequence[Hazard | Layer],
    observed: FloatArray,
    estimated: Mapping[str, FloatArray],
    doubts: Mapping[str, str],
) -> dict[str, HazardScores]:
    pairs = [pair for pair in study.pairs if estimated.keys() >= set(pair)]

    def errors(name: str, other: str) -> list[HazardErrors | None]:
        each = depth_errors(estimated[name], observed, np.isfinite(observed + estimated[name] + estimated[other]))
        return [
            HazardErrors(profiles=rows, rmse=rmse, bias=bias) if rows >= study.require.min_rows else None
            for rows, rmse, bias in zip(each.rows.tolist(), each.rmse, each.bias, strict=True)
        ]

    contrasts: list[dict[str, HazardContrast]] = [{} for _ in names]
    sums = [float_sums(matched.floats, observed, estimated[one], estimated[other]) for one, other in pairs]
    family = [np.append(np.ones(observed.shape[1], dtype=bool), False)] * len(sums)
    all_bounds = simultaneous_bounds(sums, family, study.statistics.model_copy(update={"bound": "studentised"}))
    for (one, name), bounds in zip(pairs, all_bounds, strict=True):
        if one != candidate:
            continue
        for k, (ours, theirs) in enumerate(zip(errors(one, name), errors(name, one), strict=True)):
            if ours and theirs:
                lower = float(bounds.lower[k]) if np.isfinite(bounds.lower[k]) else why_no_verdict(bounds, k)
                lost = bool(bounds.upper[k] < 0) and doubts.get(name) != WITHIN_PRECISION
                if withheld := bool(bounds.lower[k] > 0 and name in doubts):
                    lower = doubts[name]
                contrasts[k][name] = HazardContrast(
                    candidate=ours,
                    comparator=theirs,
                    difference=bounds.difference[k],
                    lower_bound=None if isinstance(lower, str) else lower,
                    verdict=verdict(bounds.difference[k], lower, withheld=withheld, lost=lost),
                )
    alone = {name: errors(name, name) for name in estimated}
    return {
        hazard: HazardScores(
            title=_TITLES[hazard].long_name,
            units=_TITLES[hazard].units,
            profiles=int(np.isfinite(observed[:, k]).sum()),
            products={name: own for name, each in alone.items() if (own := each[k])},
            contrasts=contrasts[k],
        )
        for k, hazard in enumerate(names)
    }


def implied_displacement(matched: Matched, name: str, scores: Scores) -> dict[str, float]:
    """A product's RMSE in the thermocline as metres: δT ≈ −ξ ∂T/∂d, with the mean observed gradient on its rows."""
    metres, levels = np.full(len(matched.depths), np.nan), len(matched.depths)
    sums = np.zeros((4, max(levels - 2, 0)))
    for start in range(0, len(matched.labels), CACHED_PROFILES):
        labels, values = (each[start : start + CACHED_PROFILES] for each in (matched.labels, matched.products[name]))
        near = labels[:, :-2], labels[:, 1:-1], labels[:, 2:]
        used = np.isfinite(sum(near) + values[:, 1:-1])
        sums += [np.einsum("pk->k", np.where(used, each, 0.0)) for each in (1, *near)]
    for k in 1 + np.flatnonzero(sums[0]):
        cooling = -np.gradient(sums[1:, k - 1] / sums[0, k - 1], matched.depths[k - 1 : k + 2])[1]
        metres[k] = scores.rmse[matched.keys[k]] / cooling if cooling >= THERMOCLINE_GRADIENT else np.nan
    return matched.by_depth(metres)
