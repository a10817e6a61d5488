"""Figures as files, through matplotlib. Each opens with the run's notices."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline

from subsurf_audit.reports import charts
from subsurf_audit.reports.floats import FloatMap, float_map
from subsurf_audit.results import wording
from subsurf_audit.results.model import Results
from subsurf_audit.results.scores import Contrast, member_title

_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#e6e9ed",
    "figure.constrained_layout.w_pad": 0.07,
    "savefig.dpi": 300,
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "subsurf-audit",
}
_UNDATED = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_PAGE, _COLUMN, _LINE = 7.2, 3.5, 0.135
"""Inches: the widths of a journal's page and column, and the height of a line of text."""
_VERDICTS = {"win": "#12805c", "behind": "#c2372e"}


def as_figure(results: Results, folder: Path, name: str | None, suffix: str) -> bytes:
    """The named figure, or the reason that the run has none. The user's matplotlib settings play no part."""
    content = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        metadata = {"Title": wording.one_line(" ".join([*results.notices, results.name])), **_UNDATED[suffix]}
        _draw(results, folder, name).savefig(content, format=suffix[1:], metadata=metadata)
    return content.getvalue()


def _draw(results: Results, folder: Path, name: str | None) -> Figure:
    if reason := charts.missing_figure(results, folder, name):
        return _sheet(results, _PAGE, 0.2, reason)
    if name == "map":
        return _map(results, float_map(results, folder))
    if name == "margins":
        return _margins(results)
    return _profiles(results, [name] if name in charts.STATISTICS else list(charts.STATISTICS))


def _sheet(results: Results, width: float, height: float, caption: str) -> Figure:
    """A figure with the notices above it and a caption below, and ``height`` inches between them."""
    above, below = _wrapped(wording.cautions(results), width), _wrapped([caption], width)
    figure = Figure((width, height + _LINE * (above + below).count("\n") + 2 * _LINE), layout="constrained")
    if above:
        figure.suptitle(above, x=0.01, ha="left", fontsize=7.5, color="#9a4a00")
    figure.supxlabel(below, x=0.01, ha="left", fontsize=7.5, color="#4b5563")
    return figure


def _wrapped(sentences: Sequence[str], inches: float) -> str:
    return "\n".join(textwrap.fill(wording.one_line(sentence), int(inches * 16)) for sentence in sentences)


def _profiles(results: Results, statistics: Sequence[str]) -> Figure:
    width = _PAGE if len(statistics) > 1 else _COLUMN
    legend = {colour: _wrapped([label], 2.2) for colour, label in charts.legend(results).items()}
    columns = min(len(legend), len(statistics))
    tall = 1.3 * _LINE * sum(label.count("\n") + 1 for label in legend.values()) / columns
    figure = _sheet(results, width, 3.4 + tall, charts.lines_caption(results))
    key, panels = figure.subfigures(2, squeeze=False, height_ratios=[tall + 0.1, 3.3]).flat
    handles = [Line2D([], [], color=colour, marker="o", markersize=3) for colour in legend]
    key.legend(handles, legend.values(), loc="center", ncols=columns, frameon=False)
    row = panels.subplots(1, len(statistics), sharey=True, squeeze=False)[0]
    for axes, statistic in zip(row, statistics, strict=True):
        for line in reversed(charts.lines(results, statistic)):
            axes.plot(line.values, np.sqrt(line.depths), color=line.colour, marker="o", markersize=2.5, linewidth=1.2)
        axes.axvline(0, color="#4b5563", linewidth=0.6, zorder=1)
        axes.set_xlabel(charts.STATISTICS[statistic])
    ticks = charts.depth_ticks(results)
    row[0].set_yticks(np.sqrt(ticks), [f"{depth:g}" for depth in ticks])
    row[0].set_ylabel("Depth (m)")
    row[0].invert_yaxis()
    return figure


def _margins(results: Results) -> Figure:
    contrasts = results.contrasts or {}
    columns = min(len(contrasts), 3)
    rows, width = -(-len(contrasts) // columns), _PAGE if columns > 1 else _COLUMN
    caption = f"Dots are margins, and lines run to their bounds; wins are filled. {wording.win_rule(results)}"
    figure = _sheet(results, width, 3.3 * rows, caption)
    for number, (name, contrast) in enumerate(contrasts.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        title = f"{results.candidate} against {wording.product_label(results, name)}"
        axes.set_title(_wrapped([title], width / columns - 0.6))
        _draw_margins(axes, contrast, wording.headline(results))
    return figure


def _draw_margins(axes: Axes, contrast: Contrast, headline: str) -> None:
    members = list(contrast.difference)
    margins = list(contrast.difference.values())
    bounds = [contrast.lower_bound.get(member, margin) for member, margin in contrast.difference.items()]
    colours = [_VERDICTS.get(contrast.verdict(member), "#6b7280") for member in members]
    fills = [colour if member in contrast.wins else "white" for member, colour in zip(members, colours, strict=True)]
    places = range(len(members))
    axes.axvline(0, color="#4b5563", linewidth=0.6)
    axes.hlines(places, bounds, margins, colors=colours, linewidth=1.2)
    axes.scatter(margins, places, s=14, facecolors=fills, edgecolors=colours, zorder=3)
    labelled = places[:: -(len(members) // 25 + 1)]
    axes.set_yticks(labelled, [member_title(members[place], headline) for place in labelled])
    axes.set_xlabel("Margin in RMSE (°C)")
    axes.invert_yaxis()


def _map(results: Results, shown: FloatMap) -> Figure:
    shape = shown.aspect * (shown.north - shown.south) / (shown.east - shown.west)
    figure = _sheet(results, _PAGE, min(shape * (_PAGE - 0.5), 7) + 0.35, shown.caption)
    axes = figure.add_subplot()
    if shown.land:
        land = Outline.make_compound_path(*(Outline(ring, closed=True) for ring in shown.land))
        axes.add_patch(PathPatch(land, facecolor="#e4e0d6", edgecolor="#a8a394", linewidth=0.4))
    colours = [charts.COLOURS[number % len(charts.COLOURS)] for number in range(len(shown.floats))]
    places = list(shown.floats.values())
    lon, lat = np.concatenate(places).T
    axes.scatter(lon, lat, s=6, c=np.repeat(colours, [*map(len, places)]), linewidths=0)
    axes.set_xticks(list(shown.meridians()), list(shown.meridians().values()))
    axes.set_yticks(list(shown.parallels()), list(shown.parallels().values()))
    axes.set(xlim=(shown.west, shown.east), ylim=(shown.south, shown.north), aspect=shown.aspect)
    axes.spines[:].set_visible(True)
    return figure
