"""Numbers as authors write them: reading one, and writing another in the same style."""

import re
from decimal import Decimal
from typing import NamedTuple

_MINUS = r"\$-\$|&minus;|\\textminus(?:\{\}| )?|--|[-−–]"
_THOUSANDS = r",|\{,\}|\\,|[ \u00a0\u2009\u202f]|&nbsp;|&thinsp;"
_SIGN = rf"(?:(?<![\w%°-])(?P<sign>{_MINUS}|\$\+\$|\+))?(?<![\w.])"
_EXPONENT = r"(?P<exponent>[eE][-+]?\d{1,2}(?!\d))?"
# "1,166" is a count of over a thousand, or a score with a decimal comma. Which, follows from what it names.
COUNT = re.compile(
    rf"{_SIGN}(?P<whole>\d{{1,3}}(?:(?P<thousands>{_THOUSANDS})\d{{3}})+(?!\d)|\d+)(?:(?P<point>\.)(?P<decimals>\d+))?{_EXPONENT}",
    re.ASCII,
)
MEASURE = re.compile(
    rf"{_SIGN}(?P<whole>\d+|(?=\.\d))(?:(?P<point>\.|,|\{{,\}})(?P<decimals>\d+))?{_EXPONENT}", re.ASCII
)


class WrittenNumber(NamedTuple):
    """The parts of a number as it is written."""

    sign: str = ""
    whole: str = ""
    thousands: str = ""
    point: str = ""
    decimals: str = ""
    exponent: str = ""

    @classmethod
    def of(cls, found: re.Match[str]) -> "WrittenNumber":
        """Split a match of :data:`COUNT` or :data:`MEASURE`."""
        return cls(**found.groupdict(""))

    @property
    def digits(self) -> int:
        """How many significant digits it has."""
        return len(self._size.as_tuple().digits)

    @property
    def span(self) -> tuple[float, float]:
        """The least and greatest value that it states at its own precision. An exact half may be rounded either way."""
        written = -self._size if self._is_negative else self._size
        half = Decimal(5).scaleb(self._power - len(self.decimals) - 1)
        return float(written - half), float(written + half)

    def restated(self, value: float, *, minus: str = "-") -> str:
        """``value`` with the same precision, separators and sign. ``minus`` serves where the old number had none."""
        size = abs(Decimal(repr(value))).scaleb(-self._power)
        whole, _, decimals = f"{size:,.{len(self.decimals)}f}".partition(".")
        if value < 0 and f"{whole}{decimals}".strip("0"):
            sign = self.sign if self._is_negative else self.sign.replace("+", minus) or minus
        else:
            sign = "" if self._is_negative else self.sign
        whole = "" if whole == "0" and not self.whole else whole.replace(",", self.thousands)
        return f"{sign}{whole}{self.point}{decimals}{self.exponent}"

    @property
    def _is_negative(self) -> bool:
        return bool(self.sign) and "+" not in self.sign

    @property
    def _power(self) -> int:
        return int(self.exponent[1:] or 0)

    @property
    def _size(self) -> Decimal:
        return Decimal(f"0{re.sub(r'[^0-9]', '', self.whole)}.{self.decimals}{self.exponent}")
