"""What the map shows: where each float's profiles are, from the run's store."""

import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.reports.charts import STORED_ROWS
from subsurf_audit.results.file import LAND, STORE
from subsurf_audit.results.model import Results
from subsurf_audit.results.wording import counted
from subsurf_contracts.protocol import Region

MOST_DOTS = 20_000


class FloatMap(NamedTuple):
    """Positions are (longitude, latitude), with longitude rising from the region's western edge."""

    west: float
    east: float
    south: float
    north: float
    floats: dict[str, FloatArray]
    land: list[FloatArray]
    caption: str

    @property
    def aspect(self) -> float:
        """How much longer a degree of latitude is drawn than one of longitude."""
        return 1 / max(math.cos(math.radians((self.south + self.north) / 2)), 0.2)

    def meridians(self) -> dict[float, str]:
        """Round longitudes and their labels."""
        return {lon: _degrees((lon + 180) % 360 - 180, "EW") for lon in self._round(self.west, self.east)}

    def parallels(self) -> dict[float, str]:
        """Round latitudes and their labels."""
        return {lat: _degrees(lat, "NS") for lat in self._round(self.south, self.north)}

    def _round(self, low: float, high: float) -> list[float]:
        longest = max(self.east - self.west, self.north - self.south)
        step = next(step for step in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60) if longest / step <= 8)
        return [number * step for number in range(math.ceil(low / step), math.floor(high / step) + 1)]


def float_map(results: Results, folder: Path) -> FloatMap:
    """The map of a run that has stored rows."""
    region, store = Region(**results.protocol.region), folder / STORE
    every = math.ceil(results.labels.profiles / MOST_DOTS)
    profiles = {}
    with pq.ParquetFile(store / STORED_ROWS) as rows:
        for batch in rows.iter_batches(columns=["profile", "wmo", "lon", "lat"]):
            # Through DLPack, since Arrow's own conversions to and from numpy import pandas.
            numbers, firsts = np.unique(np.from_dlpack(batch["profile"]), return_index=True)
            wmo, lon, lat = batch.columns[1:]
            for first in firsts[numbers % every == 0].tolist():
                profiles[batch["profile"][first].as_py()] = wmo[first].as_py(), lon[first].as_py(), lat[first].as_py()
    floats: dict[str, list[tuple[float, float]]] = {}
    for wmo, lon, lat in profiles.values():
        floats.setdefault(wmo, []).append((region.west + (lon - region.west) % 360, lat))
    traced = LAND in results.provenance.store and (store / LAND).is_file()
    rings = json.loads((store / LAND).read_bytes())["rings"] if traced else []
    labels = results.labels
    caption = f"{counted(labels.profiles, 'profile')} of {counted(labels.floats, 'float')}, coloured by float."
    caption += f" One profile in {every} is drawn." * (every > 1)
    caption += " Shading is where the study's bathymetry shows no sea." * bool(rings)
    return FloatMap(
        *(region.west, region.west + region.width, region.south, region.north),
        {wmo: np.array(places) for wmo, places in floats.items()},
        [np.array(ring) for ring in rings],
        caption,
    )


def _degrees(value: float, sides: str) -> str:
    value = round(value, 6)
    return f"{abs(value):g}°{sides[value < 0] if value % 180 else ''}"
