"""The record of a training: what was declared, what was proved, and what each member saw. It imports nothing heavy."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import Field, ValidationError

from subsurf_audit import Outcome
from subsurf_audit.plugin.common import listed
from subsurf_audit.plugin.records import Record
from subsurf_contracts.base import Days, flatten
from subsurf_contracts.errors import ContractError, InputError
from subsurf_contracts.pipeline import Name
from subsurf_contracts.study import Study
from subsurf_manifests import verify
from subsurf_manifests.atomic import write_text

RECORD = "record.json"
STATISTICS = "statistics.safetensors"
BLEND = "blend.json"
STUDY = "study.toml"
HEATWAVES = "heatwaves.safetensors"
SEASONS = "seasons.safetensors"
HARMLESS_SHIFT = 0.001
"""°C. Prediction is in bfloat16 only for a member whose J14 it was measured to move by less than this."""

OMITTED_IF_NONE = Field(exclude_if=lambda value: value is None)
"""For a key that some versions write and others do not, so that a record which is stored again keeps its digest."""

Answers = dict[str, list[float]]
"""What some code makes of each part of the reference case."""
Stored = TypeVar("Stored", bound=Record)
_WHERE_AND_WHEN: dict[str, Any] = {"path": True, "latency_days": True}


class Seen(Record):
    """Days of one kind of data that were read from one window."""

    what: Literal["surface", "target", "labels"]
    window: str
    days: Days
    history: int = 0
    floats: Annotated[list[str] | None, OMITTED_IF_NONE] = None
    """For labels under a split by float: whose they were."""


class Trained(Record):
    """One member."""

    format: Literal[1] = 1
    key: str
    """A digest of all that shaped it."""
    weights: str
    """The digest of its weights."""
    saw: list[Seen]
    parameters: int
    epochs: list[int]
    """The epoch that was chosen, for each of its networks."""
    stop_score: float | None = None
    """Its stop metric on the stop window, in °C."""
    trained_in: Literal["float32", "mixed bfloat16"] = "float32"
    bfloat16_shift: float | None = None
    """How far predicting in bfloat16 moved that score. It is absent if the training device had no bfloat16."""
    refitted: Annotated["Trained | None", OMITTED_IF_NONE] = None
    """The member fitted again, with the stop and blend labels too, once the blend's weights were chosen."""

    @property
    def sealed(self) -> "Trained":
        """The fit that a bundle holds."""
        return self.refitted or self


class Spread(Record):
    """A prediction's variance at each depth is ``constant + per_squared_gradient × g²``, in °C²."""

    constant: list[float]
    per_squared_gradient: list[float]
    calibrated_on: str


class Limit(NamedTuple):
    """The least and the greatest value that a measure of an input may take. ``None`` sets no bound."""

    low: float | None
    high: float | None


Limits = dict[str, dict[str, Limit]]
"""By input and measure."""


class InputLimits(Record):
    """What the fit window showed to be usual."""

    limits: Limits
    seasons: Annotated[str | None, OMITTED_IF_NONE] = None
    """The digest of the climatologies that the limits are around, if they are not the model's own."""


class Weights(Record):
    """``blend.json``."""

    format: Literal[1] = 1
    depths: list[float]
    weights: dict[Name, list[Annotated[float, Field(ge=0)]]]
    """For each member, its weight at each depth."""
    fitted_on: Days | None = None
    """The days whose Argo labels chose them."""


class TrainingRecord(Record):
    """``record.json``: in the training folder, and then in the bundle."""

    format: Literal[1] = 1
    generator: Literal["subsurf-audit"] = "subsurf-audit"
    simulated: bool
    declared: dict[str, Any]
    answers: Annotated[Answers | None, OMITTED_IF_NONE] = None
    """How the training's code predicted the reference case."""
    code: Annotated[str | None, OMITTED_IF_NONE] = None
    """Version 0.1.0 gave a digest of its source files in place of answers."""
    evidence: list[Outcome]
    statistics: str
    """The digest of the climatologies and scales."""
    members: dict[Name, Trained]
    blend: str | None = None
    """The digest of ``blend.json``."""
    blend_declared: dict[str, Any] | None = None
    blend_fitted_on: Days | None = None
    blend_file: str | None = None
    """The digest of the locked weights, if any were read."""
    blend_saw: Annotated[Seen | None, OMITTED_IF_NONE] = None
    """The labels that chose the weights or the spread."""
    spread: Annotated[Spread | None, OMITTED_IF_NONE] = None
    """The blend's."""
    member_spreads: Annotated[dict[Name, Spread] | None, OMITTED_IF_NONE] = None
    input_limits: Annotated[InputLimits | None, OMITTED_IF_NONE] = None
    heatwaves: Annotated[str | None, OMITTED_IF_NONE] = None
    """The digest of the blend's heatwave thresholds."""

    @property
    def files(self) -> dict[str, str]:
        """The digest of each file that makes up the model, by its name in a bundle."""
        members = {weights_name(name): member.sealed.weights for name, member in self.members.items()}
        optional = {HEATWAVES: self.heatwaves, SEASONS: self.input_limits.seasons if self.input_limits else None}
        present = {name: digest for name, digest in optional.items() if digest}
        return members | {STATISTICS: self.statistics, BLEND: str(self.blend)} | present

    @property
    def saw(self) -> list[Seen]:
        """All that was read for any member, or for the blend."""
        fits = [fit for member in self.members.values() for fit in (member, member.refitted) if fit]
        return [*(seen for fit in fits for seen in fit.saw), *filter(None, [self.blend_saw])]

    @property
    def fitted_on(self) -> Days:
        """From the first to the last day of the windows that shaped any member, or the blend."""
        spans = [seen.days for seen in self.saw]
        days: list[date] = [day for span in (*spans, self.blend_fitted_on or ()) for day in span]
        return Days(min(days), max(days))


def declared(study: Study) -> dict[str, Any]:
    """The keys that shape a training or must be disclosed with it. Where the files lie is not among them."""
    include = dict.fromkeys(("region", "resolution", "depths", "unscored_depths", "inputs", "target", "members"), True)
    tables = study.model_dump(
        mode="json",
        exclude_defaults=True,  # so that a key added by a later release changes nothing
        include={**include, "background": True, "training": True, "split": {"by"}, "windows": {"fit", "stop"}},
        exclude={
            "inputs": {"__all__": _WHERE_AND_WHEN},
            **{name: {**_WHERE_AND_WHEN, "salinity": _WHERE_AND_WHEN} for name in ("target", "background")},
            "training": {"folder"},
        },
    )
    return flatten(tables)


def blend_declared(study: Study) -> dict[str, Any]:
    """The keys that shape the blend."""
    blend = study.blend
    fitted = blend and blend.shrinkage is not None
    table = (
        blend.model_dump(mode="json", include={"shrinkage", "prior", "refit"}, exclude_defaults=True) if blend else {}
    )
    window = {"windows.blend": [str(day) for day in study.windows.blend or ()]} if fitted else {}
    return flatten({"blend": {**table, "members": list(study.blended)}}) | window


def weights_name(member: str) -> str:
    """Where a bundle holds a member's weights."""
    return f"members/{member}.safetensors"


def training_folder(study: Study) -> Path:
    """Where prepared fields, members and the record of the last training are."""
    return study.file.parent / study.training.folder


def member_folder(folder: Path, name: str, key: str) -> Path:
    """A member's files. The key is in the name, so a changed declaration never overwrites an earlier result."""
    return folder / "members" / f"{name}-{key[:12]}"


def bundle_path(study: Study) -> str:
    """The bundle's folder, as the study gives it."""
    return study.bundle.path if study.bundle else "bundle"


def bundle_folder(study: Study) -> Path:
    """Where the study's bundle is, or will be."""
    return study.file.parent / bundle_path(study)


def sealed(study: Study) -> tuple[TrainingRecord, str]:
    """The record in the study's bundle, and the bundle's digest. Every file is verified first."""
    return verified(bundle_folder(study), study.bundle.digest if study.bundle else None)


def verified(folder: Path, expect: str | None) -> tuple[TrainingRecord, str]:
    """The same for any bundle, which must have the digest ``expect`` if that is given."""
    if not folder.exists():
        raise InputError(f"There is no bundle at {folder}. Make it with `audit train` and `audit blend`.")
    result = verify(folder, expect=expect)
    if not result.ok:
        raise ContractError(f"The bundle {folder} does not verify: {listed(result.problems)}")
    if RECORD not in result.manifest.files:
        raise ContractError(f"The bundle {folder} has no {RECORD}, so `audit blend` did not make it")
    trained = read(TrainingRecord, folder / RECORD, "Move the bundle, and make it again with `audit blend`.")
    if altered := [name for name, digest in trained.files.items() if result.manifest.files.get(name) != digest]:
        raise ContractError(
            f"The bundle {folder} was sealed again after a change to {listed(altered)}, so its record is of another "
            "model. Move it, and make it again with `audit blend`"
        )
    return trained, result.digest


def read(kind: type[Stored], file: Path, remedy: str) -> Stored:
    """A stored record."""
    try:
        return kind.model_validate_json(file.read_bytes())
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. {remedy}") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise InputError(f"{file} is not valid: in {place}, {first['msg'].lower()}. {remedy}") from error


def write(record: Record, file: Path) -> None:
    """Store a record."""
    write_text(file, record.model_dump_json(indent=1) + "\n")
