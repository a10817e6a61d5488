"""A product that is a field on a grid."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from subsurf_audit.common.arrays import BoolArray
from subsurf_audit.common.remembering import remembered
from subsurf_audit.common.wording import counted
from subsurf_audit.grids import Grid, Sample, WindowFit, determine_window, sample
from subsurf_audit.grids.parts import Part
from subsurf_audit.labels import Labels
from subsurf_audit.products.source import Description, selection_remark
from subsurf_contracts import units
from subsurf_contracts.quantities import Quantity
from subsurf_manifests import digest_json


@dataclass(frozen=True, eq=False)
class GridSource:
    """A :class:`~subsurf_audit.products.source.ProductSource` that samples a grid."""

    grid: Grid
    quantity: Quantity
    seed: int
    """For the permutation test of an analysis window."""
    window_fit: WindowFit | None = None
    """The window of an analysis, where it had to be determined from the profiles."""
    early_profiles: list[int] = field(default_factory=list)
    """Once it has been sampled: the profiles that were measured before their forecast started."""

    @property
    def description(self) -> Description:
        return replace(self._stated, remarks=(*self._stated.remarks, *early_remark(len(self.early_profiles))))

    @cached_property
    def _stated(self) -> Description:
        grid, first = self.grid, self.grid.parts[0]
        axes = {"lat": first.lat, "lon": first.lon, "depth": first.depth}
        rules = dict.fromkeys(part.dating.rule for part in grid.parts if part.dating.rule)
        holes = f"It has no nodes from {', or from '.join(grid.holes)}, and nothing is interpolated there."
        least, most = grid.lead_range or (0, 0)
        is_pooled = grid.timeline.kind == "daily" and most - least >= 1
        pooled = f"Its fields are at leads of {least:g} to {most:g} days, which are scored together."
        return Description(
            form="grid",
            variable=_variable(first),
            units=grid.units,
            axes={role: axis.name for role, axis in axes.items() if axis},
            time=grid.timeline.kind.replace("_", " ") + (f", by {' and '.join(rules)}" if rules else ""),
            standard_name=grid.standard_name or "",
            long_names=tuple(dict.fromkeys(part.long_name for part in grid.parts if part.long_name)),
            cell_methods=" ".join(dict.fromkeys(part.cell_methods for part in grid.parts)),
            step=grid.step,
            cell=float(max(np.diff(axis).max(initial=0) for axis in (grid.lat, grid.lon))),
            simulated=grid.simulated,
            attributes=grid.attrs,
            remarks=(
                *([holes] if grid.holes else []),
                *([pooled] if is_pooled else []),
                *selection_remark(grid.selected),
            ),
        )

    def digest(self, file_digests: Mapping[Path, str]) -> str:
        """Slices of one file are different products, so what was selected counts too."""
        files = sorted(file_digests[file] for file in self.grid.files)
        return digest_json([files, dict(self.grid.selected)] if self.grid.selected else files)

    def matched_in_time(self, labels: Labels, unit: str) -> "GridSource":
        if not self.grid.lacks_window:
            return self
        fit = determine_window(
            self.grid,
            **places(labels),
            floats=labels.clusters[0],
            labels=units.from_standard(labels.values, unit, self.quantity.dimension),
            seed=self.seed,
        )
        return replace(self, grid=self.grid.with_window(fit.window), window_fit=fit)

    def at_labels(self, labels: Labels) -> Sample:
        """A profile that was measured before its forecast started has no value."""
        at = places(labels)
        early = self.grid.precedes_start(at["time"])
        self.early_profiles[:] = np.flatnonzero(early).tolist()
        at["time"] = np.where(early, np.datetime64("NaT", "s"), at["time"])
        return sample(self.grid, **at)

    @remembered
    def fixed_gaps(self, labels: Labels, gaps: BoolArray) -> BoolArray:
        """A moment that no field serves, and a place that has no value in two other fields either, such as land."""
        stamps, rows, at = self.grid.stamps, np.flatnonzero(gaps.any(axis=1)), places(labels)
        if stamps is None or not len(rows):
            return gaps
        own = np.where(self.grid.precedes_start(at["time"]), -1, self.grid.fields_for(at["time"]))
        used = np.unique(own[own >= 0])
        if len(used) < 2:
            return gaps
        fixed, always_missing = gaps.copy(), np.ones((len(rows), len(labels.depths)), dtype=bool)
        # Fields that serve profiles, so that each is known to be there, taken from far apart in the record.
        moments = {each: at["time"][np.argmax(own == each)] for each in used[[0, len(used) // 2, -1]]}
        for moment in moments.values():
            time = np.full(len(rows), moment)
            elsewhen = sample(self.grid, lat=at["lat"][rows], lon=at["lon"][rows], time=time, depths=labels.depths)
            always_missing &= np.isnan(elsewhen.values)
        fixed[rows] &= always_missing | (own[rows] < 0)[:, None]
        return fixed


def early_remark(profiles: int) -> tuple[str, ...]:
    """The sentence on the profiles that were left out because the forecast started after them."""
    text = (
        f"It is not scored at {counted(profiles, 'profile')} measured before the forecast started. "
        "Longer leads, taken with select, avoid that."
    )
    return (text,) if profiles else ()


def _variable(part: Part) -> str:
    names = dict.fromkeys(f"{each.stored.group}/{each.variable}".lstrip("/") for each in part.layers or (part,))
    return ", ".join(names)


def places(labels: Labels) -> dict[str, Any]:
    """The ``time``, ``lat``, ``lon`` and ``depths`` of the labels, as ``sample`` takes them."""
    return {"depths": labels.depths} | {name: labels.profiles[name].to_numpy() for name in ("time", "lat", "lon")}
