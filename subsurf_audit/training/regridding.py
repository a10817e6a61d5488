"""Moves fields to the study's nodes: area averages of finer cells, linear between coarser ones, and never from land."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from subsurf_audit.common.arrays import Float32Array, FloatArray
from subsurf_audit.grids import stencil
from subsurf_audit.grids.stencils import holes
from subsurf_audit.training.nodes import Nodes

_LEAST_SHARE = 0.5 - 1e-4
"""A node has a value when at least half of its weight falls on cells that have one."""
_AT_ONCE = 1 << 18
"""Fields are taken about this many values at a time, which stay in the processor's cache."""


def regrid(values: Float32Array, lat: FloatArray, lon: FloatArray, nodes: Nodes) -> Float32Array:
    """``values`` (..., lat, lon) on ``nodes``. A missing cell has no weight, so nothing bleeds in from land."""
    if _is_run(lat, nodes.lat) and _is_run(lon, nodes.lon):
        row, column = np.searchsorted(lat, nodes.lat[0]), np.searchsorted(lon, nodes.lon[0])
        return values[..., row : row + len(nodes.lat), column : column + len(nodes.lon)].copy()
    north, east = _weights(lat, nodes.lat, nodes.step, is_lat=True), _weights(lon, nodes.lon, nodes.step, is_lat=False)
    fields = values.reshape(-1, len(lat), len(lon))
    result = np.empty((len(fields), *nodes.shape), dtype=np.float32)
    count = max(1, _AT_ONCE // (len(lat) * len(lon)))
    known = scale = np.empty(0)
    for start in range(0, len(fields), count):
        some = fields[start : start + count]
        missing = np.isnan(some)
        if not np.array_equal(missing, known):  # most products have the same coast every day
            share = _weighted((~missing).astype(np.float32), north, east)
            known, scale = missing, 1 / np.where(share >= _LEAST_SHARE, share, np.nan)
        result[start : start + count] = _weighted(np.where(missing, np.float32(0), some), north, east) * scale
    return result.reshape(*values.shape[:-2], *nodes.shape)


def _is_run(source: FloatArray, target: FloatArray) -> bool:
    """Whether the target's nodes are consecutive nodes of the source."""
    start = np.searchsorted(source, target[0])
    return np.array_equal(source[start : start + len(target)], target)


def _weighted(fields: Float32Array, north: sparse.csr_array, east: sparse.csr_array) -> Float32Array:
    count, rows, columns = fields.shape
    narrow = (north @ fields.transpose(1, 0, 2).reshape(rows, -1)).reshape(-1, columns)
    return np.asarray(east @ narrow.T).reshape(-1, north.shape[0], count).transpose(2, 1, 0)


def _weights(source: FloatArray, target: FloatArray, step: float, *, is_lat: bool) -> sparse.csr_array:
    """(target, source). A row sums to the share of its node that the source covers."""
    return _known_weights(source.astype(float).tobytes(), target.astype(float).tobytes(), step, is_lat)


@lru_cache(maxsize=64)
def _known_weights(source_nodes: bytes, target_nodes: bytes, step: float, is_lat: bool) -> sparse.csr_array:
    source, target = np.frombuffer(source_nodes), np.frombuffer(target_nodes)
    if len(source) < 2 or np.median(np.diff(source)[~holes(source)]) > step * 1.01:
        found = stencil(source, target, holes(source))
        rows, columns = np.tile(np.arange(len(target)), 2), np.concatenate([found.lower, found.upper])
        weights = np.concatenate([1 - found.weight, found.weight]) * np.tile(found.inside, 2)
        return sparse.csr_array((weights.astype(np.float32), (rows, columns)), shape=(len(target), len(source)))
    # A cell reaches halfway to the next node. At an end or a hole it reaches as far as on its other side.
    reach = np.where(holes(source), np.nan, np.diff(source) / 2)
    before, after = np.append(np.nan, reach), np.append(reach, np.nan)
    starts = source - np.nan_to_num(np.where(np.isnan(before), after, before))
    ends = source + np.nan_to_num(np.where(np.isnan(after), before, after))
    low, high = target[:, None] - step / 2, target[:, None] + step / 2
    if is_lat:  # area goes with the sine of latitude
        starts, ends, low, high = (np.sin(np.radians(np.clip(each, -90, 90))) for each in (starts, ends, low, high))
    overlap = (np.minimum(high, ends) - np.maximum(low, starts)) / (high - low)
    return sparse.csr_array(np.where(overlap > 1e-6, overlap, 0).astype(np.float32))
