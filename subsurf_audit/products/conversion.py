"""Converts a product to the kind of temperature or salinity that the labels are. It never uses their salinity."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from subsurf_audit.common.arrays import Float32Array, FloatArray
from subsurf_audit.formats.netcdf import open_netcdf
from subsurf_audit.grids import Grid, open_grid, sample
from subsurf_audit.grids.timeline import Window
from subsurf_audit.labels import Labels
from subsurf_audit.matchup_tables import is_table
from subsurf_audit.physics.teos import SALINITY_STEP, to_in_situ, to_practical
from subsurf_audit.products.fills import impossible_companions
from subsurf_audit.products.gridded import places
from subsurf_contracts import units
from subsurf_contracts.errors import ContractError
from subsurf_contracts.quantities import SALINITY
from subsurf_contracts.sources import Source, TemperatureKind


@dataclass(frozen=True)
class Converted:
    """A product as the labels' kind: in-situ temperature, or practical salinity."""

    values: FloatArray
    """At the labels, shape (profiles, depths), NaN where the product or its salinity has no value."""
    salinity_sensitivity: float | None = None
    """The most that a value at a label moves, in °C, when its salinity is moved by ±0.5."""


def borrowed_from_floats(files: Sequence[Path], truth: Iterable[Path]) -> list[Path]:
    """Those of a salinity's ``files`` that hold floats' own measurements: the truth's, or copies or tables of them."""
    resolved = {file.resolve() for file in truth} if files else set()
    return [file for file in files if file.resolve() in resolved or _holds_profiles(file)]


def salinity_unit(grid: Grid, declared: str | None) -> str:
    """The unit of a salinity. Absolute Salinity is in g/kg even where its units are written as a pure number."""
    unit = units.resolve("salinity", stated=grid.units, declared=declared)
    return "g_per_kg" if unit == "psu" and "absolute" in (grid.standard_name or "") else unit


def read_salinity(
    source: Source, files: Sequence[Path], labels: Labels, window: Window | None, key: str
) -> Float32Array:
    """Practical salinity at the labels. An analysis without a window of its own takes the product's ``window``."""
    grid = open_grid(source, files, key=key)
    unit = salinity_unit(grid, source.units)
    cells = sample(grid.with_window(window) if window and grid.lacks_window else grid, **places(labels))
    if impossible := impossible_companions(cells, labels, SALINITY, unit, step=grid.step):
        raise ContractError(impossible.text)
    return units.to_standard(cells.values, unit, "salinity").astype(np.float32)


def _as_in_situ(
    kind: TemperatureKind, celsius: FloatArray, labels: Labels, read_salinity: Callable[[], Float32Array]
) -> Converted:
    at, values, salinity = places(labels), np.empty_like(celsius), read_salinity()

    def convert(block: slice) -> float:
        place = {"depth": at["depths"], "lat": at["lat"][block, None], "lon": at["lon"][block, None]}
        salinities = np.maximum([salinity[block] + step for step in (0, -SALINITY_STEP, SALINITY_STEP)], 0)
        each = to_in_situ(celsius[block], kind, salinity=salinities, **place)
        values[block], moved = each[0], np.abs(each[1:] - each[0])
        return float(moved.max(initial=0, where=np.isfinite(moved + labels.values[block])))

    return Converted(values, max(labels.map_blocks(convert)))


def _as_practical(standard: FloatArray, labels: Labels, _read_salinity: Callable[[], Float32Array]) -> Converted:
    """The standard unit only rescales g/kg. That is undone, since the true conversion depends on place and depth."""
    at, grams_per_kg = places(labels), units.from_standard(standard, "g/kg", "salinity")
    return Converted(to_practical(grams_per_kg, depth=at["depths"], lat=at["lat"][:, None], lon=at["lon"][:, None]))


CONVERSIONS: dict[str, Callable[[FloatArray, Labels, Callable[[], Float32Array]], Converted]] = {
    "potential": partial(_as_in_situ, "potential"),
    "conservative": partial(_as_in_situ, "conservative"),
    "absolute": _as_practical,
}
"""For each kind but the labels' own: from its values in the standard unit, the labels and its salinity."""


def _holds_profiles(file: Path) -> bool:
    if file.suffix.lower() not in (".nc", ".nc4"):
        return is_table([file])
    with open_netcdf(file) as dataset:
        return "platform_number" in {name.lower() for name in dataset.variables}
