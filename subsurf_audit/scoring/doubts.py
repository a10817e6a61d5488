"""Reasons to withhold a win that its bound alone would support."""

from collections.abc import Collection, Mapping

import numpy as np

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.results.scores import Contrast
from subsurf_audit.scoring.contrasts import Matched
from subsurf_audit.scoring.gaps import Gaps
from subsurf_contracts.protocol import Statistics

WITHIN_PRECISION = "within storage precision"
GAPS_FOLLOW_ERRORS = "the candidate's gaps follow the errors"
RESTS_ON_GAPS = "could come from the candidate's gaps"

Doubts = dict[str, str]
"""For one contrast, the reason why each of some members cannot be a win."""


def find_doubts(
    matched: Matched,
    candidate: str,
    contrasts: Mapping[str, Contrast],
    *,
    precision: Mapping[str, FloatArray],
    gaps: Mapping[str, Gaps],
    family: Mapping[str, Collection[str]],
    statistics: Statistics,
) -> dict[str, Doubts]:
    """Doubts by comparator.

    ``precision`` has each product's storage step at each depth. ``gaps`` has the comparators against which the
    candidate has gaps that could depend on its errors; its masks cover the scored depths.
    """
    members, doubts = np.array(matched.members), {name: Doubts() for name in contrasts}
    if gaps:
        sums = {name: _filtered(matched, candidate, gaps.get(name)).sums(candidate, name) for name in contrasts}
        bounds = matched.bounds(sums, family, statistics)
        for name, each in gaps.items():
            follow = np.append(each.follow_errors, each.follow_errors.any())
            doubts[name] |= dict.fromkeys(members[~(bounds[name].lower > 0)].tolist(), RESTS_ON_GAPS)
            doubts[name] |= dict.fromkeys(members[follow].tolist(), GAPS_FOLLOW_ERRORS)
    for name, contrast in contrasts.items():
        steps = np.maximum(precision[candidate], precision[name])[matched.scored]
        margins = np.array([contrast.difference[member] for member in matched.members])
        doubts[name] |= dict.fromkeys(
            members[abs(margins) <= np.append(steps, steps.mean())].tolist(), WITHIN_PRECISION
        )
    return doubts


def without_doubtful_wins(contrast: Contrast, doubts: Doubts) -> Contrast:
    """The contrast with a reason in place of the bound of each win that is in doubt."""
    withheld = {member: doubts[member] for member in contrast.wins if member in doubts}
    return contrast.model_copy(
        update={
            "wins": [member for member in contrast.wins if member not in withheld],
            "lower_bound": {key: bound for key, bound in contrast.lower_bound.items() if key not in withheld},
            "no_verdict": contrast.no_verdict | withheld,
            "withheld": withheld,
        }
    )


def _filtered(matched: Matched, candidate: str, gaps: Gaps | None) -> Matched:
    if gaps is None:
        return matched
    values = matched.products[candidate].copy()
    values[:, matched.scored] = np.where(gaps.filtered, np.nan, values[:, matched.scored])
    return matched.with_products({candidate: values})
