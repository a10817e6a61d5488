"""One pass over the profiles. Levels are reduced to labels a batch at a time, and never held all at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from subsurf_audit.common.arrays import BoolArray, Float32Array, FloatArray, IntArray
from subsurf_audit.common.progress import track
from subsurf_audit.labels.interpolation import between_ends, bracket_ends, shared_valid_levels, within_gaps
from subsurf_audit.labels.levels import ADJUSTED, LEVEL_FIELDS, SALINITY_FIELDS, Arrays, Levels, assemble, join
from subsurf_audit.labels.plausible import impossible_levels
from subsurf_audit.labels.reasons import KEPT, screen
from subsurf_audit.labels.split import FloatSplit
from subsurf_audit.labels.truth import TruthSource
from subsurf_audit.scheduler import map_tasks
from subsurf_contracts import schemas
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_contracts.study import Study

Extras = Mapping[str, Callable[[Levels], FloatArray | Float32Array]]

BATCH_LEVELS = 1 << 18
_JOIN_EVERY = 512
_SHOWN = ("wmo", "cycle", "direction", "time", "lat", "lon", "mode", "position_flag", "time_flag")


class GrowableArray:
    """Rows of floats that grow in place. A list of batches would stay resident after it had been joined."""

    def __init__(self, *shape: int) -> None:
        self._bytes, self._rows, self._shape, self._single = bytearray(), 0, shape, False

    def add(self, rows: FloatArray | Float32Array) -> None:
        """Append a batch. Float32 stays as it is, at half the size."""
        self._single = np.asarray(rows).dtype == np.float32
        self._bytes += np.asarray(rows, dtype=np.float32 if self._single else float).tobytes()
        self._rows, self._shape = self._rows + len(rows), np.shape(rows)[1:]

    def view(self) -> FloatArray:
        """All the rows, without a copy."""
        return np.frombuffer(self._bytes, np.float32 if self._single else float).reshape(self._rows, *self._shape)


@dataclass
class Scan:
    """What the pass found. ``results`` and ``extras`` have a row for each profile that is not yet dropped."""

    profiles: list[Arrays] = field(default_factory=list)
    """Every profile that was read, with its ``file`` and the ``reason`` to drop it so far."""
    results: dict[str, GrowableArray] = field(default_factory=dict)
    levels: GrowableArray = field(default_factory=lambda: GrowableArray(2))
    """For the same rows, the count of valid levels and the sum of their pressures: enough to tell a true copy."""
    extras: dict[str, GrowableArray] = field(default_factory=dict)
    impossible: GrowableArray = field(default_factory=lambda: GrowableArray(4))
    """The rows of ``Labels.impossible_levels``, with a row of ``results`` for the profile."""
    passed_over: dict[str, list[Path]] = field(default_factory=dict)
    """The files that hold no profiles, by their kind."""


class Selection(NamedTuple):
    """The profiles of a window: its days and, under a split by float, its floats."""

    days: Days
    has_floats: Callable[[ArrayLike], BoolArray] = lambda ids: np.ones(np.shape(ids), dtype=bool)

    @classmethod
    def of(cls, study: Study, window: str | Days) -> "Selection":
        """What a window's name, or a span of days, stands for in ``study``."""
        if not isinstance(window, str):
            if study.split.by == "floats":
                raise InputError('The study holds out floats, so days alone name no window. Give one such as "fit".')
            return cls(window)
        if study.split.by == "floats":
            return cls(study.windows[window], partial(FloatSplit.of(study).belong_to, window))
        return cls(study.windows[window])


def scan(
    study: Study,
    window: Selection,
    source: TruthSource,
    files: Sequence[Path],
    extras: Extras,
    *,
    raw: bool = True,
    threads: bool = False,
) -> Scan:
    """Read ``files`` of ``source``, and interpolate each profile that the study admits.

    With ``threads``, other cores do that and the ``extras`` while the next batch is read.
    """
    found = Scan(
        results={name: GrowableArray(len(study.depths)) for name in ("values", "above", "below")},
        extras={name: GrowableArray(0) for name in extras},
    )
    with_raw = (extras and raw) or "R" in study.truth.modes
    wanted: tuple[str, ...] = LEVEL_FIELDS if with_raw else (*ADJUSTED, "pressure_error")
    if extras and study.layers:
        wanted += tuple(name for name in SALINITY_FIELDS if with_raw or name.startswith("adjusted"))

    def checked() -> Iterator[Levels]:
        for levels in _batches(_pieces(study, window, source, files, wanted, found)):
            schemas.validate(schemas.LEVELS, levels.table())
            yield levels

    for batch in map_tasks(partial(_reduce, study, extras), checked(), threads=threads, cluster=False):
        batch.impossible[:, 0] += len(found.levels.view())
        found.impossible.add(batch.impossible)
        found.levels.add(batch.levels)
        for kept, rows in ((found.results, batch.results), (found.extras, batch.extras)):
            for name, each in rows.items():
                kept[name].add(each)
    return found


class _Reduced(NamedTuple):
    """One batch's share of a :class:`Scan`."""

    results: dict[str, FloatArray]
    levels: FloatArray
    extras: dict[str, FloatArray | Float32Array]
    impossible: FloatArray


def _reduce(study: Study, extras: Extras, levels: Levels) -> _Reduced:
    casts = shared_valid_levels(levels, study.truth)
    ends = bracket_ends(casts, study.depths)
    brackets = between_ends(casts, study.depths, ends)
    totals = [np.bincount(casts.profile, weights, casts.profiles) for weights in (None, casts.pressure)]
    return _Reduced(
        {"values": within_gaps(brackets, study.depths, study.truth), "above": brackets.above, "below": brackets.below},
        np.stack(totals, axis=1, dtype=float),
        {name: extra(levels) for name, extra in extras.items()},
        impossible_levels(casts, ends, levels.profiles, study.quantity),
    )


def _pieces(
    study: Study, window: Selection, source: TruthSource, files: Sequence[Path], wanted: Sequence[str], found: Scan
) -> Iterator[tuple[Arrays, tuple[IntArray, Arrays]]]:
    recent: list[Arrays] = []
    excluded = np.array(list(study.truth.exclude), dtype=str)
    for number, path in enumerate(track(files, f"Reading {source.key}", total=len(files))):
        with source.open(path) as file:
            if isinstance(file, str):
                found.passed_over.setdefault(file, []).append(path)
                continue
            ids = file.profiles[source.resample_by]
            reason = screen(file.profiles, study, window.days, ~window.has_floats(ids), np.isin(ids, excluded))
            recent.append(file.profiles | {"reason": reason, "file": np.full(len(reason), number, dtype=np.int32)})
            if len(chosen := np.flatnonzero(reason == KEPT)):
                block = np.cumsum(file.sizes)[chosen] // (4 * BATCH_LEVELS)
                for rows in np.split(chosen, np.flatnonzero(np.diff(block)) + 1):
                    yield {name: file.profiles[name][rows] for name in _SHOWN}, file.read(rows, wanted)
        if len(recent) == _JOIN_EVERY:  # an array weighs far more than the one profile of a single-cycle file
            found.profiles.append(join(recent))
            recent.clear()
    found.profiles += recent


def _batches(pieces: Iterator[tuple[Arrays, tuple[IntArray, Arrays]]]) -> Iterator[Levels]:
    profiles: list[Arrays] = []
    parts: list[tuple[IntArray, Arrays]] = []
    size = 0
    for described, part in pieces:
        profiles.append(described)
        parts.append(part)
        size += int(part[0].sum()) + len(part[0])
        if size >= BATCH_LEVELS:
            yield assemble(join(profiles), parts)
            profiles, parts, size = [], [], 0
    if parts:
        yield assemble(join(profiles), parts)
