"""The one decoder of CF times, such as ``days since 1950-01-01``, for grids, tables and Argo files."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from subsurf_audit.common.arrays import FloatArray, TimeArray

DAY = np.timedelta64(1, "D")
SECOND = np.timedelta64(1, "s")
STAMP = "datetime64[s]"

_SECONDS = {
    r"ns|nanoseconds?": 1e-9,
    r"us|microseconds?": 1e-6,
    r"ms|milliseconds?": 1e-3,
    r"s|secs?|seconds?": 1,
    r"mins?|minutes?": 60,
    r"h|hrs?|hours?": 3600,
    r"d|days?": 86_400,
    r"weeks?": 604_800,
}
_MONTHS = {"month": 1, "year": 12}
_SINCE = re.compile(
    r"(?P<step>\w+) +since +(?P<year>\d{1,4})-(?P<month>\d\d?)(-(?P<day>\d\d?)"
    r"([ t]+(?P<hour>\d\d?)(:(?P<minute>\d\d?)(:(?P<second>\d\d?(\.\d*)?))?)?)?"
    r" *(z|utc|gmt)? *((?P<sign>[ +-])(?P<zone>\d\d?):?(?P<zone_minute>\d\d)?)?)?"
)
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED_MONTH = re.compile(rf"\b(\d\d?)[- ]({'|'.join(_MONTH_NAMES)})[- ](\d{{4}})\b(:)?", re.IGNORECASE)
_SLASHED = re.compile(r"\b(\d{4})/(\d\d?)/(\d\d?)(?!\d)")
_MAX_SECONDS = 4e11  # about 12,000 years
_MONTH_SECONDS = 2.6e6


class ClockTimes(NamedTuple):
    """Times as the clock of their own zone shows them, and how far that clock is ahead of UTC."""

    written: TimeArray
    ahead: NDArray[np.timedelta64] | np.timedelta64 = 0 * SECOND

    @property
    def utc(self) -> TimeArray:
        """The same moments in UTC."""
        return np.asarray(self.written - self.ahead)


@lru_cache
def seconds_in(unit: str) -> float | None:
    """The length of a unit such as ``hours``, or ``None`` if it is not a fixed length of time."""
    return next((seconds for name, seconds in _SECONDS.items() if re.fullmatch(name, unit.strip().lower())), None)


def with_iso_date(text: str) -> str:
    """``text`` with a date such as Ferret's ``1-JAN-2024``, or ``2024/01/01``, written as ``2024-01-01``."""

    def year_first(date: re.Match[str]) -> str:
        return f"{date[3]}-{_MONTH_NAMES.index(date[2].lower()) + 1:02}-{int(date[1]):02}{' ' if date[4] else ''}"

    return _SLASHED.sub(r"\1-\2-\3", _NAMED_MONTH.sub(year_first, text))


def decode_times(counts: NDArray[Any], units: str, calendar: str = "", *, monthly: bool = False) -> ClockTimes:
    """Counts of time since an origin, to the nearest second. A count that is missing or absurd gives NaT.

    A date in another calendar keeps its year, month and day. One that the real calendar lacks, such as 30 February, is
    NaT, or the last second of its month if ``monthly``. Raises ``ValueError`` for units that cannot be read.
    """
    since = _SINCE.fullmatch(with_iso_date(units).strip().lower())
    if since is None:
        raise ValueError(f"its units are {units!r}, where units such as 'days since 1970-01-01' are needed")
    year, month, day = (int(since[part] or 1) for part in ("year", "month", "day"))
    hour, minute, second, zone, zone_minute = (
        float(since[part] or 0) for part in ("hour", "minute", "second", "zone", "zone_minute")
    )
    ahead = int(zone * 3600 + zone_minute * 60) * (-1 if since["sign"] == "-" else 1) * SECOND
    months, step = _MONTHS.get(since["step"].rstrip("s")), seconds_in(since["step"])
    if not (months or step):
        raise ValueError(f"{since['step']!r} is not a unit of time")
    known = np.abs(counts.astype(np.float64)) < _MAX_SECONDS / (step or _MONTH_SECONDS)
    values = np.where(known, counts, 0).astype(np.float64)
    first = np.datetime64(f"{year:04}-{month:02}")
    calendar = calendar.lower() or "standard"
    if step is None:
        times = _months_later(first, day, values * (months or 1))
    else:
        seconds = np.round(values * step + hour * 3600 + minute * 60 + second)
        if counts.dtype.char == "f":
            seconds = _midnights_restored(seconds, np.spacing(np.abs(values).astype(np.float32)) * step)
        # The mixed calendar has no year 0, which Ferret's climatologies count from all the same.
        if calendar == "proleptic_gregorian" or (calendar in ("standard", "gregorian") and not 0 < year < 1583):
            times = first + (day - 1) * DAY + seconds.astype("timedelta64[s]")
        else:
            import cftime

            dates = cftime.num2date(seconds.ravel(), f"seconds since {year:04}-{month:02}-{day:02}", calendar)
            times = from_other_calendar(dates, monthly=monthly).reshape(seconds.shape)
    return ClockTimes(np.where(known, times, np.datetime64("NaT", "s")), ahead)


def from_other_calendar(dates: NDArray[Any], *, monthly: bool) -> TimeArray:
    """``cftime`` dates as the real dates with the same year, month and day. See :func:`decode_times`."""
    months = np.array([(date.year - 1970) * 12 + date.month - 1 for date in dates], dtype="datetime64[M]")
    seconds = [(date.day - 1) * 86_400 + date.hour * 3600 + date.minute * 60 + date.second for date in dates]
    stamps, end = months + np.array(seconds, dtype="timedelta64[s]"), (months + np.timedelta64(1, "M")).astype(STAMP)
    return np.where(stamps < end, stamps, end - SECOND if monthly else np.datetime64("NaT", "s"))


def _months_later(first: np.datetime64, day: int, counts: FloatArray) -> TimeArray:
    whole, fraction = np.divmod(np.round(counts, 3), 1)
    months = first + whole.astype("timedelta64[M]")
    length = ((months + np.timedelta64(1, "M")).astype(STAMP) - months).astype(np.float64)
    seconds = np.minimum((day - 1) * 86_400, length - 86_400) + fraction * length
    return np.asarray(months + seconds.astype("timedelta64[s]"))


def _midnights_restored(seconds: FloatArray, resolution: NDArray[Any]) -> FloatArray:
    """Seconds since 1970 in float32 are good to a minute or two, which can put a midnight on the day before."""
    midnight = np.round(seconds / 86_400) * 86_400
    return np.where(np.abs(seconds - midnight) <= resolution / 2, midnight, seconds)
