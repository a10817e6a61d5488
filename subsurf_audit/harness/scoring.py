"""Everything that a run reports only once every requirement has passed."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np

from subsurf_audit.harness.audit import Audit
from subsurf_audit.harness.diagnosing import findings
from subsurf_audit.products.gridded import GridSource
from subsurf_audit.products.resemblance import are_the_labels
from subsurf_audit.results.robustness import AnalysisWindow
from subsurf_audit.results.scores import Contrast, Revision, Scores
from subsurf_audit.scoring.claims import judge_claims
from subsurf_audit.scoring.contrasts import Matched, Pair
from subsurf_audit.scoring.doubts import (
    ARE_THE_LABELS,
    RESTS_ON_GAPS,
    TRAINING_UNKNOWN,
    WITHIN_PRECISION,
    Doubts,
    find_doubts,
    without_doubtful_wins,
)
from subsurf_audit.scoring.gaps import Gaps, ProfilePlaces, judge_gaps, shared_gaps_follow_errors
from subsurf_audit.scoring.hazards import implied_displacement, score_hazards
from subsurf_audit.scoring.indicators import Estimated, estimate
from subsurf_audit.scoring.leads import score_leads
from subsurf_audit.scoring.ranking import groups, ladder, ranking
from subsurf_audit.scoring.robustness import survey
from subsurf_audit.scoring.spread import score_spread
from subsurf_contracts.study import Study


def score(audit: Audit, estimated: Estimated) -> dict[str, Any]:
    """The keys of the results that hold scores."""
    study, labels = audit.study, audit.labels()
    matched = audit.matched(*study.products)
    gaps = dict(_gaps(audit, matched, study.pairs))
    contrasts, doubts = _earned_contrasts(audit, matched, study.pairs, gaps)
    alone = {
        name: matched.scores_with_intervals(name, matched.shared(name), study.statistics) for name in study.products
    }
    ranked = ladder(study, matched) if len(study.products) > 1 else None
    candidates = sorted(study.candidates, key=lambda name: (ranked or alone)[name].j14)
    leader = next(filter(study.comparators_of, candidates), next(iter(candidates), None))
    by_candidate = {own: {name: contrasts[own, name] for name in study.comparators_of(own)} for own in candidates}
    leading = by_candidate.pop(leader) if leader else {}
    leaders_doubts = {name: doubts[own, name] for own, name in doubts if own == leader}
    scores: dict[str, Any] = {
        "candidate": leader,
        "scores": alone,
        "contrasts": leading,
        "other_contrasts": {own: each for own, each in by_candidate.items() if each} or None,
        "claims": judge_claims(study, leader, alone, contrasts),
        "findings": findings(audit),
        "revision": _revision(audit, matched, leader, gaps) if leader else None,
        "displacement": {
            name: implied_displacement(matched, name, own) for name, own in alone.items() if study.quantity.shows_depth
        },
        "leads": score_leads(study, matched),
        "analysis_windows": {
            name: AnalysisWindow.model_validate(fit, from_attributes=True)
            for name, reading in audit.readings.items()
            if isinstance(source := reading.source(), GridSource) and (fit := source.window_fit)
        },
    }
    if ranked:
        steps = {name: each.estimates().precision[matched.scored].mean() for name, each in audit.readings.items()}
        is_earned = _is_first_place_earned(audit, matched, ranked, contrasts, doubts)
        scores["ladder"], scores["groups"] = ranked, groups(study, ranked) or None
        scores["ranking"] = ranking(study, matched, ranked, contrasts, is_earned=is_earned, steps=steps)
    if uncertainties := {name: each() for name, each in audit.uncertainties.items()}:
        scores["spread"] = score_spread(study, matched, uncertainties, doubts)
    if leader and leading:
        scores["robustness"] = survey(
            study,
            matched,
            leader,
            leading,
            doubts=leaders_doubts,
            profiles=labels.profiles,
            float_ids=labels.clusters[1],
            flag_one=labels.extras["flag_one"],
            nearest=lambda name: audit.readings[name].from_nearest_cell(),
        )
    if study.hazards.score:
        overall = {name: why for name in leading if (why := _overall(leading[name], leaders_doubts[name]))}
        scores["hazards"] = score_hazards(study, matched, leader, labels.extras["hazards"], estimated, overall)
    return scores


def estimated_indicators(audit: Audit) -> Estimated:
    """Each product's hazard indicators, and the layers of those that have a salinity."""
    salinities = {name: salinity() for name in audit.study.layered if (salinity := audit.readings[name].salinity)}
    return estimate(audit.study, audit.labels(), audit.products, salinities)


def _earned_contrasts(
    audit: Audit, matched: Matched, pairs: Iterable[Pair], gaps: dict[Pair, Gaps]
) -> tuple[dict[Pair, Contrast], dict[Pair, Doubts]]:
    """The contrasts of ``pairs``, as one family and without the wins that are in doubt; and the doubts."""
    study, declared = audit.study, audit.study.family
    family = {pair: declared.get(pair[1], ()) for pair in pairs}
    contrasts = matched.contrasts(family, study.statistics)
    doubts = find_doubts(
        matched,
        contrasts,
        precision={name: reading.estimates().precision for name, reading in audit.readings.items()},
        gaps={pair: gaps[pair] for pair in family if pair in gaps},
        family=family,
        statistics=study.statistics,
        never_win=_never_win(study, matched),
    )
    return {pair: without_doubtful_wins(contrast, doubts[pair]) for pair, contrast in contrasts.items()}, doubts


def _never_win(study: Study, matched: Matched) -> dict[str, str]:
    """The candidates that can have no win whatever their scores, each with the reason."""
    copies = [name for name in study.candidates if are_the_labels(matched.products[name], matched.labels)]
    return dict.fromkeys(study.training_unknown, TRAINING_UNKNOWN) | dict.fromkeys(copies, ARE_THE_LABELS)


def _gaps(audit: Audit, matched: Matched, pairs: Iterable[Pair]) -> Iterator[tuple[Pair, Gaps]]:
    """The pairs in which the first product lacks rows that it may have left out for their errors."""
    labels, scored, fixed_gaps = audit.labels(), matched.scored, {}
    lat, lon, seabed = labels.profiles[["lat", "lon", "seabed"]].to_numpy().T
    places: ProfilePlaces | None = None
    for candidate, name in pairs:
        lacking = matched.shared() & ~matched.shared(candidate) & scored
        if candidate not in fixed_gaps:
            fixed_gaps[candidate] = audit.readings[candidate].source().fixed_gaps(labels, lacking)
        if not (lacking & ~(fixed := fixed_gaps[candidate])).any():
            continue
        if places is None:
            from_land = audit.land().degrees_from(lat, lon) if audit.study.truth.bathymetry else seabed
            places = ProfilePlaces(lat, lon, seabed, from_land)
        ours, theirs = (matched.products[each][:, scored] - matched.labels[:, scored] for each in (candidate, name))
        both_lack = lacking & ~fixed & ~matched.shared(name)
        both_lack &= ~audit.readings[name].source().fixed_gaps(labels, both_lack)
        if shared_gaps_follow_errors(both_lack, matched.shared(candidate, name) & scored, matched.labels, places):
            yield (candidate, name), Gaps(np.ones(scored.sum(), dtype=bool), np.zeros(ours.shape, dtype=bool))
        elif found := judge_gaps(ours, theirs, fixed[:, scored], places):
            yield (candidate, name), found


def _overall(contrast: Contrast, doubts: Doubts) -> str | None:
    """A doubt that reaches beyond single depths. Merely not winning on the mean RMSE is none."""
    reason = doubts.get("j14")
    return None if reason == RESTS_ON_GAPS and "j14" not in contrast.withheld else reason


def _is_first_place_earned(
    audit: Audit,
    matched: Matched,
    ranked: dict[str, Scores],
    contrasts: dict[Pair, Contrast],
    doubts: dict[Pair, Doubts],
) -> bool:
    """Whether the first product may be said to beat any other. A study without candidates gives no verdict at all."""
    study, best = audit.study, next(iter(ranked))
    if best not in study.candidates:
        return bool(study.candidates)
    rivals = ((best, name) for name in study.candidates if name != best)
    reasons = {_overall(contrasts[best, name], doubts[best, name]) for name in study.comparators_of(best)}
    return (
        best not in _never_win(study, matched)
        and reasons <= {None, WITHIN_PRECISION}
        and not any(_gaps(audit, matched, rivals))
    )


def _revision(audit: Audit, matched: Matched, revised: str, gaps: dict[Pair, Gaps]) -> Revision | None:
    study = audit.study
    if study.published is None or study.published.product in study.candidates:
        return None
    both = revised, study.published.product
    after, before = (matched.scores(name, *both, *filter(None, [study.published.against])) for name in both)
    others = [name for name in study.comparators if name not in both]
    gaps = gaps | dict(_gaps(audit, matched, [(both[1], name) for name in others]))
    now, then = (_earned_contrasts(audit, matched, [(own, name) for name in others], gaps)[0] for own in both)
    return Revision(
        shipped=both[1],
        j14_change=after.j14 - before.j14,
        change_by_depth={key: after.rmse[key] - before.rmse[key] for key in matched.members[:-1]},
        flips={name: _flips(now[both[0], name], then[both[1], name]) for name in others},
    )


def _flips(now: Contrast, then: Contrast) -> dict[str, Literal["gained", "lost"]]:
    flipped = set(now.wins) ^ set(then.wins)
    return {member: "gained" if member in now.wins else "lost" for member in now.difference if member in flipped}
