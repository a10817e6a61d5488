"""Trains members on one study's data. A member that is finished, or half done, is taken up where it was left."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from subsurf_audit.labels import Labels
from subsurf_audit.plugin.records import require_no_link, require_no_link_inside
from subsurf_audit.training import TARGET, TrainingData, Window
from subsurf_contracts.errors import ContractError
from subsurf_contracts.pipeline import Member
from subsurf_contracts.study import Study
from subsurf_manifests import digest_files, digest_json
from subsurf_manifests.atomic import replacing, write_text
from subsurf_pipeline.features import Features, build_features, channel_names, layout_of
from subsurf_pipeline.models.members import Model, load_member, new_member, stored_weights
from subsurf_pipeline.models.regressions import Regression, rows_of
from subsurf_pipeline.nn.compiling import worth_compiling
from subsurf_pipeline.nn.devices import ProcessGroup, has_bfloat16
from subsurf_pipeline.nn.fitting import Epoch, best_of, fit
from subsurf_pipeline.nn.inference import forward_of, scores
from subsurf_pipeline.nn.losses import Examples
from subsurf_pipeline.nn.networks import Ensemble
from subsurf_pipeline.nn.stepping import Stepper
from subsurf_pipeline.records import record
from subsurf_pipeline.records.record import Seen, Trained, member_folder
from subsurf_pipeline.regression.rows import Rows
from subsurf_pipeline.statistics import Statistics
from subsurf_pipeline.training.supervision import examples_of, profiles_of

WINDOWS = ("fit", "stop")
WEIGHTS = "weights.safetensors"
CURVE = "curve.csv"
OnEpoch = Callable[[str, Epoch], object]


def trained_weights(folder: Path, name: str, trained: Trained) -> Path:
    """The file of a finished member's weights, if it is still what the training wrote."""
    file = member_folder(folder, name, trained.key) / WEIGHTS
    if not file.is_file() or digest_files([file])[file] != trained.weights:
        raise ContractError(f"{file} is gone or has changed since the training. Remove its folder, and train again.")
    return file


def argo_windows(member: Member) -> list[str]:
    """The windows whose labels a member reads."""
    if member.is_regression:
        return ["fit"]
    uses = {"fit": member.argo_weight > 0, "stop": member.stop_metric == "argo"}
    return [window for window in WINDOWS if uses[window] and member.kind != "climatology"]


def refit_windows(study: Study) -> list[str]:
    """Every window but the test window."""
    return [window for window in study.windows.declared() if window != "test"]


def seen_labels(window: Window, labels: Labels) -> Seen:
    """The record of having read a window's labels."""
    floats = sorted(set(labels.profiles["wmo"])) if window.data.study.split.by == "floats" else None
    return Seen(what="labels", window=window.name, days=window.days, floats=floats)


@dataclass(eq=False)
class Trainer:
    """The surface fields and the target are loaded once for all members. Labels are read by each for itself."""

    data: TrainingData
    statistics: Statistics
    folder: Path
    processes: ProcessGroup = field(default_factory=ProcessGroup)
    compiled: bool | None = False
    """``None`` compiles a network where that is expected to save time."""
    behaviour: Callable[[Member], str] = lambda _: "not measured"
    """Names how the code trains a member. It is needed where the folder outlives the process."""

    @cached_property
    def features(self) -> dict[str, Features]:
        """The samples of the fit and the stop window."""
        return {name: build_features(self.data[name], self.statistics, self.processes.device) for name in WINDOWS}

    @cached_property
    def examples(self) -> dict[str, Examples]:
        """The same with the dense target."""
        return {name: examples_of(self.data[name], self.features[name], self.statistics) for name in WINDOWS}

    @property
    def mixed(self) -> bool:
        """Whether steps are taken in mixed precision."""
        device = self.processes.device
        return self.data.study.training.precision == "auto" and device.type == "cuda" and has_bfloat16(device)

    def shaping(self, member: Member, labels: dict[str, Labels]) -> dict[str, Any]:
        """All that a member's weights depend on."""
        study, fields = self.data.study, self.data.fields
        spans = {window: study.windows[window] for window in dict.fromkeys([*WINDOWS, *labels])}
        return {
            "code": self.behaviour(member),
            "member": member.model_dump(mode="json"),
            "study": [channel_names(study), study.scored_depths, study.training.min_cover, study.training.precision],
            "windows": [str(days) for days in spans.values()],
            "statistics": self.statistics.digest,
            "inputs": [
                fields.digest(name, self.data.steps.with_lead(days, study.training.history - 1))
                for name in self.data.inputs
                for days in spans.values()
            ],
            "target": [fields.digest(TARGET, days) for days in spans.values() if study.target],
            "labels": {
                window: _digest(each, with_floats=member.is_regression or study.split.by == "floats")
                for window, each in labels.items()
            },
        }

    def rows(self, labels: dict[str, Labels]) -> Rows:
        """What a regression is fitted to, from the labels of some windows."""
        features = [
            self.features.get(window) or build_features(self.data[window], self.statistics, self.processes.device)
            for window in labels
        ]
        return rows_of(list(zip(features, labels.values(), strict=True)), self.statistics)

    def train(
        self, name: str, member: Member, on_epoch: OnEpoch = lambda *_: None, *, refit: bool = False
    ) -> tuple[Model, Trained]:
        """The trained member, and its record. With ``refit``, a regression has the stop and blend labels too."""
        study, own = self.data.study, self.data.anew()
        windows = refit_windows(study) if refit and member.is_regression else argo_windows(member)
        labels = {window: own[window].labels() for window in windows}
        key = digest_json(self.shaping(member, labels))
        folder = member_folder(self.folder, name, key)
        if (folder / record.RECORD).exists():
            trained = record.read(Trained, folder / record.RECORD, f"Remove {folder} to train {name} again.")
            return load_member(study, member, self.statistics, trained_weights(self.folder, name, trained)), trained

        require_no_link_inside(require_no_link(folder, below=self.folder))
        model: Model
        if member.is_regression:
            model, curves, measured = Regression.fit(member, self.rows(labels), layout_of(study).statics), [], {}
            parameters = sum(array.size for array in model.arrays.values())
        else:
            examples = self.examples | {window: self.with_labels(window, each) for window, each in labels.items()}
            model = new_member(study, member, self.statistics)
            curves = self._fit(name, member, model, examples, folder, on_epoch)
            measured = self._measured(member, model, examples["stop"]) if curves else {}
            parameters = sum(parameter.numel() for parameter in model.parameters())
        weights, used = stored_weights(model), WINDOWS if curves else ("fit", *windows)
        trained = Trained(
            key=key,
            weights=sha256(weights).hexdigest(),
            saw=[
                *(Seen(**read._asdict()) for read in self.data.reads if read.window in used),
                *(seen_labels(own[window], each) for window, each in labels.items()),
            ],
            parameters=parameters,
            epochs=[best_of(curve, member).number for curve in curves],
            trained_in="mixed bfloat16" if self.mixed and curves else "float32",
            **measured,
        )
        if self.processes.rank == 0:
            with replacing(folder / WEIGHTS) as file:
                file.write_bytes(weights)
            _write_curves(curves, folder / CURVE)
            record.write(trained, folder / record.RECORD)
            for index in range(len(curves)):
                _checkpoint(folder, index).unlink()
        return model, trained

    def with_labels(self, window: str, labels: Labels) -> Examples:
        """A window's examples with its labels. Without a target, a day that has no label is of no use."""
        examples = self.examples[window]
        argo = profiles_of(self.data[window], labels, self.statistics, self.processes.device)
        days = examples.days if examples.dense else examples.days[argo.reach()[examples.days] > 0]
        return replace(examples, argo=argo, days=days)

    def _fit(
        self, name: str, member: Member, ensemble: Ensemble, examples: dict[str, Examples], folder: Path, show: OnEpoch
    ) -> list[list[Epoch]]:
        curves, count = [], len(ensemble.networks)
        for index, network in enumerate(ensemble.networks):
            own, title = examples["fit"], name if count == 1 else f"{name} {index + 1}/{count}"
            if count > 1:
                resample = np.random.default_rng((member.seed, index)).integers(len(own.days), size=len(own.days))
                own = replace(own, days=own.days[torch.from_numpy(resample).to(own.days.device)])
            stepper = Stepper(
                network,  # type: ignore[arg-type]
                own,
                self.processes,
                argo_weight=member.argo_weight,
                weight_decay=0 if member.kind == "ridge" else member.weight_decay,
                mixed=self.mixed,
                compiled=self._compiles(member, own),
            )
            where: dict[str, Any] = {"checkpoint": _checkpoint(folder, index), "title": f"Training {title}"}
            curves.append(
                fit(
                    stepper, examples["stop"], member, seed=(member.seed, index), on_epoch=partial(show, title), **where
                )
            )
        return curves

    def _compiles(self, member: Member, examples: Examples) -> bool:
        if self.compiled is not None:
            return self.compiled
        an_epoch = min(member.days_per_epoch or len(examples.days), len(examples.days)) // self.processes.size
        return member.kind == "unet" and worth_compiling(
            "training", self.processes.device, days=member.epochs * an_epoch, cells=examples.history.cells
        )

    def _measured(self, member: Member, ensemble: Ensemble, stop: Examples) -> dict[str, Any]:
        """The stop metric in float32, and how far bfloat16 moves it."""

        def score(bfloat16: bool) -> float:
            dense, argo = scores(forward_of(ensemble, self.processes.device, bfloat16=bfloat16), stop, self.processes)
            return float((dense if member.stop_metric == "dense" else argo) or 0)

        exact = score(False)
        return {
            "stop_score": exact,
            "bfloat16_shift": score(True) - exact if has_bfloat16(self.processes.device) else None,
        }


def _checkpoint(folder: Path, network: int) -> Path:
    return folder / f"checkpoint-{network}.pt"


def _digest(labels: Labels, *, with_floats: bool) -> str:
    columns = (labels.values, *(labels.profiles[name].to_numpy() for name in ("time", "lat", "lon")))
    floats = " ".join(labels.profiles["wmo"]) if with_floats else ""
    return sha256(b"".join(column.tobytes() for column in columns) + floats.encode()).hexdigest()


def _write_curves(curves: list[list[Epoch]], file: Path) -> None:
    rows = [(network, *epoch) for network, curve in enumerate(curves, 1) for epoch in curve]
    write_text(file, pd.DataFrame(rows, columns=["network", "epoch", *Epoch._fields[1:]]).to_csv(index=False))
