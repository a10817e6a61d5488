"""What ``predict`` requires of the surface fields that it is given, before it predicts from them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from subsurf_audit.plugin.common import FloatArray, TimeArray, listed
from subsurf_audit.plugin.requirements import Failure, Fault, Requirements, when
from subsurf_contracts.study import Study
from subsurf_pipeline.gates import declaring
from subsurf_pipeline.records.record import Limit, Limits

REQUIREMENTS = Requirements()
_requirement = declaring(REQUIREMENTS)
_UNLESS_A_TRIAL = when(lambda study: not study.training.trial)
"""A few weeks of fit window say nothing of what is usual."""

_IN_SIZE = {
    "offset": "lies {:+.3g} usual anomalies from its climatology, on the whole",
    "scatter": "scatters about its climatology by {:.3g} usual anomalies",
    "contrast": "varies across the region {:.3g} times as much as usual",
    "change": "changes by {:.3g} usual anomalies in one step",
    "mean_change": "changes by {:.3g} usual anomalies a day, over a whole history",
    "season": "is {:.3g} times nearer to the climatology of another season than to its own",
}
_CORRELATIONS = {
    "geostrophy": "has anomalies whose correlation with the geostrophic current of sea_level is {:+.2f}",
    "divergence": "has an eastward gradient whose correlation with the northward gradient of wind_v is {:+.2f}",
    "with": "has changes whose correlation with those of {other} (either may be at fault) is {:+.2f}",
}
_IN_DIRECTION = {
    "coast": "has a coast that would match the fit window's {:.3g} times better if its grid were flipped or shifted",
    "follows": "would be {:.3g} times nearer to its previous field with {other}",
    "nearer": "would be {:.3g} times nearer to its climatology with {other}",
    **_CORRELATIONS,
}
_MISTAKES = {
    "sign": "the other sign",
    "north_south": "north and south exchanged",
    "east_west": "east and west exchanged",
    "components": "the components exchanged",
    "knots": "its values read as knots",
}
_IF_TRUE = "If the sea is truly so, widen that input's limits by a factor, in predict.widen_limits."


@dataclass(frozen=True)
class MeasuredInputs:
    """The measures of each input at the steps that begin on ``starts``, and their limits."""

    study: Study
    starts: TimeArray
    measures: dict[str, dict[str, FloatArray]]
    limits: Limits
    is_sealed: bool
    """Whether the limits are the fit window's own."""

    @property
    def passed(self) -> str:
        """The evidence, if no limit is exceeded."""
        origin = "the fit window's limits" if self.is_sealed else "fixed limits around the fit window's climatologies"
        widened = listed(f"{factor:g} for {name}" for name, factor in self.study.predict.widen_limits.items())
        return f"From {self.starts[0]} to {self.starts[-1]}, {listed(self.measures)} kept within {origin}" + (
            f", widened by {widened}." if widened else "."
        )

    def excesses(self, wording: dict[str, str]) -> Iterator[str]:
        """For each input that exceeds a limit on one of these measures, the first time that it does."""
        for name, limits in self.limits.items():
            for measure, limit in limits.items():
                kind, _, other = measure.partition(":")
                if kind not in wording or measure not in self.measures[name]:
                    continue
                low, high = _widened(kind, limit, self.study.predict.widen_limits.get(name, 1))
                values = self.measures[name][measure]
                if len(beyond := np.flatnonzero((values < low) | (values > high))):
                    value, other = values[beyond[0]], other if kind == "with" else _MISTAKES.get(other, "")
                    yield (
                        f"inputs.{name} {wording[kind].format(value, other=other)}, where the limit is "
                        f"{low if value < low else high:.3g}, on {listed(self.starts[beyond], most=1)}"
                    )
                    break


def _widened(kind: str, limit: Limit, factor: float) -> tuple[float, float]:
    low, high = -np.inf if limit.low is None else limit.low, np.inf if limit.high is None else limit.high
    if kind in _CORRELATIONS:
        return low - (factor - 1), high + (factor - 1)
    return low / factor if low > 0 else low * factor, high * factor


@_requirement(
    "physics.usual_inputs",
    "Each input departs from its climatology, and from its last field, not far beyond what the fit window did.",
    remedy=f"Check its feed's variable, unit, reference level and dates. {_IF_TRUE}",
    faults=[
        Fault("Five days of sea level come as absolute height", edit="absolute_height"),
        Fault("Sea level comes a hundred times too small", edit="hundredth_sea_level"),
        Fault("Winds come in km/h, labelled m/s", edit="winds_in_km_per_hour"),
    ],
    subjects=_UNLESS_A_TRIAL,
)
def _usual(case: MeasuredInputs, _: str) -> str:
    if excesses := list(case.excesses(_IN_SIZE)):
        raise Failure("; ".join(excesses))
    return case.passed


@_requirement(
    "physics.oriented_inputs",
    "No input has another sign, a flipped or shifted grid, exchanged components, or knots for its unit.",
    remedy=f"Check its feed's convention, unit, axes and variables. {_IF_TRUE}",
    faults=[
        Fault("Winds are given by where they come from", edit="reversed_winds"),
        Fault("The wind's components are exchanged", edit="exchanged_winds"),
        Fault("SST comes with its rows from north to south, under the old latitudes", edit="flipped_sst"),
        Fault("The longitudes of SST are off by three cells", edit="shifted_sst"),
    ],
    subjects=_UNLESS_A_TRIAL,
)
def _oriented(case: MeasuredInputs, _: str) -> str:
    if excesses := list(case.excesses(_IN_DIRECTION)):
        raise Failure("; ".join(excesses))
    return case.passed


def allowed_repeats(study: Study, limits: Limits, name: str) -> int | None:
    """A repeated field is a filled gap, so it may last as long as one, or as the fit window shows to be usual."""
    if (limit := limits[name].get("repeats")) is None:
        return None
    return max(int(limit.high or 0), study.inputs[name].max_gap_days // (31 if study.training.step == "monthly" else 1))


@_requirement(
    "support.fresh_inputs",
    "No input repeats one field under new dates for longer than a gap may be filled.",
    remedy="Its feed has stopped. Fetch those days again.",
    faults=[Fault("The salinity feed sends one field for a week", edit="frozen_salinity")],
    subjects=_UNLESS_A_TRIAL,
)
def _fresh(case: MeasuredInputs, _: str) -> str:
    frozen = []
    for name, measures in case.measures.items():
        at, allowed = int(measures["repeats"].argmax()), allowed_repeats(case.study, case.limits, name)
        if allowed is not None and (repeats := int(measures["repeats"][at])) > allowed:
            frozen.append(
                f"inputs.{name} repeats its field of {case.starts[at - repeats]} until {case.starts[at]}, and "
                f"{allowed} repeats are allowed"
            )
    if frozen:
        raise Failure("; ".join(frozen))
    return f"From {case.starts[0]} to {case.starts[-1]}, no input repeated a field for longer than is allowed."
