"""Cuts a grid down to some days and a region, as an array in memory."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.grids.axes import Axis
from subsurf_audit.grids.blocks import groups, slabs
from subsurf_audit.grids.layers import open_part
from subsurf_audit.grids.parts import Part
from subsurf_audit.grids.stencils import ON_NODE, depth_stencil
from subsurf_audit.grids.timeline import Timeline
from subsurf_contracts.errors import InputError
from subsurf_contracts.protocol import Region

if TYPE_CHECKING:
    import xarray as xr


def read_subset(
    parts: Sequence[Part],
    timeline: Timeline,
    fields: IntArray,
    metres: FloatArray | None,
    region: Region,
    margin: int,
    depths: Sequence[float] | None,
) -> "xr.DataArray":
    """Some ``fields`` of a grid whose levels lie at ``metres``, as float32, which is finer than any packing."""
    import xarray as xr

    first, levels = parts[0], _levels(metres, depths)
    lat, nodes = first.lat.nodes, first.lon.nodes
    rows = _span(lat, region.south, region.north, margin)
    columns, lon = _columns(first.lon, region, margin)
    if not len(rows) or not len(columns):
        raise InputError(
            f"{first.key}: {first} covers {lat[0]:g} to {lat[-1]:g}°N and {nodes[0]:g} to "
            f"{nodes[-1]:g}°E, which is outside the study's region."
        )
    values = np.empty((len(fields), len(levels), len(rows), len(columns)), dtype=np.float32)
    for own in groups(timeline.part[fields]) if len(fields) else ():
        part = parts[timeline.part[fields[own[0]]]]
        stored = part.depth.stored_at[levels] if part.depth else levels
        wanted = timeline.step[fields[own]], stored, part.lat.stored_at[rows], part.lon.stored_at[columns]
        with open_part(part) as field:
            for times, layers, side, raw in slabs(field, part, *wanted):
                with np.errstate(over="ignore"):
                    values[own[times, None], layers, :, side[0] : side[-1] + 1] = part.packing.decode(raw, np.float32)
    axes = {
        "time": None if timeline.kind == "constant" else timeline.stamps[fields],
        "depth": None if metres is None else metres[levels],
        "lat": lat[rows],
        "lon": lon,
    }
    coords = {name: nodes for name, nodes in axes.items() if nodes is not None}
    stated = {"units": first.units, "standard_name": first.standard_name}
    return xr.DataArray(
        values.reshape([len(nodes) for nodes in coords.values()]),
        coords=coords,
        dims=list(coords),
        name=first.variable,
        attrs={name: text for name, text in stated.items() if text},
    )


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
