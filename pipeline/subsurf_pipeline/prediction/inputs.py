"""The inputs of one prediction: their measures for the gates, and their ages and files for the output."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from subsurf_audit.plugin.common import BoolArray, FloatArray, listed
from subsurf_audit.training import Store, TrainingData
from subsurf_contracts.base import Days
from subsurf_contracts.errors import ContractError, InputError
from subsurf_contracts.paths import shown
from subsurf_pipeline.features import Features
from subsurf_pipeline.gates.inputs import MeasuredInputs, allowed_repeats
from subsurf_pipeline.records.record import SEASONS, InputLimits, Limit, bundle_folder
from subsurf_pipeline.statistics import Statistics
from subsurf_pipeline.training.input_limits import fixed_limits, with_seasons
from subsurf_pipeline.training.resemblance import measure

_LONGEST_LOOK_BACK = 32
"""Steps. A feed that may repeat for longer shows itself frozen only in a longer history or range."""
_USUALLY_MISSING = 0.01
"""The share of an input's sea cells that may lack a value unremarked, as coasts and ice edges vary."""
_STEPS_AT_ONCE = 32


class InputsUsed:
    """All that the predictions for ``days`` read. ``sealed`` is the bundle's limits, if it has any."""

    def __init__(self, store: Store, statistics: Statistics, sealed: InputLimits | None, days: Days) -> None:
        study, data = store.study, TrainingData(store)
        if unknown := sorted(study.predict.widen_limits.keys() - study.inputs.keys()):
            raise InputError(f"predict.widen_limits has {unknown[0]!r}. The inputs are: {', '.join(data.inputs)}.")
        limits = sealed.limits if sealed else fixed_limits(data)
        seasons = Statistics.load(bundle_folder(study) / SEASONS) if sealed and sealed.seasons else Statistics({})
        # A short history alone could never show a feed to be frozen.
        allowed = (allowed_repeats(study, limits, name) or 0 for name in data.inputs)
        look_back = 1 + max((repeats for repeats in allowed if repeats < _LONGEST_LOOK_BACK), default=0)
        lead = study.training.history - 1
        self._store, self._days = store, data.steps.with_lead(days, max(lead, look_back))
        self._statistics, self._files = statistics, {}
        for name, source in study.inputs.items():
            digests = store.file_digests(name, self._days)  # before any field is read
            drawn_on = data.steps.with_lead(days, lead + data.steps.in_days(source.max_gap_days))
            files = store.file_index(name).serving(drawn_on)
            self._files[name] = "\n".join(f"{digests[file]}  {shown(study, file)}" for file in files)
        measures = measure(data, with_seasons(statistics, seasons), self._days)
        self.measured = MeasuredInputs(study, data.steps.each(self._days), measures, limits, sealed is not None)
        self._never_repeating = {name for name in data.inputs if limits[name].get("repeats") == Limit(None, 0)}

    def ages(self, run: Days) -> xr.Dataset:
        """``NAME_age`` for each input, with its files and their SHA-256 digests in the attribute ``files``."""
        steps, fields = self._store.nodes.steps, {}
        for name in self._store.study.input_names:
            values, age = self._store.daily(name, run)
            assert age is not None
            newest = np.ma.masked_where(np.isnan(values), age).min(axis=(1, 2)).astype(np.int16)
            if name in self._never_repeating:
                newest += self.measured.measures[name]["repeats"][steps.within(run, self._days)].astype(np.int16)
            attrs = {
                "long_name": f"age in {steps.noun}s of the newest value of the input {name}",
                "units": "1",
                "comment": "-1 where the input has no value at all.",
                "files": self._files[name],
            }
            fields[f"{name}_age"] = ("time", newest.filled(-1), attrs)
        return xr.Dataset(fields)

    def notices(self, days: Days) -> list[str]:
        """A sentence on each input that has a hole on ``days``, is filled in their history, or has wider limits."""
        steps, study = self._store.nodes.steps, self._store.study
        history, widened = steps.with_lead(days, study.training.history - 1), study.predict.widen_limits
        ages = {str(name).removesuffix("_age"): age.item() for name, age in self.ages(steps.step(days.last)).items()}
        covers = {name: self._cover(name, days) for name in ages}
        filled = {name: self._share(name, history, lambda values, age: ~np.isnan(values) & (age > 0)) for name in ages}
        for name, age in ages.items():
            if age > 0:  # which has a sentence of its own
                filled[name][-age:] = 0
        return [
            *(
                f"For {steps.each(days)[cover.argmin()]}, inputs.{name} has no value in {1 - cover.min():.1%} of the "
                "sea cells that usually have one. The field there is less certain than its standard deviation says."
                for name, cover in covers.items()
                if 1 - cover.min() > _USUALLY_MISSING
            ),
            *(
                f"On {listed(steps.each(history)[share > _USUALLY_MISSING], most=4)}, inputs.{name} is filled from "
                f"earlier fields in up to {share.max():.1%} of its sea cells."
                for name, share in filled.items()
                if share.max() > _USUALLY_MISSING
            ),
            *(
                f"For {days.last}, inputs.{name} is filled from its field of {steps.step(days.last, -age).first}."
                for name, age in ages.items()
                if age > 0
            ),
            *(f"The limits of inputs.{name} were widened by a factor of {each:g}." for name, each in widened.items()),
        ]

    def require_cover(self, features: Features) -> None:
        """Refuse a history with a field that has come, but has too few values."""
        steps, training = self._store.nodes.steps, self._store.study.training
        history, thin = steps.with_lead(features.days, training.history - 1), []
        for name, lacks in features.lacking.items():
            if lacks.any() and (is_thin := lacks & ((cover := self._cover(name, history)) > 0)).any():
                thin.append(
                    f"inputs.{name} has values in as few as {cover[is_thin].min():.1%} of its usual sea cells on "
                    f"{listed(steps.each(history)[is_thin], most=4)}"
                )
        if thin:
            raise ContractError(
                f"The history of {features.starts[~features.complete][0]} is incomplete: {'; '.join(thin)}, and "
                f"training.min_cover is {training.min_cover:g}. Fetch whole fields, or leave those days out."
            )

    def _cover(self, name: str, days: Days) -> FloatArray:
        """At each step, the share of the input's usual sea cells that have a value once gaps are filled."""
        return 1 - self._share(name, days, lambda values, _: np.isnan(values))

    def _share(self, name: str, days: Days, holds: Callable[[Any, Any], BoolArray]) -> FloatArray:
        """At each step, the share of the input's usual sea cells of whose value and age something ``holds``."""
        usual = np.isfinite(self._statistics.arrays[f"climatology.{name}"][0]) & self._statistics.ocean
        runs = self._store.nodes.steps.pieces(days, _STEPS_AT_ONCE)
        counts = np.concatenate([holds(*self._store.daily(name, run))[:, usual].sum(axis=1) for run in runs])
        return np.asarray(counts / max(usual.sum(), 1))


def unreadable_files(store: Store) -> list[str]:
    """A sentence on each input's files that were passed over."""
    return [
        f"inputs.{name}: {len(errors):,} of its files could not be read, and counted as missing. {errors[0]}"
        for name in store.study.input_names
        if (errors := store.file_index(name).unreadable)
    ]
