"""The study's grid in space and time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.common.steps import DAILY, Steps
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_contracts.protocol import Region
from subsurf_contracts.study import Study

MAX_NODES = 20_000_000


@dataclass(frozen=True, eq=False)
class Nodes:
    """Degrees north and east, ascending and ``step`` apart, and metres down."""

    lat: FloatArray
    lon: FloatArray
    depths: FloatArray
    step: float
    steps: Steps = DAILY

    @classmethod
    def of(cls, study: Study) -> "Nodes":
        """The nodes that cover the region, from its south-west corner or half a cell beyond."""
        region, step = study.region, study.resolution
        shift = step / 2 if study.training.nodes == "centres" else 0
        rows, columns = (
            int(np.ceil((span + shift) / step - 1e-9)) + 1 for span in (region.north - region.south, region.width)
        )
        if rows * columns > MAX_NODES:
            raise InputError(
                f"A resolution of {step:g}° gives {rows * columns:,} nodes, and the limit is {MAX_NODES:,}. "
                "Give a coarser resolution or a smaller region."
            )
        lat, lon = (
            np.round(first - shift + step * np.arange(count), 9).astype(float)
            for first, count in ((region.south, rows), (region.west, columns))
        )
        return cls(
            lat[np.abs(lat) <= 90],
            lon,
            np.array(study.depths, dtype=float),
            step,
            Steps.of(study),
        )

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return len(self.lat), len(self.lon)

    @property
    def region(self) -> Region:
        """The box that the nodes span."""
        east = min(self.lon[-1], self.lon[0] + 360)
        return Region.model_construct(south=self.lat[0], north=self.lat[-1], west=self.lon[0], east=east)

    def coords(self, days: Days | None = None, *, deep: bool = False) -> dict[str, Any]:
        """The coordinates of a field (time?, depth?, lat, lon), for xarray."""
        time = {"time": self.steps.each(days).astype("datetime64[s]")} if days else {}
        return time | ({"depth": self.depths} if deep else {}) | {"lat": self.lat, "lon": self.lon}
