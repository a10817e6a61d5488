"""Building blocks shared by every table of a study."""

from datetime import date, timedelta
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints


class Table(BaseModel):
    """A TOML table: immutable, finite, and with no unknown keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


class Days(NamedTuple):
    """A span of UTC days, both ends included."""

    first: date
    last: date

    @property
    def end(self) -> date:
        """The first day after the span."""
        return self.last + timedelta(days=1)

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


def _pair_of_days(value: Any) -> Any:
    if isinstance(value, dict):
        return value
    if not isinstance(value, list | tuple) or len(value) != 2 or not all(isinstance(day, date | str) for day in value):
        raise ValueError("give the first and the last day, as in [2023-01-01, 2024-12-31]")
    return value


def _ordered(days: Days) -> Days:
    if days.first > days.last:
        raise ValueError(f"the first day, {days.first}, is after the last, {days.last}")
    if days.last == date.max:
        raise ValueError(f"the last day must be before {date.max}")
    return days


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_keyword(value: Any) -> Any:
    return "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else value


Span = Annotated[Days, BeforeValidator(_pair_of_days), AfterValidator(_ordered)]
Text = Annotated[str, StringConstraints(min_length=1, strip_whitespace=True)]
Paths = Annotated[
    tuple[Text, ...], BeforeValidator(_as_list, json_schema_input_type=str | list[str]), Field(min_length=1)
]
AnyCase = BeforeValidator(_as_keyword)
"""Lets a keyword be typed as ``In-situ`` or ``in situ``."""


def flatten(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one table with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
