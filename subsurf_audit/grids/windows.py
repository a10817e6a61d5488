"""Determines the window of an analysis from the profiles that it was made from. No candidate takes part."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from subsurf_audit.common.arrays import BoolArray, FloatArray, IntArray
from subsurf_audit.formats.cf_time import STAMP
from subsurf_audit.grids.grid import Grid
from subsurf_audit.grids.sampling import sample
from subsurf_audit.grids.timeline import Window
from subsurf_contracts.errors import InputError

OFFSETS = range(-12, 3)
WINDOW_DAYS = 10
RESOLVED_STANDARD_ERRORS = 3.0
"""The best of fifteen offsets is picked before it is tested, so two standard errors would pass too many flat curves."""
RESOLVED_P = 0.05
_PERMUTATIONS = 199
_MOST_PROFILES = 50_000
"""Past this, profiles are thinned evenly. It bounds memory, and is ample to choose among fifteen offsets."""
_OTHER_CYCLES = (-3, -2, -1, 1, 2, 3)
"""A field's stand-ins are its neighbours, which share its season. A distant cycle would lose on season alone."""


@dataclass(frozen=True)
class WindowFit:
    """A misfit is the mean over depths of the RMSE, in the grid's units, on rows that every offset can match."""

    curve: dict[int, float]
    """The misfit for each start offset in days. It is a score, and must not leave a refused run."""
    offset: int
    window: Window
    p_value: float
    """How often fields paired with other cycles' profiles fit as well as they do under ``window``."""
    standard_errors: float
    """How far the minimum lies below the curve's mean, in standard errors over floats."""
    resolved: bool
    """Both controls pass. Otherwise ``window`` is the least of a curve that may be flat."""
    shift: float
    """The misfit under the centred window, which one would assume, less that under ``window``."""
    spread: float
    """The most that any offset would add to the misfit."""
    rows: int


def determine_window(
    grid: Grid,
    *,
    lat: ArrayLike,
    lon: ArrayLike,
    time: ArrayLike,
    floats: ArrayLike,
    depths: ArrayLike,
    labels: ArrayLike,
    seed: int = 26066,
) -> WindowFit:
    """The ten-day window, starting 12 days before to 2 days after each stamp, whose profiles the fields fit best.

    ``labels`` is (profiles, depths) in the grid's units, NaN where there is none. Sample under the result with
    ``grid.with_window(fit.window)``.
    """
    some = slice(None, None, max(1, math.ceil(np.size(lat) / _MOST_PROFILES)))
    lat, lon, time, floats, labels = (np.asarray(each)[some] for each in (lat, lon, time, floats, labels))
    windows = [(offset, offset + WINDOW_DAYS) for offset in OFFSETS]
    fields = np.stack([grid.with_window(window).fields_for(time.astype(STAMP)) for window in windows])
    errors, chosen = _squared_errors(grid, fields, lat, lon, depths, labels)
    everyone = np.arange(len(labels))
    rows = np.logical_and.reduce([np.isfinite(errors[everyone, at]) for at in chosen])
    float_of = np.unique(floats, return_inverse=True)[1]
    if len(np.unique(float_of[rows.any(axis=1)])) < 2:
        raise InputError(
            f"{grid.key}: its window cannot be determined, because fewer than two floats meet it under every offset. "
            "Declare it, as in window = [-8, 2]."
        )
    counts = _sums_by(rows, float_of)
    sums = np.stack([_sums_by(np.where(rows, errors[everyone, at], 0), float_of) for at in chosen])
    curve, influence = _curve(sums, counts)
    best = int(curve.argmin())
    contrast = (influence.mean(axis=0) - influence[best])[counts.any(axis=1)]
    standard_error = np.sqrt(len(contrast) * contrast.var(ddof=1))
    depth = float((curve.mean() - curve[best]) / standard_error) if np.ptp(curve) and standard_error else 0.0
    p_value = _permutation_p(errors, rows, chosen[best], fields[best], seed)
    return WindowFit(
        curve=dict(zip(OFFSETS, curve.tolist(), strict=True)),
        offset=OFFSETS[best],
        window=windows[best],
        p_value=p_value,
        standard_errors=depth,
        resolved=depth >= RESOLVED_STANDARD_ERRORS and p_value <= RESOLVED_P,
        shift=float(curve[OFFSETS.index(-WINDOW_DAYS // 2)] - curve[best]),
        spread=float(np.ptp(curve)),
        rows=int(rows.sum()),
    )


def _squared_errors(
    grid: Grid, fields: IntArray, lat: FloatArray, lon: FloatArray, depths: ArrayLike, labels: FloatArray
) -> tuple[FloatArray, IntArray]:
    """(profile, nearby field, depth) errors, and for each offset and profile which of the nearby fields serves.

    Every field that an offset or a permutation can ask for is sampled in one pass.
    """
    stamps, matched = grid.timeline.stamps, fields.min(axis=0) >= 0
    earliest = np.maximum(fields.min(axis=0) + min(_OTHER_CYCLES), 0)
    latest = np.minimum(fields.max(axis=0) + max(_OTHER_CYCLES), len(stamps) - 1)
    nearby = earliest[:, None] + np.arange((latest - earliest)[matched].max(initial=0) + 1)
    profile, column = np.nonzero((nearby <= latest[:, None]) & matched[:, None])
    on_its_stamp, time = grid.with_window((0, 1)), stamps[nearby[profile, column]]
    values = sample(on_its_stamp, lat=lat[profile], lon=lon[profile], time=time, depths=depths).values
    errors = np.full((*nearby.shape, labels.shape[1]), np.nan)
    errors[profile, column] = (values - labels[profile]) ** 2
    return errors, np.clip(fields - earliest, 0, nearby.shape[1] - 1)


def _sums_by(values: FloatArray | BoolArray, group: IntArray) -> FloatArray:
    return np.stack([np.bincount(group, weights=column) for column in values.T], axis=1, dtype=np.float64)


def _curve(sums: FloatArray, counts: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The misfit of each offset, and each float's first-order share of its error, from (offset, float, depth) sums."""
    used = counts.any(axis=0)
    sums, counts = sums[..., used], counts[:, used]
    squared = sums.sum(axis=1, keepdims=True) / counts.sum(axis=0)
    scale = 2 * np.sqrt(squared) * counts.sum(axis=0)
    influence = np.divide(sums - squared * counts, scale, out=np.zeros(sums.shape), where=scale > 0)
    return np.sqrt(squared).mean(axis=(1, 2)), influence.mean(axis=2)


def _permutation_p(errors: FloatArray, rows: BoolArray, own: IntArray, cycle: IntArray, seed: int) -> float:
    """Each cycle's profiles are paired at random with their own field or with that of a nearby cycle."""
    everyone, cycle = np.arange(len(own)), np.unique(cycle, return_inverse=True)[1]
    true = np.where(rows, errors[everyone, own], 0)
    sums = [_sums_by(true, cycle)]
    for shift in _OTHER_CYCLES:
        at = own + shift
        other = errors[everyone, np.where((at >= 0) & (at < errors.shape[1]), at, own)]
        sums.append(_sums_by(np.where(rows & np.isfinite(other), other, true), cycle))
    by_shift, counts = np.stack(sums)[..., rows.any(axis=0)], rows.sum(axis=0)[rows.any(axis=0)]
    draws = np.random.default_rng(seed).integers(len(sums), size=(1 + _PERMUTATIONS, by_shift.shape[1]))
    draws[0] = 0
    misfits = np.sqrt(by_shift[draws, np.arange(by_shift.shape[1])].sum(axis=1) / counts).mean(axis=1)
    return float((misfits <= misfits[0]).mean())
