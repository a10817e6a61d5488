"""Finds cells that cannot be water: wrong units, and fill values that the file does not mask."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from subsurf_audit.common.arrays import BoolArray, Float32Array, FloatArray
from subsurf_audit.grids import Sample
from subsurf_audit.labels import Labels
from subsurf_audit.products.source import Problem
from subsurf_contracts import units
from subsurf_contracts.quantities import Quantity, ScoredQuantity

_TOO_OFTEN_FOR_CHANCE = 3


def impossible_estimates(
    cells: Sample, labels: Labels, quantity: ScoredQuantity, unit: str, *, step: float, cell: float
) -> Problem | None:
    """What is impossible about the cells that the labels draw on, if anything.

    ``cells`` and their storage ``step`` are in ``unit``, and ``cell`` is the grid's spacing in degrees.
    """
    used = np.isfinite(labels.values) & ~np.isnan(cells.values)
    fills = [*_whole_column_values(cells, labels.values, used, quantity)]
    for side in (cells.low, cells.high):
        fills += _recurring_outliers(side, labels, used, quantity, unit, cell)
    # Among whole degrees, a lone zero is as likely to be a cold error as a fill.
    far_from_zero = (np.abs(labels.values) > quantity.far) & (step < 5 * quantity.coarsest_step)
    zero_is_fill = quantity.is_zero_filled(cells.low[used], unit, step) | far_from_zero
    below, above = (quantity.impossible(side, unit) | np.isin(side, fills) for side in (cells.low, cells.high))
    below |= zero_is_fill & quantity.is_zero(cells.low, unit, step)
    return _describe(cells, below & used, above & used, used, unit)


def impossible_companions(
    cells: Sample, labels: Labels, quantity: Quantity, unit: str, *, step: float
) -> Problem | None:
    """The same for a field that a conversion needs, such as salinity, which is never zero beside a float."""
    used = np.isfinite(labels.values) & ~np.isnan(cells.values)
    below, above = (quantity.impossible(side, unit) for side in (cells.low, cells.high))
    below |= quantity.is_zero(cells.low, unit, step)
    if used.any() and quantity.is_too_low(float(np.median(cells.values[used])), unit):
        below = used
    return _describe(cells, below & used, above & used, used, unit)


def _whole_column_values(cells: Sample, labels: FloatArray, used: BoolArray, quantity: ScoredQuantity) -> FloatArray:
    """Possible values that fill a column beside stratified water: land written as −1, or as a packed zero."""
    rows = np.arange(len(labels))
    top, bottom = (rows, used.argmax(axis=1)), (rows, -1 - used[:, ::-1].argmax(axis=1))
    tested = used.any(axis=1) & (np.abs(labels[top] - labels[bottom]) > quantity.stratified)
    is_flat = cells.values[top] == cells.values[bottom]
    if is_flat[tested].sum() > tested.sum() / 2:  # a product without any structure in depth is not hiding land
        tested &= ~is_flat
    sides = cells.low, cells.high
    same = np.array([np.where(tested & (a[top] == b[bottom]), a[top], np.nan) for a in sides for b in sides])
    values, counts = np.unique(np.concatenate([np.fmin.reduce(same), np.fmax.reduce(same)]), return_counts=True)
    return np.asarray(values[~np.isnan(values) & (counts >= 2 * _TOO_OFTEN_FOR_CHANCE)])


def _recurring_outliers(
    side: Float32Array, labels: Labels, used: BoolArray, quantity: ScoredQuantity, unit: str, cell: float
) -> list[float]:
    """Possible values that fill only the foot of a column: far from every label near that depth, and the very same at
    places that share no cell.
    """
    least, greatest = (
        pick.reduce(sliding_window_view(np.pad(ends, 1, mode="edge"), 3), axis=1)
        for pick, ends in zip((np.fmin, np.fmax), labels.ranges, strict=True)
    )
    low, high = units.from_standard(np.array([least - quantity.far, greatest + quantity.far]), unit, quantity.dimension)
    is_outlier, fills = used & ((side < low) | (side > high)), []
    for k in np.unique(np.flatnonzero(is_outlier) % len(low)):
        outliers = np.flatnonzero(is_outlier[:, k])
        if not _TOO_OFTEN_FOR_CHANCE <= len(outliers) < used[:, k].sum() / 2:
            continue
        values, counts = np.unique(side[outliers, k], return_counts=True)
        commonest = outliers[side[outliers, k] == values[counts.argmax()]]
        is_common = len(commonest) >= _TOO_OFTEN_FOR_CHANCE and len(commonest) > len(outliers) / 2
        if is_common and np.ptp(labels.profiles[["lat", "lon"]].to_numpy()[commonest], axis=0).max() > 2 * cell:
            fills.append(values[counts.argmax()])
    return fills


def _describe(cells: Sample, below: BoolArray, above: BoolArray, used: BoolArray, unit: str) -> Problem | None:
    """Names the impossible cells. They are looked at one by one, since interpolation can dilute a fill value."""
    rows = int((below | above).sum())
    if not rows:
        return None
    values, counts = np.unique(np.concatenate([cells.low[below], cells.high[above]]), return_counts=True)
    if len(values) <= 3:
        found = f"the unmasked value {', '.join(f'{value:.7g}' for value in values)}"
    elif counts.max() > rows / 2 and rows < used.sum():
        found = f"the unmasked value {values[counts.argmax()]:.7g}, and others"
    else:
        found = f"values from {values[0]:.4g} to {values[-1]:.4g}"
    likelier = {"degC": ("kelvin", 270, 320), "psu": ("kg/kg", 0.001, 0.05)}.get(unit)
    hint = f"; they look like {likelier[0]}" if likelier and likelier[1] < np.median(values) < likelier[2] else ""
    total = int(used.sum())
    return Problem(f"{rows:,} of {total:,} rows draw on {found}, which cannot be water in {unit}{hint}", rows, total)
