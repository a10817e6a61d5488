"""The labels of a study's window, with the account of all that was dropped."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.common.spilling import release_spilled
from subsurf_audit.labels.reasons import KEPT, ROW_REASONS, Codes
from subsurf_audit.scheduler import map_tasks
from subsurf_contracts.protocol import depth_key
from subsurf_contracts.quantities import TEMPERATURE, ScoredQuantity

Result = TypeVar("Result")

_BLOCK_ROWS = 125_000
_ALL = slice(0, None)


@dataclass(frozen=True, eq=False)
class Labels:
    """The study's quantity, such as in-situ temperature in °C, for P profiles at K depths."""

    profiles: pd.DataFrame
    """The profiles that keep a label, sorted: wmo, cycle, direction, time, lat, lon, mode, seabed, file.

    A negative cycle stands in where the file gives none, or gives no float id, in which case wmo is empty.
    """
    depths: FloatArray
    values: FloatArray
    """(P, K), NaN where there is no label."""
    depth_above: FloatArray
    """(P, K): the nearest valid level at or above each depth, in metres."""
    depth_below: FloatArray
    row_reasons: Codes
    """(P, K): an index into ``ROW_REASONS``, or -1 where there is a label."""
    dropped_profiles: pd.DataFrame
    """Every profile that was read and not kept: wmo, cycle, direction, time, lat, lon, file, reason."""
    extras: dict[str, FloatArray]
    files: tuple[Path, ...]
    """The files that were opened."""
    passed_over: dict[str, int]
    """For each kind of file that holds no core profiles, how many there were."""
    notices: tuple[str, ...] = ()
    """What a reader of the scores should know about the measured profiles, in whole sentences."""
    resample_by: str = "wmo"
    """The column of ``profiles`` that names its independent units, which for Argo are floats."""
    noun: str = "float"
    """What messages call one of those units."""
    quantity: ScoredQuantity = TEMPERATURE
    impossible_levels: FloatArray = field(default_factory=lambda: np.empty((0, 4)))
    """A row for each measured level that no sea has and that a label is made from: the label's row and column in
    ``values``, and the level's depth and reading."""

    @cached_property
    def clusters(self) -> tuple[IntArray, list[str]]:
        """The independent units that bounds resample: each profile's as a number from 0, and the id of each number."""
        numbers, ids = pd.factorize(self.profiles[self.resample_by], sort=True)
        return np.asarray(numbers, dtype=np.int64), ids.tolist()

    @cached_property
    def ranges(self) -> tuple[FloatArray, FloatArray]:
        """The least and the greatest label at each depth; NaN where it has none."""
        return np.fmin.reduce(self.values, axis=0), np.fmax.reduce(self.values, axis=0)

    def blocks(self) -> Iterator[slice]:
        """Ranges of profiles whose rows are few enough to work on at once. There is always at least one."""
        step = max(1, _BLOCK_ROWS // len(self.depths))
        for start in range(0, max(len(self.profiles), 1), step):
            yield slice(start, start + step)
            release_spilled()

    def map_blocks(self, work: Callable[[slice], Result]) -> Iterator[Result]:
        """``work`` on each of the :meth:`blocks` in order, on all cores."""
        return map_tasks(work, self.blocks(), threads=self.values.size > _BLOCK_ROWS, cluster=False)

    def rows(self, block: slice = _ALL) -> pd.DataFrame:
        """One row a label of ``profiles[block]``, with its bracket and its profile's columns."""
        profile, level = np.nonzero(self.row_reasons[block] == KEPT)
        at = (profile + block.start, level)
        own = {
            "profile": at[0],
            "depth": self.depths[level],
            "label": self.values[at],
            "depth_above": self.depth_above[at],
            "depth_below": self.depth_below[at],
        }
        return pd.concat([pd.DataFrame(own), self.profiles.take(at[0]).reset_index(drop=True)], axis=1)

    def dropped_rows(self, block: slice = _ALL) -> pd.DataFrame:
        """One row for each depth at which one of ``profiles[block]`` has no label: profile, depth, reason."""
        codes = self.row_reasons[block]
        profile, level = np.nonzero(codes != KEPT)
        reason = pd.array(ROW_REASONS, dtype="str").take(codes[profile, level])
        return pd.DataFrame({"profile": profile + block.start, "depth": self.depths[level], "reason": reason})

    def dropped_row_counts(self) -> dict[str, dict[str, int]]:
        """How many rows each reason dropped at each depth. Zeros are left out."""
        counts = {reason: (self.row_reasons == code).sum(axis=0) for code, reason in enumerate(ROW_REASONS)}
        return {
            reason: {depth_key(depth): int(count) for depth, count in zip(self.depths, each, strict=True) if count}
            for reason, each in counts.items()
            if each.any()
        }
