"""What the gates hold an input to: the fit window's seasons, and its limits on each measure of resemblance."""

import numpy as np

from subsurf_audit.plugin.common import Float32Array
from subsurf_audit.training import Steps, TrainingData
from subsurf_contracts.quantities import INPUTS
from subsurf_pipeline.climatology import YEAR, HarmonicFit
from subsurf_pipeline.records.record import Limit, Limits
from subsurf_pipeline.statistics import Statistics
from subsurf_pipeline.training.resemblance import measure

_HARMONICS = 2
"""The fewest that follow a monsoon, or the sun's two passages over the tropics."""
_FEWEST_DAYS = 730
"""A single year cannot tell its seasons from its own anomalies."""
_DRIFT = {"sst": 1.0, "sss": 0.5, "sea_level": 0.1}
"""In °C, psu and m: how far some decades of a changing climate may take a region's mean beyond the fit window's."""
_COAST = 1.5
_WITH_FIXED_LIMITS = ("sign", "north_south", "east_west", "components")


def fit_seasons(data: TrainingData) -> Statistics:
    """Climatologies and scales for the gates alone, where the model's have too few harmonics. Otherwise it is empty."""
    arrays: dict[str, Float32Array] = {}
    if data.study.training.harmonics < _HARMONICS and Steps().count(data["fit"].days) >= _FEWEST_DAYS:
        fits = {name: HarmonicFit(_HARMONICS) for name in data.inputs}
        for part in data["fit"].parts():
            for name, values in part.surface().items():
                fits[str(name)].add(values.to_numpy(), data.steps.day_of_year(data.steps.each(part.days)))
        for name, fit in fits.items():
            terms, scale = fit.solve()
            if np.isfinite(terms).any():  # an input that lacks a season keeps the model's
                arrays |= {f"climatology.{name}": terms, f"scale.{name}": scale}
    return Statistics(arrays)


def with_seasons(statistics: Statistics, seasons: Statistics) -> Statistics:
    """What is usual, for the gates."""
    return Statistics(statistics.arrays | seasons.arrays)


def fit_limits(data: TrainingData, usual: Statistics) -> Limits:
    """The fit window's extremes, widened, and to three digits."""
    limits = Limits()
    for name, own in measure(data, usual, data.study.windows["fit"], alone=True).items():
        drift = _DRIFT[name] / usual.scale(name).item() if name in _DRIFT else None
        limits[name] = {
            kind: Limit(*(bound if bound is None else float(f"{bound:.3g}") for bound in limit))
            for kind, values in own.items()
            if np.isfinite(values).any()
            and (limit := _widened(data, kind.partition(":")[0], np.nanmin(values), np.nanmax(values), drift))
        }
    return limits


def fixed_limits(data: TrainingData) -> Limits:
    """The limits of a bundle that sealed none. They need only its climatologies and scales."""
    slack, limits = _slack(data), {}
    for name, source in data.study.inputs.items():
        limits[name] = {
            "offset": Limit(-5 * slack, 5 * slack),
            "scatter": Limit(None, 5 * slack),
            "contrast": Limit(0.2, 3 * slack),
            "coast": Limit(None, _COAST),
        } | {f"nearer:{mistake}": Limit(None, 1 + slack) for mistake in _WITH_FIXED_LIMITS}
        if source.time in (data.study.training.step, "daily"):
            limits[name]["repeats"] = Limit(None, 0)
        if name in INPUTS and not name.startswith("wind"):  # which may truly turn about in a day
            limits[name] |= {f"follows:{mistake}": Limit(None, 2) for mistake in _WITH_FIXED_LIMITS}
    return limits


def _slack(data: TrainingData) -> float:
    """A climatology of few years takes in their slow anomalies, so other years depart from it much further."""
    return float(1 + 1 / max(1, Steps().count(data.study.windows["fit"]) / YEAR) ** 2)


def _widened(data: TrainingData, kind: str, least: float, most: float, drift: float | None) -> Limit | None:
    """``drift`` is in usual anomalies."""
    slack = _slack(data)
    if kind == "offset":
        furthest = max(most, -least)
        limit = slack * (max(furthest + drift, 3 * furthest) if drift else max(4, 2 * furthest))
        return Limit(-limit, limit)
    if kind == "contrast":
        return Limit(min(0.33, least / 1.5), slack**0.5 * max(1.6, 1.4 * most))
    if kind in ("with", "geostrophy", "divergence"):
        if least * most <= 0:  # only a correlation that never changed its sign
            return None
        margin = slack * max(0.1, most - least) if kind == "with" else max(0.3, most - least)  # physics needs no slack
        return Limit(least - margin, None) if least > 0 else Limit(None, most + margin)
    highest = {
        "scatter": slack * max(3, 2 * most),
        "change": max(1, 2.5 * most),
        "mean_change": max(0.1, slack**0.5 * 1.5 * most),
        "repeats": 2 * most,
        "coast": _COAST * most,
        "season": slack * 2.5 * max(1, most),
        "nearer": slack**0.5 * 1.75 * max(1, most),
        "follows": max(2.5 if data.steps.monthly else 1.3, 1.5 * most),  # a month remembers little of the last
    }
    return Limit(None, highest[kind])
