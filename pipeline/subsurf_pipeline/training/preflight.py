"""What training's requirements look at. Each piece is gathered once, and is then used for the training itself."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from subsurf_audit.plugin.requirements import Attempt
from subsurf_audit.training import TARGET, Store, TrainingData
from subsurf_contracts.base import Days
from subsurf_contracts.errors import ContractError
from subsurf_contracts.pipeline import Member
from subsurf_pipeline.nn.devices import ProcessGroup
from subsurf_pipeline.records.record import training_folder
from subsurf_pipeline.statistics import fit_statistics
from subsurf_pipeline.training.behaviour import Behaviour
from subsurf_pipeline.training.miniature import Miniature
from subsurf_pipeline.training.trainer import WINDOWS, Trainer, argo_windows, refit_windows


class Preflight:
    """A study's data, and a miniature of it to experiment on."""

    FEWEST_FIT_DAYS = 365

    def __init__(self, store: Store, scratch: Path, processes: ProcessGroup, *, compiled: bool | None = None) -> None:
        self.store, self.study, self.data = store, store.study, TrainingData(store)
        self.behaviour, self._scratch, self._processes, self._compiled = (
            Behaviour(self.study),
            scratch,
            processes,
            compiled,
        )

    @property
    def is_fit_too_short(self) -> bool:
        """Whether the fit window cannot give a climatology. A trial needs none."""
        fit = self.study.windows["fit"]
        return (fit.end - fit.first).days < self.FEWEST_FIT_DAYS and not self.study.training.trial

    @cached_property
    def harmonised(self) -> dict[str, Attempt[str]]:
        """For each source, what training reads of it, or why that cannot be read."""
        return {name: Attempt(partial(self._harmonise, name)) for name in self.study.sources}

    @cached_property
    def trainer(self) -> Trainer:
        """What trains the members, with the study's fit-only statistics."""
        self._require_sources()
        statistics, folder = fit_statistics(self.data), training_folder(self.study)
        return Trainer(self.data, statistics, folder, self._processes, self._compiled, self.behaviour.in_training)

    @cached_property
    def miniature(self) -> Miniature:
        """What the experiments run on."""
        self._require_sources()
        if self.is_fit_too_short:
            raise ContractError("the fit window is shorter than a year")
        return Miniature(self.store, self._scratch)

    def usable_labels(self, member: Member) -> dict[str, dict[float, int]]:
        """For each window whose labels the member reads, how many lie on usable days and wet cells, by depth."""
        counts = {}
        for window in argo_windows(member):
            examples = self.trainer.with_labels(window, self.data.anew()[window].labels())
            assert examples.argo
            usable = examples.argo.anomalies[examples.days].isfinite()
            counts[window] = dict(zip(self.study.depths, usable.sum(dim=(0, 1)).tolist(), strict=True))
        return counts

    def regression_rows(self) -> int:
        """The most rows that a regression will be fitted to."""
        windows = refit_windows(self.study) if self.study.blend and self.study.blend.refit else ["fit"]
        own = replace(self.trainer, data=self.data.anew())
        return len(own.rows({window: own.data[window].labels() for window in windows}).floats)

    def _require_sources(self) -> None:
        for name, attempt in self.harmonised.items():
            if not attempt.succeeded:
                raise ContractError(f"{self.store.origins[name].key} does not read cleanly")

    def _harmonise(self, name: str) -> str:
        if name == "background":
            return f"its {len(self.store.background)} months"
        spans = [self.study.windows[window] for window in WINDOWS]
        days = Days(min(span.first for span in spans), max(span.last for span in spans))
        self.store.update(
            {name: (days := self.data.steps.with_lead(days, 0 if name == TARGET else self.study.training.history - 1))}
        )
        return str(days)
