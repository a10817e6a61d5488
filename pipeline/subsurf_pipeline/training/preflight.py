"""The checks of ``gates.training``: on the study's own data first, and then by experiment on a miniature of it."""

from pathlib import Path

import numpy as np

from subsurf_audit.common.wording import listed
from subsurf_audit.harness.gates.isolation import window_clashes
from subsurf_audit.harness.gates.physics import require_possible, stated_kinds
from subsurf_audit.harness.requirement import Failure
from subsurf_audit.harness.stage import stage
from subsurf_audit.training import TrainingData
from subsurf_audit.training.nodes import length, with_lead
from subsurf_audit.training.raw import TARGET
from subsurf_audit.training.store import Store
from subsurf_contracts.base import Days
from subsurf_contracts.errors import ContractError
from subsurf_contracts.protocol import depth_key
from subsurf_contracts.study import Study
from subsurf_pipeline.features import LEAD
from subsurf_pipeline.nn.devices import ProcessGroup
from subsurf_pipeline.records.record import training_folder
from subsurf_pipeline.statistics import Statistics, fit_statistics
from subsurf_pipeline.training.behaviour import Behaviour
from subsurf_pipeline.training.experiments import Experiments
from subsurf_pipeline.training.supervision import profiles_of
from subsurf_pipeline.training.trainer import WINDOWS, Trainer, argo_windows

_YEAR = 365


class Preflight(Experiments):
    """Gathers each piece of evidence once. What it loads is then used for the training itself."""

    def __init__(self, study: Study, scratch: Path, processes: ProcessGroup, *, compiled: bool = False) -> None:
        super().__init__(Store(study), scratch)
        self.data, self._processes, self._compiled = TrainingData(self.store), processes, compiled
        self.behaviour = Behaviour(study)
        self._outcomes: dict[str, ContractError | None] = {}

    @stage
    def statistics(self) -> Statistics:
        """The study's fit-only statistics."""
        self.require_sources()
        return fit_statistics(self.data)

    @stage
    def trainer(self) -> Trainer:
        """What trains the members."""
        folder = training_folder(self.study)
        return Trainer(
            self.data, self.statistics(), folder, self._processes, self._compiled, self.behaviour.in_training
        )

    def require_sources(self) -> None:
        for name in (*self.data.inputs, TARGET):
            if self._harmonised(name):
                raise ContractError(f"{self.store.origins[name].key} does not read cleanly")

    def training_windows(self) -> str:
        if clashes := window_clashes(self.study.windows):
            raise Failure(f"The window {'; '.join(clashes)}")
        return f"No two of {listed(self.study.windows.declared())} overlapped."

    def stop_metric(self, name: str) -> str:
        member = self.study.members[name]
        if member.argo_weight == 0 and member.stop_metric == "argo":
            raise Failure(f'members.{name} has argo_weight = 0, and stop_metric = "argo" lets Argo choose its epoch')
        lineage = ", the P0 lineage" if member.is_p0 else ""
        return f"{name} has argo_weight = {member.argo_weight:g} and stops on {member.stop_metric}{lineage}."

    def sources(self, name: str) -> str:
        if name == TARGET:
            self._require_declared_kind()
        if error := self._harmonised(name):
            raise error
        origin = self.store.origins[name]
        return f"{origin.key} is in known units, and every cell read for {self._days(name)} is possible."

    def training_days(self) -> str:
        if length(fit := self.study.windows["fit"]) < _YEAR:
            raise Failure(f"The fit window ({fit}) has {length(fit)} days, and a climatology needs {_YEAR}")
        statistics, found = self.statistics(), []
        for name in (*self.data.inputs, TARGET):
            if not np.isfinite(statistics.arrays[f"climatology.{name}"]).any():
                raise Failure(
                    f"{self.store.origins[name].key} has no climatology: during {fit} it has no value in the region, "
                    f"or none in a season too long for {self.study.training.harmonics} harmonics to bridge"
                )
        wet = dict(zip(self.study.depths, map(np.any, statistics.wet), strict=True))
        if dry := [depth_key(depth) for depth in self.study.scored_depths if not wet[depth]]:
            raise Failure(f"The target has no value at {listed(dry)} m: its levels must bracket every scored depth")
        for window in WINDOWS:
            usable, days = len(self.trainer().examples[window].days), length(self.study.windows[window])
            found.append(f"{usable:,} of the {days:,} days of the {window} window")
            if 2 * usable <= days:
                lacking = self.trainer().features[window].gaps() or "the target lacks the rest"
                raise Failure(f"Only {found[-1]} can be used: {lacking}")
        return f"{' and '.join(found)} can be used."

    def training_labels(self, name: str) -> str:
        found, least = [], self.study.require.min_rows
        for window in argo_windows(self.study.members[name]):
            own = self.data.anew()[window]
            require_possible(own.labels())
            days = self.trainer().examples[window].days
            usable = profiles_of(own, own.labels(), self.statistics(), days.device).anomalies[days].isfinite()
            rows = dict(zip(self.study.depths, usable.sum(dim=(0, 1)).tolist(), strict=True))
            if few := [
                f"{rows[depth]:,} at {depth_key(depth)} m" for depth in self.study.scored_depths if rows[depth] < least
            ]:
                raise Failure(
                    f"On its usable days and wet cells, the {window} window has fewer labels than require.min_rows "
                    f"({least:,}): {listed(few)}"
                )
            found.append(f"{sum(rows.values()):,} in the {window} window")
        return f"{name} has labels at every scored depth: {' and '.join(found)}."

    def _days(self, name: str) -> Days:
        spans = [self.study.windows[window] for window in WINDOWS]
        days = Days(min(span.first for span in spans), max(span.last for span in spans))
        return days if name == TARGET else with_lead(days, LEAD)

    def _harmonised(self, name: str) -> ContractError | None:
        if name not in self._outcomes:
            try:
                self.store.update({name: self._days(name)})
                self._outcomes[name] = None
            except ContractError as error:
                self._outcomes[name] = error
        return self._outcomes[name]

    def _require_declared_kind(self) -> None:
        target = self.study.target
        assert target is not None
        first = self.store.file_index(TARGET).first
        for witness, stated in stated_kinds(target, first.standard_name or "", [first.parts[0].long_name]).items():
            if stated != target.temperature:
                raise Failure(f"target.temperature is {target.temperature}, but {witness} says that it is {stated}")
        if target.salinity and target.temperature == "in_situ":
            raise Failure("target.salinity is declared and would never be read, since the temperature is in_situ")
