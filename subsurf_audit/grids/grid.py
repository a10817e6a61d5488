"""A gridded source, opened: its axes and its timeline, with the values left on disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from subsurf_audit.common.arrays import BoolArray, FloatArray, IntArray, TimeArray
from subsurf_audit.common.remembering import remembered
from subsurf_audit.formats.cf_time import DAY, STAMP
from subsurf_audit.grids.agreement import check_alike, check_copies, check_names
from subsurf_audit.grids.containers import Container
from subsurf_audit.grids.layers import with_depth_axis
from subsurf_audit.grids.leads import with_leads
from subsurf_audit.grids.opening import opened
from subsurf_audit.grids.origins import StoredField, as_dataset, stored_fields
from subsurf_audit.grids.parts import Part, describe
from subsurf_audit.grids.roles import choose_field
from subsurf_audit.grids.selecting import Choice, single_values
from subsurf_audit.grids.subset import read_subset
from subsurf_audit.grids.timeline import Timeline, Window, build_timeline, periods
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_contracts.grid_schema import SchemaError, check_axes
from subsurf_contracts.protocol import Region
from subsurf_contracts.sources import Product, Source, TimeKind

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False, repr=False)
class Grid:
    """A field on axes of latitude and longitude, and perhaps of depth and time."""

    parts: tuple[Part, ...]
    timeline: Timeline
    attrs: Mapping[str, Any]
    """The global attributes of the first file."""
    window: Window | None = None
    selected: Mapping[str, Choice] = field(default_factory=dict)
    """The source's ``select``."""
    starts: TimeArray | None = None
    """For a forecast, when each field was started; NaT for a field that does not say."""

    @property
    def key(self) -> str:
        """What messages call it."""
        return self.parts[0].key

    @property
    def lat(self) -> FloatArray:
        """Degrees north, ascending."""
        return self.parts[0].lat.nodes

    @property
    def lon(self) -> FloatArray:
        """Degrees east, ascending: past 180 where the grid crosses the date line, and from 0 where it is global."""
        return self.parts[0].lon.nodes

    @property
    def depth(self) -> FloatArray | None:
        """Metres, ascending; ``None`` for a single level. Pressures are given as depths at the middle latitude."""
        axis = self.parts[0].depth
        if axis is None or len(axis.nodes) == 1:
            return None
        if not axis.is_pressure:
            return axis.nodes
        import gsw

        return np.asarray(0 - gsw.z_from_p(axis.nodes, (self.lat[0] + self.lat[-1]) / 2))

    @property
    def stamps(self) -> TimeArray | None:
        """The UTC stamp of each field; ``None`` for a constant one."""
        return None if self.timeline.kind == "constant" else self.timeline.stamps

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that hold it."""
        return tuple(dict.fromkeys(file for part in self.parts for file in part.files))

    @property
    def units(self) -> str | None:
        """As the files spell them."""
        return self.parts[0].units

    @property
    def standard_name(self) -> str | None:
        """The field's CF standard name, in the files that give one."""
        return next((part.standard_name for part in self.parts if part.standard_name), None)

    @property
    def step(self) -> float:
        """In its own units, the widest gap between values that any of its files can store; 0 for floating point."""
        return max(part.packing.step for part in self.parts)

    @property
    def lacks_window(self) -> bool:
        """Whether it is an analysis whose window is neither declared nor given by its time bounds."""
        return self.timeline.kind == "analysis" and self.window is None and self.timeline.windows is None

    @property
    def holes(self) -> list[str]:
        """Each stretch of an axis that has no nodes, and across which nothing is interpolated."""
        part = self.parts[0]
        axes = {"°N": part.lat, "°E": part.lon, " dbar" if part.depth and part.depth.is_pressure else " m": part.depth}
        return [
            f"{axis.nodes[at]:g} to {axis.nodes[(at + 1) % len(axis.nodes)]:g}{unit}"
            for unit, axis in axes.items()
            if axis
            for at in np.flatnonzero(axis.holes)
        ]

    @property
    def simulated(self) -> bool:
        """Whether any of its files says that it is simulated."""
        return str(self.attrs.get("simulated")).lower() == "true"

    def with_window(self, window: Window) -> "Grid":
        """This analysis, with each field serving the days from ``window[0]`` up to ``window[1]`` after its stamp."""
        if self.timeline.kind != "analysis" or window[0] >= window[1]:
            raise InputError(f'{self.key}: a window such as [-8, 2] applies only with time = "analysis".')
        return replace(self, window=window)

    def fields_for(self, time: TimeArray) -> IntArray:
        """For each moment, the index in ``stamps`` of the field that serves it, or -1."""
        if self.lacks_window:
            raise InputError(f"{self.key}: an analysis needs its window, as in window = [-8, 2].")
        if self.timeline.sub_daily:
            raise InputError(
                f"{self.key}: {self.parts[0]} has several stamps in a day, so no one field stands for the day. "
                "Average it to daily means."
            )
        return self.timeline.fields_for(time, self.window)

    @property
    def lead_range(self) -> tuple[float, float] | None:
        """For a forecast, the fewest and the most days from a field's start to its stamp."""
        if self.starts is None:
            return None
        days = np.maximum((self.timeline.stamps - self.starts) / DAY, 0)
        return float(np.nanmin(days)), float(np.nanmax(days))

    def precedes_start(self, time: TimeArray) -> BoolArray:
        """Which moments come before the start of the forecast whose field would serve them.

        A field at lead 0 that is stamped at noon, as daily means are, is its day's analysis and serves the whole day.
        """
        if self.starts is None:
            return np.zeros(len(time), dtype=bool)
        fields, stamps = self.fields_for(time), self.timeline.stamps
        is_analysis = (self.starts == stamps) & (stamps - stamps.astype("datetime64[D]") == np.timedelta64(12, "h"))
        return np.asarray((fields >= 0) & (time < self.starts[fields]) & ~is_analysis[fields])

    def read(
        self, days: Days | None, region: Region, *, margin: int = 1, depths: Sequence[float] | None = None
    ) -> "xr.DataArray":
        """The decoded field (time?, depth?, lat, lon) that serves ``days`` (``None`` for all), in the file's units.

        It holds the nodes in ``region`` and ``margin`` more on each side, with longitude continuous from the western
        edge. With ``depths``, it holds only the levels needed to interpolate to them.
        """
        return read_subset(self.parts, self.timeline, self._fields_serving(days), self.depth, region, margin, depths)

    def _fields_serving(self, days: Days | None) -> IntArray:
        kind, stamps = self.timeline.kind, self.timeline.stamps
        if days is None:
            return np.arange(len(stamps))
        each_day = np.arange(np.datetime64(days.first), np.datetime64(days.end))
        if kind in ("analysis", "daily_climatology"):
            return np.setdiff1d(self.fields_for(each_day), [-1])
        return np.flatnonzero(np.isin(periods(stamps, kind), periods(each_day, kind)))


def open_grid(source: Source, files: Sequence[Path], *, key: str) -> Grid:
    """Open the files of one gridded field. Values are read only where two files claim one period, to compare them.

    Parameters
    ----------
    source : Source
        The field as a study declares it: its variable, its kind of time and its fill values.
    files : sequence of Path
        The files that hold it, unless ``source`` has its ``data`` in memory.
    key : str
        What to call the field in messages, such as ``"products.model"``.

    Returns
    -------
    Grid
        The field's axes and times, for :func:`sample`. The values stay in the files.

    Raises
    ------
    InputError
        If a file cannot be read, or lacks the variable or its axes.

    Examples
    --------
    >>> from pathlib import Path
    >>> from subsurf_audit import load_study
    >>> from subsurf_audit.grids import open_grid, sample
    >>> grid = open_grid(load_study("study.toml").products["model"], [Path("products/model.nc")], key="model")
    >>> sample(grid, lat=[12.3], lon=[88.1], time=["2024-01-15"], depths=[5, 100]).values.shape
    (1, 2)
    """
    attrs: dict[str, Any] = {}

    def read(container: Container, stored: StoredField) -> Part:
        stated = container.get_attrs()
        attrs.update({} if attrs else stated)
        if str(stated.get("simulated")).lower() == "true":
            attrs["simulated"] = "true"
        return describe(
            container, stored, time=source.time, fill_values=source.fill_values, forecast_time=source.forecast_time
        )

    grid = _assemble(stored_fields(source, files, key, read), source.time, attrs, source.window)
    grid = replace(grid, selected=single_values(source.select, key))
    if not isinstance(source, Product):
        return grid
    if source.persistence_of:  # it is read on days before the profiles, so it never starts after one
        return replace(grid, starts=None)
    _require_declared_lead(grid, source.lead_days)
    return grid


def _require_declared_lead(grid: Grid, days: float | None) -> None:
    """A mean may be stamped anywhere in its day, so a lead is known to within one."""
    if days is None or grid.timeline.kind != "daily" or not (leads := grid.lead_range):
        return
    if max(abs(each - days) for each in leads) >= 1:
        has = " to ".join(dict.fromkeys(f"{each:g}" for each in leads))
        raise InputError(f"{grid.key}.lead_days is {days:g}, but its files give {has} days. Correct or remove it.")


def grid_from_array(array: "xr.DataArray", *, time: TimeKind, window: Window | None = None) -> Grid:
    """Make a grid of an xarray array, without copying its values.

    Parameters
    ----------
    array : xarray.DataArray
        A field with coordinates of latitude and longitude, and of depth and time if it varies in them.
    time : str
        What each field stands for: ``daily``, ``monthly``, ``daily_climatology``, ``monthly_climatology``,
        ``constant`` or ``analysis``.
    window : (int, int), optional
        For an ``analysis``, the days that each field stands for: ``(-8, 2)`` is from 8 days before its stamp up to,
        but not including, 2 days after.

    Returns
    -------
    Grid
        The array's axes and times, for :func:`sample`.

    Raises
    ------
    InputError
        If the array's axes cannot be recognised.

    Examples
    --------
    >>> import xarray as xr
    >>> from subsurf_audit.grids import grid_from_array, sample
    >>> grid = grid_from_array(xr.load_dataset("products/model.nc")["temperature"], time="daily")
    >>> sample(grid, lat=[12.3], lon=[88.1], time=["2024-01-15"], depths=[5, 100]).values.shape
    (1, 2)
    """
    key = "the array" if array.name is None else str(array.name)
    dataset, variable = as_dataset(array, None)
    with opened(dataset, key) as container:
        name = choose_field(container, variable)
        part = describe(with_leads(container, name, time), StoredField(dataset, key, name), time=time)
    grid = _assemble([part], time, array.attrs, window)
    return grid if window is None else grid.with_window(window)


def _assemble(parts: list[Part], kind: TimeKind, attrs: Mapping[str, Any], window: Window | None) -> Grid:
    check_names(parts)
    parts = with_depth_axis(parts)
    first = parts[0]
    try:
        remembered(check_axes)(first.lat.nodes, first.lon.nodes, first.depth.nodes if first.depth else np.empty(0))
    except SchemaError as error:
        raise InputError(f"{first.key}: {first} has unusable {error}. Correct its coordinates.") from error
    for other in parts[1:]:
        check_alike(first, other)
    for layer in (layer for part in parts for layer in part.layers):
        check_alike(first, layer, in_depth=False)
    timeline, copies, every = build_timeline(parts, kind)
    check_copies(parts, replace(every, sub_daily=timeline.sub_daily), copies)
    if window and timeline.windows is not None:
        start, end = np.median(timeline.windows, axis=0)
        if window[0] < start - 1 or window[1] > end + 1:
            raise InputError(
                f"{first.key}: window is {list(window)}, but the time bounds of {first} give [{start:g}, {end:g}]. "
                "Correct the window, or leave it out."
            )
    return Grid(tuple(parts), timeline, attrs, window, starts=_starts(parts, timeline))


def _starts(parts: Sequence[Part], timeline: Timeline) -> TimeArray | None:
    if all(part.dating.starts is None for part in parts):
        return None
    each = [np.full(part.steps, "NaT", STAMP) if part.dating.starts is None else part.dating.starts for part in parts]
    starts = np.concatenate(each)[np.cumsum([0, *map(len, each)])[timeline.part] + timeline.step]
    return None if np.isnat(starts).all() else starts
