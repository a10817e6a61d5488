"""Latitude, longitude and depth as ascending axes in degrees and metres, whatever order and unit a file has."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from subsurf_audit.common.arrays import BoolArray, FloatArray, IntArray
from subsurf_audit.grids.containers import Unusable, Variable
from subsurf_audit.grids.packing import decimals, packing_of, unpacked
from subsurf_audit.grids.roles import Role, role_of_name
from subsurf_audit.grids.stencils import holes, vertical_holes
from subsurf_contracts.units import identify, is_absent, to_standard

_SAME_NODE = 1e-4
"""Degrees or metres: more than float32 and float64 copies of a node differ by, and less than any grid's spacing."""

_TERRAIN_FOLLOWING = re.compile(r"ocean_(s_|sigma|double_sigma).*|s_(rho|w)|sig(ma|lay|lev).*")
_INDEX = re.compile(r".*(\bindex|_index|indices|level_number).*")
_ROTATED = re.compile(r"grid_l(at|ong)itude|projection_.*|rl(at|on)")
_OVER_LAND = (np.nan, 0.0, -1.0)
"""What a model writes in its 2-D coordinates over tiles of land that it never computed."""


@dataclass(frozen=True, eq=False)
class Axis:
    """Ascending nodes, and where the file keeps each."""

    nodes: FloatArray
    stored_at: IntArray
    name: str = ""
    """What the file calls it."""
    wraps: bool = False
    """Longitudes go round the globe."""
    is_pressure: bool = False
    """Levels are in dbar."""
    is_vertical: bool = False
    may_be_indices: bool = False
    """It has no units, and counts from 0 or 1."""

    @cached_property
    def holes(self) -> BoolArray:
        """For each node but the last (or each, if it ``wraps``), whether nodes are missing between it and the next."""
        if self.is_vertical:
            return vertical_holes(self.nodes)
        return holes(np.append(self.nodes, self.nodes[0] + 360) if self.wraps else self.nodes)

    def matches(self, other: "Axis") -> bool:
        """Whether both have the same nodes, in whatever order or precision."""
        return self is other or (
            (self.nodes.shape, self.is_pressure) == (other.nodes.shape, other.is_pressure)
            and np.allclose(self.nodes, other.nodes, rtol=1e-7, atol=_SAME_NODE)
        )


def read_axis(role: Role, name: str, variable: Variable) -> tuple[str | None, Axis]:
    """The dimension that a coordinate runs along (``None`` for a scalar), and its axis."""
    if variable.dtype.kind not in "fiu":
        raise Unusable(f"the axis {name!r} does not hold numbers")
    _require_physical(role, name, variable)
    values, dims = unpacked(variable), variable.dims
    if values.ndim == 2:
        values, dims = _along_one_dimension(name, variable, values)
    units, positive = variable.text("units"), variable.text("positive").lower()
    is_named = bool(re.search("lat|lon", f"{name} {variable.text('standard_name')}".lower()))
    # A bare x or y may hold degrees too, but not whole numbers of an integer type, nor ones that start like indices.
    is_named |= bool(role_of_name(name) and values.dtype.kind == "f" and values.size and values.min() > 1)
    packed = values.astype(np.float64).tobytes()
    return (dims[0] if dims else None), _axis(role, name, packed, "" if is_absent(units) else units, positive, is_named)


def require_degrees(lat: Axis, lon: Axis) -> None:
    """One axis may happen to count from zero in steps of a degree. Two without units are the indices of an array."""
    if lat.may_be_indices and lon.may_be_indices:
        raise Unusable(
            f"the axes {lat.name!r} and {lon.name!r} have no units and both count from 0 or 1, as indices do. "
            "Give them latitudes and longitudes, with units"
        )


def _require_physical(role: Role, name: str, variable: Variable) -> None:
    """Refuse a coordinate that says that it is not degrees or metres, whatever its ``axis`` attribute says."""
    names = name.lower(), variable.text("standard_name").lower()
    if role == "depth" and (any(map(_TERRAIN_FOLLOWING.fullmatch, names)) or "formula_terms" in variable.attrs):
        raise Unusable(
            f"the axis {name!r} holds terrain-following levels, whose depth differs from place to place. "
            "Interpolate the field to fixed depths"
        )
    if any(map(_INDEX.fullmatch, (*names, variable.text("long_name").lower()))):
        raise Unusable(f"the axis {name!r} holds indices. Give it {'depths' if role == 'depth' else 'degrees'}")
    if any(map(_ROTATED.fullmatch, names)):
        raise Unusable(f"{name!r} is a rotated or projected axis. Regrid it onto axes of latitude and longitude")


def _along_one_dimension(name: str, variable: Variable, mesh: FloatArray) -> tuple[FloatArray, tuple[str, ...]]:
    """The nodes of a 2-D coordinate that is a plain mesh, and the dimension that they run along."""
    mesh = mesh.astype(np.float64)
    mesh[np.isnan(packing_of(variable).decode(variable.read())) & (mesh != 0)] = np.nan
    for over_land in _OVER_LAND:
        known = np.where(mesh == over_land, np.nan, mesh)
        for dim, lines in zip(variable.dims, (known, known.T), strict=True):
            least, greatest = np.fmin.reduce(lines, axis=1), np.fmax.reduce(lines, axis=1)
            if not (least < greatest).any():
                return np.where(np.isnan(least), over_land, least), (dim,)
    raise Unusable(
        f"{name!r} varies along both {' and '.join(variable.dims)}, as in a swath or a curvilinear grid. "
        "Regrid it onto axes of latitude and longitude"
    )


@lru_cache(maxsize=64)  # the files of one product repeat their axes
def _axis(role: Role, name: str, packed: bytes, units: str, positive: str, is_named: bool) -> Axis:
    values = decimals(np.frombuffer(packed))
    if not len(values) or not np.isfinite(values).all():
        raise Unusable(f"the axis {name!r} is empty or has missing values. Give it a value at every node")
    if role == "depth":
        return _depth_axis(name, values, units, positive)
    counts = not units and len(values) > 1 and bool((np.abs(np.diff(values)) == 1).all())
    if identify(units, "angle"):
        values = to_standard(values, units, "angle")
    elif units or (
        not is_named
        and (_are_indices(values) or (counts and values.min() >= 0 and (values[0] % 1 == 0 or values.min() < 1)))
    ):
        found = f"is in {units!r}" if units else "has no units and seems to hold indices"
        raise Unusable(f"the axis {name!r} {found}, not degrees. Give it latitudes and longitudes, with units")
    order = np.argsort(values)
    axis = lon_axis(values) if role == "lon" else Axis(values[order], order)
    return replace(axis, name=name, may_be_indices=counts and values.min() in (0, 1))


def lon_axis(values: FloatArray) -> Axis:
    """The grid starts after its widest gap. One with no gap wider than its spacing is global, and starts at 0°."""
    circle = np.round(values % 360, 10) % 360
    order = np.argsort(circle, kind="stable")
    repeats_the_seam = (np.diff(circle[order]) < _SAME_NODE) & (np.abs(np.diff(values[order])) > 180)
    order = order[np.append(True, ~repeats_the_seam)]
    gaps = np.diff(circle[order], append=circle[order[0]] + 360)
    if len(gaps) > 2 and gaps.max() < 1.5 * np.sort(gaps)[-2] and gaps.max() < 3 * np.median(gaps):
        return Axis(circle[order], order, wraps=True)
    order = np.roll(order, -1 - int(gaps.argmax()))
    west = circle[order[0]] - 360 * (circle[order[0]] >= 180)
    return Axis(np.round(west + (circle[order] - circle[order[0]]) % 360, 10), order)


def _depth_axis(name: str, values: FloatArray, units: str, positive: str) -> Axis:
    if positive == "up" and values.min() >= 0 and len(values) > 1:
        raise Unusable(f"the axis {name!r} is positive up, so it lies above the sea. Correct its 'positive' attribute")
    values = 0 - values if values.max() <= 0 or positive == "up" else values
    is_pressure = bool(identify(units, "pressure"))
    if is_pressure or identify(units, "length"):
        values = to_standard(values, units, "pressure" if is_pressure else "length")
    elif units or name.lower().startswith("pres"):
        raise Unusable(f"the axis {name!r} has units {units!r}. Give it units of length or pressure, such as m or dbar")
    elif len(values) > 1 and (_are_indices(values) or (np.abs(np.diff(values)) == 1).all() or values.max() <= 1):
        raise Unusable(
            f"the axis {name!r} has no units and seems to hold level indices or terrain-following levels "
            f"({values[0]:g} to {values[-1]:g}), not depths. Give it the depths, with units"
        )
    order = np.argsort(values)
    return Axis(values[order], order, name, is_pressure=is_pressure, is_vertical=True)


def _are_indices(values: FloatArray) -> bool:
    """Whole numbers, some of them consecutive, that stay near their own count. A subset of levels is caught too."""
    consecutive = (np.abs(np.diff(values)) == 1).any()
    return bool(consecutive and (values % 1 == 0).all() and 0 <= values.min() <= 1 and values.max() <= 4 * len(values))
