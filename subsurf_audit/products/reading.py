"""Takes one product from its files to the labels' own quantity at the labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from subsurf_audit.common.arrays import Float32Array, FloatArray
from subsurf_audit.common.attempt import Attempt
from subsurf_audit.common.spilling import spilled
from subsurf_audit.common.wording import listed
from subsurf_audit.grids import open_grid
from subsurf_audit.labels import Labels
from subsurf_audit.products.conversion import CONVERSIONS, Converted, borrowed_from_floats, read_salinity
from subsurf_audit.products.ensemble import EnsembleSource, each_member
from subsurf_audit.products.fills import impossible_estimates
from subsurf_audit.products.gridded import GridSource
from subsurf_audit.products.kinds import all_statements
from subsurf_audit.products.precision import storage_steps
from subsurf_audit.products.source import Problem, ProductSource
from subsurf_audit.products.tabulated import open_table
from subsurf_contracts import units
from subsurf_contracts.errors import ContractError
from subsurf_contracts.paths import shown
from subsurf_contracts.quantities import ScoredQuantity
from subsurf_contracts.sources import Source
from subsurf_contracts.study import Study


@dataclass(frozen=True)
class Estimates:
    """A product at the labels, shape (profiles, depths), in the standard unit but still of its own kind."""

    values: FloatArray
    nearest: Float32Array
    """From the nearest cell, without interpolation in position."""
    precision: FloatArray
    """For each depth, the gap between the values that it can store."""
    impossible: Problem | None
    """What is impossible about the cells that the values came from."""


@dataclass(frozen=True)
class ProductReading:
    """Each step of reading a product. One that broke a contract, or follows one that did, raises ``ContractError``."""

    where: str
    """The product's name and files, for a message."""
    opened: Attempt[ProductSource]
    kind: str
    """Such as ``potential`` or ``absolute``: the first statement of it, or else the labels' own kind."""
    unit: Attempt[str]
    """The unit that the files and the study agree on."""
    source: Attempt[ProductSource]
    """``opened``, with its rule of time complete."""
    estimates: Attempt[Estimates]
    borrowed_salinity: list[Path]
    converted: Attempt[Converted]
    """What is scored."""
    salinity: Attempt[Float32Array] | None
    """Practical salinity at the labels, where a conversion or the mixed layer needs one."""

    @property
    def salinity_problem(self) -> ContractError | None:
        """What is wrong with that salinity's own units or values."""
        return self.salinity.error if self.salinity and isinstance(self.salinity.error, SalinityError) else None

    def from_nearest_cell(self) -> Float32Array:
        """What would be scored without interpolation in position, on the same rows."""
        own, scored = self.estimates(), self.converted().values
        if scored is own.values:
            return own.nearest
        # The conversion hardly differs between neighbouring cells, so its offset is carried over.
        return np.subtract(scored, own.values, dtype=np.float32) + own.nearest


def read_product(
    study: Study, name: str, files: Mapping[str, list[Path]], labels: Callable[[], Labels]
) -> ProductReading:
    """Open a product, sample it at the labels and convert it. ``files`` holds the study's files by dotted key."""
    product, quantity, key = study.products[name], study.quantity, f"products.{name}"
    where, salinity_files = f"{name} ({show_files(study, files[key], product)})", files.get(f"{key}.salinity", [])
    has_salinity, labels = needs_salinity(study, name), as_issued(study, name, labels)

    def agreed_unit() -> str:
        stated = opened().description.units
        try:
            agreed = units.resolve(quantity.dimension, stated=stated, declared=product.units)
        except units.UnitError as error:
            raise units.UnitError(f"{where}: {error}") from error
        is_standard = agreed == units.identify(quantity.unit, quantity.dimension)
        return quantity.units_of_kinds.get(kind, agreed) if is_standard else agreed

    def matched_in_time() -> ProductSource:
        if product.role == "candidate" and product.time == "analysis" and not product.window:
            raise ContractError(f"the candidate {name} is an analysis and declares no window")
        return opened().matched_in_time(labels(), unit())

    def salinity_at_labels() -> Float32Array:
        if product.salinity is None:
            raise ContractError(f"{where} is {product.temperature} temperature, and has no salinity")
        if borrowed:
            raise ContractError(f"the salinity of {name} is the floats' own")
        window = own.grid.window if isinstance(own := source(), GridSource) else None
        try:
            members = each_member(product.salinity, salinity_files, f"{key}.salinity")
            total = sum(read_salinity(each, salinity_files, labels(), window, f"{key}.salinity") for each in members)
            return spilled(np.asarray(total / len(members), dtype=np.float32))
        except ContractError as error:
            origin = show_files(study, salinity_files, product.salinity)
            raise SalinityError(f"The salinity of {name} ({origin}): {error}") from error

    def as_labelled() -> Converted:
        if estimates().impossible:
            raise ContractError(f"{name} has impossible values")
        if is_scored:
            return Converted(estimates().values)
        if salinity and isinstance(salinity.error, SalinityError):
            raise ContractError(f"the salinity of {name} cannot be used")
        return CONVERSIONS[kind](estimates().values, labels(), salinity or salinity_at_labels)

    opened = Attempt(lambda: open_source(study, name, files[key], labels))
    stated = all_statements(product, opened().description, quantity).values() if opened.succeeded else ()
    kind = getattr(product, quantity.kind_key) or next(iter(stated), quantity.labelled_kind)
    known_grids = files[key] if opened.succeeded and opened().description.form == "grid" else []
    unknown = sorted(set(salinity_files) - set(known_grids)) if has_salinity else []
    borrowed = borrowed_from_floats(unknown, files[study.truth.key])
    unit = Attempt(agreed_unit)
    source = Attempt(matched_in_time)
    is_scored = kind == quantity.labelled_kind
    estimates = Attempt(lambda: _estimates(source(), labels(), quantity, unit(), is_scored=is_scored))
    salinity = Attempt(salinity_at_labels) if has_salinity else None
    return ProductReading(where, opened, kind, unit, source, estimates, borrowed, Attempt(as_labelled), salinity)


def as_issued(study: Study, name: str, labels: Callable[[], Labels]) -> Callable[[], Labels]:
    """The labels, dated to the days whose fields a product is read on. For persistence those are earlier ones."""
    product = study.products[name]
    if product.persistence_of is None:
        return labels
    start = study.products[product.persistence_of].lead_days or 0
    held = np.timedelta64(round((product.lead_days or 0) - start), "D")
    return lambda: replace(labels(), profiles=labels().profiles.assign(time=labels().profiles["time"] - held))


def needs_salinity(study: Study, name: str) -> bool:
    """Whether a product's ``salinity`` is read, for its conversion or for its mixed layer."""
    return study.products[name].temperature in study.quantity.kinds_needing_salinity or name in study.layered


class SalinityError(ContractError):
    """The salinity beside a temperature has the wrong units or impossible values."""


def open_source(study: Study, name: str, files: Sequence[Path], labels: Callable[[], Labels]) -> ProductSource:
    """The source that suits a product's files, or its data in memory."""
    product, key = study.products[name], f"products.{name}"
    if table := open_table(product, name, files, labels, study.quantity):
        return table
    grids = (open_grid(member, files, key=key) for member in each_member(product, files, key))
    members = [GridSource(grid, study.quantity, study.statistics.seed) for grid in grids]
    return EnsembleSource(members) if len(members) > 1 else members[0]


def show_files(study: Study, files: Sequence[Path], source: Source | None = None) -> str:
    """A few files as the study would name them and a count of the rest, or the ``source``'s data in memory."""
    if source and source.data:
        return str(source.data)
    return listed((shown(study, file) for file in files), most=2)


def _estimates(
    source: ProductSource, labels: Labels, quantity: ScoredQuantity, unit: str, *, is_scored: bool
) -> Estimates:
    """``is_scored`` says that they need no conversion, and so will be read again and again."""
    cells, described = source.at_labels(labels), source.description
    cells.nearest[np.isnan(cells.values)] = np.nan  # no gate looks at the cells of a row that has no value
    steps = storage_steps(cells.low, described.step)
    values = units.to_standard(cells.values, unit, quantity.dimension)
    return Estimates(
        values=values if is_scored else spilled(values),
        nearest=spilled(units.to_standard(cells.nearest, unit, quantity.dimension)),
        precision=steps / units.change_from_standard(1.0, unit, quantity.dimension),
        impossible=impossible_estimates(cells, labels, quantity, unit, step=steps.max(), cell=described.cell),
    )
