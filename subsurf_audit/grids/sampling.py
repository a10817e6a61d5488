"""The sampling operator: bilinear in position, linear in depth, and matched in time by the declared kind."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from subsurf_audit import scheduler
from subsurf_audit.common.arrays import Float32Array, FloatArray, IntArray
from subsurf_audit.common.progress import track
from subsurf_audit.formats.cf_time import STAMP
from subsurf_audit.grids.blocks import gather, groups
from subsurf_audit.grids.grid import Grid
from subsurf_audit.grids.layers import open_part
from subsurf_audit.grids.packing import decimals
from subsurf_audit.grids.parts import Part
from subsurf_audit.grids.stencils import Stencil, depth_stencil, lon_stencil, pressure_stencil, stencil
from subsurf_contracts.errors import InputError

_TASK_VALUES = 1 << 23
"""The most raw values that one task gathers, which bounds memory however many profiles there are."""
_CACHED_VALUES = 1 << 16
"""Values are decoded and weighted this many at a time, which keeps the arithmetic in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Values (profiles, depths), or (profiles,) for a 2-D field, in the file's units and NaN where missing."""

    values: FloatArray
    low: Float32Array
    """The least neighbour with non-zero weight. It shows an unmasked fill value that interpolation would dilute."""
    high: Float32Array
    """The greatest such neighbour."""
    nearest: Float32Array
    """The value in the nearest of the four columns."""


@dataclass(frozen=True, eq=False)
class _SamplingTask:
    """Some profiles that one file serves."""

    part: Part
    steps: IntArray
    y: Stencil
    x: Stencil
    z: Stencil
    """(1, depths), or (profiles, depths) on pressure levels."""
    is_only_task: bool


def sample(
    grid: Grid,
    *,
    lat: ArrayLike,
    lon: ArrayLike,
    time: ArrayLike | None = None,
    depths: ArrayLike | None = None,
    surface: bool = False,
) -> Sample:
    """Interpolate a grid to profiles: bilinear in position, and linear in depth.

    Nothing is extrapolated, clamped or interpolated across a hole in an axis, and a value is missing unless every
    neighbour with non-zero weight is finite. The profiles may come in any order: each stored chunk that they need is
    read once.

    Parameters
    ----------
    grid : Grid
        From :func:`open_grid` or :func:`grid_from_array`.
    lat, lon : array_like
        Each profile's position, in degrees north and east.
    time : array_like, optional
        Each profile's UTC time, as ``datetime64`` or ISO text. A grid that varies in time needs it.
    depths : array_like, optional
        Metres, positive down. Leave it out for a field without depth.
    surface : bool, default False
        Let a top level within 5 m stand for the surface.

    Returns
    -------
    Sample
        Its ``values`` have the shape (profiles, depths), or (profiles,) without ``depths``. They are in the file's
        units, and NaN where missing.

    Raises
    ------
    InputError
        If the grid varies in time and ``time`` is not given.

    Examples
    --------
    >>> import xarray as xr
    >>> from subsurf_audit.grids import grid_from_array, sample
    >>> field = xr.DataArray([[20.0, 22.0], [24.0, 26.0]], coords={"lat": [10, 11], "lon": [60, 61]})
    >>> sample(grid_from_array(field, time="constant"), lat=[10.5, 12], lon=[60.5, 60.5]).values.tolist()
    [23.0, nan]
    """
    lat, lon = _coordinates(lat), _coordinates(lon)
    if time is None and grid.stamps is not None:
        raise InputError(f"{grid.key} varies in time, so sampling it needs the time of each position.")
    fields = np.zeros(len(lat), np.int64) if grid.stamps is None else grid.fields_for(np.asarray(time, dtype=STAMP))
    north, east = grid.parts[0].lat, grid.parts[0].lon
    y, x = stencil(north.nodes, lat, north.holes), lon_stencil(east.nodes, lon, east.holes, wraps=east.wraps)
    z = _vertical(grid, depths, lat, surface=surface)
    shape = (len(lat), z.inside.shape[1])
    fields_of_sample = [np.full(shape, np.nan, dtype) for dtype in (np.float64, np.float32, np.float32, np.float32)]
    served = np.flatnonzero((fields >= 0) & y.inside & x.inside & z.inside.any(axis=1))
    batches = list(_batches(grid, served, fields, y, x, levels=len(_needed(z)))) if len(served) else []
    tasks = (
        _SamplingTask(
            part=grid.parts[grid.timeline.part[fields[rows[0]]]],
            steps=grid.timeline.step[fields[rows]],
            y=y.take(rows),
            x=x.take(rows),
            z=z.take(rows) if len(z.inside) > 1 else z,
            is_only_task=len(batches) == 1,
        )
        for rows in batches
    )
    done = scheduler.map_tasks(_sample_part, tasks, threads=len(batches) > 1, cluster=bool(grid.files))
    for values, rows in zip(track(done, f"Sampling {grid.key}", total=len(batches)), batches, strict=True):
        with np.errstate(over="ignore"):
            for whole, part in zip(fields_of_sample, values, strict=True):
                whole[rows] = part
    return Sample(*(whole[:, 0] if depths is None else whole for whole in fields_of_sample))


def _coordinates(values: ArrayLike) -> FloatArray:
    array = np.asarray(values)
    return decimals(array) if array.dtype == np.float32 else array.astype(np.float64, copy=False)


def _vertical(grid: Grid, depths: ArrayLike | None, lat: FloatArray, *, surface: bool) -> Stencil:
    axis = grid.parts[0].depth
    if depths is None:
        if grid.depth is not None:
            raise InputError(f"{grid.key}: {grid.parts[0]} has {len(grid.depth)} levels, where one is needed.")
        return stencil([0], [[0]])
    if axis is None:
        raise InputError(f"{grid.key}: {grid.parts[0].variable!r} in {grid.parts[0]} has no axis of depth.")
    metres = _coordinates(depths)[None]
    if axis.is_pressure:
        return pressure_stencil(axis.nodes, metres, lat, axis.holes, surface=surface)
    return depth_stencil(axis.nodes, metres, axis.holes, surface=surface)


def _needed(z: Stencil) -> IntArray:
    return np.union1d(z.lower[z.inside], z.upper[z.inside])


def _batches(
    grid: Grid, served: IntArray, fields: IntArray, y: Stencil, x: Stencil, *, levels: int
) -> Iterator[IntArray]:
    """The profiles of each file, cut between its chunks in time. Too many in one chunk are cut by position."""
    most = max(1, _TASK_VALUES // (4 * levels + 32))
    share = min(most, -(-len(served) // scheduler.task_count())) if grid.files else most
    for own in groups(grid.timeline.part[fields[served]]):
        rows = served[own]
        if len(rows) <= share:
            yield rows
            continue
        chunk = grid.timeline.step[fields[rows]] // grid.parts[grid.timeline.part[fields[rows[0]]]].steps_per_chunk
        order = np.lexsort((x.lower[rows], y.lower[rows], chunk))
        rows, chunk, start = rows[order], chunk[order], 0
        while start < len(rows):
            end_of_chunk = np.searchsorted(chunk, chunk[min(start + share, len(rows)) - 1], side="right")
            stop = min(int(end_of_chunk), start + most)
            if stop < end_of_chunk and chunk[start] != chunk[stop]:
                stop = int(np.searchsorted(chunk, chunk[stop]))
            yield rows[start:stop]
            start = stop


def _sample_part(task: _SamplingTask) -> FloatArray:
    """(value, low, high, nearest) by profile and depth."""
    part, y, x, z, count = task.part, task.y, task.x, task.z, len(task.steps)
    levels = _needed(z)
    rows = part.lat.stored_at[np.concatenate([y.lower, y.lower, y.upper, y.upper])]
    columns = part.lon.stored_at[np.concatenate([x.lower, x.upper, x.lower, x.upper])]
    stored = part.depth.stored_at[levels] if part.depth else levels
    with open_part(part) as field:
        raw = gather(field, part, np.tile(task.steps, 4), stored, rows, columns, is_only_task=task.is_only_task)
    lower, upper = (np.minimum(np.searchsorted(levels, index), len(levels) - 1) for index in (z.lower, z.upper))
    z = z._replace(lower=lower, upper=upper)
    by_corner, result = raw.reshape(len(levels), 4, count).swapaxes(0, 1), np.empty((4, z.inside.shape[1], count))
    at_once = max(1, _CACHED_VALUES // (4 * len(levels)))
    for start in range(0, count, at_once):
        some = slice(start, start + at_once)
        corners = part.packing.decode(np.ascontiguousarray(by_corner[..., some]))
        own = z.take(some) if len(lower) > 1 else z
        result[..., some] = _interpolate(corners, y.weight[some], x.weight[some], own)
    return result.swapaxes(1, 2)


def _interpolate(corners: NDArray[Any], north: FloatArray, east: FloatArray, z: Stencil) -> FloatArray:
    """From (south-west, south-east, north-west, north-east), by level and profile, to the same by depth and profile.

    Profiles come last because numpy is fastest along the last axis, and they are the many.
    """
    columns = np.empty(corners.shape)
    south_side, north_side = _between(corners[::2], corners[1::2], east)
    columns[0] = _between(south_side, north_side, north)
    corners.min(axis=0, out=columns[1])
    corners.max(axis=0, out=columns[2])
    levels, profiles = corners.shape[1:]
    nearest = (2 * (north > 0.5) + (east > 0.5)) * levels * profiles
    columns[3] = corners.take(nearest + np.arange(levels * profiles).reshape(levels, profiles))
    above, below = (
        columns[:, index[0]] if len(index) == 1 else columns[:, index.T, np.arange(profiles)]
        for index in (z.lower, z.upper)
    )
    above[::3] = _between(above[::3], below[::3], z.weight.T)
    np.minimum(above[1], below[1], out=above[1])
    np.maximum(above[2], below[2], out=above[2])
    return above if z.inside.all() else np.where(z.inside.T, above, np.nan)


def _between(first: FloatArray, second: FloatArray, weight: FloatArray) -> FloatArray:
    return first + weight * (second - first)
