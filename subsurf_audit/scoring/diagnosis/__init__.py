"""Findings: what the numbers alone suggest is wrong with a product, as pure functions of the evidence."""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from subsurf_audit.common.progress import track
from subsurf_audit.common.remembering import remembered
from subsurf_audit.results.scores import Finding
from subsurf_audit.scheduler import map_tasks
from subsurf_audit.scoring.diagnosis.concentration import concentrated_error
from subsurf_audit.scoring.diagnosis.coverage import selective_coverage
from subsurf_audit.scoring.diagnosis.depth_offset import depth_offset
from subsurf_audit.scoring.diagnosis.evidence import Evidence, ReadableGrid
from subsurf_audit.scoring.diagnosis.mismatch import OwnTruth, label_mismatch
from subsurf_audit.scoring.diagnosis.offsets import grid_offsets, table_offsets, track_offset
from subsurf_audit.scoring.diagnosis.residuals import implausible_residuals, references
from subsurf_audit.scoring.diagnosis.search import align, coarse_search, relative_size
from subsurf_audit.scoring.diagnosis.shifts import NO_SHIFT
from subsurf_audit.scoring.diagnosis.significance import column_means

__all__ = ["Evidence", "OwnTruth", "ReadableGrid", "diagnose"]

_MAX_PROFILES = 20_000
"""Profiles. Past this, what limits a test of a general pattern is its allowance for honest errors, not the sample."""
_SMALL_SHIFT = 0.25
"""The relative size of a degree or a week. A larger shift biases a field too, so its levels are then not judged."""


def diagnose(
    evidence: Evidence, own_truths: Mapping[str, OwnTruth] = MappingProxyType({}), *, threads: bool = False
) -> list[Finding]:
    """Every finding on every product. ``own_truths`` holds the tables that bring a truth column.

    With ``threads``, several grids are read and searched at once.
    """
    some = evidence.thinned(_MAX_PROFILES)
    plain = references(some)

    def own(name: str) -> Evidence:
        return some.of(name, *[other for other in plain if other != name][:1])

    of_grids = map_tasks(lambda name: _of_grid(own(name), name), evidence.fields, threads=threads, cluster=False)
    found = dict(zip(evidence.fields, track(of_grids, "Looking for offsets", total=len(evidence.fields)), strict=True))
    trusted = [name for name, faults in found.items() if not faults]
    if tables := [name for name in evidence.products if name not in found]:
        closest = min(trusted, key=lambda grid: np.sqrt(column_means(some.errors(grid) ** 2)).mean(), default=None)
        found |= {name: _of_table(own(name), name, some.of(closest, name) if closest else None) for name in tables}
    findings: list[Finding | None] = []
    of_all_rows = map_tasks(
        lambda name: [concentrated_error(evidence, name), selective_coverage(evidence, name)],
        evidence.products,
        threads=some is not evidence,
        cluster=False,
    )
    for name, more in zip(evidence.products, of_all_rows, strict=True):
        findings += [label_mismatch(evidence, name, own_truths[name])] if name in own_truths else []
        findings += [*found[name], *more]
    return list(filter(None, findings))


@remembered
def _of_grid(evidence: Evidence, name: str) -> list[Finding]:
    field = evidence.fields[name]
    coarse = coarse_search(field, evidence, name)
    findings = [implausible_residuals(evidence, name, coarse)]
    if found := align(field, evidence, coarse):
        findings += grid_offsets(name, field, found)
    if found is None or relative_size(found.shift, NO_SHIFT, field) < _SMALL_SHIFT:
        findings.append(depth_offset(evidence, name))
    return list(filter(None, findings))


@remembered
def _of_table(evidence: Evidence, name: str, beside_a_grid: Evidence | None) -> list[Finding]:
    """That grid has no offset or leak of its own, so it can show where and when the table's values belong."""
    offsets: list[Finding | None] = []
    if beside_a_grid:
        (grid,) = beside_a_grid.fields
        offsets += table_offsets(beside_a_grid, name, grid)
    offsets = offsets or [track_offset(evidence, name) or depth_offset(evidence, name)]
    return list(filter(None, [implausible_residuals(evidence, name, None), *offsets]))
