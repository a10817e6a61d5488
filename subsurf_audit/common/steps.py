"""A study's time step, a day or a calendar month, and spans of days counted in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import numpy as np
from pydantic import TypeAdapter, ValidationError

from subsurf_audit.common.arrays import IntArray, TimeArray
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_contracts.study import Study

_CALENDAR = Days(date(1700, 1, 1), date(2200, 12, 31))
_DAY = TypeAdapter(date)


@dataclass(frozen=True)
class Steps:
    """A span stands for every step that it touches."""

    monthly: bool = False

    @classmethod
    def of(cls, study: Study) -> "Steps":
        """The step that a study trains at."""
        return cls(study.training.step == "monthly")

    @property
    def noun(self) -> str:
        """What a message calls one step."""
        return "month" if self.monthly else "day"

    def checked(self, first: date | str, last: date | str) -> Days:
        """The whole steps that a caller asks for."""
        try:
            days = Days(*(_DAY.validate_python(str(day)) for day in (first, last)))
        except ValidationError as error:
            raise InputError(
                f"{error.errors()[0]['input']} is not a day. Give a date, or text such as 2023-05-01."
            ) from None
        if days.first > days.last:
            raise InputError(f"The first day, {days.first}, is after the last, {days.last}.")
        if days.first < _CALENDAR.first or days.last > _CALENDAR.last:
            raise InputError(f"{days} is not within {_CALENDAR}. Check the year.")
        return self.with_lead(days, 0)

    def count(self, days: Days) -> int:
        """How many steps a span has."""
        return self._number(days.last) - self._number(days.first) + 1

    def each(self, days: Days) -> TimeArray:
        """The first day of each step."""
        return np.arange(np.datetime64(days.first, self._unit), np.datetime64(days.last, self._unit) + 1).astype(
            "M8[D]"
        )

    def day_of_year(self, starts: TimeArray) -> IntArray:
        """From 1, for the middle of each step that starts on one of these days."""
        days = starts.astype("datetime64[D]") + (14 if self.monthly else 0)
        return np.asarray((days - days.astype("datetime64[Y]")).astype(int) + 1)

    def index(self, times: TimeArray, days: Days) -> IntArray:
        """The position among the steps of ``days`` of the one that holds each moment."""
        return np.asarray((times.astype(f"M8[{self._unit}]") - np.datetime64(days.first, self._unit)).astype(np.int64))

    def step(self, day: date, later: int = 0) -> Days:
        """The step that holds ``day``, or one so many steps later."""
        number = self._number(day) + later
        return self._span(number, number)

    def with_lead(self, days: Days, lead: int) -> Days:
        """The span with ``lead`` more steps before it."""
        return self._span(self._number(days.first) - lead, self._number(days.last))

    def pieces(self, days: Days, most: int) -> Iterator[Days]:
        """The span cut into runs of at most ``most`` steps."""
        last = self._number(days.last)
        return (self._span(at, min(at + most - 1, last)) for at in range(self._number(days.first), last + 1, most))

    def within(self, inner: Days, outer: Days) -> slice:
        """The positions of ``inner`` among the steps of ``outer``."""
        start = self._number(inner.first) - self._number(outer.first)
        return slice(start, start + self.count(inner))

    def in_days(self, days: int) -> int:
        """How many steps always fit into so many days."""
        return days // 31 if self.monthly else days

    @property
    def _unit(self) -> Literal["M", "D"]:
        return "M" if self.monthly else "D"

    def _number(self, day: date) -> int:
        return 12 * day.year + day.month - 1 if self.monthly else day.toordinal()

    def _span(self, first: int, last: int) -> Days:
        start, end = (
            date(at // 12, at % 12 + 1, 1) if self.monthly else date.fromordinal(at) for at in (first, last + 1)
        )
        return Days(start, end - timedelta(1))


DAILY, MONTHLY = Steps(), Steps(monthly=True)
