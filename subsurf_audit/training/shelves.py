"""One source's year of harmonised days, as a Zarr store that xarray opens."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.codecs import BloscCodec

from subsurf_audit.training.harmonising import Daily
from subsurf_audit.training.nodes import Nodes, length, pieces, within
from subsurf_audit.training.raw import Origin
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_manifests import digest_json

FORMAT = 1
_CHUNK_DAYS = 32
Marks = NDArray[np.uint64]


@dataclass(frozen=True)
class Shelf:
    """Beside each day's values lie two marks: of all that went into them, and of the values themselves."""

    path: Path
    name: str
    year: Days

    def chunks(self) -> Iterator[Days]:
        """The runs of days that can be written independently."""
        return pieces(self.year, _CHUNK_DAYS)

    def create(self, origin: Origin, nodes: Nodes, *, simulated: bool) -> None:
        """Make the empty store, unless one with this layout is there."""
        axes = {"time": np.arange(length(self.year), dtype=np.int32), **nodes.coords(deep=origin.is_deep)}
        layout = digest_json([FORMAT, simulated, {name: axis.tolist() for name, axis in axes.items()}])
        partial = self.path.with_name(f".{self.path.name}.partial")
        if self.path.exists():
            found = zarr.open_group(self.path, mode="r").attrs if (self.path / "zarr.json").exists() else {}
            if found.get("generator") != "subsurf-audit":
                raise InputError(f"{self.path} was not written by `audit prepare`. Move it, or set training.folder.")
            if found.get("layout") == layout:
                return
            shutil.rmtree(partial, ignore_errors=True)
            self.path.rename(partial)  # so that a kill never leaves half a store in its place
        attrs: dict[str, Any] = {
            "generator": "subsurf-audit",
            "format": FORMAT,
            "layout": layout,
            "simulated": str(simulated).lower(),
        }
        group = zarr.open_group(partial, mode="w", attributes=attrs)
        units = {"time": f"days since {self.year.first}", "depth": "m", "lat": "degrees_north", "lon": "degrees_east"}
        for name, axis in axes.items():
            group.create_array(name, data=axis, dimension_names=[name], attributes={"units": units[name]})
        sizes = {name: len(axis) for name, axis in axes.items()}
        _add(group, self.name, sizes, "float32", np.nan, units=origin.unit)
        _add(group, f"{self.name}_marks", {"time": sizes["time"], "mark": 2}, "uint64", 0)
        if not origin.is_deep:
            _add(group, f"{self.name}_age", sizes, "int8", 0, long_name="days since the value was observed")
        partial.rename(self.path)

    def marks(self, days: Days) -> Marks:
        """(days, 2), zero where nothing has been written. The second is zero too for a day without a value."""
        return np.asarray(self._array("_marks")[within(days, self.year)])

    def read(self, days: Days, *, ages: bool) -> Daily:
        """What was written for ``days``."""
        at = within(days, self.year)
        return Daily(self._array("")[at], self._array("_age")[at] if ages else None)

    def write(self, days: Days, daily: Daily, keys: Marks) -> None:
        """The old marks go first and the new ones last, so that a kill leaves these days to be done again."""
        at, marks = within(days, self.year), self._array("_marks", "r+")
        marks[at] = 0
        self._array("", "r+")[at] = daily.values
        if daily.age is not None:
            self._array("_age", "r+")[at] = daily.age
        contents = [0 if np.isnan(day).all() else as_mark(sha256(day.tobytes()).hexdigest()) for day in daily.values]
        marks[at] = np.stack([keys, np.array(contents, dtype=np.uint64)], axis=1)

    def _array(self, suffix: str, mode: Any = "r") -> Any:
        return zarr.open_array(self.path / f"{self.name}{suffix}", mode=mode, zarr_format=3)


def shelves(folder: Path, name: str, days: Days) -> Iterator[tuple[Shelf, Days]]:
    """Each year's store, with its share of ``days``."""
    for number in range(days.first.year, days.last.year + 1):
        year = Days(date(number, 1, 1), date(number, 12, 31))
        share = Days(max(days.first, year.first), min(days.last, year.last))
        yield Shelf(folder / name / f"{number}.zarr", name, year), share


def as_mark(digest: str) -> int:
    """The first 64 bits of a digest."""
    return int(digest[:16], 16)


def _add(group: zarr.Group, name: str, sizes: dict[str, int], dtype: str, fill: float, **attrs: Any) -> None:
    shape = tuple(sizes.values())
    group.create_array(
        name,
        shape=shape,
        chunks=(_CHUNK_DAYS, *shape[1:]),
        dtype=dtype,
        fill_value=fill,
        compressors=BloscCodec(cname="lz4", shuffle="shuffle"),
        dimension_names=list(sizes),
        attributes=attrs,
    )
