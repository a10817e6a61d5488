"""A run as one HTML page, which loads nothing and runs no script."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from subsurf_audit.reports import charts, drawing
from subsurf_audit.reports.outline import outline
from subsurf_audit.reports.tables import tables
from subsurf_audit.results import wording
from subsurf_audit.results.model import Results

_TONES = {
    **dict.fromkeys(("win", "passed"), "good"),
    **dict.fromkeys(("behind", "failed"), "bad"),
    **dict.fromkeys(("missing", "declared", "win withheld"), "warn"),
    "ahead, not significant": "open",
}


def as_html(results: Results, folder: Path) -> str:
    """The page. It has a map if the run's store is in ``folder``."""
    environment = Environment(
        loader=PackageLoader("subsurf_audit.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else wording.one_line(value),
    )
    environment.filters["tone"] = lambda words: _TONES.get(words.partition(":")[0], "none")
    environment.filters["signed"] = lambda value: f"{value:+.4f}".replace("-", "−")
    environment.globals.update(results=results, wording=wording, charts=charts, drawing=drawing, tables=tables)
    floats = None
    if not charts.missing_figure(results, folder, "map"):
        from subsurf_audit.reports.floats import float_map

        floats = float_map(results, folder)
    return environment.get_template("page.html").render(sections=outline(results), floats=floats) + "\n"
