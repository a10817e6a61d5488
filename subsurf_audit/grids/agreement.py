"""Checks that the files of one source are one field: same axes, same units, and alike where they overlap."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.common.progress import track
from subsurf_audit.grids.blocks import slabs
from subsurf_audit.grids.containers import Variable
from subsurf_audit.grids.layers import open_part
from subsurf_audit.grids.parts import Part
from subsurf_audit.grids.timeline import Timeline
from subsurf_contracts.errors import ContractError, InputError
from subsurf_contracts.units import Dimension, UnitError, identify

_PERIODS = {"daily": "D", "analysis": "D", "daily_climatology": "D", "monthly": "M"}
_VALUES_AT_ONCE = 1 << 24


def check_alike(first: Part, other: Part, *, in_depth: bool = True) -> None:
    """Refuse a file whose axes or units are not those of the first."""
    pairs = {"latitudes": (first.lat, other.lat), "longitudes": (first.lon, other.lon)}
    for name, (ours, theirs) in (pairs | ({"depths": (first.depth, other.depth)} if in_depth else {})).items():
        if not (ours.matches(theirs) if ours and theirs else ours is theirs):
            raise InputError(
                f"{first.key}: {other} has other {name} than {first}. The files of one source may differ in time, "
                "or hold one depth each for the same times: narrow the path, or join them into one grid."
            )
    if first.units != other.units and _meaning(first.units) != _meaning(other.units):
        raise UnitError(
            f"{first.key}: {first} has units {first.units!r} and {other} has {other.units!r}. "
            "Write all its files in one unit."
        )


def check_names(parts: Sequence[Part]) -> None:
    """Refuse files whose standard names say that they hold different quantities."""
    named = {part.standard_name.lower(): part for part in reversed(parts) if part.standard_name}
    if len(named) > 1:
        first, other = list(named.values())[:2]
        raise ContractError(
            f"{first.key}: {first} holds {first.standard_name} and {other} holds {other.standard_name}. "
            "The files of one source must hold one quantity: narrow the path, or correct the standard_name."
        )


def check_copies(parts: Sequence[Part], fields: Timeline, pairs: Sequence[tuple[int, int]]) -> None:
    """Refuse two fields that claim one period and differ by more than their storage can explain."""
    for pair in track(pairs, f"Comparing copies in {parts[0].key}", total=len(pairs)):
        (first, at), (second, again) = ((parts[fields.part[n]], int(fields.step[n])) for n in pair)
        if not _agree(first, at, second, again):
            stamp = fields.stamps[pair[0]]
            when = {"constant": "their one field", "monthly_climatology": f"month {str(stamp)[5:7]}"}.get(fields.kind)
            when = when or str(stamp if fields.sub_daily else stamp.astype(f"datetime64[{_PERIODS[fields.kind]}]"))
            who = f"two fields in {first}" if first is second else f"{first} and {second}"
            raise ContractError(
                f'{first.key}: {who} disagree on {when}. Keep one version, or correct time = "{fields.kind}". '
                "If they are leads or members, each file needs a coordinate that says which it holds, such as lead or "
                "member: a file's name is not read for that."
            )


def _agree(first: Part, at: int, second: Part, again: int) -> bool:
    with open_part(first) as one, open_part(second) as other:
        dtypes = one.dtype, other.dtype
        coarsest = max(float(np.finfo(dtype if dtype.kind == "f" else np.float32).eps) for dtype in dtypes)
        rounding = 0 if first.packing == second.packing else (first.packing.step + second.packing.step) / 2
        levels = np.arange(len(first.depth.nodes) if first.depth else 1)
        pieces = -(-len(levels) * len(first.lat.nodes) * len(first.lon.nodes) // _VALUES_AT_ONCE)
        return all(
            np.allclose(
                _field(one, first, at, some), _field(other, second, again, some), coarsest, rounding, equal_nan=True
            )
            for some in np.array_split(levels, min(pieces, len(levels)))
        )


def _field(field: Variable, part: Part, step: int, levels: IntArray) -> FloatArray:
    values = np.empty((len(levels), len(part.lat.nodes), len(part.lon.nodes)))
    stored = part.depth.stored_at[levels] if part.depth else levels
    for _, layers, side, raw in slabs(field, part, np.array([step]), stored, part.lat.stored_at, part.lon.stored_at):
        values[layers, :, side[0] : side[-1] + 1] = part.packing.decode(raw[0])
    return values


def _meaning(units: str | None) -> object:
    known = tuple(identify(units, quantity) for quantity in get_args(Dimension))
    return known if any(known) else (units or "").lower()
