"""Takes one lead, member or other slice out of a file, by the file's own names and values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from subsurf_audit.common.wording import listed
from subsurf_audit.formats.cf_time import seconds_in
from subsurf_audit.grids.containers import Box, Container, Unusable, Variable
from subsurf_audit.grids.packing import decimals, unpacked
from subsurf_audit.grids.roles import is_lead, lead_seconds
from subsurf_audit.grids.stamps import decode_stamps
from subsurf_contracts.errors import InputError

Choice = int | float | str
"""A value of a coordinate, as a study writes it."""
Picks = tuple[tuple[str, int], ...]
"""Dimensions, each with the one position along it that is kept."""

_DURATION = re.compile(r"([-+]?[\d.]*\d) *([a-z]+)")
_DAY_SECONDS = 86_400
_LEAD_OF_UNKNOWN_LENGTH = Variable((), (), np.dtype(float), np.array(np.nan), dict)


@dataclass(frozen=True)
class Choices:
    """The values that ``select`` may give for one coordinate of a file."""

    name: str
    dim: str | None
    """The dimension that it runs along; ``None`` for a single value."""
    values: tuple[Choice, ...]
    seconds: tuple[float, ...] = ()
    """For a lead that states its unit, the length of each value."""
    stored: tuple[float, ...] = ()
    """For durations, the numbers that the file holds in their place."""

    def positions(self, wanted: Choice) -> list[int]:
        """Where it has the value ``wanted``. A bare number for a duration counts days, or the file's own unit."""
        if isinstance(wanted, str):
            duration = _DURATION.fullmatch(wanted.strip().lower())
            if duration and self.seconds and (unit := seconds_in(duration[2])):
                return _near(self.seconds, float(duration[1]) * unit)
            return [at for at, value in enumerate(self.values) if str(value) == wanted.removesuffix("T00:00:00")]
        if not (self.seconds and isinstance(self.values[0], str)):
            return _near([np.nan if isinstance(value, str) else value for value in self.values], wanted)
        as_days, as_stored = _near(self.seconds, wanted * _DAY_SECONDS), _near(self.stored, wanted)
        if as_days and as_stored and as_days != as_stored:
            raise Unusable(
                f'select.{self.name} = {wanted} may mean "{self.values[as_days[0]]}" or "{self.values[as_stored[0]]}". '
                "Write one of those"
            )
        return as_days or as_stored


class Absent(Exception):
    """A file lacks a selected value, which another file of its source may have."""

    def __init__(self, choices: Choices) -> None:
        self.choices = choices


def choices_of(container: Container, field: str, name: str) -> Choices:
    """The values of one of the field's dimensions or coordinates. A dimension with no coordinate counts from 0."""
    sizes = dict(zip(container.variables[field].dims, container.variables[field].shape, strict=True))
    variable = container.variables.get(name)
    if variable is None or len(variable.dims) > 1 or not set(variable.dims) <= set(sizes):
        if name not in sizes:
            raise Unusable(f"select names {name!r}, but the dimensions of {field!r} are: {', '.join(sizes)}")
        return Choices(name, name, tuple(range(sizes[name])))
    dim, raw, units = next(iter(variable.dims), None), np.ravel(unpacked(variable)), variable.text("units")
    seconds = lead_seconds(name, variable) if is_lead(name, variable) or raw.dtype.kind == "m" else None
    lengths = () if seconds is None else tuple(seconds.tolist())
    if lengths and (raw.dtype.kind == "m" or variable.text("dtype").startswith("timedelta")):  # as xarray marks them
        stored = () if raw.dtype.kind == "m" else tuple(raw.tolist())
        return Choices(name, dim, tuple(map(_in_words, lengths)), lengths, stored)
    if raw.dtype.kind == "M" or (" since " in units.lower() and not lengths):
        stamps = decode_stamps(name, raw, units, variable.text("calendar"), monthly=False).written
        return Choices(name, dim, tuple(str(stamp).removesuffix("T00:00:00") for stamp in stamps))
    if raw.dtype.kind in "fiu":
        numbers = (decimals(raw) if raw.dtype.kind == "f" else raw).tolist()
        return Choices(name, dim, tuple(int(each) if each % 1 == 0 else each for each in numbers), lengths)
    return Choices(name, dim, tuple(each.decode() if isinstance(each, bytes) else str(each) for each in raw.tolist()))


def single_values(select: Mapping[str, Choice | tuple[Choice, ...]], key: str) -> dict[str, Choice]:
    """``select``, which by now must give one value of each coordinate: a run takes a list of leads one at a time."""
    for name, value in select.items():
        if isinstance(value, tuple):
            raise InputError(
                f"{key}.select.{name} is a list, which only a gridded product's leads of known length may be. "
                "Give one value, and make a product for each other one."
            )
    return {name: value for name, value in select.items() if not isinstance(value, tuple)}


def picks_for(container: Container, field: str, select: Mapping[str, Choice]) -> Picks:
    """Where the selected values lie in this file. Raises :class:`Absent` if it lacks one."""
    picks: dict[str, int] = {}
    for name, wanted in select.items():
        choices = choices_of(container, field, name)
        found = choices.positions(wanted)
        if not found or (choices.dim and picks.get(choices.dim, found[0]) not in found):
            raise Absent(choices)
        if 1 < len(found) < len(choices.values):
            raise Unusable(
                f"{name!r} has the value {written(wanted)} at {len(found):,} places along {choices.dim!r}. "
                f"Make {name!r} a dimension of its own, or save that value alone"
            )
        if choices.dim and len(found) == 1:
            picks[choices.dim] = found[0]
    return tuple(picks.items())


def none_has(absent: Sequence[Choices], select: Mapping[str, Choice]) -> str:
    """Why no file of a source serves its ``select``, with the values that are there."""
    names = dict.fromkeys(choices.name for choices in absent)
    present = {name: [value for each in absent if each.name == name for value in each.values] for name in names}
    wanted = ", ".join(f"{name} = {written(value)}" for name, value in select.items())
    has = "; ".join(f"{name!r} has {shown(values)}" for name, values in present.items())
    return f"select asks for {wanted}, which is not there: {has}. Select one of those"


def shown(values: Sequence[Choice]) -> str:
    """The first of some values, as a study would write them."""
    return listed(map(written, dict.fromkeys(values)), most=12)


def written(value: Choice) -> str:
    """A value as a study would write it."""
    return f'"{value}"' if isinstance(value, str) else str(value)


def picked(container: Container, picks: Picks) -> Container:
    """The container without the picked dimensions. Their coordinates stay, as single values. Nothing is read."""
    if not picks:
        return container
    at = dict(picks)
    variables = {name: sliced(each, at) for name, each in container.variables.items()}
    measured = {dim for name, each in container.variables.items() if is_lead(name, each) for dim in each.dims}
    # A lead of unknown length must not vanish with its dimension, or the forecast's start would pass for its date.
    if any(is_lead(dim, None) and dim not in measured for dim in at):
        variables["lead"] = _LEAD_OF_UNKNOWN_LENGTH
    return replace(container, variables=variables)


def sliced(variable: Variable, at: Mapping[str, int]) -> Variable:
    """The variable at one position along each dimension in ``at``. Nothing is read."""
    kept = [axis for axis, dim in enumerate(variable.dims) if dim not in at]
    if len(kept) == len(variable.dims):
        return variable
    return replace(
        variable,
        dims=tuple(variable.dims[axis] for axis in kept),
        shape=tuple(variable.shape[axis] for axis in kept),
        data=_Sliced(variable.data, tuple(at.get(dim) for dim in variable.dims)),
        chunks=variable.chunks and tuple(variable.chunks[axis] for axis in kept),
    )


@dataclass(frozen=True)
class _Sliced:
    data: Any
    positions: tuple[int | None, ...]
    """For each stored dimension, the position that is kept; ``None`` to keep all."""

    def __getitem__(self, box: Box | Any) -> Any:
        spans = iter(box if isinstance(box, tuple) else ())
        return self.data[tuple(next(spans, slice(None)) if at is None else at for at in self.positions)]

    def in_one_chunk(self, indices: Sequence[Any]) -> Any:
        kept = iter(indices)
        return self.data.in_one_chunk([next(kept) if at is None else at for at in self.positions])


def _near(values: Sequence[float], wanted: float) -> list[int]:
    """Equal, or as near as single precision can tell for a number that is not whole."""
    return list(np.flatnonzero(np.isclose(values, wanted, rtol=1e-6 if wanted % 1 else 0, atol=1e-9)).tolist())


def _in_words(seconds: float) -> str:
    units = {"day": _DAY_SECONDS, "hour": 3600, "minute": 60}
    unit, length = next(((unit, length) for unit, length in units.items() if seconds % length == 0), ("second", 1))
    return f"{seconds / length:.0f} {unit}{'' if seconds == length else 's'}"
