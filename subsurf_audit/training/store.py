"""The prepared fields. A day is harmonised when it is first needed, and again only if what shaped it has changed."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from filelock import FileLock

from subsurf_audit import scheduler
from subsurf_audit.common.arrays import Float32Array
from subsurf_audit.common.progress import track
from subsurf_audit.grids import Grid
from subsurf_audit.labels import Labels, build_labels
from subsurf_audit.training.bathymetry import seabed_on_nodes
from subsurf_audit.training.deliveries import Deliveries
from subsurf_audit.training.harmonising import Daily, harmonise
from subsurf_audit.training.nodes import Nodes, pieces, with_lead, within
from subsurf_audit.training.raw import SALINITY, TARGET, Origin, Raw, open_origin, origins, read_raw
from subsurf_audit.training.shelves import FORMAT, Marks, Shelf, as_mark, shelves
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError, file_errors
from subsurf_contracts.study import Study
from subsurf_manifests import MANIFEST_NAME, digest_json

_MARKER = ".subsurf-audit"
_UNSHAPING = {"path", "product", "latency_days", "ingests_truth", "uses_later_days"}


@dataclass(frozen=True, eq=False)
class _Task:
    """Some days of one chunk. It holds no open file, so it can run on another machine."""

    shelf: Shelf
    days: Days
    keys: Marks
    sources: dict[str, tuple[Origin, Grid | list[Path]]]
    nodes: Nodes

    def run(self) -> None:
        # In a context of its own, so that no task draws a progress bar beside that of the whole.
        Context().run(self._run)

    def _run(self) -> None:
        @cache
        def grid(name: str) -> Grid:
            origin, files = self.sources[name]
            return files if isinstance(files, Grid) else open_origin(origin, files)

        def read(name: str, days: Days) -> Raw | None:
            origin, files = self.sources[name]
            return read_raw(origin, grid(name), days, self.nodes) if files else None

        origin = self.sources[self.shelf.name][0]
        self.shelf.write(self.days, harmonise(origin, read, self.days, self.nodes), self.keys)


class Store:
    """A study's sources on its nodes. A source's files are not looked for until it is asked for."""

    def __init__(self, study: Study) -> None:
        self.study, self.nodes, self.origins = study, Nodes.of(study), origins(study)
        self.folder = claim_folder(study) / "prepared"
        self._deliveries: dict[str, Deliveries] = {}
        self._current: dict[str, list[Days]] = {}
        self._labels: dict[Days, Labels] = {}

    def daily(self, name: str, days: Days) -> Daily:
        """A source's harmonised fields."""
        self.update({name: days})
        years = [shelf.read(share, ages=name != TARGET) for shelf, share in shelves(self.folder, name, days)]
        ages = [year.age for year in years if year.age is not None]
        return Daily(np.concatenate([year.values for year in years]), np.concatenate(ages) if ages else None)

    def digest(self, name: str, days: Days) -> str:
        """A digest of those fields, without reading them."""
        return digest_json(self.contents(name, days).tolist())

    def contents(self, name: str, days: Days) -> Marks:
        """A mark of each day's values, which is 0 for a day that has none."""
        self.update({name: days})
        return np.concatenate([shelf.marks(share)[:, 1] for shelf, share in shelves(self.folder, name, days)])

    def labels(self, days: Days) -> Labels:
        """The support-verified Argo labels."""
        if days not in self._labels:
            self._labels[days] = build_labels(self.study, days)
        return self._labels[days]

    @cached_property
    def seabed(self) -> Float32Array:
        """The mean depth of the water around each node, in metres; 0 on land."""
        return seabed_on_nodes(self.study, self.nodes, self._known_sea())

    def simulated(self, names: Iterable[str]) -> bool:
        """Whether the study says that its data is simulated, or the files of any of these sources do."""
        return self.study.simulated or any(self.deliveries(name).first.simulated for name in names)

    def last_day(self, name: str) -> date | None:
        """The newest day of a daily source."""
        return self.deliveries(name).last_day

    def deliveries(self, name: str) -> Deliveries:
        """A source's files."""
        if name not in self.origins:
            raise InputError(f"{self.study.file} declares no [{'' if name == TARGET else 'inputs.'}{name}].")
        if name not in self._deliveries:
            self._deliveries[name] = Deliveries(self.study, self.origins[name], self.folder / f".{name}.json")
        return self._deliveries[name]

    @file_errors()
    def update(self, wanted: dict[str, Days]) -> dict[str, int]:
        """Harmonise those of each source's days that are absent or stale, and count them."""
        counts = dict.fromkeys(wanted, 0)
        due = {name: days for name, days in wanted.items() if not self._is_current(name, days)}
        if due:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".preparing"):
                tasks = [task for name, days in due.items() for task in self._tasks(name, days)]
                for task in track(_done(tasks), "Harmonising", total=len(tasks)):
                    counts[task.shelf.name] += len(task.keys)
        for name, days in due.items():
            self._current.setdefault(name, []).append(days)
        return counts

    def _is_current(self, name: str, days: Days) -> bool:
        return any(done.first <= days.first and days.last <= done.last for done in self._current.get(name, ()))

    def _tasks(self, name: str, days: Days) -> Iterator[_Task]:
        used = {each: self.deliveries(each) for each in (name, SALINITY) if each == name or self._converts(name)}
        origin = self.origins[name]
        declared = [
            self.origins[each].source.model_dump(mode="json", exclude={*_UNSHAPING, "salinity"}) for each in used
        ]
        settings, lead = digest_json([FORMAT, declared, self.nodes.step]), origin.max_gap_days
        for shelf, share in shelves(self.folder, name, days):
            shelf.create(origin, self.nodes, simulated=self.simulated(used))
            shaping = ([each.marks(with_lead(day, lead)) for each in used.values()] for day in pieces(share, 1))
            keys = np.array([as_mark(digest_json([settings, marks])) for marks in shaping], dtype=np.uint64)
            stale = [share.first + timedelta(int(at)) for at in np.flatnonzero(keys != shelf.marks(share)[:, 0])]
            for chunk in shelf.chunks():
                if own := [day for day in stale if chunk.first <= day <= chunk.last]:
                    span = Days(own[0], own[-1])
                    sources = {each: (self.origins[each], used[each].opened(with_lead(span, lead))) for each in used}
                    yield _Task(shelf, span, keys[within(span, share)], sources, self.nodes)

    def _converts(self, name: str) -> bool:
        return name == TARGET and SALINITY in self.origins

    def _known_sea(self) -> np.ndarray:
        """Nodes at which an ocean input has a value: they tell elevation from depth where the file does not."""
        for name in self.origins:
            if name not in (TARGET, SALINITY, "wind_u", "wind_v"):
                first = next(iter(self.study.windows.declared().values())).first
                day = min(first, self.last_day(name) or first)
                if (sea := np.isfinite(self.daily(name, Days(day, day)).values[0])).any():
                    return np.asarray(sea)
        return np.ones(self.nodes.shape, dtype=bool)


def claim_folder(study: Study) -> Path:
    """The study's training folder. One that already holds other files is the user's, and is left alone."""
    folder = study.file.parent / study.training.folder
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


def _done(tasks: list[_Task]) -> Iterable[_Task]:
    """Run the tasks on Dask: on threads here, or on the cluster of ``scheduler.use_scheduler``."""
    if not tasks:
        return
    try:
        from dask.base import compute
        from dask.delayed import delayed
        from dask.system import CPU_COUNT
    except ImportError as error:
        raise InputError("Preparing fields needs Dask. Install it with: pip install 'subsurf-audit[dask]'") from error
    at_once = max(scheduler.task_count(), 8 * CPU_COUNT)
    for start in range(0, len(tasks), at_once):
        # Dask's own pool works on after an error. Its threads would then write without the lock, and be in the netCDF
        # library, which is not thread-safe, when the caller next uses it.
        with ThreadPoolExecutor(CPU_COUNT) as pool:
            compute(*(delayed(task.run, pure=False)() for task in tasks[start : start + at_once]), pool=pool)
        yield from tasks[start : start + at_once]
