"""Groups of profiles whose errors are alike although they come from different floats.

Floats that are near each other in space or time sample the same anomaly, and the same flaw of a smooth model. A fault
in a product's coordinates applies everywhere and always, so its evidence must also hold with these groups as the units.
"""

import numpy as np

from subsurf_audit.common.arrays import IntArray
from subsurf_audit.scoring.diagnosis.evidence import Evidence

GROUP_CHANCE = 0.01
"""The level of a test by box or by period. It confirms a result that is already significant by float."""
_BOX_SIZES = (5.0, 2.5, 1.25)
"""Degrees. A small region takes the largest size that divides it into enough boxes."""
_ENOUGH_BOXES = 8
_PERIODS = 16


def box_index(evidence: Evidence, compared: IntArray) -> IntArray:
    """Each profile's box of latitude and longitude, numbered from 0. The profiles ``compared`` decide the size."""
    for size in _BOX_SIZES:
        corners = (evidence.lat // size) * 1000 + evidence.lon % 360 // size
        index = np.unique(corners, return_inverse=True)[1]
        counts = np.bincount(index[compared])
        if counts.sum() ** 2 >= _ENOUGH_BOXES * (counts @ counts):
            break
    return index


def period_index(evidence: Evidence) -> IntArray:
    """Each profile's period, when the window is cut into 16 periods with equal numbers of profiles."""
    rank = evidence.time.argsort(kind="stable").argsort()
    return rank * _PERIODS // len(rank)
