"""The study's sources, and their values as the provider gridded them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import numpy as np

from subsurf_audit.common.arrays import BoolArray, Float32Array, FloatArray, TimeArray
from subsurf_audit.common.steps import DAILY
from subsurf_audit.formats.cf_time import DAY
from subsurf_audit.grids import Grid, depth_stencil, open_grid
from subsurf_audit.grids.stencils import vertical_holes
from subsurf_audit.products.conversion import salinity_unit
from subsurf_audit.products.kinds import stated_kinds
from subsurf_audit.training.nodes import Nodes
from subsurf_contracts import units
from subsurf_contracts.base import Days
from subsurf_contracts.errors import ContractError, InputError
from subsurf_contracts.pipeline import Channel
from subsurf_contracts.quantities import INPUTS, SALINITY, TEMPERATURE, Quantity
from subsurf_contracts.sources import Source, TemperatureSource
from subsurf_contracts.study import Study

TARGET = "target"
BACKGROUND = "background"
VALUES_AT_ONCE = 1 << 24
"""A source is read about this many values at a time: some days of it or, if one day has more, a band of latitude."""
_SALINITY = ".salinity"
_INPUT_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")
_TAKEN_NAME = re.compile(
    "|".join(
        [
            TARGET,
            BACKGROUND,
            "bathymetry|mask|mark|time|depth|lat|lon|wind_curl|.*_(doy|climatology)",
            *get_args(Channel),
        ]
    ),
    re.IGNORECASE,
)
_USUAL_FILLS = (-99999, -32768, -32767, -9999, -999, 9999, 32767, 99999)


@dataclass(frozen=True)
class Origin:
    """One declared source."""

    name: str
    source: Source
    is_deep: bool = False
    """Whether it is needed at the study's depths, as anything but an input is."""

    @property
    def key(self) -> str:
        """Its place in the study."""
        return self.name if self.is_deep else f"inputs.{self.name}"

    @property
    def quantity(self) -> Quantity | None:
        """What it holds, unless it is an input of the study's own naming."""
        if self.is_deep:
            return SALINITY if self.name.endswith(_SALINITY) else TEMPERATURE
        return INPUTS.get(self.name)

    @property
    def unit(self) -> str:
        """Its standard unit as CF spells it, or else the declared one."""
        return self.quantity.unit if self.quantity else str(self.source.units)

    @property
    def salinity(self) -> str:
        """The name of the source that converts it to in-situ temperature, where there is one."""
        return self.name + _SALINITY

    @property
    def max_gap_days(self) -> int:
        """How long a gap may be filled. The target's never is."""
        return int(getattr(self.source, "max_gap_days", 0))


def origins(study: Study) -> dict[str, Origin]:
    """The inputs in the order of a frame, then the target and the background, each with its salinity."""
    for name in sorted(study.inputs.keys() - INPUTS.keys()):
        if not _INPUT_NAME.fullmatch(name) or _TAKEN_NAME.fullmatch(name):
            raise InputError(
                f"{study.file}: inputs.{name} cannot be an input's name. Give one of up to 40 letters, digits and "
                "underscores that no axis, derived field, target, background or bathymetry has."
            )
        if not study.inputs[name].units:
            raise InputError(
                f"{study.file}: inputs.{name} is not one of the usual inputs ({', '.join(INPUTS)}), so its unit is not "
                f"known. Give inputs.{name}.units, or rename it."
            )
    found = [Origin(name, study.inputs[name]) for name in study.input_names]
    for name, source in ((TARGET, study.target), (BACKGROUND, study.background)):
        if source:
            found.append(Origin(name, source, is_deep=True))
            if source.salinity and source.temperature != "in_situ":
                found.append(Origin(name + _SALINITY, source.salinity, is_deep=True))
    return {origin.name: origin for origin in found}


@dataclass(frozen=True, eq=False)
class Raw:
    """The fields of one source that serve some days, on its own grid and in its own unit."""

    days: Days
    values: Float32Array
    """(fields, levels, lat, lon)."""
    stamps: TimeArray
    serves: BoolArray
    """(days, fields)."""
    stamps_a_day: int
    """0 for a source that is not daily."""
    lat: FloatArray
    lon: FloatArray
    levels: FloatArray | None
    reached: BoolArray | None
    """Which of the study's depths lie between its levels, and not in a hole."""
    unit: str
    dimension: units.Dimension | None
    """``None`` for values that stay in their own unit."""

    def on(self, days: Days) -> "Raw":
        """The part that serves some of its days."""
        serves = self.serves[DAILY.within(days, self.days)]
        used = serves.any(axis=0)
        return replace(self, days=days, values=self.values[used], stamps=self.stamps[used], serves=serves[:, used])


def open_origin(origin: Origin, files: Sequence[Path]) -> Grid:
    """Open some of a source's files, and check that its levels suit its use."""
    grid = open_grid(origin.source, files, key=origin.key)
    if origin.is_deep and grid.depth is None:
        raise InputError(f"{origin.key}: {files[0]} has one level or none, and the study's depths are needed.")
    if not origin.is_deep and grid.depth is not None:
        raise InputError(
            f"{origin.key}: {files[0]} has {len(grid.depth)} levels, and an input is a surface field. "
            "Give files with the surface alone."
        )
    return grid


def read_raw(origin: Origin, grid: Grid, days: Days, nodes: Nodes) -> Raw:
    """Read what ``nodes`` need on ``days``. Raises ``ContractError`` for unknown units and impossible values."""
    dimension = origin.quantity.dimension if origin.quantity else None
    try:
        if dimension is None:
            unit = _declared_unit(origin.unit, grid.units)
        elif dimension == "salinity":
            unit = salinity_unit(grid, origin.source.units)
        else:
            unit = units.resolve(dimension, stated=grid.units, declared=origin.source.units)
    except units.UnitError as error:
        raise units.UnitError(f"{origin.key}: {grid.files[0]}: {error}. Set {origin.key}.units.") from None
    for part in grid.parts if origin.is_deep and origin.quantity is TEMPERATURE else ():
        if TEMPERATURE.is_something_else(part.standard_name or "", part.cell_methods):
            stated = f"{part.standard_name or ''} {part.cell_methods}".strip()
            raise ContractError(f"{origin.key}: {part} holds {stated}, not temperature. Correct {origin.key}.variable.")
        for witness, kind in stated_kinds(origin.source, part.standard_name or "", [part.long_name]).items():
            if isinstance(origin.source, TemperatureSource) and kind != (declared := origin.source.temperature):
                raise ContractError(
                    f"{origin.key}.temperature is {declared}, but {witness} says that it is {kind} ({part})"
                )
    depths = nodes.depths.tolist() if origin.is_deep else None
    field = grid.read(days, nodes.region, margin=margin(grid, nodes), depths=depths)
    stamps = field["time"].to_numpy() if "time" in field.dims else np.zeros(1, "datetime64[s]")
    levels = field["depth"].to_numpy() if origin.is_deep else None
    values = field.to_numpy().reshape(len(stamps), 1 if levels is None else len(levels), *field.shape[-2:])
    serves, stamps_a_day = _serves(grid, days, stamps)
    reached = None
    if grid.depth is not None:
        reached = depth_stencil(grid.depth, nodes.depths, vertical_holes(grid.depth), surface=True).inside
    lat, lon = field["lat"].to_numpy(), field["lon"].to_numpy()
    raw = Raw(days, values, stamps, serves, stamps_a_day, lat, lon, levels, reached, unit, dimension)
    if values.size:
        _require_possible(origin, raw, grid)
    return raw


def values_a_day(grid: Grid, nodes: Nodes) -> int:
    """About how many raw values one day of ``grid`` has in the region."""
    region, stamps = nodes.region, grid.timeline.stamps
    rows = np.count_nonzero((grid.lat >= region.south) & (grid.lat <= region.north))
    columns = np.count_nonzero((grid.lon - region.west) % 360 <= region.width)
    a_day = len(stamps) // len(np.unique(stamps.astype("datetime64[D]"))) if grid.timeline.sub_daily else 1
    return max(1, int(rows * columns * a_day) * (1 if grid.depth is None else len(grid.depth)))


def bands(grid: Grid, nodes: Nodes) -> list[Nodes]:
    """``nodes`` cut from south to north, so that one day of ``grid`` fits in memory on each band."""
    covered = np.flatnonzero((nodes.lat >= grid.lat[0]) & (nodes.lat <= grid.lat[-1]))
    count = min(-(-values_a_day(grid, nodes) // VALUES_AT_ONCE), len(covered))
    starts = [rows[0] for rows in np.array_split(covered, max(1, count))[1:]]  # so each band meets the grid
    return [replace(nodes, lat=lat) for lat in np.split(nodes.lat, starts)]


def margin(grid: Grid, nodes: Nodes) -> int:
    """How many of the source's cells beyond the region the outermost nodes draw on."""
    finest = min(np.diff(axis).min(initial=360) for axis in (grid.lat, grid.lon))
    return int(np.ceil(nodes.step / 2 / finest)) + 1


def _declared_unit(declared: str, stated: str | None) -> str:
    """Nothing is converted, so a file that states a unit must state the declared one."""
    spellings = [
        next(filter(None, (units.identify(each, dimension) for dimension in get_args(units.Dimension))), None)
        or re.sub(r"[\s^*._]", "", str(each))
        for each in (declared, stated)
    ]
    if not units.is_absent(stated) and spellings[0] != spellings[1]:
        raise units.UnitError(f"the study declares units {declared!r}, in conflict with the file's {stated!r}")
    return declared


def _serves(grid: Grid, days: Days, stamps: TimeArray) -> tuple[BoolArray, int]:
    if grid.timeline.kind != "daily":
        fields = grid.fields_for(DAILY.each(days))
        return fields[:, None] == np.unique(fields[fields >= 0]), 0
    serves, apart = DAILY.each(days)[:, None] == stamps.astype("datetime64[D]"), np.diff(grid.timeline.stamps)
    if not grid.timeline.sub_daily:
        return serves, 1
    return serves, max(2, round(DAY / np.median(apart)) if len(apart) else 0)


def _require_possible(origin: Origin, raw: Raw, grid: Grid) -> None:
    """Cells are judged before they are averaged, which would dilute a fill value."""
    quantity, zero = origin.quantity, None
    extremes = np.array([np.fmin.reduce(raw.values, axis=None), np.fmax.reduce(raw.values, axis=None)], dtype=float)
    if quantity is None:
        wrong = extremes[np.isin(extremes, _USUAL_FILLS) | (np.abs(extremes) > 1e19)].tolist()
    else:
        wrong = extremes[quantity.impossible(extremes, raw.unit)].tolist()
        if quantity.is_too_low(extremes[1], raw.unit):
            wrong.append(extremes[1])
        zero = units.from_standard(0.0, raw.unit, quantity.dimension)
        if extremes[0] <= zero + quantity.coarsest_step and any(
            quantity.is_zero_filled(level, raw.unit, grid.step) for field in raw.values for level in field
        ):
            wrong.append(zero)
    if wrong:
        problem = "in more cells than any sea does" if wrong[0] == zero else f"which is no sea's value in {raw.unit}"
        holds = (
            any(quantity.is_zero_filled(level, raw.unit, grid.step) for level in field)
            if quantity and wrong[0] == zero
            else (field == wrong[0]).any()
            for field in raw.values
        )
        stamp = raw.stamps[next((at for at, found in enumerate(holds) if found), 0)]
        part = grid.parts[grid.timeline.part[(grid.timeline.stamps == stamp).argmax()]]
        when = stamp.astype("datetime64[D]") if grid.timeline.kind in ("daily", "monthly") else raw.days
        raise ContractError(
            f"{origin.key} ({part.files[0].name}, {when}) holds {wrong[0]:.9g}, "
            f"{problem if quantity else 'a usual fill value'}. "
            f"If it means missing, add it to {origin.key}.fill_values; otherwise correct the units."
        )
