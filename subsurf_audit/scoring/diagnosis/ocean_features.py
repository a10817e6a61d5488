"""Tells a real feature that a product misses, such as an eddy or an outflow, from a defect in it or in a float."""

import numpy as np

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.scoring.diagnosis.evidence import Evidence, degrees_east, evenly_spaced

_REACHES = 0.25
"""An error reaches another level when this share of it is there too."""
_WHOLE_COLUMN = 0.8
"""The share of the levels that a sensor's offset reaches. Errors in the thermocline may hide it at the rest."""
_NEIGHBOURS = 5
_DAYS_PER_DEGREE = 15
"""When the nearest profiles are sought, this much of the seasonal cycle counts as far as a degree."""
_COMPARED_ROWS = 50


def is_ocean_feature(evidence: Evidence, name: str, level: int, worst: IntArray) -> bool:
    """Whether the large errors of the profiles ``worst`` at ``level`` are unusual water that the product smooths over.

    Such water fills a layer: more than one level, unlike a spike, and less than the column, unlike a sensor's offset.
    It is also the floats that depart from their surroundings there, and not the product.
    """
    errors = evidence.products[name][worst] - evidence.observed[worst]
    return _fills_a_layer(errors, level) and _product_share(evidence, name, level, worst) < 0.5


def _fills_a_layer(errors: FloatArray, level: int) -> bool:
    """``errors`` is (profiles, depths). Each level's are regressed on those of ``level``."""
    present = np.flatnonzero(np.isfinite(errors).mean(axis=0) >= 0.5)
    here, others = errors[:, [level]], errors[:, present]
    reaches = np.nansum(here * others, axis=0) > _REACHES * (here**2 * np.isfinite(others)).sum(axis=0)
    adjacent = np.abs(np.arange(len(present)) - np.searchsorted(present, level)) == 1
    return bool(reaches[adjacent].any() and reaches.mean() < _WHOLE_COLUMN)


def _product_share(evidence: Evidence, name: str, level: int, worst: IntArray) -> float:
    """The share of the errors that is the product's departure from the nearest profiles at which it fits well.

    It is about 1 for a defect in the product, and 0 or less for a feature that only the floats have.
    """
    values = evidence.products[name][:, level]
    errors = values - evidence.observed[:, level]
    well_fitted = np.flatnonzero(np.abs(errors) <= np.nanmedian(np.abs(errors)))
    worst = evenly_spaced(np.sort(worst), _COMPARED_ROWS)
    surroundings = [np.median(values[_nearest(evidence, row, well_fitted)]) for row in worst]
    return float(errors[worst] @ (values[worst] - surroundings) / (errors[worst] @ errors[worst]))


def _nearest(evidence: Evidence, row: int, among: IntArray) -> IntArray:
    """The profiles of ``among`` that are nearest to the profile ``row`` in position and season."""
    days = (evidence.time[among] - evidence.time[row]) / np.timedelta64(1, "D")
    season = ((days + 182.625) % 365.25 - 182.625) / _DAYS_PER_DEGREE
    north, east = evidence.lat[among] - evidence.lat[row], degrees_east(evidence.lon[among], evidence.lon[row])
    count = min(_NEIGHBOURS, len(among))
    return among[np.argpartition(north**2 + east**2 + season**2, count - 1)[:count]]
