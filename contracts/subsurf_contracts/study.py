"""The study: everything that is declared before any data is read."""

import json
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, PrivateAttr, field_validator, model_validator

from subsurf_contracts.base import Days, Span, Table, Text, flatten
from subsurf_contracts.errors import InputError
from subsurf_contracts.pipeline import PipelineTables
from subsurf_contracts.protocol import Depth, Region, Require, Statistics, Truth, depth_key, preset
from subsurf_contracts.quantities import TEMPERATURE, ScoredQuantity
from subsurf_contracts.sources import Product

MAX_DEPTHS = 500
MAX_PRODUCTS = 100

WindowName = Literal["fit", "stop", "blend", "test"]
Hazard = Literal["d26", "d20", "heat_potential", "isothermal_layer"]

_NOTHING_TO_SCORE = '{} has nothing to score. Add a [products.NAME] table with role = "candidate".'

_FREE_CHOICES = ("subregions", "hazards")
"""These add views to a report and leave its headline alone, so a change to them is no departure."""

_PROTOCOL_KEYS: dict[str, Any] = {
    **dict.fromkeys(("region", "resolution", "depths", "unscored_depths", "statistics", *_FREE_CHOICES), True),
    "truth": {"modes", "flags", "max_pressure_error", "gaps"},
    "require": {"min_coverage", "min_rows"},
}


class Windows(Table):
    """First and last day of each window. They must be disjoint and in this order."""

    fit: Span | None = None
    stop: Span | None = None
    blend: Span | None = None
    test: Span

    def declared(self) -> dict[str, Days]:
        """The windows that the study gives, in order."""
        return {name: days for name in get_args(WindowName) if (days := getattr(self, name))}

    def require(self, name: str) -> None:
        """Raise ``InputError`` unless the study gives that window."""
        if name not in self.declared():
            raise InputError(f"The study has no windows.{name}. It declares: {', '.join(self.declared())}.")

    def __getitem__(self, name: str) -> Days:
        self.require(name)
        return self.declared()[name]


class Bundle(Table):
    """The production bundle that the candidate came from."""

    path: Text
    digest: Text | None = None
    """What ``audit seal`` printed. With it, a bundle that was altered and sealed again is refused."""


class Published(Table):
    """A headline already in print, which must be reproduced before anything else is scored."""

    product: Text
    """The as-shipped product. When it is a comparator, the candidate is its revision."""
    j14: Annotated[float, Field(ge=0)]
    against: Text | None = None
    """The comparator whose shared rows the headline was scored on. By default, all the product's own rows."""
    tolerance: Annotated[float, Field(gt=0)] | None = None
    """In °C. By default, half a unit in the last decimal of ``j14``, taken to have at least two."""


def half_a_unit(written: Decimal) -> float:
    """How far a score may be from a ``written`` one and still round to it, at two decimals or more."""
    return max(0.5 * 10.0 ** min(int(written.as_tuple().exponent), -2), 1e-9)


class Claim(Table):
    """A statement about the candidate that the bounds must support."""

    beats: Text
    """The comparator."""
    min_depths: Annotated[int, Field(ge=1)] | None = None
    """It wins at this many depths or more."""
    depths: tuple[Depth, ...] = ()
    """It wins at each of these depths."""
    j14: bool = False
    """It wins on J14. This is the claim when no other is made."""


class Hazards(Table):
    """Indicators to score against the floats' full-resolution profiles."""

    score: tuple[Hazard, ...] = get_args(Hazard)
    isothermal_rule: Literal["default", "incois"] = "default"
    """0.2 °C from 10 m, or INCOIS's 0.8 °C from the surface."""


class Departure(Table):
    """A key in which a study differs from its protocol."""

    key: str
    protocol: str
    study: str


class Study(PipelineTables):
    """A validated study file, with its protocol and catalogue entries filled in.

    Get one from :func:`load_study`. Each key of the file is an attribute, and none can be assigned to: ``model_copy``
    makes a changed study, which any call takes in place of a file.

    Attributes
    ----------
    file : Path
        The study file. Relative paths start from its folder.
    candidate : str
        The name of the product under audit.
    comparators : tuple of str
        The names of the other products.
    scored_depths : tuple of float
        The depths that the headline score averages over, in metres.
    departures : tuple of Departure
        Each key where the study overrides its protocol, with both values.

    Examples
    --------
    >>> import subsurf_audit as audit
    >>> study = audit.load_study("study.toml")
    >>> len(study.scored_depths)
    14
    >>> shallow = audit.load_study(study.model_copy(update={"depths": (5, 50, 100)}))
    >>> [departure.key for departure in shallow.departures]
    ['depths']
    """

    format: Literal[1] = 1
    name: Text = "Unnamed study"
    protocol: Text | None = None
    """A preset that supplies region, depths, quality control, gap limits, bootstrap and minimums."""
    simulated: bool = False
    """The data is simulated. Every output then says so."""
    region: Region
    subregions: dict[str, Region] = Field(default_factory=dict)
    resolution: Annotated[float, Field(gt=0, le=30)] = 0.25
    """Degrees between the nodes of the pipeline's grid."""
    depths: Annotated[tuple[Depth, ...], Field(min_length=1, max_length=MAX_DEPTHS)]
    """Metres, positive down."""
    unscored_depths: tuple[Depth, ...] = (0,)
    """Depths that are reported but stay out of J14."""
    windows: Windows
    truth: Truth
    products: Annotated[dict[Text, Product], Field(max_length=MAX_PRODUCTS)] = Field(default_factory=dict)
    require: Require = Require()
    statistics: Statistics = Statistics()
    bundle: Bundle | None = None
    published: Published | None = None
    claims: dict[str, Claim] = Field(default_factory=dict)
    hazards: Hazards = Hazards()

    _file: Path = PrivateAttr(default=Path("study.toml"))

    @field_validator("depths")
    @classmethod
    def _sorted_and_distinct(cls, depths: tuple[float, ...]) -> tuple[float, ...]:
        if len(set(map(depth_key, depths))) < len(depths):
            raise ValueError("a depth is listed twice")
        return tuple(sorted(depths))

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if problems := list(self._inconsistencies()):
            raise ValueError("; ".join(problems))
        return self

    def _inconsistencies(self) -> Iterator[str]:
        candidates = len(self.products) - len(self.comparators)
        if self.products and candidates != 1:
            yield f'exactly one product must have role = "candidate", and {candidates} do'
        if not self.scored_depths:
            yield "unscored_depths leaves no depth to score"
        for name, claim in self.claims.items():
            if unscored := [depth_key(depth) for depth in claim.depths if depth not in self.scored_depths]:
                yield f"claims.{name}.depths has {', '.join(unscored)} m, which the study does not score"
        named = {f"claims.{name}.beats": claim.beats for name, claim in self.claims.items()}
        if self.published and self.published.against:
            named["published.against"] = self.published.against
        for key, name in named.items():
            if name not in self.comparators:
                yield f"{key} is {name!r}, but the comparators are: {', '.join(self.comparators) or 'none'}"
        if self.published and self.published.product not in self.products:
            yield f"published.product is {self.published.product!r}, but the products are: {', '.join(self.products)}"

    @property
    def file(self) -> Path:
        """The study file. Its folder is what relative paths start from."""
        return self._file

    @property
    def departures(self) -> tuple[Departure, ...]:
        """Where the study overrides its protocol. Without one, region and depths are its own."""
        truth = {"argo": self.truth.argo, "bathymetry": self.truth.bathymetry}
        own = {"region": self.region, "depths": self.depths, "resolution": self.resolution}
        plain = Study.model_validate({**own, **preset(self.protocol), "windows": self.windows, "truth": truth})
        expected = plain.effective_protocol
        return tuple(
            Departure(key=key, protocol=_written(expected.get(key)), study=_written(value))
            for key, value in self.effective_protocol.items()
            if value != expected.get(key) and not key.startswith(_FREE_CHOICES)
        )

    @property
    def effective_protocol(self) -> dict[str, Any]:
        """Every rule that shapes a score, by dotted key, whether it is declared, from the preset or a default."""
        return flatten(self.model_dump(mode="json", include=_PROTOCOL_KEYS))

    @property
    def quantity(self) -> ScoredQuantity:
        """What the products estimate."""
        return TEMPERATURE

    @property
    def scored_depths(self) -> tuple[float, ...]:
        """The depths that J14 averages over."""
        return tuple(depth for depth in self.depths if depth not in self.unscored_depths)

    @property
    def candidate(self) -> str:
        """The name of the product under audit."""
        for name, product in self.products.items():
            if product.role == "candidate":
                return name
        raise InputError(_NOTHING_TO_SCORE.format(self.file))

    def require_auditable(self, window: str) -> None:
        """Raise ``InputError`` unless the study has a candidate and declares ``window``."""
        if not self.products:
            raise InputError(_NOTHING_TO_SCORE.format(self.file))
        self.windows.require(window)

    @property
    def comparators(self) -> tuple[str, ...]:
        """The names of the products that the candidate is compared with."""
        return tuple(name for name, product in self.products.items() if product.role == "comparator")

    @property
    def family(self) -> dict[str, tuple[str, ...]]:
        """The declared comparisons: for each comparator, depth keys and ``"j14"``."""
        declared = self.statistics.family
        if not isinstance(declared, dict):
            declared = dict.fromkeys(self.comparators, (*self.scored_depths, "j14") if declared is None else declared)
        return {
            name: tuple(dict.fromkeys(member if isinstance(member, str) else depth_key(member) for member in members))
            for name, members in declared.items()
        }


def _written(value: object) -> str:
    return "default" if value is None else json.dumps(value, ensure_ascii=False)
