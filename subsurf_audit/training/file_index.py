"""Which of a source's files serve which days. It is remembered, so that only new files are opened to find out."""

import json
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from subsurf_audit import scheduler
from subsurf_audit.common.arrays import TimeArray
from subsurf_audit.common.links import require_no_link
from subsurf_audit.common.steps import DAILY, Steps
from subsurf_audit.grids import Grid
from subsurf_audit.results.file import written_by_a_run
from subsurf_audit.training.raw import Origin, open_origin
from subsurf_contracts.base import Days
from subsurf_contracts.errors import ContractError, InputError
from subsurf_contracts.paths import find, shown
from subsurf_contracts.study import Study
from subsurf_manifests import digest_json, files_in
from subsurf_manifests.atomic import write_text

_ALWAYS = [date.min.toordinal(), date.max.toordinal()]
_FEW_FILES = 2
"""So few are files of a month or a year, which many tasks share."""
_FEWEST_IN_A_BATCH = 128
"""The files on either side of a batch's end are opened twice."""
_NEVER = [1, 1]
UNUSABLE = (InputError, ContractError)
"""What is raised for a file that is damaged, holds impossible values, or disagrees with the others."""


class FileIndex:
    """A source's files as they are now."""

    def __init__(self, study: Study, origin: Origin, index: Path, *, skip_unreadable: bool = False) -> None:
        self.files, self._origin, self._index = find(study, origin.source.path, key=origin.key), origin, index
        self.unreadable: list[str] = []
        """With ``skip_unreadable``: why each file that is left out could not be used."""
        declared = origin.source.model_dump(
            mode="json", include={"variable", "time", "select", "forecast_time", "lead_units"}
        )
        self._marks = [digest_json([declared, shown(study, file), _state(file)]) for file in self.files]
        stored = written_by_a_run(index) or {}
        is_intact = stored.get("format") == 1 and stored.get("digest") == digest_json(stored.get("files"))
        spans = dict(stored["files"]) if is_intact else {}
        self._grids: dict[tuple[Path, ...], Grid] = {}
        self._fresh: dict[Path, tuple[Grid, int]] = {}
        if new := {file: mark for file, mark in zip(self.files, self._marks, strict=True) if mark not in spans}:
            try:
                grids = _open_in_batches(origin, list(new))
                spans |= _spans(grids, new)
                self._fresh = {
                    file: (grid, at) for grid in grids for at, part in enumerate(grid.parts) for file in part.files
                }
            except UNUSABLE:
                if not skip_unreadable or not (spans := spans | self._spans_one_by_one(new)).keys() & set(self._marks):
                    raise
                self.files = [file for file, mark in zip(self.files, self._marks, strict=True) if mark in spans]
                self._marks = [mark for mark in self._marks if mark in spans]
            kept = {mark: spans[mark] for mark in self._marks}
            content = {"format": 1, "generator": "subsurf-audit", "files": kept, "digest": digest_json(kept)}
            write_text(require_no_link(index), json.dumps(content))
        self._first, self._last = np.array([spans[mark] for mark in self._marks]).T

    @cached_property
    def first(self) -> Grid:
        """The first file that serves any day, for what it says of itself."""
        return self._opened_once([self.files[np.argmax(self._last > _NEVER[1])]])

    @property
    def last_day(self) -> date | None:
        """The newest day that has come; ``None`` unless the source is daily or monthly."""
        return None if self._last.max() == _ALWAYS[1] else date.fromordinal(self._last.max())

    def serving(self, days: Days) -> list[Path]:
        """The files that may hold any of ``days``."""
        return [self.files[index] for index in self._indices(days)]

    def opened(self, days: Days) -> Grid | list[Path]:
        """Those files as a grid, where that spares opening them again. Otherwise the files, for a task to open."""
        files = self.serving(days)
        if grid := self._cut_from_fresh(files, days):
            return grid
        return self._opened_once(files) if 0 < len(files) <= _FEW_FILES else files

    def _opened_once(self, files: list[Path]) -> Grid:
        if (key := tuple(files)) not in self._grids:
            self._grids[key] = open_origin(self._origin, files)
        return self._grids[key]

    def _cut_from_fresh(self, files: list[Path], days: Days) -> Grid | None:
        grids = {self._fresh[file][0] if file in self._fresh else None for file in files}
        if len(grids) != 1 or (grid := grids.pop()) is None or grid.timeline.kind == "monthly":
            return None
        own, line = sorted({self._fresh[file][1] for file in files}), grid.timeline
        fields = np.isin(line.part, own)
        is_served = np.isin(line.stamps.astype("datetime64[D]"), DAILY.each(days))
        if not fields[is_served].all() or (line.sub_daily and not _several_a_day(line.stamps[fields])):
            return None  # what is known of the grid rests on files that are not among these
        line = replace(
            line, stamps=line.stamps[fields], part=np.searchsorted(own, line.part[fields]), step=line.step[fields]
        )
        return replace(grid, parts=tuple(grid.parts[at] for at in own), timeline=line)

    def marks(self, days: Days) -> list[str]:
        """Marks of those files, which change when one is rewritten."""
        return [self._marks[index] for index in self._indices(days)]

    def days_of(self, file: Path, among: Days) -> Days:
        """Those of some days that one of the files serving them may hold."""
        at = self.files.index(file)
        return Days(
            max(among.first, date.fromordinal(self._first[at])), min(among.last, date.fromordinal(self._last[at]))
        )

    def pass_over(self, file: Path, error: Exception) -> None:
        """Count a file as missing from now on. The next listing tries it again."""
        at = self.files.index(file)
        self._first[at], self._last[at] = _NEVER
        self.unreadable.append(str(error))

    def forget(self) -> None:
        """Have every file opened again, the next time that they are listed."""
        require_no_link(self._index).unlink(missing_ok=True)

    def _spans_one_by_one(self, marks: dict[Path, str]) -> dict[str, list[int]]:
        spans: dict[str, list[int]] = {}
        for file, mark in marks.items():
            try:
                spans |= _spans([open_origin(self._origin, [file])], {file: mark})
            except UNUSABLE as error:
                self.unreadable.append(str(error))
        return spans

    def _indices(self, days: Days) -> list[int]:
        return list(np.flatnonzero((self._first <= days.last.toordinal()) & (self._last >= days.first.toordinal())))


def _state(file: Path) -> list[tuple[int, int]]:
    return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, files_in(file))]


def _several_a_day(stamps: TimeArray) -> bool:
    return len(np.unique(stamps.astype("datetime64[D]"))) < len(stamps)


def _open_in_batches(origin: Origin, files: list[Path]) -> list[Grid]:
    """One grid or, on a cluster, one from each worker's share of the files."""
    size = max(_FEWEST_IN_A_BATCH, -(-len(files) // scheduler.task_count()))
    batches = [files[start : start + size] for start in range(0, len(files), size)]
    # Which depths or selected values each file holds shows only among all of them.
    if len(batches) == 1 or origin.is_deep or origin.source.select:
        return [open_origin(origin, files)]
    # Each is opened with the first file too, so that all must agree with that one.
    return list(
        scheduler.map_tasks(partial(open_origin, origin), [batches[0], *([files[0], *each] for each in batches[1:])])
    )


def _spans(grids: list[Grid], marks: dict[Path, str]) -> dict[str, list[int]]:
    """The first and last day of each file. Several may share a part, a depth each, and one may be in none."""
    spans = dict.fromkeys(marks.values(), _NEVER)
    for grid in grids:
        for at, part in enumerate(grid.parts):
            spans |= dict.fromkeys((marks[file] for file in part.files), _span_of_part(grid, at))
    return spans


def _span_of_part(grid: Grid, at: int) -> list[int]:
    kind, stamps = grid.timeline.kind, grid.parts[at].stamps
    if kind not in ("daily", "monthly") or stamps is None:
        return _ALWAYS
    stamps = grid.timeline.stamps[grid.timeline.part == at] if kind == "monthly" else stamps[~np.isnat(stamps)]
    if not len(days := stamps.astype("datetime64[D]")):
        return _NEVER
    span = Steps(monthly=kind == "monthly").with_lead(Days(days.min().item(), days.max().item()), 0)
    return [day.toordinal() for day in span]
