"""Everything that a run reports whether or not it passed: declarations, counts and digests, but no score."""

import platform
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np

from subsurf_audit.common.wording import counted, listed
from subsurf_audit.harness import plugins
from subsurf_audit.harness.audit import Audit, name_in_lock
from subsurf_audit.labels import Labels
from subsurf_audit.labels.split import FloatSplit, fitted_floats
from subsurf_audit.results.model import LabelCounts, Outcome, ProductSummary, Protocol, Provenance, Reading, Results
from subsurf_contracts import known, units
from subsurf_contracts.protocol import depth_key

_LIBRARIES = ("subsurf-audit", "numpy", "pandas", "netCDF4", "gsw", "pint", "pandera", "duckdb")


def summarise(audit: Audit, outcomes: list[Outcome]) -> Results:
    """The results without their scores."""
    study = audit.study
    passed = all(outcome.status == "passed" for outcome in outcomes)
    labels = count_labels(audit.labels()) if audit.labels.succeeded else LabelCounts()
    return Results(
        status="passed" if passed else "refused",
        name=study.name,
        created=datetime.now(UTC),
        simulated=audit.simulated,
        window=audit.window,
        days=audit.days,
        for_publication=passed and audit.window == "test" and not study.training_unknown,
        notices=list(_notices(audit)),
        protocol=Protocol(
            name=study.protocol,
            region=study.region.model_dump(),
            depths=list(map(depth_key, study.depths)),
            scored_depths=list(map(depth_key, study.scored_depths)),
            departures=list(study.departures),
            split=study.split.by,
            family_size=study.family_size,
            effective=study.effective_protocol,
            **study.statistics.model_dump(include={"bound", "confidence", "resamples", "seed"}),
        ),
        requirements=outcomes,
        labels=labels,
        quantity=study.quantity.name,
        unit=study.quantity.symbol,
        candidate=next(iter(study.candidates), None),
        products={name: _product(audit, name) for name in study.products},
        provenance=Provenance(
            study=audit.lock.study_digest,
            inputs=audit.lock.inputs,
            versions={name: version(name) for name in _LIBRARIES} | {"python": platform.python_version()},
        ),
    )


def count_labels(labels: Labels) -> LabelCounts:
    """How many labels there are, and what was dropped on the way."""
    rows = np.isfinite(labels.values).sum(axis=0)
    dropped = labels.dropped_profiles["reason"].value_counts()
    return LabelCounts(
        floats=len(labels.clusters[1]),
        profiles=len(labels.profiles),
        rows=int(rows.sum()),
        rows_by_depth=dict(zip(map(depth_key, labels.depths), rows.tolist(), strict=True)),
        dropped_profiles={str(reason): int(count) for reason, count in dropped.items() if count},
        dropped_rows=labels.dropped_row_counts(),
        files=len(labels.files),
        files_passed_over=labels.passed_over,
        notices=list(labels.notices),
        resampled=labels.noun,
    )


def _product(audit: Audit, name: str) -> ProductSummary:
    product, reading = audit.study.products[name], audit.readings[name]
    summary = product.model_dump(include={"role", "group", "time", "lead_days"}) | {"temperature": reading.kind}
    if reading.estimates.succeeded:
        described = reading.source().description
        summary["read"] = Reading(
            form=described.form,
            variable=described.variable,
            units=reading.unit(),
            units_from="the file" if units.identify(described.units, audit.study.quantity.dimension) else "the study",
            digest=audit.lock.inputs.get(name_in_lock(f"products.{audit.declared_as[name]}"))
            or reading.source().digest(audit.inputs.by_path),
            axes=described.axes,
            time=described.time,
            precision=float(np.nan_to_num(reading.estimates().precision, posinf=0).max()),
        )
    if name in audit.products:
        matched = audit.matched(name)
        summary["rows_by_depth"] = dict(zip(matched.keys, matched.shared(name).sum(axis=0).tolist(), strict=True))
        summary["salinity_sensitivity"] = reading.converted().salinity_sensitivity
    return ProductSummary(
        **summary,
        ingests_truth=known.has_seen(product, audit.study.truth),
        fitted_on=(spans[0].first, max(days.last for days in spans)) if (spans := known.fitted_on(product)) else None,
        shaped_by=_shaped_by(audit, name),
        fitted_on_scored_days=_is_fitted_on_scored_days(audit, name),
    )


def _is_fitted_on_scored_days(audit: Audit, name: str) -> bool:
    product = audit.study.products[name]
    if (ids := fitted_floats(audit.study, name)) is not None:
        return audit.labels.succeeded and not ids.isdisjoint(audit.labels().clusters[1])
    if product.fitted_floats:
        return audit.window == "fit"
    return any(map(audit.days.overlaps, known.fitted_on(product)))


def _shaped_by(audit: Audit, name: str) -> str | None:
    product = audit.study.products[name]
    parts = ["unknown"] if product.fitted_on == "unknown" else [" and ".join(map(str, known.fitted_on(product)))]
    if product.fitted_floats and product.fitted_on != "unknown":
        ids = fitted_floats(audit.study, name)
        parts.append("the study's floats outside the test window" if ids is None else counted(len(ids), "listed float"))
    return "; ".join(filter(None, parts)) or None


def _split_notices(audit: Audit) -> Iterator[str]:
    yield (
        "Whole floats are held out, not later days. That tests new places in an ocean state which a model may have "
        "seen, and is a weaker claim."
    )
    wanted = FloatSplit.of(audit.study).listed.get(audit.window, frozenset())
    if audit.labels.succeeded and (absent := sorted(wanted.difference(audit.labels().clusters[1]))):
        yield f"split.{audit.window} lists {counted(len(absent), 'float')} without a label: {listed(absent)}."


def _notices(audit: Audit) -> Iterator[str]:
    study = audit.study
    if audit.simulated:
        yield "Simulated data: nothing here measures the real ocean."
    if audit.window != "test":
        yield f"Development scores on the {audit.window} window: not for publication."
    if unknown := study.training_unknown:
        yield (
            f"Not for publication: what {listed(unknown)} was fitted on is unknown, so it may have seen the test "
            "window. It gets scores and losses, but no win."
        )
    if study.split.by == "floats":
        yield from _split_notices(audit)
    if undelayed := [mode for mode in study.truth.modes if mode != "D"]:
        yield f"The labels admit Argo data in mode {' and '.join(undelayed)}, which has had no delayed-mode check."
    if audit.labels.succeeded:
        yield from audit.labels().notices
    for name in study.comparators:
        if audit.declared_as[name] != name:
            continue
        if known.has_seen(study.products[name], study.truth):
            yield f"{name} assimilates the {study.truth.noun}s that it is scored against, which flatters its score."
        elif _is_fitted_on_scored_days(audit, name):
            what = "floats" if study.products[name].fitted_floats else "days"
            yield f"{name} was fitted on {what} that it is scored on, which flatters its score."
    for name in study.candidates:
        if known.uses_later_days(study.products[name]) and audit.declared_as[name] == name:
            yield f"{name} draws on later days, so its skill is retrospective."
    yield from plugins.notices(study)
