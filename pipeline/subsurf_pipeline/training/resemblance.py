"""Measures of how far each field of an input is from those of the fit window."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from subsurf_audit.plugin.common import BoolArray, Float32Array, FloatArray
from subsurf_audit.training import TrainingData
from subsurf_contracts.base import Days
from subsurf_pipeline.climatology import evaluate
from subsurf_pipeline.statistics import Statistics
from subsurf_pipeline.training.over_cells import FEWEST_CELLS, correlation, deviation, gain, mean

Measures = dict[str, dict[str, FloatArray]]
"""For each input and measure, a value at each step. It is NaN where the step has too little to judge."""

_POOLED = ("nearer", "season", "with", "geostrophy", "divergence", "mean_change")
"""With a daily step these are means over a whole history: one day's weather can be the reverse of the season's."""
_PARTNERS = {"current_u": "current_v", "current_v": "current_u", "wind_u": "wind_v", "wind_v": "wind_u"}
_KNOTS = 1.944
"""In one metre a second. Any other unit of speed is further off, and shows in the size of the field."""
_OTHER_SEASONS = (91, 183, 274)
"""Days later."""
_SHIFTS = (1, 2, 3, 4, 6, 8, 12, 16)
"""In nodes. A grid that is off by a number between two of them still matches far better at one of the two."""
_LONGER_THAN_A_STORM = 14
"""Days."""
_PART_VALUES = 1 << 24
_REPEATED_SHARE = 0.99
_TINY, _ROUNDING_IN_A_MONTH = 0.01, 0.1
"""In usual anomalies. A month changes far more than coarse rounding does, but a day of smooth altimetry may not."""
_NAN = np.float32("nan")
_NORTH, _EAST = 1, 2


def measure(data: TrainingData, usual: Statistics, days: Days, *, alone: bool = False) -> Measures:
    """Every measure of every input on ``days``. With ``alone``, no earlier value counts, though it filled a gap."""
    most, length = max(2, _PART_VALUES // (usual.ocean.size * len(data.inputs))), data.study.training.history
    parts = []
    for part in data.steps.pieces(days, most):
        before = int(part.first > days.first)  # the step from which the first one changed
        found = _of_a_part(data, usual, data.steps.with_lead(part, before), days if alone else None)
        parts.append({name: {kind: values[before:] for kind, values in own.items()} for name, own in found.items()})
    joined = {
        name: {kind: np.concatenate([part[name][kind] for part in parts]) for kind in own}
        for name, own in parts[0].items()
    }
    # A repeated field has no true change, nor has the one after it. Whether it may repeat is judged by itself.
    unchanged = {name: np.convolve(own["repeats"], [1, 1])[:-1] > 0 for name, own in joined.items()}
    for name, second in combinations(joined, 2):
        joined[name][f"with:{second}"][unchanged[name] | unchanged[second]] = np.nan
    for name, own in joined.items():
        own["repeats"] = _run_lengths(own["repeats"] > 0)
        own["change"] /= 1 + np.concatenate([[0], own["repeats"][:-1]])
        if data.steps.monthly:
            continue
        # Units of speed differ by as little as a factor of two, which one stormy day may reach too.
        if name in _PARTNERS and length >= _LONGER_THAN_A_STORM:
            own["mean_change"] = own["change"]
        pooled = pd.DataFrame({kind: values for kind, values in own.items() if kind.startswith(_POOLED)})
        means = pooled.rolling(length, min_periods=1 + length * 3 // 4).mean()
        own.update(zip(means.columns, means.to_numpy().T, strict=True))
    return joined


def _of_a_part(data: TrainingData, usual: Statistics, part: Days, alone: Days | None) -> Measures:
    day, sea = data.steps.day_of_year(data.steps.each(part)), usual.ocean
    elapsed = data.steps.index(data.steps.each(part), alone)[:, None, None] if alone else np.inf
    fields, ages, anomalies, changes, found = {}, {}, {}, {}, {}
    for name in data.inputs:
        values, age = data.fields.daily(name, part)
        assert age is not None
        fields[name], ages[name] = np.where(age > elapsed, _NAN, values), _cells(age, sea)
    for name, field in fields.items():
        terms, scale, age = _cells(usual.arrays[f"climatology.{name}"], sea), usual.scale(name), ages[name]
        values, climatology = _cells(field, sea), evaluate(terms, day)
        anomaly = anomalies[name] = (values - climatology) / scale
        fresh = np.where((age == 0) & np.isfinite(anomaly), values, _NAN)
        change = changes[name] = np.where(age[1:] == 0, np.diff(anomaly, axis=0) / (1 + age[:-1]), _NAN)
        varies = data.study.inputs[name].time in ("daily", "monthly") and usual.arrays[f"scale.{name}"].all()
        rounding = (_ROUNDING_IN_A_MONTH if data.steps.monthly else _TINY) if varies else 0
        expected = np.hypot(deviation(np.where(np.isnan(anomaly), anomaly, climatology)), scale)
        found[name] = {
            "offset": mean(anomaly),
            "scatter": deviation(anomaly),
            "contrast": deviation(np.where(np.isnan(anomaly), anomaly, values)) / expected,
            "change": _from_the_second_step(np.sqrt(mean(change**2))),
            "repeats": np.concatenate([[0.0], _is_repeat((fresh[1:] - values[:-1]) / scale, rounding)]),
            "coast": coast_gain(~np.isnan(field), np.isfinite(usual.arrays[f"climatology.{name}"][0])),
        }
        if name == "sst":  # a true extreme of wind or sea level can look like another season
            out_of_season = ((values - evaluate(terms, day + later)) / scale for later in _OTHER_SEASONS)
            found[name]["season"] = np.max([gain(anomaly, each) for each in out_of_season], axis=0)
        for mistake, other in _undone(name, fields, monthly=data.steps.monthly):
            undone = (_cells(other, sea) - climatology) / scale
            follows = gain(anomaly[1:] - anomaly[:-1], undone[1:] - anomaly[:-1])
            found[name][f"nearer:{mistake}"] = gain(anomaly, undone)
            found[name][f"follows:{mistake}"] = _from_the_second_step(follows)
    # Changes, because slow eddies hide in the anomalies how a current follows the wind.
    for name, second in combinations(data.inputs, 2):
        found[name][f"with:{second}"] = _from_the_second_step(correlation(changes[name], changes[second]))
    for name, kind, balance in _balances(anomalies, sea, data.nodes.lat) if min(sea.shape) > 2 else ():
        found[name][kind] = balance
    return found


def _balances(
    anomalies: dict[str, Float32Array], sea: BoolArray, lat: FloatArray
) -> Iterator[tuple[str, str, FloatArray]]:
    """Currents follow the contours of sea level, and air that converges along one axis mostly leaves by the other."""

    def slope(name: str, axis: int) -> Float32Array:
        whole = np.full((len(anomalies[name]), *sea.shape), _NAN)
        whole[:, sea] = anomalies[name]
        return _cells(np.gradient(whole, axis=axis), sea)

    hemisphere = np.sign(lat, dtype=np.float32)[sea.nonzero()[0]]
    for name, axis, sign in (("current_u", _NORTH, -1), ("current_v", _EAST, 1)):
        if {name, "sea_level"} <= anomalies.keys():
            yield name, "geostrophy", correlation(anomalies[name], sign * hemisphere * slope("sea_level", axis))
    if {"wind_u", "wind_v"} <= anomalies.keys():
        yield "wind_u", "divergence", correlation(slope("wind_u", _EAST), slope("wind_v", _NORTH))


def coast_gain(has_value: BoolArray, usually: BoolArray) -> FloatArray:
    """How many times fewer cells differ from the usual coast, at best, once that is flipped or shifted.

    A shift wraps round, and so keeps the number of cells. Then a hole, or a feed whose coast is only wider or only
    narrower, can never match better.
    """
    shifted = [np.roll(usually, sign * by, axis) for by in _SHIFTS for sign in (1, -1) for axis in (0, 1)]
    coasts = np.reshape([usually, usually[::-1], usually[:, ::-1], *shifted], (-1, usually.size)).astype(np.float32)
    own = has_value.reshape(len(has_value), -1).astype(np.float32)
    differing = FEWEST_CELLS + own.sum(axis=1, keepdims=True) + usually.sum() - 2 * own @ coasts.T
    return np.asarray(differing[:, 0] / differing.min(axis=1), dtype=float)


def _is_repeat(difference: Float32Array, rounding: float) -> BoolArray:
    """Rounding or packing a field again moves each cell a little, and their mean hardly at all."""
    is_near = np.abs(difference) <= rounding
    share = mean(np.where(np.isnan(difference), _NAN, is_near))
    bias = mean(np.where(is_near, difference, _NAN))
    return np.asarray((share >= _REPEATED_SHARE) & (np.abs(bias) <= _TINY))


def _undone(name: str, fields: dict[str, Float32Array], *, monthly: bool) -> Iterator[tuple[str, Float32Array]]:
    """The input as it would be with each common mistake undone."""
    values = fields[name]
    yield from (("sign", -values), ("north_south", values[:, ::-1]), ("east_west", values[:, :, ::-1]))
    if name in _PARTNERS and not monthly:  # a monsoon can double the wind in a month
        yield "knots", values / _KNOTS
    if _PARTNERS.get(name) in fields:
        yield "components", fields[_PARTNERS[name]]


def _cells(fields: np.ndarray, chosen: BoolArray) -> np.ndarray:
    """(steps, chosen cells) from (steps, lat, lon)."""
    return np.compress(chosen.ravel(), fields.reshape(len(fields), -1), axis=1)


def _from_the_second_step(values: FloatArray) -> FloatArray:
    return np.concatenate([[np.nan], values])


def _run_lengths(repeated: np.ndarray) -> FloatArray:
    """At each step, how many in a row have been repeats."""
    steps = np.arange(len(repeated))
    return np.asarray(steps - np.maximum.accumulate(np.where(repeated, 0, steps)), dtype=float)
