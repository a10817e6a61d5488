"""Scores each contrast under the other protocols, by sub-region and by season."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from subsurf_audit.common.arrays import BoolArray, FloatArray
from subsurf_audit.common.spilling import release_spilled
from subsurf_audit.results.robustness import LeaveOneOut, Robustness, Variant
from subsurf_audit.results.scores import Contrast
from subsurf_audit.scoring import other_protocols
from subsurf_audit.scoring.bounds import Bounds, FloatSums
from subsurf_audit.scoring.contrasts import Matched
from subsurf_audit.scoring.doubts import Doubts
from subsurf_contracts.study import Study

SEASONS = ("December to February", "March to May", "June to August", "September to November")

_ATLAS_TIMES = ("monthly_climatology", "daily_climatology", "constant")

Sums = dict[str, FloatSums]


def survey(
    study: Study,
    matched: Matched,
    candidate: str,
    contrasts: Mapping[str, Contrast],
    *,
    doubts: Mapping[str, Doubts],
    profiles: pd.DataFrame,
    float_ids: list[str],
    flag_one: FloatArray,
    nearest: Callable[[str], Any],
) -> dict[str, Robustness]:
    """One candidate's robustness, by comparator. ``nearest`` gives a product's values from the nearest cell."""
    headline = _sums(study, matched, candidate)
    others = {
        key: _bounded(study, matched, title, sums, counted, contrasts, doubts)
        for key, title, sums, counted in _protocols(study, matched, candidate, headline, flag_one, nearest)
    }
    lat, lon = profiles["lat"].to_numpy(), profiles["lon"].to_numpy()
    season = profiles["time"].dt.month.to_numpy() % 12 // 3
    inside = {name: box.contains(lat, lon) for name, box in study.subregions.items()}
    regions = _parts(study, matched, candidate, {name: rows for name, rows in inside.items() if rows.any()})
    seasons = _parts(study, matched, candidate, {name: season == number for number, name in enumerate(SEASONS)})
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


def _protocols(
    study: Study, matched: Matched, candidate: str, headline: Sums, flag_one: FloatArray, nearest: Callable[[str], Any]
) -> Iterator[tuple[str, str, Sums, Sums]]:
    """Key, title, the sums to score and the sums that count rows. One at a time, since each holds whole arrays."""

    def variant(key: str, title: str, changed: Matched) -> tuple[str, str, Sums, Sums]:
        sums = _sums(study, changed, candidate)
        return key, title, sums, sums

    ours, labels = matched.products[candidate], matched.labels
    nearer, from_nearest = matched.with_products({candidate: nearest(candidate)}), {}
    for name in headline:
        from_nearest[name] = nearer.with_products({name: nearest(name)}).sums(candidate, name)
        release_spilled()
    del nearer
    yield "nearest_cell", "Nearest cell", from_nearest, from_nearest
    if title := _best_flag_title(study):
        yield variant("flag_1_only", title, replace(matched, labels=np.where(np.isnan(labels), np.nan, flag_one)))
    release_spilled()
    equal = {name: other_protocols.equal_weight(sums) for name, sums in headline.items()}
    yield "equal_weight", f"Equal weight per {study.truth.noun}", equal, headline

    atlases = [name for name in headline if study.products[name].time in _ATLAS_TIMES]
    filling = matched.products[atlases[0]] if atlases else other_protocols.other_floats_mean(labels, matched.floats)
    title = "Missing rows filled from " + (atlases[0] if atlases else f"the other {study.truth.noun}s' mean")
    yield variant("filled", title, matched.with_products({candidate: np.where(np.isnan(ours), filling, ours)}))
    del filling

    debiased = {}
    for name in headline:
        corrected = other_protocols.without_bias(matched.products[name], ours, labels, matched.floats)
        debiased[name] = matched.with_products({name: corrected}).sums(candidate, name)
        del corrected
    yield "bias_removed", "Comparator's bias removed", debiased, debiased


def _best_flag_title(study: Study) -> str | None:
    """Other profiles have flags of their own, and no stricter choice unless the study admits several."""
    if not (tables := study.truth.profiles):
        return "Flag 1 only"
    best = {table.flags[0] for table in tables if table.flags != "none"}
    if all(table.flags == "none" or len(set(table.flags)) == 1 for table in tables):
        return None
    return f"Flag {best.pop()} only" if len(best) == 1 else "Each archive's best flag only"


def _sums(study: Study, matched: Matched, candidate: str) -> Sums:
    return {name: matched.sums(candidate, name) for name in study.comparators_of(candidate)}


def _bounded(
    study: Study,
    matched: Matched,
    title: str,
    sums: Sums,
    counted: Sums,
    contrasts: Mapping[str, Contrast],
    doubts: Mapping[str, Doubts],
) -> dict[str, Variant]:
    variants = {}
    for name, bounds in matched.bounds(sums, study.family, study.statistics).items():
        variant = _variant(study, title, sums[name], counted[name])
        if len(study.candidates) > 1:
            bounds = _no_closer_than(contrasts[name], bounds, matched.members)
        if variant.difference is not None:
            above = [member for member, bound in zip(matched.members, bounds.lower, strict=True) if bound > 0]
            wins = [member for member in above if member not in doubts[name]]
            has_bound = np.isfinite(bounds.lower[-1]) and ("j14" in wins or "j14" not in above)
            lower = float(bounds.lower[-1]) if has_bound else None
            variant = variant.model_copy(update={"lower_bound": lower, "wins": wins})
        variants[name] = variant
    return variants


def _no_closer_than(headline: Contrast, bounds: Bounds, members: list[str]) -> Bounds:
    """Only one candidate is surveyed, so its bounds keep the headline's distance, which pays for all the candidates."""
    lower = np.array([headline.lower_bound.get(member, np.nan) for member in members])
    margin, error = ([each[member] for member in members] for each in (headline.difference, headline.standard_error))
    with np.errstate(all="ignore"):
        kept_apart = bounds.difference - (margin - lower) / error * bounds.standard_error
    return replace(bounds, lower=np.minimum(bounds.lower, kept_apart))


def _parts(
    study: Study, matched: Matched, candidate: str, parts: Mapping[str, BoolArray]
) -> dict[str, dict[str, Variant]]:
    variants: dict[str, dict[str, Variant]] = {name: {} for name in study.comparators_of(candidate)}
    for title, inside in parts.items():
        for name in study.comparators_of(candidate):
            sums = matched.sums(candidate, name, profiles=inside)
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
    margins = np.where(sums.rows.any(axis=1), sums.margins_without_each_float(), np.nan)
    if np.isnan(margins).all():
        return None
    least, greatest = np.nanargmin(margins), np.nanargmax(margins)
    return LeaveOneOut(
        least=margins[least], least_without=ids[least], greatest=margins[greatest], greatest_without=ids[greatest]
    )
