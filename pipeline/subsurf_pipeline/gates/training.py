"""What must hold before any member is trained. Each check is the method of its name on ``preflight.Preflight``."""

from collections.abc import Iterable
from datetime import date

from subsurf_audit.harness.requirement import Fault
from subsurf_contracts.errors import ContractError
from subsurf_contracts.study import Study
from subsurf_pipeline.gates import REPORT, by_method


def _each_trained(study: Study) -> Iterable[str]:
    return [name for name, member in study.members.items() if member.kind != "climatology"]


REQUIREMENTS = [
    by_method(
        "isolation.training_windows",
        "The windows that a training used were disjoint and in order.",
        "End each window before the next begins: both of a window's days belong to it.",
        [Fault("Training stops on days that it was fitted on", {"windows.stop": [date(2022, 6, 1), date(2023, 1, 9)]})],
    ),
    by_method(
        "isolation.stop_metric",
        "A member whose gradient never sees Argo does not stop on Argo.",
        'Set stop_metric = "dense" for the P0 lineage, or give an argo_weight above 0.',
        [Fault("argo_weight = 0 stops on Argo", {"members.p0.stop_metric": "argo"})],
        _each_trained,
    ),
    by_method(
        "physics.sources",
        "Each input and the target has known units and possible values, and the target is converted to in-situ.",
        "Nothing is trained on a source until it reads cleanly.",
        [
            Fault("The winds are declared in knots, and are in m/s", {"inputs.wind_u.units": "knots"}),
            Fault("The potential target is taken for in-situ", {"target.temperature": "in_situ"}),
        ],
        lambda study: [*study.inputs, "target"],
        ContractError,
    ),
    by_method(
        "support.training_days",
        "The fit window spans a year, and most days of the fit and stop windows have a whole history and a target.",
        "Add the missing files, raise an input's max_gap_days, or move the window to days that every source covers.",
        [Fault("A climatology is fitted on half a year", {"windows.fit": [date(2022, 7, 1), date(2022, 12, 31)]})],
    ),
    by_method(
        "support.training_labels",
        "A member that learns from Argo, or stops on it, has labels at every scored depth.",
        "Add those years' Argo files to truth.argo, or train it in the P0 lineage.",
        [Fault("A member stops on a handful of labels", {"require.min_rows": 100_000})],
        lambda study: [name for name, member in study.members.items() if not member.is_p0],
    ),
    by_method(
        "isolation.causal",
        "No input after a day changes the prediction for that day.",
        REPORT,
        [Fault("Gaps are filled from the next day", edit="fill_from_the_future")],
    ),
    by_method(
        "isolation.fit_only",
        "No data outside the fit window changes the fitted statistics.",
        REPORT,
        [Fault("The climatology is fitted into the stop window", edit="fit_on_later_days")],
    ),
    by_method(
        "isolation.p0",
        "No Argo label changes the weights of a member in the P0 lineage.",
        REPORT,
        [Fault("Argo reaches the gradient of a P0 member", edit="argo_in_p0")],
    ),
    by_method(
        "isolation.surface_only",
        "Inference runs with no subsurface source available.",
        REPORT,
        [Fault("Inference takes its mask from the dense target", edit="read_target_at_inference")],
    ),
    by_method(
        "isolation.parity",
        "Training and inference build the same tensor.",
        REPORT,
        [Fault("Inference takes the curl of the wind's anomaly", edit="anomaly_curl")],
    ),
    by_method(
        "provenance.cache_keys",
        "A member is taken from the cache only if the climatology that shaped it is unchanged.",
        REPORT,
        [Fault("The cache is keyed without the climatology", edit="key_without_climatology")],
    ),
]
