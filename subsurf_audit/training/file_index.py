"""Which of a source's files serve which days. It is remembered, so that only new files are opened to find out."""

import json
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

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
        self._fresh: Grid | None = None
        if new := {file: mark for file, mark in zip(self.files, self._marks, strict=True) if mark not in spans}:
            try:
                self._fresh = open_origin(origin, list(new))
                spans |= _spans(self._fresh, new)
            except UNUSABLE:
                if not skip_unreadable or not (spans := spans | self._spans_one_by_one(new)).keys() & set(self._marks):
                    raise
                self.files = [file for file, mark in zip(self.files, self._marks, strict=True) if mark in spans]
                self._marks = [mark for mark in self._marks if mark in spans]
            kept = {mark: spans[mark] for mark in self._marks}
            content = {"format": 1, "generator": "subsurf-audit", "files": kept, "digest": digest_json(kept)}
            write_text(require_no_link(index), json.dumps(content))
        parts = self._fresh.parts if self._fresh else ()
        self._fresh_parts = {file: at for at, part in enumerate(parts) for file in part.files}
        self._first, self._last = np.array([spans[mark] for mark in self._marks]).T

    @cached_property
    def first(self) -> Grid:
        """The first file, for what it says of itself."""
        return open_origin(self._origin, self.files[:1])

    @property
    def last_day(self) -> date | None:
        """The newest day that has come; ``None`` unless the source is daily or monthly."""
        return None if self._last.max() == _ALWAYS[1] else date.fromordinal(self._last.max())

    def serving(self, days: Days) -> list[Path]:
        """The files that may hold any of ``days``."""
        return [self.files[index] for index in self._indices(days)]

    def opened(self, days: Days) -> Grid | list[Path]:
        """Those files as a grid if all have just been opened, which spares opening them again."""
        files, grid = self.serving(days), self._fresh
        if grid is None or grid.timeline.kind == "monthly" or not files or not set(files) <= self._fresh_parts.keys():
            return files
        own, line = sorted({self._fresh_parts[file] for file in files}), grid.timeline
        fields = np.isin(line.part, own)
        is_served = np.isin(line.stamps.astype("datetime64[D]"), DAILY.each(days))
        if not fields[is_served].all() or (line.sub_daily and not _several_a_day(line.stamps[fields])):
            return files  # what is known of the grid rests on files that are not among these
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
                spans |= _spans(open_origin(self._origin, [file]), {file: mark})
            except UNUSABLE as error:
                self.unreadable.append(str(error))
        return spans

    def _indices(self, days: Days) -> list[int]:
        return list(np.flatnonzero((self._first <= days.last.toordinal()) & (self._last >= days.first.toordinal())))


def _state(file: Path) -> list[tuple[int, int]]:
    return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, files_in(file))]


def _several_a_day(stamps: TimeArray) -> bool:
    return len(np.unique(stamps.astype("datetime64[D]"))) < len(stamps)


def _spans(grid: Grid, marks: dict[Path, str]) -> dict[str, list[int]]:
    """The first and last day of each file. Several may share a part, a depth each, and one may be in none."""
    spans = dict.fromkeys(marks.values(), _NEVER)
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
