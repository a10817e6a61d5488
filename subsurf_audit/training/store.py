"""The prepared fields. A day is harmonised when it is first needed, and again only if it is stale or damaged."""

import json
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from filelock import FileLock

from subsurf_audit import scheduler
from subsurf_audit.common.arrays import Float32Array
from subsurf_audit.common.links import require_no_link, require_no_link_inside
from subsurf_audit.common.progress import track
from subsurf_audit.common.steps import MONTHLY
from subsurf_audit.harness.gates.physics import require_possible
from subsurf_audit.labels import Labels, build_labels
from subsurf_audit.results.file import written_by_a_run
from subsurf_audit.training.bathymetry import seabed_on_nodes
from subsurf_audit.training.file_index import UNUSABLE, FileIndex
from subsurf_audit.training.harmonising import Daily
from subsurf_audit.training.nodes import Nodes
from subsurf_audit.training.raw import (
    BACKGROUND,
    TARGET,
    Raw,
    origins,
    read_raw,
)
from subsurf_audit.training.tasks import Task, as_grid, harmonised
from subsurf_audit.training.year_stores import VALUES_VERSION, Damaged, Marks, YearStore, as_mark, year_stores
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError, file_errors
from subsurf_contracts.study import Study
from subsurf_manifests import MANIFEST_NAME, digest_json, digest_paths
from subsurf_manifests.atomic import write_text

ANY_YEAR = Days(date(2001, 1, 1), date(2001, 12, 31))
"""The days on which a climatology is read."""
_MARKER = ".subsurf-audit"
_UNSHAPING = {"path", "product", "latency_days", "ingests_truth", "uses_later_days"}

Stored = TypeVar("Stored")
_Keyed = tuple[YearStore, Days, Marks]


class Store:
    """A study's sources on its nodes. A source's files are not looked for until it is asked for."""

    def __init__(self, study: Study, *, skip_unreadable: bool = False) -> None:
        """With ``skip_unreadable``, a file that cannot be opened counts as missing, and its index says why.

        So does one that opens and cannot be used, unless it serves the days that are set in ``needed``.
        """
        self._skip_unreadable = skip_unreadable
        self.needed: Days | None = None
        self.study, self.nodes, self.origins = study, Nodes.of(study), origins(study)
        for name, days in study.windows.declared().items():
            if self.nodes.steps.with_lead(days, 0) != days:
                raise InputError(
                    f'{study.file}: windows.{name} is {days}. With training.step = "monthly", start each window on the '
                    "first day of a month and end it on the last day of one."
                )
        self.folder = require_no_link(claim_folder(study) / "prepared")
        self._file_indexes: dict[str, FileIndex] = {}
        self._current: dict[str, list[Days]] = {}
        self._compared: set[str] = set()
        self._labels: dict[tuple[str, Days], Labels] = {}

    def with_study(self, study: Study, seabed: Float32Array) -> "Store":
        """The same sources and files under other windows, with a seabed that is known already."""
        other = copy(self)
        other.study, other.seabed = study, seabed
        return other

    def daily(self, name: str, days: Days) -> Daily:
        """A source's harmonised fields."""
        return Daily.joined(self._by_year(YearStore.read, name, days), axis=0)

    def digest(self, name: str, days: Days) -> str:
        """A digest of those fields, without reading them."""
        return digest_json(self.contents(name, days).tolist())

    def contents(self, name: str, days: Days) -> Marks:
        """A mark of each day's values, which is 0 for a day that has none."""
        return np.concatenate(self._by_year(YearStore.contents, name, days))

    def labels(self, window: str, days: Days) -> Labels:
        """The support-verified Argo labels of some of a window's days."""
        if (window, days) not in self._labels:
            study = self.study.model_copy(update={"windows": self.study.windows.model_copy(update={window: days})})
            require_possible(labels := build_labels(study, window))
            self._labels[window, days] = labels
        return self._labels[window, days]

    @cached_property
    def background(self) -> Float32Array:
        """The background (calendar month, depth, lat, lon) as in-situ °C."""
        sources = {name: (self.origins[name], files.opened(ANY_YEAR)) for name, files in self._used(BACKGROUND).items()}
        return harmonised(BACKGROUND, sources, ANY_YEAR, replace(self.nodes, steps=MONTHLY)).values

    @cached_property
    def seabed(self) -> Float32Array:
        """The mean depth of the water around each node, in metres; 0 on land."""
        return seabed_on_nodes(self.study, self.nodes, self._known_sea())

    def simulated(self, names: Iterable[str]) -> bool:
        """Whether the study says that its data is simulated, or the files of any of these sources do."""
        return self.study.simulated or any(self.file_index(name).first.simulated for name in names)

    def last_day(self, name: str) -> date | None:
        """The newest day of a daily or monthly source."""
        return self.file_index(name).last_day

    def file_index(self, name: str) -> FileIndex:
        """A source's files."""
        if name not in self.origins:
            raise InputError(
                f"{self.study.file} declares no [{'' if name in (TARGET, BACKGROUND) else 'inputs.'}{name}]."
            )
        if name not in self._file_indexes:
            self._file_indexes[name] = FileIndex(
                self.study, self.origins[name], self.folder / f".{name}.json", skip_unreadable=self._skip_unreadable
            )
        return self._file_indexes[name]

    def raw(self, name: str, days: Days, nodes: Nodes) -> Raw | None:
        """A source's fields around some nodes, as the provider gridded them; ``None`` if no file has those days."""

        def read() -> Raw | None:
            files, origin = self.file_index(name).opened(days), self.origins[name]
            return read_raw(origin, as_grid(origin, files), days, nodes) if files else None

        return self._despite_faulty_files(read, {name: days})

    def update(self, wanted: dict[str, Days]) -> dict[str, int]:
        """Harmonise those of each source's days that are absent, stale or damaged, and count them."""
        return self._despite_faulty_files(lambda: self._update(wanted), wanted)

    def file_digests(self, name: str, days: Days) -> dict[Path, str]:
        """The SHA-256 of each file that an input's ``days`` draw on. Their stored fields are made to be those files'.

        A file's size and time do not show every edit. So each day's digests are remembered, and a stored day whose
        digests are not known is harmonised again for comparison.
        """
        return self._despite_faulty_files(lambda: self._file_digests(name, days), {name: days})

    def _despite_faulty_files(self, work: Callable[[], Stored], reads: dict[str, Days]) -> Stored:
        while True:
            try:
                with file_errors():
                    return work()
            except UNUSABLE:
                if not self._skip_unreadable or not any(self._passed_over(*each) for each in reads.items()):
                    raise

    def _passed_over(self, name: str, days: Days) -> bool:
        """Try each file that these days draw on and that is not needed, beside one that is. Whether any failed."""
        index, days, faults = self.file_index(name), self._with_gap(name, days), {}
        needed, files = index.serving(self.needed) if self.needed else [], index.serving(days)
        for file in files:
            if file not in needed:
                own = index.days_of(file, days)
                together = list(dict.fromkeys([(needed or files)[-1], *index.serving(own)]))
                try:
                    harmonised(name, {name: (self.origins[name], together)}, own, self.nodes)
                except UNUSABLE as error:
                    faults[file] = error
        if not needed and len(faults) == len(files):  # the source is wrong, and not some of its files
            return False
        for file, fault in faults.items():
            index.pass_over(file, fault)
        return bool(faults)

    def _update(self, wanted: dict[str, Days]) -> dict[str, int]:
        counts = dict.fromkeys(wanted, 0)
        due = {name: days for name, days in wanted.items() if not self._is_current(name, days)}
        if due:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(require_no_link(self.folder / ".preparing")):
                tasks = [task for name, days in due.items() for task in self._tasks(name, days)]
                for _, task in zip(
                    track(scheduler.map_tasks(Task.run, tasks, threads=True), "Harmonising", total=len(tasks)),
                    tasks,
                    strict=True,
                ):
                    counts[task.year_store.name] += len(task.keys)
        for name, days in due.items():
            self._current.setdefault(name, []).append(days)
        return counts

    def _file_digests(self, name: str, days: Days) -> dict[Path, str]:
        self.folder.mkdir(parents=True, exist_ok=True)
        index, steps, note = self.file_index(name), self.nodes.steps, self.folder / f".{name}.digests.json"
        digests = digest_paths(index.serving(self._with_gap(name, days)))
        with FileLock(require_no_link(self.folder / ".preparing")):
            stored = written_by_a_run(note) or {}
            known = stored["days"] if stored.get("digest") == digest_json(stored.get("days")) else {}
            now = {}
            for day in steps.pieces(days, 1):
                read = self._with_gap(name, day)
                contents = [digests[file] for file in index.serving(read)]
                now[str(day.first)] = [digest_json(index.marks(read)), digest_json(contents)]
            due, kept = self._due_and_kept(name, days)
            unsure = [each for each in kept if known.get(at := str(each[1].first)) != now[at]]
            is_edited = any(day in known and known[day][0] == own[0] and known[day] != own for day, own in now.items())
            tasks = (self._task(*each) for each in _joined(unsure))
            if is_edited or not all(list(scheduler.map_tasks(Task.is_as_stored, tasks, threads=True))):
                self._forget(name)
                require_no_link(note).unlink(missing_ok=True)
                is_edited = True
        if is_edited:  # its files may now serve other days
            return self._file_digests(name, days)
        self._update({name: days})
        if due or unsure:
            with FileLock(self.folder / ".preparing"):
                known |= now
                content = {"format": 1, "generator": "subsurf-audit", "days": known, "digest": digest_json(known)}
                write_text(require_no_link(note), json.dumps(content))
        return digests

    def _by_year(self, read: Callable[[YearStore, Days], Stored], name: str, days: Days) -> list[Stored]:
        def years() -> list[Stored]:
            self.update({name: days})
            return [read(year_store, share) for year_store, share in year_stores(self.folder, name, days, self.nodes)]

        try:
            return years()
        except Damaged:  # since this object last checked
            self._current.pop(name, None)
            return years()

    def _is_current(self, name: str, days: Days) -> bool:
        return any(done.first <= days.first and days.last <= done.last for done in self._current.get(name, ()))

    def _tasks(self, name: str, days: Days) -> list[Task]:
        """What is left to do. Stored days are trusted only if today's code makes the same of the first and the last."""
        due, kept = self._due_and_kept(name, days)
        if kept and name not in self._compared:
            if not all(self._task(*each).is_as_stored() for each in (kept[0], kept[-1])):
                self._forget(name)
                due = self._due_and_kept(name, days)[0]
            self._compared.add(name)
        for year_store in {year_store for year_store, *_ in due}:
            require_no_link_inside(year_store.path)
        return [self._task(*each) for each in due]

    def _due_and_kept(self, name: str, days: Days) -> tuple[list[_Keyed], list[_Keyed]]:
        """In each chunk, the run of days to harmonise; and each day that is stored, current and undamaged."""
        used, origin = self._used(name), self.origins[name]
        declared = [
            self.origins[each].source.model_dump(mode="json", exclude={*_UNSHAPING, "salinity"}) for each in used
        ]
        settings, steps = digest_json([VALUES_VERSION, declared, self.nodes.step]), self.nodes.steps
        due: list[_Keyed] = []
        kept: list[_Keyed] = []
        for year_store, share in year_stores(self.folder, name, days, self.nodes):
            year_store.restore(origin, simulated=self.simulated(used))
            single = list(steps.pieces(share, 1))
            shaping = ([each.marks(self._with_gap(name, day)) for each in used.values()] for day in single)
            keys = np.array([as_mark(digest_json([settings, marks])) for marks in shaping], dtype=np.uint64)
            is_current = keys == year_store.checked_keys(share)
            kept += [(year_store, single[at], keys[at : at + 1]) for at in np.flatnonzero(is_current)]
            stale = [single[at] for at in np.flatnonzero(~is_current)]
            for chunk in year_store.chunks(share):
                if own := [day for day in stale if chunk.overlaps(day)]:
                    span = Days(own[0].first, own[-1].last)
                    due.append((year_store, span, keys[steps.within(span, share)]))
        return due, kept

    def _task(self, year_store: YearStore, days: Days, keys: Marks) -> Task:
        read = self._with_gap(year_store.name, days)
        sources = {
            each: (self.origins[each], files.opened(read)) for each, files in self._used(year_store.name).items()
        }
        return Task(year_store, days, keys, sources, self.nodes)

    def _with_gap(self, name: str, days: Days) -> Days:
        """The days, and those before them from which a gap may be filled."""
        return self.nodes.steps.with_lead(days, self.nodes.steps.in_days(self.origins[name].max_gap_days))

    def _forget(self, name: str) -> None:
        """Clear every year of a source, and what is remembered of the days that its files serve."""
        for each in self._used(name):
            self._file_indexes.pop(each).forget()
        for store in (self.folder / name).glob("[0-9][0-9][0-9][0-9].zarr"):
            day = date(int(store.stem), 1, 1)
            for year_store, _ in year_stores(self.folder, name, Days(day, day), self.nodes):
                year_store.clear(year_store.year)
        self._current.pop(name, None)

    def _used(self, name: str) -> dict[str, FileIndex]:
        """The files of a source, and of the salinity that converts it."""
        self.file_index(name)
        return {each: self.file_index(each) for each in (name, self.origins[name].salinity) if each in self.origins}

    def _known_sea(self) -> np.ndarray:
        """Nodes at which an ocean input has a value: they tell elevation from depth where the file does not."""
        for name in self.origins:
            if name in ("sst", "sss", "sea_level", "current_u", "current_v"):
                first = next(iter(self.study.windows.declared().values())).first
                day = min(first, self.last_day(name) or first)
                if (sea := np.isfinite(self.daily(name, self.nodes.steps.step(day)).values[0])).any():
                    return np.asarray(sea)
        return np.ones(self.nodes.shape, dtype=bool)


def _joined(days: list[_Keyed]) -> Iterator[_Keyed]:
    """Single days in order, as runs of consecutive ones that lie in one chunk."""
    run: _Keyed | None = None
    for year_store, day, keys in days:
        follows = run and run[0].path == year_store.path and (day.first - run[1].last).days == 1
        if run and follows and len(list(year_store.chunks(span := Days(run[1].first, day.last)))) == 1:
            run = year_store, span, np.concatenate([run[2], keys])
        else:
            yield from [run] if run else []
            run = year_store, day, keys
    yield from [run] if run else []


def claim_folder(study: Study) -> Path:
    """The study's training folder. One that already holds other files is the user's, and is left alone."""
    folder = require_no_link(study.file.parent / study.training.folder)
    names = [entry.name for entry in folder.iterdir()] if folder.exists() else []
    if _MARKER not in names:
        if (study.file.parent / MANIFEST_NAME).exists() and folder.resolve().is_relative_to(
            study.file.parent.resolve()
        ):
            raise InputError(
                f"{study.file} is in a sealed bundle, and writing {folder} would break the seal. "
                "Copy the study out, to lie beside the bundle."
            )
        if names:
            raise InputError(f"{folder} holds files that subsurf-audit did not write. Set training.folder to another.")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _MARKER).touch()
    return folder
