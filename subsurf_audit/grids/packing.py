"""Turns stored numbers into the values that they stand for."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from netCDF4 import default_fillvals
from numpy.typing import NDArray

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.grids.containers import Unusable, Variable

_AS_PRINTED = 1e-5
"""A declared fill value matches to this relative error, so that it can be copied from a message."""
_HUGE = 1e19
"""Regridding smears a fill such as 1e32 into countless others, so one declared beyond this stands for them all."""


def decimals(values: Any) -> FloatArray:
    """Numbers as float64. Those that were once float32 become the decimals they stand for: 5.1, not 5.099999904."""
    wide = np.asarray(values, dtype=np.float64)
    with np.errstate(over="ignore"):
        narrow = wide.astype(np.float32)
    return narrow.astype(str).astype(np.float64) if np.array_equal(narrow, wide, equal_nan=True) else wide


@dataclass(frozen=True)
class Packing:
    """``value = raw * scale + offset``. ``valid_range`` is ignored: it is often stale, and would hide wild values."""

    scale: float
    offset: float
    unsigned: bool
    raw_fills: tuple[float, ...]
    declared_fills: tuple[float, ...]
    step: float
    """The gap between values that can be stored; 0 for floating point."""

    def decode(self, raw: NDArray[Any], dtype: Any = np.float64) -> NDArray[Any]:
        """The values, with NaN for every one that is missing or not finite."""
        values = (raw.astype(f"u{raw.itemsize}") if self.unsigned else raw).astype(dtype)
        if (self.scale, self.offset) != (1, 0):
            values *= self.scale
            values += self.offset
        missing = np.isinf(values)
        for fill in self.raw_fills:
            missing |= raw == fill
        for fill in self.declared_fills:
            if abs(fill) > _HUGE:
                missing |= np.abs(values) > np.float64(_HUGE)
            else:
                missing |= np.abs(values - np.float64(fill)) <= max(abs(fill) * _AS_PRINTED, self.step / 2)
        values[missing] = np.nan
        return values


def packing_of(variable: Variable, fill_values: tuple[float, ...] = (), *, is_netcdf: bool = False) -> Packing:
    """How ``variable`` is stored. ``fill_values`` are the study's, as decoded or as stored."""
    dtype = variable.dtype
    scale = float(decimals((*_numbers(variable, "scale_factor"), 1)[0]))
    offset = float(decimals((*_numbers(variable, "add_offset"), 0)[0]))
    fills = [fill for name in ("_fillvalue", "fillvalue", "fill_value") for fill in _numbers(variable, name)]
    fills += _numbers(variable, "missing_value")
    unsigned = dtype.kind == "i" and variable.text("_unsigned").lower() == "true"
    # The library fills what was never written. Read as unsigned, its fill would be a value in the middle of the range.
    if dtype.kind == "f":
        fills.append(float(default_fillvals["f8"]))
    elif is_netcdf and "_FillValue" not in variable.get_attrs() and not unsigned:
        fills.append(int(default_fillvals[dtype.str[1:]]))
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            fills = np.array([*fills, *fill_values]).astype(dtype).tolist()
    elif fill_values:
        # A number that a decoded value could equal is not also taken as a stored one: a stored 0 may well be 20 °C.
        limits = np.iinfo(f"u{dtype.itemsize}" if unsigned else dtype)
        least, greatest = sorted(limit * scale + offset for limit in (limits.min, limits.max))
        fills += [fill for fill in fill_values if not least <= fill <= greatest]
    finite = tuple({fill for fill in fills if math.isfinite(fill)})
    return Packing(scale, offset, unsigned, finite, fill_values, 0.0 if dtype.kind == "f" else abs(scale))


def unpacked(coordinate: Variable) -> NDArray[Any]:
    """All the values of a coordinate. Most are not packed, and then keep their type."""
    values = coordinate.read()
    is_packed = "scale_factor" in coordinate.attrs or "add_offset" in coordinate.attrs
    return packing_of(coordinate).decode(values) if is_packed else values


def _numbers(variable: Variable, name: str) -> list[float]:
    if (value := variable.attrs.get(name)) is None:
        return []
    try:
        # Integers stay whole, since float64 cannot hold a fill near the end of 64 bits.
        return [number if isinstance(number, int) else float(number) for number in np.ravel(value).tolist()]
    except (TypeError, ValueError):
        raise Unusable(f"the attribute {name} is {value!r}, which is not a number. Correct it in the file") from None
