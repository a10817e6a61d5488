"""Whether a product is the same quantity as the labels at all. The limits are far looser than any honest error."""

import numpy as np

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.products.source import Problem
from subsurf_contracts.protocol import depth_key
from subsurf_contracts.quantities import ScoredQuantity

_FEWEST = 3
"""Fewer rows or profiles than this show nothing."""

_SHARE_OF_A_DEPTH = 0.05
_SHARE_OF_A_PROFILE = 1 / 3


def unlike_the_labels(
    values: FloatArray, labels: FloatArray, depths: FloatArray, quantity: ScoredQuantity
) -> Problem | None:
    """How ``values`` (profiles, depths) fail to resemble ``labels``, if they do. It quotes no label and no error."""
    used = np.isfinite(values) & np.isfinite(labels)
    least, greatest = np.fmin.reduce(labels, axis=0), np.fmax.reduce(labels, axis=0)
    margin = quantity.unlike_any_label
    beyond = used & ((values < least - margin) | (values > greatest + margin))
    judged = np.flatnonzero(used.sum(axis=0) >= _FEWEST).tolist()

    def median_is_off(k: int) -> bool:
        estimates, observed = values[used[:, k], k], labels[used[:, k], k]
        return bool(abs(np.median(estimates) - np.median(observed)) > quantity.unlike_on_the_whole + observed.std())

    off = [k for k in judged if median_is_off(k)]
    often = [k for k in judged if beyond[:, k].sum() >= max(_FEWEST, _SHARE_OF_A_DEPTH * used[:, k].sum())]
    wrong = np.zeros_like(used)
    if len(off) > len(judged) / 2:
        wrong[:, off] = used[:, off]
    wrong[:, often] |= beyond[:, often]
    profiles = beyond.sum(axis=1) >= np.maximum(2, _SHARE_OF_A_PROFILE * used.sum(axis=1))
    if profiles.sum() >= _FEWEST:
        wrong[profiles] |= beyond[profiles]
    if not wrong.any():
        return None
    where = ", ".join(map(depth_key, depths[wrong.any(axis=0)]))
    text = (
        f"{wrong.sum():,} of its {used.sum():,} rows, with values from {values[wrong].min():.3g} to "
        f"{values[wrong].max():.3g} {quantity.symbol}, are nothing like the floats' {quantity.name} at {where} m"
    )
    return Problem(text, int(wrong.sum()), int(used.sum()))


def are_the_labels(values: FloatArray, labels: FloatArray) -> bool:
    """Whether nine in ten of ``values`` equal their labels to two decimals, as a column of observations would."""
    apart = np.abs(values - labels)
    return bool((apart <= 0.006).sum() > 0.9 * np.isfinite(apart).sum())
