"""Groups the levels of a table or a NetCDF file into profiles, in the form that the rules for labels take."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.formats.tables import distinct_rows, texts
from subsurf_audit.labels.levels import NO_CYCLE, NO_FLAG, Arrays, ProfileFile, levels_by_profile
from subsurf_audit.labels.other.grouping import repeated_shares, require_on_every_row, require_single_casts
from subsurf_audit.labels.other.names import Named, ProfileFields
from subsurf_audit.labels.other.netcdf import NetcdfLevels
from subsurf_audit.labels.other.table import TableLevels
from subsurf_audit.physics.teos import pressure_from_depth
from subsurf_contracts import units
from subsurf_contracts.errors import InputError
from subsurf_contracts.other_profiles import ProfileFiles
from subsurf_contracts.quantities import SALINITY, ScoredQuantity
from subsurf_contracts.split import float_id

_GOOD, _PROBABLY_GOOD = 1, 2
_HIGHEST = -5.0
"""Metres. A sensor's offset may put a level this far above the surface."""
_DEEPEST = 12_000.0
_WIDEST_PROFILE, _LONGEST_PROFILE = 0.5, 86_400
"""Degrees and seconds. A glider drifts less in one dive, so levels further apart share an id by accident."""
_UNIT_IN_NAME = re.compile(r"(?<=_)(ft|feet|fm|fathoms?|[cmk]?m|d?bar|db|[hkm]?pa|psi)$")


@dataclass(frozen=True)
class CastReader:
    """One open file."""

    path: Path
    levels: NetcdfLevels | TableLevels
    fields: ProfileFields
    declared: ProfileFiles
    quantity: ScoredQuantity

    def profile_file(self, unit_of_file: str | None, *, is_argo: bool) -> ProfileFile:
        """Its profiles. ``unit_of_file`` is the cruise of them all, where no variable gives one for each."""
        named, count = self.fields.named, self.levels.count
        unit = self.levels.texts(named["unit"]) if "unit" in named else _repeated(unit_of_file or "", count)
        cast = self.levels.texts(named["profile"]) if "profile" in named else _repeated("", count)
        time, (lat, lon) = self.levels.times(named["time"]), self._positions()
        vertical = self._vertical()
        is_table = isinstance(self.levels, TableLevels)
        if is_table:
            blank = {"unit": unit == "", "profile": cast == ""}
            if blank["profile"].any():  # under an id, one time and position serve all of a cast's rows
                blank |= {"time": np.isnat(time), "lat": np.isnan(lat), "lon": np.isnan(lon)}
            measured = np.isfinite(vertical)
            require_on_every_row(self.path, {named[key].title: blank[key][measured] for key in blank if key in named})
        # Levels without an id of their profile belong together when they share a time and a position.
        places = [np.where(cast == "", each, 0) for each in (time.view(np.int64), lat, lon)]
        profile, first = distinct_rows([unit, cast, *places])
        if len(first) == count and len(np.unique(vertical[np.isfinite(vertical)])) > 1:
            raise InputError(
                f"{self.path}: no two levels share a time and a position, as in a glider's dives. Name the id of each "
                "profile in truth.profiles.columns.profile."
            )
        seconds = np.where(np.isnat(time), np.nan, time.astype("datetime64[s]").view(np.int64))
        names = texts(cast[first])
        middle = self._middles(profile, names, seconds, lat, lon)
        profiles: Arrays = {
            "wmo": texts([float_id(name) for name in unit[first]]),
            "cast": names,
            "time": pd.to_datetime(middle["time"].round(), unit="s").to_numpy("datetime64[s]"),
            "lat": middle["lat"].to_numpy(),
            "lon": middle["lon"].to_numpy(),
        }
        for name in ("time", "position"):  # a profile is as good as the worst of its levels, padding apart
            flags = pd.Series(np.where(np.isnan(vertical), _GOOD, self._flag(name))).groupby(profile)
            profiles[f"{name}_flag"] = np.where(flags.min() == NO_FLAG, NO_FLAG, flags.max()).astype(np.int8)
        alike: dict[str, Any] = {"cycle": NO_CYCLE, "direction": "A", "mode": "D", "updated": np.datetime64("NaT", "s")}
        alike |= {"primary": True, "states_direction": True, "synthetic": False, "by_level": True, "is_argo": is_argo}
        profiles |= {name: np.full(len(first), value) for name, value in alike.items()}
        if self.fields.vertical == "depth":
            vertical = pressure_from_depth(vertical, profiles["lat"][profile])
        readings, shares = self._readings(vertical), np.zeros(len(first))
        if is_table:
            is_admitted = (readings["value_flag"] != NO_FLAG) & (readings["pressure_flag"] != NO_FLAG)
            shares = repeated_shares(profile, vertical, np.where(is_admitted, readings["value"], np.nan))
            require_single_casts(self.path, shares, profiles)
        return ProfileFile(profiles | {"averaged": shares > 0}, *levels_by_profile(profile, readings))

    def _readings(self, pressure: FloatArray) -> Arrays:
        named = self.fields.named
        readings: Arrays = {"pressure": pressure, "pressure_flag": self._flag("vertical")}
        readings["value"] = self._measured(named["value"], self.quantity, self.declared.units)
        readings["value_flag"] = self._flag("value")
        if "salinity" in named and not self._other_kind(named["salinity"], SALINITY, None):
            readings["salinity"] = self._measured(named["salinity"], SALINITY, None)
            readings["salinity_flag"] = self._flag("salinity")
        return {f"adjusted_{name}": values for name, values in readings.items()} | readings

    def _numbers(self, named: Named, dimension: units.Dimension, declared: str | None, remedy: str) -> FloatArray:
        values = self.levels.numbers(named)
        values[np.isin(values.astype(np.float32), np.array(self.declared.fill_values, dtype=np.float32))] = np.nan
        try:
            unit = units.resolve(dimension, stated=named.says("units"), declared=declared)
        except units.UnitError as error:
            raise InputError(f"{self.path}: {named.title}: {error}. {remedy}") from error
        return units.to_standard(values, unit, dimension)

    def _coordinate(self, named: Named, dimension: units.Dimension, usual: str) -> FloatArray:
        if units.is_absent(named.says("units")) and (suffix := _UNIT_IN_NAME.search(named.name)):
            named = named._replace(attributes={**named.attributes, "units": suffix[0]})
        declared = usual if units.is_absent(named.says("units")) else None
        return self._numbers(named, dimension, declared, f"Convert it to {usual} in the file, and state that unit.")

    def _measured(self, named: Named, quantity: ScoredQuantity, declared: str | None) -> FloatArray:
        if other := self._other_kind(named, quantity, declared):
            raise InputError(
                f"{self.path}: {named.title} is {other}, and labels are {quantity.labelled_kind} {quantity.name}. Name "
                "that in truth.profiles.variable or, if this is that, correct its name and attributes."
            )
        return self._numbers(named, quantity.dimension, declared, "See truth.profiles.units.")

    @staticmethod
    def _other_kind(named: Named, quantity: ScoredQuantity, declared: str | None) -> str | None:
        """What its names or units say that it is, if that is not the labels' kind."""
        if quantity.is_something_else(named.says("standard_name"), named.says("cell_methods")):
            return named.says("standard_name") or named.says("cell_methods")
        kinds = [quantity.kind_named(name) for name in (named.name, *map(named.says, ("standard_name", "long_name")))]
        kinds.append(quantity.kind_called(named.name))
        kinds += map(quantity.kind_of_unit, (named.says("units"), declared))
        return next((f"{kind} {quantity.name}" for kind in kinds if kind not in (None, quantity.labelled_kind)), None)

    def _positions(self) -> tuple[FloatArray, FloatArray]:
        lat, lon = (self._coordinate(self.fields.named[name], "angle", "degree") for name in ("lat", "lon"))
        known = (np.abs(lat) <= 90) & (lon >= -180) & (lon <= 360)
        return np.where(known, lat, np.nan), np.where(known, lon, np.nan)

    def _vertical(self) -> FloatArray:
        """Metres or dbar, positive down; NaN where it cannot be in the sea."""
        named = self.fields.named[self.fields.vertical]
        if self.fields.vertical == "pressure":
            values = self._coordinate(named, "pressure", "dbar")
        else:
            is_height = named.says("standard_name") in ("altitude", "height")
            is_up = (named.says("positive").lower() or ("up" if is_height else "down")) == "up"
            values = self._coordinate(named, "length", "m") * (-1 if is_up else 1)
        if len(np.unique(values[values < _HIGHEST])) > len(np.unique(values[values >= _HIGHEST])):
            raise InputError(
                f"{self.path}: most of {named.title} lies above the surface. Give it as positive down or, in NetCDF, "
                "correct its attribute positive."
            )
        return np.where((values >= _HIGHEST) & (values <= _DEEPEST), values, np.nan)

    def _flag(self, of: str) -> NDArray[np.int8]:
        """The study's first flag as Argo's good, its others as probably good, and any other as none."""
        flags = np.full(self.levels.count, _GOOD, dtype=np.int8)
        for named in self.fields.flags.get(of, ()):
            stated, admitted = self.levels.numbers(named), np.array(self.declared.flags)
            flags[(stated != admitted[0]) & (flags == _GOOD)] = _PROBABLY_GOOD
            flags[~np.isin(stated, admitted)] = NO_FLAG
        return flags

    def _middles(
        self, profile: IntArray, names: Sequence[str] | NDArray[np.str_], *columns: FloatArray
    ) -> pd.DataFrame:
        """Each profile's mean time and position, which are exact where its levels agree."""
        levels = pd.DataFrame(dict(zip(("time", "lat", "lon"), columns, strict=True)))
        start = levels.groupby(profile).first()
        moved = levels - start.to_numpy()[profile]
        moved["lon"] -= 360 * (moved["lon"] / 360).round()
        furthest = moved.abs().groupby(profile).max()
        if (apart := (furthest > [_LONGEST_PROFILE, _WIDEST_PROFILE, _WIDEST_PROFILE]).any(axis=1)).any():
            raise InputError(
                f"{self.path}: the levels of profile {str(names[int(apart.argmax())])!r} lie more than a day or "
                f"{_WIDEST_PROFILE}° apart. Name an id that no two profiles share in truth.profiles.columns.profile."
            )
        middle: pd.DataFrame = start + moved.groupby(profile).mean()
        middle["lon"] += 360 * ((middle["lon"] < -180).astype(int) - (middle["lon"] > 360))
        return middle


def _repeated(text: str, count: int) -> "pd.Categorical[str]":
    return pd.Categorical([text]).take(np.zeros(count, dtype=np.int64))
