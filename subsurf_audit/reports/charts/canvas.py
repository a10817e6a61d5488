"""What all figures share: sizes, colours and a blank figure."""

import textwrap

from matplotlib.figure import Figure

from subsurf_audit.results.wording import one_line

PAGE, COLUMN, LINE = 7.2, 3.5, 0.135  # inches: a journal's page and column, and a line of text
COLOURS = ("#1f77c4", "#e08a00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8a6fd1", "#8c7a1e")
"""Mostly Okabe and Ito's, which colour-blind readers can tell apart. The candidate has the first."""
THEME = {"ink": "#17202b", "soft": "#566170", "rule": "#e2e6eb", "land": "#e6e2d8", "coast": "#b5b0a1"}
"""In the page, each of these colours gives way to the CSS variable of its name, and so follows dark mode."""


class NoFigure(Exception):
    """The run has nothing for a figure to show. The message says why."""


def new_figure(width: float, height: float, caption: str) -> Figure:
    """A blank figure, in inches. The caption is kept as its label, and the page or the file sets it below."""
    return Figure((width, height), layout="constrained", label=caption)


def wrapped(text: str, inches: float) -> str:
    """``text`` in lines that fit a width."""
    return textwrap.fill(one_line(text), int(inches * 16))
