"""How a study keeps what a model is fitted on apart from what it is scored on: by time, or by float."""

import hashlib
import re
from collections.abc import Iterable
from os import PathLike, fspath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from subsurf_contracts.base import AnyCase, StudyTable, Text

HELD_OUT = ("test", "blend", "stop")
"""Shares are dealt in this order, so that giving a share to ``stop`` or ``blend`` never moves a test float."""

_WHOLE_NUMBER = re.compile(r"(\d+|\d{1,3}([,.'’ ])\d{3}\2\d{3})(?:[.,]0+)?")
_WITH_EXPONENT = re.compile(r"(\d)(?:[.,](\d+))?e\+0?(\d)", re.IGNORECASE)


def float_id(value: Any) -> str:
    """An id as the labels spell it, however it was saved: 2902203, 2902203.0, 2,902,203 or 2.902203e+06."""
    text = " ".join((value.decode(errors="replace") if isinstance(value, bytes) else str(value)).split())
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return re.sub(r"\D", "", whole[1])
    if _WITH_EXPONENT.fullmatch(text) and not is_rounded_id(text):
        number = float(text.replace(",", "."))
        return f"{number:.0f}" if number.is_integer() else text
    return text


def is_rounded_id(text: str) -> bool:
    """Whether an id has lost its last digits, as 2902203 has in ``2.9022e+06``."""
    parts = _WITH_EXPONENT.fullmatch(text)
    return parts is not None and len(parts[2] or "") < int(parts[3])


def _ids_or_path(value: Any) -> Any:
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, Iterable) and not isinstance(value, str | dict):
        return tuple(sorted(set(map(float_id, value))))
    return value


def _share_ids_or_path(value: Any) -> Any:
    if isinstance(value, int | float) and not 0 < value < 1:
        raise ValueError("a share of the floats lies between 0 and 1, as in 0.2. Put ids in a list, as in [2902203]")
    return _ids_or_path(value)


_Ids = Annotated[tuple[Text, ...], Field(min_length=1)]
FloatList = Annotated[_Ids | Text, BeforeValidator(_ids_or_path, json_schema_input_type=list[str | int] | str)]
_Side = Annotated[
    _Ids | Text | float, BeforeValidator(_share_ids_or_path, json_schema_input_type=float | list[str | int] | str)
]


class Split(StudyTable):
    """What is held out: later days, or whole floats."""

    by: Annotated[Literal["time", "floats"], AnyCase] = "time"
    """With ``floats``, windows may overlap, and each float belongs to one of them."""
    test: _Side | None = None
    """A share of the floats, a list of ids, or a file of ids. The floats that no window takes are ``fit``."""
    blend: _Side | None = None
    """The same for the blend window."""
    stop: _Side | None = None
    """The same for the stop window."""
    seed: Annotated[int, Field(ge=0)] = 0
    """Which floats a share takes."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.by == "time" and (self.sides or self.seed):
            raise ValueError(f'{next(iter(self.sides), "seed")} applies only with by = "floats"')
        if self.by == "floats" and self.test is None:
            raise ValueError('by = "floats" needs test: a share such as 0.2, a list of ids, or a file of them')
        if sum(side for side in self.sides.values() if isinstance(side, float)) >= 1:
            raise ValueError("the shares add up to 1 or more, which leaves no float to fit on")
        return self

    @property
    def sides(self) -> dict[str, float | str | tuple[str, ...]]:
        """What each held-out window is given."""
        return {name: side for name in HELD_OUT if (side := getattr(self, name)) is not None}

    def drawn_for(self, wmo: str) -> str:
        """The window that the shares give a float. It depends on the id and the seed, and on no other float."""
        draw = int.from_bytes(hashlib.sha256(f"{self.seed}:{wmo}".encode()).digest()[:8]) / 2**64
        for name, side in self.sides.items():
            if isinstance(side, float) and (draw := draw - side) < 0:
                return name
        return "fit"
