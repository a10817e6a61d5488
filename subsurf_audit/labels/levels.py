"""The level table: what every file of profiles becomes, so that the rules for labels exist once."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from subsurf_audit.common.arrays import IntArray

NO_CYCLE = -1
NO_FLAG = -1

Arrays = dict[str, NDArray[Any]]


class Readings(NamedTuple):
    """Pressure in dbar and the quantity in its standard unit, NaN where absent, with their flags, -1 where absent."""

    pressure: NDArray[np.floating]
    value: NDArray[np.floating]
    pressure_flag: NDArray[np.int8]
    value_flag: NDArray[np.int8]


@dataclass(frozen=True)
class Levels:
    """A batch of profiles with all their levels, good and bad, in the order of the files."""

    profiles: pd.DataFrame
    """One row a profile: wmo, cycle, direction, time, lat, lon, mode, position_flag, time_flag."""
    profile: IntArray
    """For each level, its row of ``profiles``; it never decreases."""
    adjusted: Readings
    raw: Readings
    pressure_error: NDArray[np.floating]
    """In dbar, NaN where not given."""
    salinity: "Levels | None" = None
    """The same levels with practical salinity for their value, where it was read beside a temperature."""
    known: dict[Hashable, Any] = dataclass_field(default_factory=dict, init=False, repr=False, compare=False)
    """What has been worked out from this batch, so that the labels and each extra need not do it again."""

    def take(self, profiles: IntArray) -> "Levels":
        """The batch cut down to rising ``profiles``, without its salinity."""
        number = np.full(len(self.profiles), -1)
        number[profiles] = np.arange(len(profiles))
        kept = np.flatnonzero(number[self.profile] >= 0)
        adjusted, raw = (Readings._make(column[kept] for column in each) for each in (self.adjusted, self.raw))
        frame = self.profiles.iloc[profiles].reset_index(drop=True)
        return Levels(frame, number[self.profile[kept]], adjusted, raw, self.pressure_error[kept])

    def table(self) -> pd.DataFrame:
        """One row a level, without a copy: ``profile``, the raw and adjusted readings, and ``pressure_error``."""
        columns = (self.profile, *self.raw, *self.adjusted, self.pressure_error)
        return pd.DataFrame(dict(zip(("profile", *LEVEL_FIELDS), columns, strict=True)), copy=False)


class ProfileFile(NamedTuple):
    """An open file, whose levels are read only for the profiles that ask for them."""

    profiles: Arrays
    """The columns of ``Levels.profiles``, with primary, states_direction, updated, and the form of the file: synthetic
    (an S file), by_level (one row a level) and argopy_standard. A source without cycles adds cast, its own id."""
    sizes: IntArray
    """The most levels that each profile can have."""
    read: Callable[[IntArray, Sequence[str]], tuple[IntArray, Arrays]]
    """From rising profile numbers and fields: each profile's count of levels, and those of the fields that exist."""


RAW = Readings._fields
ADJUSTED = tuple(f"adjusted_{field}" for field in RAW)
LEVEL_FIELDS = (*RAW, *ADJUSTED, "pressure_error")
SALINITY_FIELDS = ("salinity", "salinity_flag", "adjusted_salinity", "adjusted_salinity_flag")
"""Read beside a temperature, for the mixed layer."""
PER_LEVEL = (*LEVEL_FIELDS, *SALINITY_FIELDS)


def join(parts: Sequence[Arrays]) -> Arrays:
    """Tables with the same columns, one below another."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def levels_by_profile(
    profile: IntArray, cells: Arrays
) -> tuple[IntArray, Callable[[IntArray, Sequence[str]], tuple[IntArray, Arrays]]]:
    """The ``sizes`` and ``read`` of a :class:`ProfileFile` whose ``cells`` have one row a level of some ``profile``."""
    order, sizes = np.argsort(profile, kind="stable"), np.bincount(profile)
    starts = np.cumsum(sizes) - sizes

    def read(chosen: IntArray, wanted: Sequence[str]) -> tuple[IntArray, Arrays]:
        counts = sizes[chosen]
        rows = order[np.repeat(starts[chosen] - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())]
        return counts, {field: cells[field][rows] for field in wanted if field in cells}

    return sizes, read


def assemble(profiles: Arrays, parts: Sequence[tuple[IntArray, Arrays]]) -> Levels:
    """The level table of ``profiles``, from the results of :attr:`ProfileFile.read` in the same order."""
    counts = np.concatenate([count for count, _ in parts])

    def column(field: str) -> Any:
        absent = np.int8(NO_FLAG) if field.endswith("flag") else np.float32("nan")
        if not any(field in read for _, read in parts):
            return np.broadcast_to(absent, counts.sum())
        return np.concatenate([read[field] if field in read else np.full(count.sum(), absent) for count, read in parts])

    levels = Levels(
        profiles=pd.DataFrame(profiles),
        profile=np.repeat(np.arange(len(counts)), counts),
        adjusted=Readings(*map(column, ADJUSTED)),
        raw=Readings(*map(column, RAW)),
        pressure_error=column("pressure_error"),
    )
    if not any(field in read for _, read in parts for field in SALINITY_FIELDS):
        return levels
    value, flag, adjusted_value, adjusted_flag = map(column, SALINITY_FIELDS)
    raw = levels.raw._replace(value=value, value_flag=flag)
    adjusted = levels.adjusted._replace(value=adjusted_value, value_flag=adjusted_flag)
    return replace(levels, salinity=replace(levels, raw=raw, adjusted=adjusted))
