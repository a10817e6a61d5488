"""The input of the diagnosis: the labels at P profiles and K depths, and each product's values there."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from subsurf_audit.common.arrays import BoolArray, FloatArray, IntArray, TimeArray
from subsurf_audit.results.scores import Finding
from subsurf_contracts.protocol import depth_key
from subsurf_contracts.quantities import TEMPERATURE, ScoredQuantity

RESOLVED = 0.005
"""In the quantity's unit. The least scatter that errors are divided by, so that rounding is never magnified."""
_RUN_LENGTH = 16


@dataclass(frozen=True)
class ReadableGrid:
    """A gridded product, which can be read where and when no float was."""

    read: Callable[[FloatArray, FloatArray, TimeArray, FloatArray], FloatArray]
    """From latitudes, longitudes, times and depths: values (positions, depths), NaN where it has none."""
    lat: tuple[float, float]
    """The ends of its axis."""
    lon: tuple[float, float]
    cell: float
    """The widest step of either axis, in degrees."""
    step: Literal["day", "month"] | None
    """The least shift in time that can change its values."""
    ingests_truth: bool = False


@dataclass(frozen=True)
class Evidence:
    """Labels and products, all of one kind, (P, K) with NaN for no value. A float's profiles lie together."""

    depths: FloatArray
    scored: BoolArray
    float_index: IntArray
    """Each profile's float, as an index into ``float_ids``."""
    float_ids: list[str]
    lat: FloatArray
    lon: FloatArray
    time: TimeArray
    observed: FloatArray
    """The labels."""
    products: Mapping[str, FloatArray]
    fields: Mapping[str, ReadableGrid] = field(default_factory=dict)
    """For the products that are grids."""
    quantity: ScoredQuantity = TEMPERATURE
    noun: str = "float"
    """What the profiles are resampled by: floats, or such as cruises."""

    @property
    def unit(self) -> str:
        """The quantity's unit in a sentence."""
        return self.quantity.symbol

    def take(self, rows: IntArray) -> "Evidence":
        """The evidence of the profiles at the indices ``rows``."""
        return replace(
            self,
            float_index=self.float_index[rows],
            lat=self.lat[rows],
            lon=self.lon[rows],
            time=self.time[rows],
            observed=self.observed[rows],
            products={name: values[rows] for name, values in self.products.items()},
        )

    def of(self, name: str, *others: str) -> "Evidence":
        """The evidence of one product, with the values of some ``others`` and nothing of the rest."""
        return replace(
            self,
            products={each: self.products[each] for each in (name, *others)},
            fields={name: self.fields[name]} if name in self.fields else {},
        )

    def thinned(self, most: int) -> "Evidence":
        """About ``most`` profiles, in evenly spaced runs so that a float's consecutive cycles stay together."""
        if len(self.float_index) <= most:
            return self
        starts = _RUN_LENGTH * evenly_spaced(np.arange(len(self.float_index) // _RUN_LENGTH), most // _RUN_LENGTH)
        return self.take((starts[:, None] + np.arange(_RUN_LENGTH)).ravel())

    def errors(self, name: str) -> FloatArray:
        """The product ``name`` minus the labels, (P, K) with NaN where either is missing."""
        return self.products[name] - self.observed

    def pairs(self, least: float = 1, most: float = 31) -> tuple[IntArray, IntArray]:
        """Profiles, and for each the same float's first that comes from ``least`` to ``most`` days later."""
        days = (self.time - self.time[:1]) / np.timedelta64(1, "D")
        moment = days + self.float_index * (days.max(initial=0) - days.min(initial=0) + most + 1)
        order = np.argsort(moment, kind="stable")
        later = order[np.searchsorted(moment[order], moment + least).clip(max=len(order) - 1)]
        first = np.flatnonzero((moment[later] >= moment + least) & (moment[later] <= moment + most))
        return first, later[first]

    def months(self) -> int:
        """How many months have a profile."""
        return len(np.unique(self.time.astype("datetime64[M]")))

    def finding(self, kind: str, name: str, levels: IntArray, message: str, *, size: float, unit: str) -> Finding:
        """A finding on the product ``name`` at ``depths[levels]``."""
        depths = [depth_key(depth) for depth in self.depths[levels]]
        return Finding(kind=kind, product=name, depths=depths, message=message, size=round(float(size), 4), unit=unit)


def degrees_east(lon: FloatArray, origin: FloatArray | float) -> FloatArray:
    """How far each longitude lies east of ``origin``, the short way round: from −180 to 180."""
    return (lon - origin + 180) % 360 - 180


def evenly_spaced(rows: IntArray, most: int) -> IntArray:
    """At most ``most`` of ``rows``, evenly spaced."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).round().astype(int)]
