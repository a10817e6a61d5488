"""Scores each contrast under the other protocols, by sub-region and by season."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from subsurf_audit.common.arrays import BoolArray, FloatArray
from subsurf_audit.results.robustness import LeaveOneOut, Robustness, Variant
from subsurf_audit.results.scores import Contrast, Scores
from subsurf_audit.scoring import other_protocols
from subsurf_audit.scoring.bounds import FloatSums
from subsurf_audit.scoring.contrasts import Matched
from subsurf_audit.scoring.doubts import Doubts
from subsurf_contracts.study import Study

SEASONS = ("December to February", "March to May", "June to August", "September to November")

Sums = dict[str, FloatSums]


def survey(
    study: Study,
    matched: Matched,
    contrasts: Mapping[str, Contrast],
    *,
    doubts: Mapping[str, Doubts],
    profiles: pd.DataFrame,
    float_ids: list[str],
    flag_one: FloatArray,
    nearest: Callable[[str], Any],
) -> dict[str, Robustness]:
    """Robustness by comparator. ``nearest`` gives a product's values from the nearest cell."""
    headline = _sums(study, matched)
    others = {
        key: _bounded(study, matched, title, sums, counted, doubts)
        for key, title, sums, counted in _protocols(study, matched, headline, flag_one, nearest)
    }
    lat, lon = profiles["lat"].to_numpy(), profiles["lon"].to_numpy()
    season = profiles["time"].dt.month.to_numpy() % 12 // 3
    inside = {name: box.contains(lat, lon) for name, box in study.subregions.items()}
    regions = _parts(study, matched, {name: rows for name, rows in inside.items() if rows.any()})
    seasons = _parts(study, matched, {name: season == number for number, name in enumerate(SEASONS)})
    return {
        name: Robustness(
            protocols={key: variants[name] for key, variants in others.items()},
            leave_one_float_out=_leave_one_out(headline[name], float_ids),
            smallest_margin={key: contrast.difference[key] - bound for key, bound in contrast.lower_bound.items()},
            subregions=regions[name],
            seasons=seasons[name],
        )
        for name, contrast in contrasts.items()
    }


def ladder(study: Study, matched: Matched) -> dict[str, Scores] | None:
    """Every product on the rows that all of them share, best first; ``None`` if a scored depth has too few."""
    if matched.shared(*study.products).sum(axis=0)[matched.scored].min() < study.require.min_rows:
        return None
    scores = {name: matched.scores(name, *study.products) for name in study.products}
    return dict(sorted(scores.items(), key=lambda item: item[1].j14))


def _protocols(
    study: Study, matched: Matched, headline: Sums, flag_one: FloatArray, nearest: Callable[[str], Any]
) -> Iterator[tuple[str, str, Sums, Sums]]:
    """Key, title, the sums to score and the sums that count rows. One at a time, since each holds whole arrays."""

    def variant(key: str, title: str, changed: Matched) -> tuple[str, str, Sums, Sums]:
        sums = _sums(study, changed)
        return key, title, sums, sums

    ours, labels = matched.products[study.candidate], matched.labels
    yield variant(
        "nearest_cell", "Nearest cell", matched.with_products({name: nearest(name) for name in study.products})
    )
    yield variant("flag_1_only", "Flag 1 only", replace(matched, labels=np.where(np.isnan(labels), np.nan, flag_one)))
    equal = {name: other_protocols.equal_weight(sums) for name, sums in headline.items()}
    yield "equal_weight", "Equal weight per float", equal, headline

    atlases = [name for name in study.comparators if study.products[name].time in ("monthly_climatology", "constant")]
    filling = matched.products[atlases[0]] if atlases else other_protocols.other_floats_mean(labels, matched.floats)
    title = "Missing rows filled from " + (atlases[0] if atlases else "the other floats' mean")
    yield variant("filled", title, matched.with_products({study.candidate: np.where(np.isnan(ours), filling, ours)}))
    del filling

    debiased = {}
    for name in study.comparators:
        corrected = other_protocols.without_bias(matched.products[name], ours, labels, matched.floats)
        debiased[name] = matched.with_products({name: corrected}).sums(study.candidate, name)
        del corrected
    yield "bias_removed", "Comparator's bias removed", debiased, debiased


def _sums(study: Study, matched: Matched) -> Sums:
    return {name: matched.sums(study.candidate, name) for name in study.comparators}


def _bounded(
    study: Study, matched: Matched, title: str, sums: Sums, counted: Sums, doubts: Mapping[str, Doubts]
) -> dict[str, Variant]:
    variants = {}
    for name, bounds in matched.bounds(sums, study.family, study.statistics).items():
        variant = _variant(study, title, sums[name], counted[name])
        if variant.difference is not None:
            above = [member for member, bound in zip(matched.members, bounds.lower, strict=True) if bound > 0]
            wins = [member for member in above if member not in doubts[name]]
            has_bound = np.isfinite(bounds.lower[-1]) and ("j14" in wins or "j14" not in above)
            lower = float(bounds.lower[-1]) if has_bound else None
            variant = variant.model_copy(update={"lower_bound": lower, "wins": wins})
        variants[name] = variant
    return variants


def _parts(study: Study, matched: Matched, parts: Mapping[str, BoolArray]) -> dict[str, dict[str, Variant]]:
    variants: dict[str, dict[str, Variant]] = {name: {} for name in study.comparators}
    for title, inside in parts.items():
        for name in study.comparators:
            sums = matched.sums(study.candidate, name, profiles=inside)
            variants[name][title] = _variant(study, title, sums, sums)
    return variants


def _variant(study: Study, title: str, sums: FloatSums, counted: FloatSums) -> Variant:
    rows = counted.rows.sum(axis=0)
    if rows.min() < study.require.min_rows:
        return Variant(title=title, rows=int(rows.sum()))
    ours, theirs = (
        sums.statistic.finish(each.sum(axis=0) / sums.rows.sum(axis=0)).mean()
        for each in (sums.candidate, sums.comparator)
    )
    return Variant(title=title, rows=int(rows.sum()), candidate=ours, comparator=theirs, difference=theirs - ours)


def _leave_one_out(sums: FloatSums, ids: list[str]) -> LeaveOneOut | None:
    margins = np.where(sums.rows.any(axis=1), other_protocols.margins_without_each_float(sums), np.nan)
    if np.isnan(margins).all():
        return None
    least, greatest = np.nanargmin(margins), np.nanargmax(margins)
    return LeaveOneOut(
        least=margins[least], least_without=ids[least], greatest=margins[greatest], greatest_without=ids[greatest]
    )
