"""Isolation, measured: the real code is run on a miniature of the study, with and without a change to its data."""

from itertools import count
from pathlib import Path

import numpy as np
import torch

from subsurf_audit.common.arrays import Float32Array
from subsurf_audit.harness.requirement import Failure
from subsurf_audit.harness.stage import stage
from subsurf_audit.training import TrainingData, probes
from subsurf_audit.training.perturbed_subset import PerturbedSubset
from subsurf_audit.training.raw import TARGET
from subsurf_audit.training.store import Store
from subsurf_contracts.base import Days
from subsurf_contracts.pipeline import Member
from subsurf_pipeline.features import channel_names
from subsurf_pipeline.models.members import new_member
from subsurf_pipeline.models.reconstruction import Reconstruction, equal_weights
from subsurf_pipeline.statistics import Statistics, fit_statistics
from subsurf_pipeline.training.trainer import Trainer

_BRIEF = {"epochs": 2, "days_per_epoch": 4, "batch": 2}
_PLAINEST = Member(kind="ridge", stop_metric="dense")


class Experiments:
    """Each is short, seeded and on the CPU."""

    def __init__(self, store: Store, scratch: Path) -> None:
        self.store, self.study = store, store.study
        self._folders = (scratch / str(number) for number in count())

    def require_sources(self) -> None:
        """Raise ``ContractError`` if a source is too faulty to experiment on."""

    def causal(self) -> str:
        return probes.causal(self._small(), self._issue)

    def fit_only(self) -> str:
        return probes.fit_only(self._small(), lambda data: fit_statistics(data).arrays)

    def surface_only(self) -> str:
        return probes.surface_only(self._small(), self._issue)

    def p0(self) -> str:
        trained = {name: member for name, member in self.study.members.items() if member.kind != "climatology"}
        stand_in = next(iter(trained.values()), _PLAINEST).model_copy(update={"argo_weight": 0, "stop_metric": "dense"})
        members = {name: member for name, member in trained.items() if member.is_p0} or {"a P0 run": stand_in}
        changed = self._small().data(other_labels=True)
        schools = self._trainer(), Trainer(changed, fit_statistics(changed), next(self._folders))
        for name, member in members.items():
            usual, other = (_weights(trainer, member) for trainer in schools)
            probes.require_same(usual, other, f"the weights of {name}", "the Argo labels")
            # Labels that only choose the epoch may well choose the same one twice.
            if any(seen.what == "labels" for seen in schools[0].train("probe", _brief(member))[1].saw):
                raise Failure(f"The training of {name} read the Argo labels")
        joint = _PLAINEST.model_copy(update={"argo_weight": 1})
        if np.array_equal(_weights(schools[0], joint), _weights(schools[1], joint)):
            raise Failure(
                "The changed labels do not move a member that learns from them, so the experiment shows nothing"
            )
        return f"With every label changed, the weights of {', '.join(members)} were the same, and a control's were not."

    def parity(self) -> str:
        small = self._small()
        window = next(name for name in small.study.windows.declared() if name != "fit")
        index = torch.tensor([(small.day - small.study.windows[window].first).days])
        trained = self._trainer().features[window].history.channels(index)[0]
        issued = self._model().features(small.data(), Days(small.day, small.day)).history.channels(torch.tensor([0]))[0]
        differing = [
            name for name, a, b in zip(channel_names(self.study), trained, issued, strict=True) if not a.equal(b)
        ]
        if differing:
            fields = ", ".join(dict.fromkeys(name.partition("[")[0] for name in differing))
            raise Failure(f"{len(differing)} of the {len(trained)} channels for {small.day} differ, in {fields}")
        return f"Training and inference built the same {len(trained)} channels for {small.day}, bit for bit."

    def cache_keys(self) -> str:
        trainer, name = self._trainer(), f"climatology.{TARGET}"
        other = Statistics(trainer.statistics.arrays | {name: trainer.statistics.arrays[name] * np.float32(1.05)})
        before = _weights(trainer, _PLAINEST)
        cached, fresh = (
            _weights(Trainer(self._small().data(), other, folder), _PLAINEST)
            for folder in (trainer.folder, next(self._folders))
        )
        if np.array_equal(before, fresh):
            raise Failure("Another climatology trains the same weights, so the experiment shows nothing")
        if not np.array_equal(cached, fresh):
            raise Failure("After the climatology changed, the cache gave a member that was trained on the old one")
        return "After the climatology changed, a member was trained again, and equalled one trained with no cache."

    @stage
    def _small(self) -> PerturbedSubset:
        self.require_sources()
        return PerturbedSubset.of(self.store)

    @stage
    def _trainer(self) -> Trainer:
        data = self._small().data()
        return Trainer(data, fit_statistics(data), next(self._folders))

    @stage
    def _model(self) -> Reconstruction:
        """Every declared architecture with its seeded random weights, which pass on any change in what they read."""
        statistics = self._trainer().statistics
        declared = {name: _brief(member) for name, member in self.study.members.items()} | {"": _PLAINEST}
        members = {name: new_member(self.study, member, statistics) for name, member in declared.items()}
        return Reconstruction(statistics, members, equal_weights(tuple(members), len(self.study.depths)))

    def _issue(self, data: TrainingData) -> Float32Array:
        day = self._small().day
        return self._model().temperature(self._model().features(data, Days(day, day)))


def _brief(member: Member) -> Member:
    return member.model_copy(update=_BRIEF | {"ensemble": min(member.ensemble, 2)})


def _weights(trainer: Trainer, member: Member) -> np.ndarray:
    return probes.flat(trainer.train("probe", _brief(member))[0].state_dict())
