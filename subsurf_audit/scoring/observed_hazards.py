"""The hazard indicators and layers of the floats' own profiles, at their full resolution."""

import numpy as np

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.labels import Casts, Levels
from subsurf_audit.labels.interpolation import shared_valid_levels, valid_readings
from subsurf_audit.physics.columns import column_indicators
from subsurf_audit.physics.layers import column_layers
from subsurf_contracts.quantities import SALINITY
from subsurf_contracts.study import Study

_USUAL_LAYERS = 200.0
"""Metres within which most mixed layers end. It changes only the speed."""
_DEEPEST = 16_384.0
"""Dbar, beyond any sea."""


def observed_hazards(study: Study, levels: Levels) -> FloatArray:
    """For each profile, the study's indicators and then its layers, from every valid level above its first hole."""
    casts = shared_valid_levels(levels, study.truth)
    celsius, depth = _as_columns(casts, casts.value, casts.depth)
    lat, lon = levels.profiles[["lat", "lon"]].to_numpy(dtype=float).T
    # A fill value that no label is made from does not refuse the run, but would spoil the whole column's indicators.
    celsius[study.quantity.impossible_at_depth(celsius, depth, lat[:, None], lon[:, None]).any(axis=1)] = np.nan
    names, gaps = study.hazards.of_temperature, study.truth.gaps
    found = column_indicators(celsius, depth, names, rule=study.hazards.isothermal_rule, max_gap=gaps)
    indicators = np.column_stack([np.empty((casts.profiles, 0)), *(found[name] for name in names)])
    if not study.layers:
        return indicators
    (salinity,) = _as_columns(casts, _salinity_at(casts, levels, study))
    # Bad salinity costs a study of temperature nothing but these layers.
    salinity[SALINITY.impossible_at_depth(salinity, depth, lat[:, None], lon[:, None]).any(axis=1)] = np.nan

    def layers(rows: slice | IntArray, levels: slice) -> FloatArray:
        columns = (each[rows, levels] for each in (celsius, salinity, depth))
        found = column_layers(*columns, lat=lat[rows], lon=lon[rows], max_gap=gaps)
        return np.column_stack([found[name] for name in study.layers])

    # A first crossing among the top levels is the first of all, so few columns need the rest.
    top = int((depth <= _USUAL_LAYERS).sum(axis=1).max(initial=0)) + 1
    observed = layers(slice(None), slice(top))
    if len(deeper := np.flatnonzero(np.isnan(observed).any(axis=1) & np.isfinite(salinity[:, top:]).any(axis=1))):
        observed[deeper] = layers(deeper, slice(None))
    return np.column_stack([indicators, observed])


def _as_columns(casts: Casts, *values: FloatArray) -> list[FloatArray]:
    """Each of ``values``, one for each level of ``casts``, as (profiles, levels) with NaN after each profile's last."""
    counts = np.bincount(casts.profile, minlength=casts.profiles)
    has_level = np.arange(counts.max(initial=1)) < counts[:, None]
    columns = [np.full(has_level.shape, np.nan) for _ in values]
    for column, each in zip(columns, values, strict=True):
        column[has_level] = each
    return columns


def _salinity_at(casts: Casts, levels: Levels, study: Study) -> FloatArray:
    """The valid salinity at each level of ``casts``, NaN where that level has none."""
    if levels.salinity is None:
        return np.full(len(casts.value), np.nan)
    profile, pressure, salinity, _ = valid_readings(levels.salinity, study.truth)
    # These keys rise as the levels do. They only find the place: what is there must then match exactly.
    have, wanted = (
        own * 4 * _DEEPEST + dbar.clip(-_DEEPEST, _DEEPEST)
        for own, dbar in ((profile, pressure), (casts.profile, casts.pressure))
    )
    at = np.searchsorted(have, wanted)
    is_same = (np.append(pressure, np.nan)[at] == casts.pressure) & (np.append(profile, -1)[at] == casts.profile)
    return np.where(is_same, np.append(salinity, np.nan)[at], np.nan)
