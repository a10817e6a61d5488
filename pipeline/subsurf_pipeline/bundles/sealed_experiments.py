"""Training's experiments on inference, repeated on a bundle's own weights by the code that predicts with them."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import torch

from subsurf_audit.common.arrays import Float32Array
from subsurf_audit.harness.stage import stage
from subsurf_audit.training import TrainingData, probes
from subsurf_audit.training.perturbed_subset import PerturbedSubset
from subsurf_audit.training.store import Store
from subsurf_contracts.base import Days
from subsurf_contracts.study import Windows
from subsurf_pipeline.bundles.bundle import Bundle
from subsurf_pipeline.models.reconstruction import Reconstruction
from subsurf_pipeline.nn.devices import CPU
from subsurf_pipeline.statistics import Statistics

_YEAR = timedelta(366)


class SealedExperiments:
    """They need only what ``predict`` does: the bundle, and the raw inputs of one day's history."""

    def __init__(self, bundle: Bundle, member: str | None, store: Store, first: date) -> None:
        """``first`` is the first day to be predicted."""
        self.study, self._store, self._whole = bundle.study, store, bundle.load(member, CPU)
        # A leak shows only if there is a later day to change.
        newest = [day for name in self.study.inputs if (day := store.last_day(name))]
        self._day = min([first, *(day - timedelta(1) for day in newest)])

    def causal_predictions(self) -> str:
        return probes.causal(self._small(), self._issue)

    def surface_only_predictions(self) -> str:
        return probes.surface_only(self._small(), self._issue)

    @stage
    def _small(self) -> PerturbedSubset:
        """A miniature predicts its stop window's day. With the others far off, it reads that day's history alone."""
        days = {"fit": self._day - _YEAR, "stop": self._day, "test": self._day + _YEAR}
        windows = Windows.model_validate({name: (day, day) for name, day in days.items()})
        study = self.study.model_copy(update={"windows": windows})
        return PerturbedSubset.of(self._store.with_study(study, self._whole.statistics.arrays["bathymetry"]))

    @stage
    def _model(self) -> Reconstruction:
        """The sealed weights in float32, with the sealed statistics cut to the miniature's nodes."""
        whole, small = self._store.nodes, self._small().nodes
        rows, columns = np.searchsorted(whole.lat, small.lat), np.searchsorted(whole.lon, small.lon)
        arrays = {
            name: array[..., rows[:, None], columns] if array.ndim > 1 else array
            for name, array in self._whole.statistics.arrays.items()
        }
        return replace(self._whole, statistics=Statistics(arrays), in_bfloat16=frozenset())

    def _issue(self, data: TrainingData) -> tuple[Float32Array, torch.Tensor]:
        """The model's input is compared too, since a member such as the climatology passes on no change in it."""
        features = self._model().features(data, Days(self._day, self._day))
        return self._model().temperature(features), features.history.packed(torch.tensor([0])).float()
