"""The tables that a protocol preset supplies: region, quality control, minimums and statistics."""

import re
import tomllib
from importlib.resources import files
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from subsurf_contracts.base import AnyCase, Paths, StudyTable, Text
from subsurf_contracts.errors import InputError
from subsurf_contracts.other_profiles import ProfileFiles, as_tables, resampled_noun
from subsurf_contracts.sources import Bathymetry
from subsurf_contracts.split import float_id

Depth = Annotated[float, Field(ge=0, le=11_000)]
Member = Depth | Annotated[Literal["j14"], AnyCase]


def depth_key(depth: float) -> str:
    """Metres as text, the way results name a depth: ``"5"``, ``"2.5"``."""
    return f"{depth:.10g}"


class Region(StudyTable):
    """A box in degrees, edges included. It runs eastward from ``west``, across the date line if need be."""

    south: Annotated[float, Field(ge=-90, le=90)]
    north: Annotated[float, Field(ge=-90, le=90)]
    west: Annotated[float, Field(ge=-180, le=360)]
    east: Annotated[float, Field(ge=-180, le=360)]

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        if self.south >= self.north or self.west == self.east:
            raise ValueError("south must be below north, and west must differ from east")
        return self

    @property
    def width(self) -> float:
        """Degrees of longitude from the western edge to the eastern."""
        return (self.east - self.west) % 360 or 360.0

    def contains(self, lat: Any, lon: Any) -> Any:
        """Whether positions (numbers or arrays, in either longitude convention) lie in the box."""
        return (lat >= self.south) & (lat <= self.north) & ((lon - self.west) % 360 <= self.width)


class Gap(StudyTable):
    """The limit on a bracket's span, for labels no deeper than ``down_to``."""

    under: Annotated[float, Field(gt=0)]
    """A bracket must span less than this many metres."""
    down_to: Depth = 11_000


class Truth(StudyTable):
    """Where the labels come from, and which measurements count."""

    argo: Paths = ()
    """Argo files: a path, a folder, a glob or a list of them."""
    profiles: Annotated[
        tuple[ProfileFiles, ...], BeforeValidator(as_tables, json_schema_input_type=ProfileFiles | list[ProfileFiles])
    ] = ()
    """In place of ``argo``: CTD, XBT, glider or mooring data. One table, or one for each scheme of flags."""
    exclude: dict[Text, Text] = Field(default_factory=dict)
    """Floats (or cruises) that are left out for every product, each with the reason. Every report lists them."""
    bathymetry: Bathymetry | None = None
    """Without it no label is held against the seabed, which reports list as a departure."""
    modes: Annotated[
        tuple[Annotated[Literal["D", "A", "R"], BeforeValidator(lambda mode: str(mode).upper())], ...],
        Field(min_length=1),
    ] = ("D",)
    """Admitted data modes: delayed, adjusted in real time, real time."""
    flags: Annotated[tuple[Annotated[int, Field(ge=0, le=9)], ...], Field(min_length=1)] = (1, 2)
    """Admitted quality flags, for position, time, pressure and the measured value."""
    max_pressure_error: Annotated[float, Field(gt=0)] = 20
    """A level's pressure error, where given, must be under this many dbar."""
    gaps: Annotated[tuple[Gap, ...], Field(min_length=1)] = (Gap(under=50, down_to=100), Gap(under=100))

    @field_validator("exclude", mode="before")
    @classmethod
    def _has_ids_and_reasons(cls, excluded: Any) -> Any:
        if not isinstance(excluded, dict):
            raise ValueError('give each id with its reason, as in { "2902203" = "its salinity has drifted" }')
        return {float_id(name): reason for name, reason in excluded.items()}

    @model_validator(mode="after")
    def _is_of_one_source(self) -> Self:
        if not self.argo and not self.profiles:
            raise ValueError("give argo, the path of the Argo files, or profiles for other data")
        if self.argo and self.profiles:
            raise ValueError("give argo or profiles, so that no score mixes them. For both, make a study for each")
        for_argo = self.model_dump(include={"modes", "flags", "max_pressure_error"}, exclude_defaults=True)
        if self.profiles and for_argo:
            raise ValueError(f"{next(iter(for_argo))} applies only to argo. truth.profiles has its own flags")
        if wrong := [name for name in self.exclude if not self.can_be_id(name)]:
            raise ValueError(f"exclude has {wrong[0]!r} where a float's WMO id belongs, such as 2902203")
        return self

    @property
    def key(self) -> str:
        """The dotted key of its source."""
        return "truth.profiles" if self.profiles else "truth.argo"

    @property
    def paths(self) -> tuple[str, ...]:
        """Every path of its source."""
        return self.argo or tuple(path for table in self.profiles for path in table.path)

    @property
    def noun(self) -> str:
        """What one of the units that are resampled is called: ``float``, or such as ``cruise``."""
        return resampled_noun(self.profiles) if self.profiles else "float"

    def can_be_id(self, text: str) -> bool:
        """Whether ``text`` can name one of those units. A float's WMO id is a number, and a cruise's any text."""
        return bool(self.profiles or re.fullmatch(r"[0-9]{5,8}", text))

    def gap_limit(self, depth: float) -> float:
        """The span in metres that a bracket at ``depth`` must stay under; 0 below the deepest rule."""
        rules = sorted(self.gaps, key=lambda gap: gap.down_to)
        return next((gap.under for gap in rules if depth <= gap.down_to), 0.0)


class Require(StudyTable):
    """Minimums, and requirements of the study's own."""

    min_coverage: Annotated[float, Field(ge=0, le=1)] = 0.95
    """At each scored depth, the share of a comparator's rows (or of the labels) that the candidate must predict."""
    min_rows: Annotated[int, Field(ge=1)] = 10
    """The fewest rows that a scored depth may have."""
    sql: dict[str, Text] = Field(default_factory=dict)
    """Named conditions that every one of ``rows`` must meet, or SELECT statements that must return nothing."""
    python: dict[str, Text] = Field(default_factory=dict)
    """Named checks, each ``file.py:function``."""


class BoundRules(StudyTable):
    """How differences are bounded."""

    bound: Annotated[Literal["studentised", "basic"], AnyCase] = "studentised"
    family: dict[str, tuple[Member, ...]] | tuple[Member, ...] | None = None
    """Depths and ``"j14"``, for every comparator or by comparator. By default, every scored depth and J14."""
    resamples: Annotated[int, Field(ge=200, le=100_000)] = 5000
    seed: Annotated[int, Field(ge=0)] = 26066
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.95
    min_floats: Annotated[int, Field(ge=2)] = 50
    """A depth that rests on fewer floats gets a score but no verdict. The studentised bound on J14 needs only 6, unless
    this is raised."""


def preset(name: object) -> dict[str, Any]:
    """The keys that the protocol of that name supplies to a study."""
    if name is None:
        return {}
    presets = {entry.name.removesuffix(".toml"): entry for entry in (files(__package__) / "protocols").iterdir()}
    key = "-".join(str(name).lower().replace("_", " ").split())
    if key not in presets:
        raise InputError(f"There is no protocol {name!r}. The presets are: {', '.join(sorted(presets))}.")
    return tomllib.loads(presets[key].read_text(encoding="utf-8"))
