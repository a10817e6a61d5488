"""What must hold of a study's own data before any member is trained."""

from datetime import date
from typing import TYPE_CHECKING

import numpy as np

from subsurf_audit.labels import FloatSplit
from subsurf_audit.plugin.common import listed
from subsurf_audit.plugin.requirements import Failure, Fault, Requirements, when, window_clashes
from subsurf_contracts.errors import ContractError
from subsurf_contracts.protocol import depth_key
from subsurf_pipeline.gates import declaring

if TYPE_CHECKING:
    from subsurf_pipeline.training.preflight import Preflight

REQUIREMENTS = Requirements()
_requirement = declaring(REQUIREMENTS)


@_requirement(
    "isolation.training_windows",
    "The windows that a training used were disjoint and in order or, under a split by float, shared no float.",
    remedy="End each window before the next begins: both of a window's days belong to it. List a float only once.",
    faults=[
        Fault("Training stops on days that it was fitted on", {"windows.stop": [date(2022, 6, 1), date(2023, 1, 9)]})
    ],
    reports=ContractError,
)
def _training_windows(case: "Preflight", _: str) -> str:
    if case.study.split.by == "floats":
        FloatSplit.of(case.study).require_disjoint()
        return f"No float was listed for two of {listed(case.study.windows.declared())}."
    if clashes := window_clashes(case.study.windows):
        raise Failure(f"The window {'; '.join(clashes)}")
    return f"No two of {listed(case.study.windows.declared())} overlapped."


@_requirement(
    "isolation.stop_metric",
    "A member whose gradient never sees Argo does not stop on Argo.",
    remedy='Set stop_metric = "dense" for the P0 lineage, or give an argo_weight above 0.',
    faults=[Fault("argo_weight = 0 stops on Argo", {"members.p0.stop_metric": "argo"})],
    subjects=lambda study: [name for name, member in study.members.items() if member.is_network],
)
def _stop_metric(case: "Preflight", name: str) -> str:
    member = case.study.members[name]
    if member.argo_weight == 0 and member.stop_metric == "argo":
        raise Failure(f'members.{name} has argo_weight = 0, and stop_metric = "argo" lets Argo choose its epoch')
    lineage = ", the P0 lineage" if member.is_p0 else ""
    return f"{name} has argo_weight = {member.argo_weight:g} and stops on {member.stop_metric}{lineage}."


@_requirement(
    "physics.sources",
    "Each input, target and background has known units and possible values, and temperature is converted to in-situ.",
    remedy="Nothing is trained on a source until it reads cleanly.",
    faults=[
        Fault("The winds are declared in knots, and are in m/s", {"inputs.wind_u.units": "knots"}),
        Fault("The potential target is taken for in-situ", {"target.temperature": "in_situ"}),
    ],
    subjects=lambda study: study.sources,
    reports=ContractError,
)
def _sources(case: "Preflight", name: str) -> str:
    days, origin = case.harmonised[name](), case.store.origins[name]
    if getattr(origin.source, "salinity", None) and getattr(origin.source, "temperature", None) == "in_situ":
        raise Failure(f"{name}.salinity is declared and would never be read, since the temperature is in_situ")
    return f"{origin.key} is in known units, and every cell read for {days} is possible."


@_requirement(
    "support.training_days",
    "The fit window spans a year, and most days of the fit and stop windows have a whole history and a target.",
    remedy="Add the missing files, raise an input's max_gap_days, or move the window to days that every source covers.",
    faults=[Fault("A climatology is fitted on half a year", {"windows.fit": [date(2022, 7, 1), date(2022, 12, 31)]})],
)
def _training_days(case: "Preflight", _: str) -> str:
    study, fit, found = case.study, case.data["fit"], []
    if case.is_fit_too_short:
        days = (fit.days.end - fit.days.first).days
        raise Failure(
            f"The fit window ({fit.days}) has {days} days, and a climatology needs {case.FEWEST_FIT_DAYS} "
            "(`audit train --trial` takes fewer)"
        )
    statistics = case.trainer.statistics
    subsurface = "background" if study.background else "target"
    for name, array in {**{name: name for name in study.input_names}, subsurface: "target"}.items():
        if not np.isfinite(statistics.arrays[f"climatology.{array}"]).any():
            raise Failure(
                f"{case.store.origins[name].key} has no climatology: during {fit.days} it has no value in the region, "
                f"or none in a season too long for {study.training.harmonics} harmonics to bridge"
            )
    wet = dict(zip(study.depths, map(np.any, statistics.wet), strict=True))
    if dry := [depth_key(depth) for depth in study.scored_depths if not wet[depth]]:
        raise Failure(f"The {subsurface} has no value at {listed(dry)} m: its levels must bracket every scored depth")
    for window, examples in case.trainer.examples.items():
        usable, days = len(examples.days), len(case.data[window])
        found.append(f"{usable:,} of the {days:,} {case.data.steps.noun}s of the {window} window")
        if 2 * usable <= days:
            lacking = case.trainer.features[window].gaps() or "the target lacks the rest"
            raise Failure(f"Only {found[-1]} can be used: {lacking}")
    return f"{' and '.join(found)} can be used."


@_requirement(
    "support.training_labels",
    "A member that learns from Argo, or stops on it, has labels at every scored depth.",
    remedy="Add those years' Argo files to truth.argo, or train it in the P0 lineage.",
    faults=[Fault("A member stops on a handful of labels", {"require.min_rows": 100_000})],
    subjects=lambda study: [name for name, member in study.members.items() if not member.is_p0],
)
def _training_labels(case: "Preflight", name: str) -> str:
    study, found, least = case.study, [], case.study.require.min_rows
    for window, rows in case.usable_labels(study.members[name]).items():
        if few := [f"{rows[depth]:,} at {depth_key(depth)} m" for depth in study.scored_depths if rows[depth] < least]:
            raise Failure(
                f"On its usable days and wet cells, the {window} window has fewer labels than require.min_rows "
                f"({least:,}): {listed(few)}"
            )
        found.append(f"{sum(rows.values()):,} in the {window} window")
    return f"{name} has labels at every scored depth: {' and '.join(found)}."


@_requirement(
    "support.regression_rows",
    "A Gaussian process has no more rows than it can be solved for.",
    remedy="Shorten the fit window, take a smaller region, or use a member of another kind.",
    faults=[
        Fault(
            "A Gaussian process is given too many profiles",
            {"members.p0": {"kind": "gaussian_process", "stop_metric": None}},
            edit="allow_few_rows",
        )
    ],
    subjects=when(lambda study: any(member.kind == "gaussian_process" for member in study.members.values())),
)
def _regression_rows(case: "Preflight", _: str) -> str:
    from subsurf_pipeline.regression import gaussian_process  # an audit lists this, and has no torch

    if (rows := case.regression_rows()) > (most := gaussian_process.MAX_ROWS):
        raise Failure(f"The labels make {rows:,} rows, and the limit for a Gaussian process is {most:,}", rows=rows)
    return f"The labels make {rows:,} rows, within the limit of {most:,}."


WINDOWS_APART = REQUIREMENTS[0]
