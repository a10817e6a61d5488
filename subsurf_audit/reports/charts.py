"""What the figures show, as plain data. The page draws it as SVG, and a figure file through matplotlib."""

from pathlib import Path
from typing import NamedTuple

from subsurf_audit.results import wording
from subsurf_audit.results.file import STORE
from subsurf_audit.results.model import Results

STATISTICS = {"rmse": "RMSE (°C)", "bias": "Bias (°C)", "correlation": "Correlation"}
FIGURES = ("profiles", *STATISTICS, "margins", "map")
STORED_ROWS = "rows.parquet"

COLOURS = ("#1f77c4", "#e08a00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8a6fd1", "#8c7a1e")
"""Mostly Okabe and Ito's, which colour-blind readers can tell apart. The candidate has the first."""
GREY = "#9aa4b0"


class Line(NamedTuple):
    """One product's statistic against depth."""

    label: str
    colour: str
    depths: list[float]
    values: list[float]


def lines(results: Results, statistic: str) -> list[Line]:
    """The candidate, then each comparator. Those that come after the last colour are grey."""
    scores = results.ladder or results.scores or {}
    found = []
    for number, name in enumerate(sorted(scores, key=lambda name: name != results.candidate)):
        by_depth = getattr(scores[name], statistic)
        colour = COLOURS[number] if number < len(COLOURS) else GREY
        found.append(Line(wording.product_label(results, name), colour, [*map(float, by_depth)], [*by_depth.values()]))
    return found


def legend(results: Results) -> dict[str, str]:
    """What each colour stands for."""
    drawn = lines(results, "rmse")
    others = {GREY: wording.counted(len(drawn) - len(COLOURS), "other")} if len(drawn) > len(COLOURS) else {}
    return {line.colour: line.label for line in drawn} | others


def lines_caption(results: Results) -> str:
    """Which rows the lines come from."""
    rows = "the rows that all products share" if results.ladder else "all of each product's own rows"
    unscored = ", ".join(key for key in results.protocol.depths if key not in results.protocol.scored_depths)
    left_out = f" The errors at {unscored} m are not scored." if unscored else ""
    return f"Errors against the floats, on {rows}. Depth is on a square-root scale.{left_out}"


def depth_ticks(results: Results) -> list[float]:
    """The study's depths, less those whose labels would collide on a square-root scale."""
    depths = [*map(float, results.protocol.depths)]
    room, ticks = (depths[-1] ** 0.5 - depths[0] ** 0.5) / 17, depths[-1:]
    for depth in reversed(depths[:-1]):
        if ticks[-1] ** 0.5 - depth**0.5 >= room:
            ticks.append(depth)
    return ticks[::-1]


def missing_figure(results: Results, folder: Path, name: str | None) -> str:
    """Why a run cannot give a figure, or nothing if it can."""
    if name == "map":
        stored = STORED_ROWS in results.provenance.store and (folder / STORE / STORED_ROWS).is_file()
        return "" if stored and results.labels.profiles else "There is no map: the run's folder has no stored rows."
    if name == "margins":
        return "" if results.contrasts else wording.lacks(results, "margins")
    return "" if results.scores else wording.lacks(results, "scores")
