"""One source's year of harmonised days, as a Zarr store that xarray opens. Every read is checked against its marks."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from subsurf_audit.common.links import require_no_link, require_no_link_inside
from subsurf_audit.common.steps import DAILY, Steps
from subsurf_audit.training.chunks import CHUNK_STEPS, BadChunk, ChunkedArray, axis_files, restore_files
from subsurf_audit.training.harmonising import Daily
from subsurf_audit.training.nodes import Nodes
from subsurf_audit.training.raw import TARGET, Origin
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_manifests import digest_json

FORMAT = 2
"""Format 1 had no marks of the ages."""
VALUES_VERSION = 1
"""Part of every layout and key, so raising it has every day harmonised again."""
Marks = NDArray[np.uint64]


class Damaged(InputError):
    """Stored days are gone, cannot be decoded, or are not what was written."""


@dataclass(frozen=True)
class YearStore:
    """Beside each day's values lie marks: of all that went into them (its key), of the values, and of their ages."""

    path: Path
    name: str
    year: Days
    nodes: Nodes

    @property
    def steps(self) -> Steps:
        """Its time step."""
        return self.nodes.steps

    def chunks(self, days: Days) -> Iterator[Days]:
        """The runs of days that are stored independently, as far as they hold any of ``days``."""
        return (
            each
            for each in self.steps.pieces(self.year, CHUNK_STEPS)
            if each.first <= days.last and each.last >= days.first
        )

    def restore(self, origin: Origin, *, simulated: bool) -> None:
        """Make the store, or put its metadata and axes right. Days that were stored on other axes are cleared."""
        axes = {
            "time": DAILY.index(self.steps.each(self.year), self.year).astype(np.int32),
            **self.nodes.coords(deep=origin.is_deep),
        }
        layout = digest_json([VALUES_VERSION, simulated, {name: axis.tolist() for name, axis in axes.items()}])
        found = self._attributes()
        marked = (self.path / f"{self.name}_marks").is_dir()
        if found.get("generator") != "subsurf-audit" and not marked and any(self.path.glob("[!.]*")):
            raise InputError(f"{self.path} was not written by `audit prepare`. Move it, or set training.folder.")
        attrs = {"generator": "subsurf-audit", "format": FORMAT, "layout": layout, "simulated": str(simulated).lower()}
        group = {"attributes": attrs, "zarr_format": 3, "node_type": "group"}
        files = {"zarr.json": json.dumps(group, indent=2).encode()}
        units = {"time": f"days since {self.year.first}", "depth": "m", "lat": "degrees_north", "lon": "degrees_east"}
        for name, axis in axes.items():
            files |= axis_files(name, axis, units[name])
        described = {
            "": {"units": origin.unit},
            "_age": {"long_name": f"{self.steps.noun}s since the value was observed"},
        }
        for suffix, array in self._arrays.items():
            files |= array.description(**described.get(suffix, {}))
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
        return np.concatenate([self._keys_unless_damaged(chunk) for chunk in chunks])[self.steps.within(days, whole)]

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
        at, arrays = self.steps.within(days, self.year), self._arrays
        arrays["_marks"].write(at, np.zeros((len(keys), 2), np.uint64))
        arrays[""].write(at, daily.values)
        if daily.age is not None:
            arrays["_age"].write(at, daily.age)
            arrays["_age_marks"].write(at, _marks_of(daily.age, daily.age == 0))
        arrays["_marks"].write(at, np.stack([keys, _marks_of(daily.values, np.isnan(daily.values))], axis=1))

    def clear(self, days: Days) -> None:
        """Forget the chunks that hold any of ``days``."""
        require_no_link_inside(self.path)
        for array in self._arrays.values():
            for file in array.files(self.steps.within(days, self.year)):
                file.unlink(missing_ok=True)

    @cached_property
    def _arrays(self) -> dict[str, ChunkedArray]:
        """By what follows the source's name, in the order in which they are cleared."""
        time = {"time": self.steps.count(self.year)}
        fields = time | {name: len(axis) for name, axis in self.nodes.coords(deep=not self._has_ages).items()}
        kinds = {"_marks": (time | {"mark": 2}, "<u8", 0), "": (fields, "<f4", math.nan)}
        kinds |= {"_age": (fields, "i1", 0), "_age_marks": (time, "<u8", 0)} if self._has_ages else {}
        return {suffix: ChunkedArray(self.path / f"{self.name}{suffix}", *kind) for suffix, kind in kinds.items()}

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
                self._arrays["_age_marks"].write(self.steps.within(chunk, self.year), _marks_of(age, age == 0))

    def _keys_unless_damaged(self, chunk: Days) -> Marks:
        try:
            return self._checked(chunk)[0]
        except Damaged:
            self.clear(chunk)
            return np.zeros(self.steps.count(chunk), dtype=np.uint64)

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
            return self._arrays[suffix].read(self.steps.within(days, self.year))
        except BadChunk as error:
            raise self._damaged() from error

    def _require(self, sound: Any) -> None:
        if not np.all(sound):
            raise self._damaged()

    def _damaged(self) -> Damaged:
        return Damaged(f"{self.path} does not keep what is written to it. Check its disk, and what else writes there.")


def year_stores(folder: Path, name: str, days: Days, nodes: Nodes) -> Iterator[tuple[YearStore, Days]]:
    """Each year's store, with its share of ``days``."""
    for number in range(days.first.year, days.last.year + 1):
        year = Days(date(number, 1, 1), date(number, 12, 31))
        share = Days(max(days.first, year.first), min(days.last, year.last))
        yield YearStore(require_no_link(folder / name / f"{number}.zarr", below=folder), name, year, nodes), share


def as_mark(digest: str) -> int:
    """The first 64 bits of a digest."""
    return int(digest[:16], 16)


def _marks_of(fields: np.ndarray, blank: np.ndarray) -> Marks:
    """A day that is blank everywhere has the mark 0, as has one that was never written."""
    marks = (
        0 if empty.all() else as_mark(sha256(np.ascontiguousarray(day).data).hexdigest())
        for day, empty in zip(fields, blank, strict=True)
    )
    return np.fromiter(marks, dtype=np.uint64)
