"""Small pieces of plain English that messages share."""

from collections.abc import Iterable


def listed(items: Iterable[object], most: int = 8) -> str:
    """Items for a message, with a count in place of a long tail."""
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def sentence(text: str) -> str:
    """``text`` with one full stop at its end."""
    return f"{text.rstrip('.')}."


def counted(number: float, noun: str) -> str:
    """``"1 float"``, ``"1,200 floats"``."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"
