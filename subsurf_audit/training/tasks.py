"""One piece of the work of preparing: some days of a source, from its files to its store."""

from contextvars import Context
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from subsurf_audit.grids import Grid
from subsurf_audit.training.harmonising import Daily, harmonise
from subsurf_audit.training.nodes import Nodes
from subsurf_audit.training.raw import Origin, Raw, bands, open_origin, read_raw, values_a_day
from subsurf_audit.training.year_stores import Marks, YearStore
from subsurf_contracts.base import Days

_ROUNDING = 1e-4
"""In a source's standard unit. A day may differ by this much when it is harmonised alone, or on another machine."""
_Sources = dict[str, tuple[Origin, Grid | list[Path]]]


def as_grid(origin: Origin, files: Grid | list[Path]) -> Grid:
    """The files, opened unless they are already."""
    return files if isinstance(files, Grid) else open_origin(origin, files)


def harmonised(name: str, sources: _Sources, days: Days, nodes: Nodes) -> Daily:
    """One of ``sources`` on ``days``. The other, if there is one, is its salinity."""

    @cache
    def grid(name: str) -> Grid:
        return as_grid(*sources[name])

    def read(band: Nodes, name: str, days: Days) -> Raw | None:
        origin, files = sources[name]
        return read_raw(origin, grid(name), days, band) if files else None

    origin, files = sources[name]
    parts = [
        harmonise(origin, partial(read, band), days, band, values_a_day=values_a_day(grid(name), band) if files else 1)
        for band in (bands(grid(name), nodes) if files else [nodes])
    ]
    return Daily.joined(parts, axis=-2)


@dataclass(frozen=True, eq=False)
class Task:
    """Some days of one chunk. It holds no open file, so it can run on another machine."""

    year_store: YearStore
    days: Days
    keys: Marks
    sources: _Sources
    nodes: Nodes

    def run(self) -> None:
        """Harmonise the days, and store them."""
        self.year_store.write(self.days, self.fields(), self.keys)

    def fields(self) -> Daily:
        """What the files give now."""
        # In a context of its own, so that no task draws a progress bar beside that of the whole.
        return Context().run(harmonised, self.year_store.name, self.sources, self.days, self.nodes)

    def is_as_stored(self) -> bool:
        """Whether that is what is stored."""
        stored, fresh = self.year_store.read(self.days), self.fields()
        return np.allclose(stored.values, fresh.values, rtol=0, atol=_ROUNDING, equal_nan=True)
