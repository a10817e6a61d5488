"""One source's year of harmonised days, as a Zarr store that xarray opens. Every read is checked against its marks."""

import json
import math
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.codecs import BloscCodec
from zarr.storage import MemoryStore

from subsurf_audit.common.links import require_no_link, require_no_link_inside
from subsurf_audit.common.steps import DAILY, Steps
from subsurf_audit.training.harmonising import Daily
from subsurf_audit.training.nodes import Nodes
from subsurf_audit.training.raw import TARGET, Origin
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_manifests import digest_json
from subsurf_manifests.atomic import replacing

FORMAT = 2
"""Format 1 had no marks of the ages."""
VALUES_VERSION = 1
"""Part of every layout and key, so raising it has every day harmonised again."""
_CHUNK_DAYS = 32
_VALUES_AT_ONCE = 1 << 24
_ARRAYS = ("_marks", "", "_age", "_age_marks")
"""What follows the source's name, in the order in which they are cleared."""
Marks = NDArray[np.uint64]


class Damaged(InputError):
    """Stored days are gone, cannot be decoded, or are not what was written."""


@dataclass(frozen=True)
class YearStore:
    """Beside each day's values lie marks: of all that went into them (its key), of the values, and of their ages."""

    path: Path
    name: str
    year: Days
    steps: Steps

    def chunks(self, days: Days) -> Iterator[Days]:
        """The runs of days that are stored independently, as far as they hold any of ``days``."""
        return (
            each
            for each in self.steps.pieces(self.year, _CHUNK_DAYS)
            if each.first <= days.last and each.last >= days.first
        )

    def restore(self, origin: Origin, nodes: Nodes, *, simulated: bool) -> None:
        """Make the store, or put its metadata and axes right. Days that were stored on other axes are cleared."""
        axes = {
            "time": DAILY.index(self.steps.each(self.year), self.year).astype(np.int32),
            **nodes.coords(deep=origin.is_deep),
        }
        layout = digest_json([VALUES_VERSION, simulated, {name: axis.tolist() for name, axis in axes.items()}])
        found = self._attributes()
        marked = (self.path / f"{self.name}_marks").is_dir()
        if found.get("generator") != "subsurf-audit" and not marked and any(self.path.glob("[!.]*")):
            raise InputError(f"{self.path} was not written by `audit prepare`. Move it, or set training.folder.")
        files: dict[str, Any] = {}
        attrs: dict[str, Any] = {
            "generator": "subsurf-audit",
            "format": FORMAT,
            "layout": layout,
            "simulated": str(simulated).lower(),
        }
        group = zarr.create_group(MemoryStore(files), attributes=attrs)
        units = {"time": f"days since {self.year.first}", "depth": "m", "lat": "degrees_north", "lon": "degrees_east"}
        for name, axis in axes.items():
            group.create_array(name, data=axis, dimension_names=[name], attributes={"units": units[name]})
        sizes = {name: len(axis) for name, axis in axes.items()}
        _add(group, self.name, sizes, "float32", np.nan, units=origin.unit)
        _add(group, f"{self.name}_marks", {"time": sizes["time"], "mark": 2}, "uint64", 0)
        if self._has_ages:
            _add(
                group,
                f"{self.name}_age",
                sizes,
                "int8",
                0,
                long_name=f"{self.steps.noun}s since the value was observed",
            )
            _add(group, f"{self.name}_age_marks", {"time": sizes["time"]}, "uint64", 0)
        if found.get("layout") != layout:
            self.clear(self.year)
        elif found.get("format") == 1 and self._has_ages:
            restore_files(self.path, {name: file for name, file in files.items() if name != "zarr.json"})
            self._mark_the_ages()
        restore_files(self.path, files)

    def checked_keys(self, days: Days) -> Marks:
        """The key of each day, and 0 for a day that is not stored. Their chunks are read, and cleared if damaged."""
        chunks = list(self.chunks(days))
        whole = Days(chunks[0].first, chunks[-1].last)
        runs = self.steps.pieces(whole, _CHUNK_DAYS * max(1, _VALUES_AT_ONCE // math.prod(self._array("").chunks)))
        return np.concatenate([self._keys_unless_damaged(run) for run in runs])[self.steps.within(days, whole)]

    def contents(self, days: Days) -> Marks:
        """The mark of each day's values, which is 0 for a day without any. Raises :class:`Damaged`."""
        keys, contents = self._decoded("_marks", days).T
        self._require(keys != 0)
        return np.asarray(contents)

    def read(self, days: Days) -> Daily:
        """What was written for ``days``. Raises :class:`Damaged`."""
        keys, daily = self._checked(days)
        self._require(keys != 0)
        return daily

    def write(self, days: Days, daily: Daily, keys: Marks) -> None:
        """The old keys go first and the new ones last, so that a kill leaves these days to be done again."""
        at, marks = self.steps.within(days, self.year), self._array("_marks", "r+")
        marks[at] = 0
        self._array("", "r+")[at] = daily.values
        if daily.age is not None:
            self._array("_age", "r+")[at] = daily.age
            self._array("_age_marks", "r+")[at] = _marks_of(daily.age, daily.age == 0)
        marks[at] = np.stack([keys, _marks_of(daily.values, np.isnan(daily.values))], axis=1)

    def clear(self, days: Days) -> None:
        """Forget the chunks that hold any of ``days``."""
        require_no_link_inside(self.path)
        for suffix in _ARRAYS:
            for file in self._files(suffix, days):
                file.unlink()

    @property
    def _has_ages(self) -> bool:
        return self.name != TARGET

    def _attributes(self) -> Mapping[str, Any]:
        with suppress(FileNotFoundError, ValueError, TypeError, KeyError):
            return dict(json.loads((self.path / "zarr.json").read_bytes())["attributes"])
        return {}

    def _mark_the_ages(self) -> None:
        require_no_link_inside(self.path)
        for chunk in self.chunks(self.year):
            try:
                age = self._decoded("_age", chunk)
            except Damaged:
                self.clear(chunk)
            else:
                self._array("_age_marks", "r+")[self.steps.within(chunk, self.year)] = _marks_of(age, age == 0)

    def _keys_unless_damaged(self, run: Days) -> Marks:
        try:
            return self._checked(run)[0]
        except Damaged:
            if self.steps.count(run) > _CHUNK_DAYS:
                return np.concatenate([self._keys_unless_damaged(chunk) for chunk in self.chunks(run)])
            self.clear(run)
            return np.zeros(self.steps.count(run), dtype=np.uint64)

    def _checked(self, days: Days) -> tuple[Marks, Daily]:
        """A day whose key is 0 was never finished, so what it holds does not matter."""
        (keys, contents), values, age = self._decoded("_marks", days).T, self._decoded("", days), None
        self._require((keys == 0) | (contents == _marks_of(values, np.isnan(values))))
        if self._has_ages:
            age = self._decoded("_age", days)
            self._require((keys == 0) | (self._decoded("_age_marks", days) == _marks_of(age, age == 0)))
        return keys, Daily(values, age)

    def _decoded(self, suffix: str, days: Days) -> Any:
        try:
            self._require([_is_whole(file) for file in self._files(suffix, days)])
            return self._array(suffix)[self.steps.within(days, self.year)]
        except MemoryError:
            raise
        except Exception as error:  # each codec has its own exception for damaged bytes
            raise self._damaged() from error

    def _require(self, sound: Any) -> None:
        if not np.all(sound):
            raise self._damaged()

    def _damaged(self) -> Damaged:
        return Damaged(f"{self.path} does not keep what is written to it. Check its disk, and what else writes there.")

    def _files(self, suffix: str, days: Days) -> Iterable[Path]:
        """Only time is cut into chunks, so a chunk's name is its number and then a 0 for each other axis."""
        others = {"_marks": 1, "_age_marks": 0}.get(suffix, 2 if self._has_ages else 3)
        numbers = (self.steps.within(chunk, self.year).start // _CHUNK_DAYS for chunk in self.chunks(days))
        files = (self.path / f"{self.name}{suffix}/c/{number}{'/0' * others}" for number in numbers)
        return [file for file in files if file.exists()]

    def _array(self, suffix: str, mode: Any = "r") -> Any:
        return zarr.open_array(self.path / f"{self.name}{suffix}", mode=mode, zarr_format=3)


def year_stores(folder: Path, name: str, days: Days, steps: Steps) -> Iterator[tuple[YearStore, Days]]:
    """Each year's store, with its share of ``days``."""
    for number in range(days.first.year, days.last.year + 1):
        year = Days(date(number, 1, 1), date(number, 12, 31))
        share = Days(max(days.first, year.first), min(days.last, year.last))
        yield YearStore(require_no_link(folder / name / f"{number}.zarr", below=folder), name, year, steps), share


def restore_files(folder: Path, files: Mapping[str, Any]) -> None:
    """Make ``folder`` hold the files of a Zarr store in memory. Any other file in it is left as it is."""
    for name, buffer in files.items():
        file, content = folder / name, buffer.to_bytes()
        if not file.is_file() or file.read_bytes() != content:
            with replacing(require_no_link(file, below=folder.parent)) as partial:
                partial.write_bytes(content)


def as_mark(digest: str) -> int:
    """The first 64 bits of a digest."""
    return int(digest[:16], 16)


def _marks_of(fields: np.ndarray, blank: np.ndarray) -> Marks:
    """A day that is blank everywhere has the mark 0, as has one that was never written."""
    marks = (
        0 if empty.all() else as_mark(sha256(day.tobytes()).hexdigest())
        for day, empty in zip(fields, blank, strict=True)
    )
    return np.fromiter(marks, dtype=np.uint64)


def _is_whole(chunk: Path) -> bool:
    """Blosc believes the length in a chunk's header, and would read past the end of one that is cut."""
    with chunk.open("rb") as file:
        return bool(struct.unpack("<12xI", file.read(16))[0] == chunk.stat().st_size)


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
