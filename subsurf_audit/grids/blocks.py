"""Reads values from a file in boxes that follow its chunks, so that memory is bounded and no chunk is read twice."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from subsurf_audit.common.arrays import IntArray
from subsurf_audit.common.progress import track
from subsurf_audit.grids.containers import Variable
from subsurf_audit.grids.parts import Part
from subsurf_audit.grids.roles import Role
from subsurf_audit.scheduler import map_tasks

_ROLES: tuple[Role, ...] = ("time", "depth", "lat", "lon")
_BLOCK_VALUES = 1 << 19
"""Small chunks are read together up to this size, where the cost of a call no longer matters."""
_FEW_POINTS = 30
"""One value in this many of a chunk, or fewer, is cheaper to pick out than a box around them is to put together."""


def gather(
    field: Variable,
    part: Part,
    steps: IntArray,
    levels: IntArray,
    rows: IntArray,
    columns: IntArray,
    *,
    is_only_task: bool,
) -> NDArray[Any]:
    """Raw values (levels, points) at the points ``(steps, rows, columns)``. All indices are as stored.

    Where this is a job's only task, it takes every core and shows its progress.
    """
    block = _block_shape(field, part)
    at: dict[Role, IntArray] = {"time": steps, "lat": rows, "lon": columns}
    key = np.zeros(len(steps), dtype=np.int64)
    for role, size in zip(part.dims, field.shape, strict=True):
        if role in at and block[role] < size:
            key = key * -(-size // block[role]) + at[role] // block[role]
    blocks = groups(key)
    starts = np.cumsum([0, *map(len, blocks)])
    in_block_order = np.empty((len(levels), len(steps)), dtype=field.dtype)

    is_one_chunk = field.reads_points and all(
        role is None or block[role] <= chunk for role, chunk in zip(part.dims, field.chunks or (), strict=True)
    )

    def fill(job: tuple[IntArray, int]) -> None:
        layers, points = job[0], blocks[job[1]]
        t, z, y, x = steps[points], levels[layers], rows[points], columns[points]
        if is_one_chunk and len(t) * len(z) < math.prod(block.values()) // _FEW_POINTS:
            by_role = dict(zip(_ROLES, (t, z[:, None], y, x), strict=True))
            values = field.read_in_one_chunk([by_role[role] if role else 0 for role in part.dims])
        else:
            box, within = _read_box(field, part, (t, z, y, x))
            values = _pick(box, *within)
        in_block_order[layers, starts[job[1]] : starts[job[1] + 1]] = values

    jobs = [(layers, number) for layers in groups(levels // block["depth"]) for number in range(len(blocks))]
    done = map_tasks(fill, jobs, threads=is_only_task and field.thread_safe and len(jobs) > 1, cluster=False)
    for _ in track(done, f"Sampling {part.key}", total=len(jobs)) if is_only_task else done:
        pass
    if len(blocks) == 1:
        return in_block_order
    places = np.empty(len(steps), dtype=np.int64)
    places[np.concatenate(blocks)] = np.arange(len(steps))
    return in_block_order.take(places, axis=1)


def _pick(box: NDArray[Any], t: IntArray, z: IntArray, y: IntArray, x: IntArray) -> NDArray[Any]:
    """The values (z, points). One index is several times faster than four, and worth a copy if most values are used."""
    if not box.flags.c_contiguous and box.size > len(z) * len(t):
        return np.asarray(box[t, z[:, None], y, x])
    _, depth, height, width = box.shape
    flat: IntArray = (t * (depth * height) + y) * width + x + z[:, None] * (height * width)
    return box.take(flat)


def slabs(
    field: Variable, part: Part, steps: IntArray, levels: IntArray, rows: IntArray, columns: IntArray
) -> Iterator[tuple[IntArray, IntArray, IntArray, NDArray[Any]]]:
    """Raw (time, depth, lat, lon) values in pieces, each after its positions in ``steps``, ``levels``, ``columns``."""
    block = _block_shape(field, part, whole_fields=True)
    # A region across the file's seam is read as two boxes, not as the whole globe between them.
    sides = np.split(np.arange(len(columns)), np.flatnonzero(np.abs(np.diff(columns)) > 1) + 1)
    for layers in groups(levels // block["depth"]):
        for times in groups(steps // block["time"]):
            for side in sides:
                box, within = _read_box(field, part, (steps[times], levels[layers], rows, columns[side]))
                for axis, index in enumerate(within):
                    if not np.array_equal(index, np.arange(box.shape[axis])):
                        box = box.take(index, axis=axis)
                yield times, layers, side, box


def _read_box(field: Variable, part: Part, indices: tuple[IntArray, ...]) -> tuple[NDArray[Any], list[IntArray]]:
    """The least (time, depth, lat, lon) box that holds ``indices``, and those indices within it."""
    spans = {role: slice(int(at.min()), int(at.max()) + 1) for role, at in zip(_ROLES, indices, strict=True)}
    box = field.read(tuple(spans[role] if role else slice(0, 1) for role in part.dims))
    order = [part.dims.index(role) for role in _ROLES if role in part.dims]
    box = box.transpose(order + [axis for axis in range(box.ndim) if axis not in order])
    box = box.reshape([span.stop - span.start for span in spans.values()])
    return box, [at - span.start for at, span in zip(indices, spans.values(), strict=True)]


def _block_shape(field: Variable, part: Part, *, whole_fields: bool = False) -> dict[Role, int]:
    """Whole chunks: first down the column, which every point needs, then along the fastest dimensions.

    Points lie apart from one time to the next, so only ``whole_fields`` are read for several times at once.
    """
    block = list(field.chunks or [1] * len(field.shape))
    for axis in sorted(range(len(block)), key=lambda axis: (part.dims[axis] != "depth", -axis)):
        if axis or part.dims[axis] != "time" or whole_fields:
            block[axis] = min(field.shape[axis], block[axis] * max(1, _BLOCK_VALUES // math.prod(block)))
    return dict.fromkeys(_ROLES, 1) | {role: size for role, size in zip(part.dims, block, strict=True) if role}


def groups(keys: IntArray) -> list[IntArray]:
    """The positions of each distinct key, in order of key. No key is negative."""
    keys = keys.astype(np.min_scalar_type(keys.max(initial=0)))  # numpy sorts 16-bit keys in linear time
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
