"""Cuts a grid down to some days and a region, as an array in memory."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.grids.axes import Axis
from subsurf_audit.grids.blocks import groups, slabs
from subsurf_audit.grids.containers import opened
from subsurf_audit.grids.grid import Grid
from subsurf_audit.grids.stencils import ON_NODE, depth_stencil
from subsurf_audit.grids.timeline import periods
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_contracts.protocol import Region


def read_subset(
    grid: Grid, days: Days | None, region: Region, margin: int, depths: Sequence[float] | None
) -> xr.DataArray:
    """See :meth:`Grid.read`. Values are float32, which is finer than any provider's packing."""
    timeline, fields, levels = grid.timeline, _fields(grid, days), _levels(grid.depth, depths)
    rows = _span(grid.lat, region.south, region.north, margin)
    columns, lon = _columns(grid.parts[0].lon, region, margin)
    if not len(rows) or not len(columns):
        raise InputError(
            f"{grid.key}: {grid.parts[0]} covers {grid.lat[0]:g} to {grid.lat[-1]:g}°N and {grid.lon[0]:g} to "
            f"{grid.lon[-1]:g}°E, which is outside the study's region."
        )
    values = np.empty((len(fields), len(levels), len(rows), len(columns)), dtype=np.float32)
    for own in groups(timeline.part[fields]) if len(fields) else ():
        part = grid.parts[timeline.part[fields[own[0]]]]
        stored = part.depth.stored_at[levels] if part.depth else levels
        wanted = timeline.step[fields[own]], stored, part.lat.stored_at[rows], part.lon.stored_at[columns]
        with opened(part.origin, part.key) as container:
            for times, layers, side, raw in slabs(container, part, *wanted):
                with np.errstate(over="ignore"):
                    values[own[times, None], layers, :, side[0] : side[-1] + 1] = part.packing.decode(raw, np.float32)
    axes = {
        "time": None if grid.stamps is None else grid.stamps[fields],
        "depth": None if grid.depth is None else grid.depth[levels],
        "lat": grid.lat[rows],
        "lon": lon,
    }
    coords = {name: nodes for name, nodes in axes.items() if nodes is not None}
    stated = {"units": grid.units, "standard_name": grid.standard_name}
    return xr.DataArray(
        values.reshape([len(nodes) for nodes in coords.values()]),
        coords=coords,
        dims=list(coords),
        name=grid.parts[0].variable,
        attrs={name: text for name, text in stated.items() if text},
    )


def _fields(grid: Grid, days: Days | None) -> IntArray:
    kind, stamps = grid.timeline.kind, grid.timeline.stamps
    if days is None:
        return np.arange(len(stamps))
    each_day = np.arange(np.datetime64(days.first), np.datetime64(days.end))
    if kind == "analysis":
        return np.setdiff1d(grid.fields_for(each_day), [-1])
    return np.flatnonzero(np.isin(periods(stamps, kind), periods(each_day, kind)))


def _levels(nodes: FloatArray | None, depths: Sequence[float] | None) -> IntArray:
    if nodes is None or depths is None:
        return np.arange(1 if nodes is None else len(nodes))
    found = depth_stencil(nodes, np.clip(depths, nodes[0], nodes[-1]))
    return np.union1d(found.lower, found.upper)


def _span(nodes: FloatArray, first: float, last: float, margin: int) -> IntArray:
    start, stop = np.searchsorted(nodes, [first - ON_NODE, last + ON_NODE])
    if stop == 0 or start == len(nodes):
        return np.arange(0)
    return np.arange(max(start - margin, 0), min(stop + margin, len(nodes)))


def _columns(axis: Axis, region: Region, margin: int) -> tuple[IntArray, FloatArray]:
    """The columns of the region and their longitudes, from the grid laid end to end around the globe."""
    turns = [axis.nodes + 360 * turn for turn in range(-2, 3)]
    east = region.west + region.width
    if axis.wraps:
        laid = np.concatenate(turns)
        span = _span(laid, region.west, east, margin)
        return span % len(axis.nodes), laid[span]
    spans = [_span(nodes, region.west, east, margin) for nodes in turns]
    return np.concatenate(spans), np.concatenate([nodes[span] for nodes, span in zip(turns, spans, strict=True)])
