"""How finely a product was stored. Its values show that, whether they were packed, rounded or narrowed."""

import numpy as np

from subsurf_audit.common.arrays import Float32Array, FloatArray

_MOST_PROFILES = 5_000
_FEWEST_GAPS = 5
_OFF_THE_LATTICE = 0.1


def storage_steps(cells: Float32Array, stated: float) -> FloatArray:
    """For each depth, the gap between values that the product can hold, in the unit of ``cells`` (profiles, depths).

    It is at least the ``stated`` step of the packing, and at least that of float32.
    """
    cells = cells[:: max(1, len(cells) // _MOST_PROFILES)]
    columns = [np.unique(column[np.isfinite(column)]) for column in cells.T]
    everywhere = max(stated, _lattice(np.unique(np.concatenate(columns))))
    return np.array(
        [max(everywhere, _lattice(column), float(np.spacing(np.abs(column).max(initial=0)))) for column in columns]
    )


def _lattice(distinct: Float32Array) -> float:
    """The least gap between sorted values, if the other small gaps are its multiples; otherwise 0."""
    gaps = np.diff(distinct.astype(np.float64))
    gaps = gaps[gaps > 1.5 * np.spacing(np.abs(distinct[1:]))]  # bit grooming leaves twins one float32 step apart
    if len(gaps) < _FEWEST_GAPS:
        return 0.0
    multiples = gaps[gaps < 3.5 * gaps.min()] / gaps.min()
    is_lattice = len(multiples) >= _FEWEST_GAPS and (np.abs(multiples - multiples.round()) < _OFF_THE_LATTICE).all()
    return float(gaps.min()) if is_lattice else 0.0
