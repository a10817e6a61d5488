"""Joins fields that are stored one depth at a time, in a file or a variable each, into fields with a depth axis."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from subsurf_audit.grids.axes import Axis
from subsurf_audit.grids.containers import Box, Variable
from subsurf_audit.grids.packing import Packing
from subsurf_audit.grids.parts import Part
from subsurf_contracts.errors import InputError

_DEPTH_IN_NAME = re.compile(r"(?<![\d.])(\d+(?:\.\d+)?)_?m(?![a-z\d])", re.IGNORECASE)


def with_depth_axis(parts: list[Part]) -> list[Part]:
    """One part for each set of times, if ``parts`` are single levels at several depths; otherwise ``parts``."""
    axes = [level_of(part) for part in parts]
    levels = [axis for axis in axes if axis and len(axis.nodes) == 1]
    if len(levels) < len(parts) or all(levels[0].matches(level) for level in levels):
        return parts
    by_times = defaultdict(list)
    for part, level in zip(parts, levels, strict=True):
        by_times[None if part.stamps is None else part.stamps.tobytes()].append(replace(part, depth=level))
    if all(len(layers) == 1 for layers in by_times.values()):
        return parts
    return [_joined(layers) for layers in by_times.values()]


@contextmanager
def open_part(part: Part) -> Iterator[Variable]:
    """The raw values of the part's field, on ``part.dims``."""
    if not part.layers:
        with part.stored.values() as field:
            yield field
        return
    with ExitStack() as files:
        fields = [files.enter_context(each.stored.values()) for each in part.layers]
        first, values = fields[0], _Layered(part.layers, fields)
        chunks = first.chunks and (1, *first.chunks)
        dims, shape, thread_safe = (
            ("", *first.dims),
            (len(fields), *first.shape),
            all(each.thread_safe for each in fields),
        )
        yield Variable(dims, shape, np.dtype(np.float64), values, dict, chunks, thread_safe)


@dataclass(frozen=True)
class _Layered:
    """Each layer is decoded as it is read, since each may be packed in its own way."""

    layers: Sequence[Part]
    fields: Sequence[Variable]

    def __getitem__(self, box: Box) -> NDArray[Any]:
        chosen = zip(self.layers[box[0]], self.fields[box[0]], strict=True)
        return np.stack([layer.packing.decode(field.read(box[1:])) for layer, field in chosen])


def level_of(part: Part) -> Axis | None:
    """The part's own depths, or else the one that its variable's name or its file's name gives."""
    named, source = part.stored.metres, "the names of its variables"
    if named is not None and part.depth and (len(part.depth.nodes) > 1 or abs(part.depth.nodes[0] - named) > 0.5):
        raise InputError(
            f"{part.key}: {part.variable!r} in {part} is named for {named:g} m, but {part.depth.name!r} says "
            "otherwise. Correct the one that is wrong."
        )
    if part.depth:
        return part.depth
    if named is None and part.stored.file and len(found := _DEPTH_IN_NAME.findall(part.stored.file.stem)) == 1:
        named, source = float(found[0]), "the names of its files"
    return None if named is None else Axis(np.array([named]), np.zeros(1, np.int64), source, is_vertical=True)


def _joined(layers: list[Part]) -> Part:
    first, axes = layers[0], [layer.depth for layer in layers if layer.depth]
    nodes = np.concatenate([axis.nodes for axis in axes])
    order = np.argsort(nodes, kind="stable")
    if len(repeats := np.flatnonzero(np.diff(nodes[order]) == 0)):
        one, other = (layers[order[repeats[0] + step]] for step in (0, 1))
        raise InputError(
            f"{first.key}: {one.variable!r} in {one} and {other.variable!r} in {other} both hold the depth "
            f"{nodes[order[repeats[0]]]:g} at the same times. Narrow the path or the variable to one of them."
        )
    for layer in layers:
        if _layout(layer) != _layout(first):
            raise InputError(
                f"{first.key}: {layer} is not laid out like {first}. The files of single depths must have the same "
                "axes in the same order: write them in one way, or join them into one grid."
            )
    return replace(
        first,
        dims=("depth", *(None if role == "depth" else role for role in first.dims)),
        depth=replace(axes[0], nodes=nodes[order], stored_at=np.arange(len(layers))),
        packing=Packing(1, 0, False, (), (), max(layer.packing.step for layer in layers)),
        standard_name=next((layer.standard_name for layer in layers if layer.standard_name), None),
        layers=tuple(layers[at] for at in order),
    )


def _layout(part: Part) -> object:
    is_pressure = part.depth and part.depth.is_pressure
    return part.dims, part.steps, part.lat.stored_at.tobytes(), part.lon.stored_at.tobytes(), is_pressure
