"""Decodes the variables of an Argo NetCDF file, whatever their letter case and storage."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from subsurf_audit.common.arrays import TimeArray
from subsurf_audit.formats.cf_time import decode_times
from subsurf_audit.formats.netcdf import Contents
from subsurf_audit.formats.tables import float_ids
from subsurf_audit.formats.tables.dates import JULD_UNITS
from subsurf_audit.labels.argo.fields import WHERE_TO_GET, ArgoFields
from subsurf_audit.labels.levels import NO_FLAG
from subsurf_contracts.errors import InputError

_ALL = slice(None)
_DIGITS = np.full(256, NO_FLAG, dtype=np.int8)
_DIGITS[ord("0") : ord("9") + 1] = range(10)
_TEXT_WIDTH = {"wmo": 64, "direction": 1, "mode": 1, "scheme": 4}


class Variables:
    """A file's variables by lower-case name. Only declared fill values mask: ``valid_min`` would hide good levels."""

    def __init__(self, path: Path, contents: Contents, fields: ArgoFields) -> None:
        self.path, self._fields = path, fields
        self.attributes = contents.attributes
        self.named = {variable.name.lower(): variable for variable in contents.variables}
        self.found = fields.locate(self.named)

    def field(self, field: str, rows: slice = _ALL) -> NDArray[Any]:
        """The values of ``field``. Those of levels can be read for some ``rows`` of their first dimension."""
        name = self.found[field]
        if field.endswith("flag"):
            return self._flags(name, rows)
        if field in ("time", "updated"):
            return self._times(name)
        if field in _TEXT_WIDTH:
            text = self.text(name, _TEXT_WIDTH[field])
            return float_ids(text) if field == "wmo" and self.named[name].data.dtype != "S1" else text
        values, units = self._numbers(name, rows)
        return self._fields.measured(values, field, units, self.path)

    def axes(self, name: str) -> tuple[str, ...]:
        """A variable's dimensions, without the one that counts the characters of a string."""
        _, axes, data, _ = self.named[name]
        last = axes[-1].lower() if axes else ""
        return axes[:-1] if data.dtype == "S1" and ("str" in last or "char" in last or last == "date_time") else axes

    def text(self, name: str, width: int = 64) -> NDArray[np.str_]:
        """The first ``width`` characters of each string, trimmed."""
        stored = self._stored(name)
        if stored.dtype != "S1":
            text = np.strings.strip(np.where(stored == stored, stored.astype(str), ""))
            return np.asarray(text, dtype=f"U{np.strings.str_len(text).max(initial=1).clip(max=width)}")
        letters = stored[..., :width] if len(self.axes(name)) < stored.ndim else stored[..., None]
        # Widening each byte to a code point reads Latin-1, with no loop over strings.
        points = letters.view(np.uint8).astype(np.uint32, order="C")
        return np.asarray(np.strings.strip(points.view(f"U{points.shape[-1]}")[..., 0]))

    def _stored(self, name: str, rows: slice = _ALL) -> NDArray[Any]:
        variable = self.named[name]
        return np.asarray(variable.data[rows if variable.dimensions else ...])

    def _flags(self, name: str, rows: slice) -> NDArray[np.int8]:
        stored = self._stored(name, rows)
        if stored.dtype.kind in "iuf":
            return np.where((stored >= 0) & (stored <= 9), stored, NO_FLAG).astype(np.int8)
        letters = stored[..., 0] if len(self.axes(name)) < stored.ndim else stored
        return _DIGITS.take(letters.astype("S1", copy=False).view(np.uint8))

    def _numbers(self, name: str, rows: slice = _ALL) -> tuple[NDArray[Any], str | None]:
        stored, attributes = self._stored(name, rows), self.named[name].attributes()
        if stored.dtype.kind not in "iuf":
            raise InputError(f"{self.path}: {name.upper()} holds text, not numbers. {WHERE_TO_GET}")
        values: NDArray[Any] = stored.astype(np.float32 if stored.dtype.char == "f" else np.float64)
        for fill in ("_FillValue", "missing_value"):
            if isinstance(attributes.get(fill), np.number):
                values[values == attributes[fill]] = np.nan
        if "scale_factor" in attributes or "add_offset" in attributes:
            # Argo's own values are float32, so this gives back the very numbers that were packed.
            scale, offset = str(attributes.get("scale_factor", 1)), str(attributes.get("add_offset", 0))
            values = (values * float(scale) + float(offset)).astype(np.float32)
        return values, str(attributes["units"]) if "units" in attributes else None

    def _times(self, name: str) -> TimeArray:
        if np.dtype(self.named[name].data.dtype).kind in "SU":
            text = self.text(name)
            return np.array([stamp(each) for each in text.ravel().tolist()], "datetime64[s]").reshape(text.shape)
        counts, units = self._numbers(name)
        try:
            calendar = str(self.named[name].attributes().get("calendar", ""))
            return decode_times(counts.astype(float), units or (JULD_UNITS if name == "juld" else ""), calendar).utc
        except ValueError as error:
            raise InputError(f"{self.path}: {name.upper()} is in {units!r}, not in days since a date.") from error


def stamp(text: str) -> np.datetime64:
    """A time written as YYYYMMDDHHMISS or in ISO 8601; NaT for anything else."""
    digits = "".join(filter(str.isdigit, text)).ljust(14, "0")
    try:
        return np.datetime64(f"{digits[:4]}-{digits[4:6]}-{digits[6:8]}T{digits[8:10]}:{digits[10:12]}:{digits[12:14]}")
    except ValueError:
        return np.datetime64("NaT", "s")
