"""The production bundle: weights, statistics, the study and the record, sealed together."""

import os
import shutil
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit
import torch

from subsurf_audit import Outcome
from subsurf_audit.plugin.records import require_no_link
from subsurf_contracts.errors import ContractError, InputError
from subsurf_contracts.pipeline import Member
from subsurf_contracts.study import Study
from subsurf_manifests import seal
from subsurf_manifests.atomic import write_text
from subsurf_pipeline.gates import Recorded, judge, unless_refused
from subsurf_pipeline.gates.predicting import SAME_BEHAVIOUR
from subsurf_pipeline.gates.sealed import BEFORE_PREDICTING
from subsurf_pipeline.models.members import load_member
from subsurf_pipeline.models.reconstruction import Reconstruction, equal_weights
from subsurf_pipeline.nn.devices import has_bfloat16
from subsurf_pipeline.records import receipts, record
from subsurf_pipeline.records.ownership import own_bundle
from subsurf_pipeline.records.receipts import BundleReceipt
from subsurf_pipeline.records.record import TrainingRecord, Weights
from subsurf_pipeline.statistics import Statistics
from subsurf_pipeline.training.trainer import trained_weights


@dataclass(frozen=True)
class Bundle:
    """A bundle that has been verified, and that was trained as ``study`` declares."""

    study: Study
    folder: Path
    digest: str
    record: TrainingRecord
    evidence: list[Outcome]
    """That the running code behaves as the training's did."""

    @classmethod
    def open(cls, study: Study, verified: tuple[TrainingRecord, str] | None = None) -> "Bundle":
        """Raises ``ContractError`` if a file has changed, or the study has, or the code's behaviour has."""
        trained, digest = verified or record.sealed(study)
        if not study.members:
            raise InputError(f"{study.file} declares no members. Start from the copy of the study in the bundle.")
        unless_refused(judge(BEFORE_PREDICTING, Recorded(study, trained)))
        evidence = unless_refused(judge([SAME_BEHAVIOUR], Recorded(study, trained)))
        return cls(study, record.bundle_folder(study), digest, trained, evidence)

    def member(self, name: str) -> Member:
        """A member's declaration."""
        if name not in self.study.members:
            raise InputError(f"The bundle has no member {name!r}. It has: {', '.join(self.study.members)}.")
        return self.study.members[name]

    def load(self, member: str | None, device: torch.device, *, compiled: bool = False) -> Reconstruction:
        """The blend, or one member alone."""
        study, statistics = self.study, Statistics.load(self.folder / record.STATISTICS)
        if member is None:
            weights = record.read(Weights, self.folder / record.BLEND, "Run `audit blend` again.").weights
        else:
            weights = equal_weights((member,), len(study.depths))
        members = {
            name: load_member(study, self.member(name), statistics, self.folder / record.weights_name(name))
            for name in weights
        }
        shifts = {name: self.record.members[name].bfloat16_shift for name in weights}
        harmless = {name for name, shift in shifts.items() if shift is not None and abs(shift) < record.HARMLESS_SHIFT}
        allowed = study.training.precision == "auto" and has_bfloat16(device)
        return Reconstruction(statistics, members, weights, frozenset(harmless if allowed else ()), device, compiled)


def write_bundle(
    study: Study, trained: TrainingRecord, weights: Weights, seasons: Statistics, heatwaves: bytes | None
) -> str:
    """Seal a training into the study's bundle, and return its digest. An earlier one moves to the training folder."""
    folder, training = record.bundle_folder(study), record.training_folder(study)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".bundling-", dir=folder.parent) as scratch:
        new = Path(scratch) / "bundle"
        (new / "members").mkdir(parents=True)
        shutil.copy(trained_statistics(training, trained), new)
        for name, member in trained.members.items():
            shutil.copy(trained_weights(training, name, member.sealed), new / record.weights_name(name))
        write_text(new / record.STUDY, _as_toml(study))
        record.write(weights, new / record.BLEND)
        if seasons.arrays:
            seasons.save(new / record.SEASONS)
        digests = {"blend": receipts.digest(new / record.BLEND)}
        if heatwaves:
            (new / record.HEATWAVES).write_bytes(heatwaves)
            digests["heatwaves"] = receipts.digest(new / record.HEATWAVES)
        record.write(trained.model_copy(update=digests), new / record.RECORD)
        digest = seal(new).digest
        earlier, known = own_bundle(study), receipts.read(study, BundleReceipt)
        for receipt in (earlier, BundleReceipt.of(study, trained, digest)):
            if receipt and receipt not in known:
                receipts.add(study, receipt)
        if earlier and earlier.sealed == digest:
            return digest
        if earlier:
            _set_aside(training, folder, earlier.sealed)
        new.replace(folder)
    return digest


def trained_statistics(training: Path, trained: TrainingRecord) -> Path:
    """The file of the training's statistics, if it is still what the members were trained on."""
    if receipts.digest(file := training / record.STATISTICS) != trained.statistics:
        raise ContractError(f"{file} is not what the members were trained on. Move it, and train again.")
    return file


def _set_aside(training: Path, bundle: Path, digest: str) -> None:
    """Move a bundle among the earlier ones. A copy that is there already is never replaced: it may have been edited."""
    names = chain([digest[:12]], (f"{digest[:12]}-{number}" for number in count(2)))
    earlier = require_no_link(training / "earlier-bundles")
    earlier.mkdir(exist_ok=True)
    shutil.move(bundle, next(earlier / name for name in names if not os.path.lexists(earlier / name)))


def _as_toml(study: Study) -> str:
    """The study as it was understood. It leaves out the pin, which a bundle cannot hold of itself."""
    return tomlkit.dumps(study.model_dump(mode="json", exclude_defaults=True, exclude_none=True, exclude={"bundle"}))
