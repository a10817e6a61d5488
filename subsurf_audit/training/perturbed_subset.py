"""A small cut of a study's own raw data, in memory, that an experiment can change before it is harmonised."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from hashlib import sha256
from itertools import chain

import numpy as np
import pandas as pd
from scipy import ndimage

from subsurf_audit.common.arrays import Float32Array
from subsurf_audit.common.steps import DAILY
from subsurf_audit.labels import FloatSplit, Labels
from subsurf_audit.training.data import TrainingData
from subsurf_audit.training.harmonising import Daily, harmonise
from subsurf_audit.training.nodes import Nodes
from subsurf_audit.training.raw import TARGET, Raw
from subsurf_audit.training.store import Store
from subsurf_contracts.base import Days
from subsurf_contracts.errors import ContractError
from subsurf_contracts.study import Study

NO_DAY = Days(date.min, date.min)
_FIT_DAYS = 366
_OTHER_DAYS = 12
_PROFILES_A_DAY = 2
_FLOATS_A_WINDOW = 3


@dataclass(frozen=True, eq=False)
class PerturbedSubset:
    """A few nodes in open water, the last year of the fit window and the first days of each later one.

    Its labels are invented, so that there are always some to change, wherever the floats went.
    """

    store: Store
    study: Study
    nodes: Nodes
    seabed: Float32Array
    box: tuple[slice, slice]
    """Its rows and columns in the whole grid."""
    kept: Days | None = None
    """If given, every raw field and label that serves none of these days is changed."""
    other_labels: bool | str = False
    """Every label is changed or, given the name of a window, those of its floats."""
    surface_only: bool = False
    """The target and the labels are gone."""
    _raw: dict[str, list[Raw]] = field(default_factory=dict)
    _daily: dict[tuple[str, Days, Days | None], Daily] = field(default_factory=dict)

    @classmethod
    def of(cls, store: Store, *, side: int | None = 8) -> "PerturbedSubset":
        """The miniature of ``side`` × ``side`` nodes, or of the whole grid."""
        study, nodes = store.study, store.nodes
        rows, columns = _open_water(store.seabed, nodes, side) if side else (slice(None), slice(None))
        nodes = replace(nodes, lat=nodes.lat[rows], lon=nodes.lon[columns])
        other = 2 if nodes.steps.monthly else _OTHER_DAYS
        windows = {
            name: Days(days.first, min(days.last, nodes.steps.step(days.first, other - 1).last))
            for name, days in study.windows.declared().items()
        }
        fit = study.windows["fit"]
        windows["fit"] = nodes.steps.with_lead(Days(max(fit.first, fit.end - timedelta(_FIT_DAYS)), fit.last), 0)
        # One year may have holes that the study's other years fill.
        lenient = {"min_cover": 0.0, "harmonics": min(study.training.harmonics, 1)}
        small = {
            "region": nodes.region,
            "windows": study.windows.model_copy(update=windows),
            "training": study.training.model_copy(update=lenient),
        }
        return cls(store, study.model_copy(update=small), nodes, store.seabed[rows, columns], (rows, columns))

    @property
    def day(self) -> date:
        """The last day of a step to predict, in the middle of the first window after the fit window."""
        days = next(days for name, days in self.study.windows.declared().items() if name != "fit")
        return self.nodes.steps.step(days.first, 0 if self.nodes.steps.monthly else DAILY.count(days) // 2).last

    @property
    def background(self) -> Float32Array:
        self._require_subsurface("the background's files")
        return self.store.background[..., *self.box]

    def data(
        self, *, kept: Days | None = None, other_labels: bool | str = False, surface_only: bool = False
    ) -> TrainingData:
        """The data as a training loop sees it, with a change or without."""
        return TrainingData(replace(self, kept=kept, other_labels=other_labels, surface_only=surface_only))

    def daily(self, name: str, days: Days) -> Daily:
        if name == TARGET:
            self._require_subsurface("the dense target")
        if (request := (name, days, self.kept)) not in self._daily:
            self.store.file_index(name)  # refuses a source that the study does not declare
            self._daily[request] = harmonise(self.store.origins[name], self._read, days, self.nodes)
        values, age = self._daily[request]
        return Daily(values.copy(), age)

    def digest(self, name: str, days: Days) -> str:
        return sha256(self.daily(name, days).values.tobytes()).hexdigest()

    def labels(self, window: str, days: Days) -> Labels:
        self._require_subsurface("Argo")
        nodes, time = self.nodes, np.repeat(DAILY.each(days), _PROFILES_A_DAY)
        random = np.random.default_rng(days.first.toordinal())
        lat, lon = (random.uniform(axis[0], axis[-1], len(time)) for axis in (nodes.lat, nodes.lon))
        values = 4 + 24 * np.exp(-nodes.depths / 250) + random.normal(size=(len(time), len(nodes.depths)))
        split = FloatSplit.of(self.study)
        ids = np.resize(_some_floats(split) if self.study.split.by == "floats" else ["0"], len(time))
        of_changed_floats = np.array([self.other_labels in (True, split.window_of(each)) for each in ids.tolist()])
        values[self._is_changed(time) | of_changed_floats] += 5
        profiles = pd.DataFrame({"wmo": ids, "cycle": np.arange(len(time)), "direction": "A", "lat": lat, "lon": lon})
        profiles = profiles.assign(time=time.astype("datetime64[s]"), mode="D", seabed=nodes.depths[-1], file="")
        if self.study.split.by == "floats":  # by the call that chooses the real ones
            own = split.belong_to(window, ids)
            profiles, values = profiles[own].reset_index(drop=True), values[own]
        at, kept = np.broadcast_to(nodes.depths, values.shape), np.full(values.shape, -1, dtype=np.int8)
        return Labels(profiles, nodes.depths, values, at, at, kept, profiles.iloc[:0], {}, (), {})

    def _require_subsurface(self, what: str) -> None:
        if self.surface_only:
            raise ContractError(f"Inference read {what}, which lies below the surface")

    def _is_changed(self, days: np.ndarray) -> np.ndarray:
        if self.kept is None:
            return np.zeros(len(days), dtype=bool)
        return np.asarray((days < np.datetime64(self.kept.first)) | (days > np.datetime64(self.kept.last)))

    def _read(self, name: str, days: Days) -> Raw | None:
        if (whole := self._covering(name, days)) is None:
            return None
        raw = whole.on(days)
        if self.store.origins[name].source.time == "daily":
            # By the file's own stamp: the matching of fields to days is itself on trial.
            changed = self._is_changed(raw.stamps.astype("datetime64[D]"))
        else:
            changed = ~whole.serves[~self._is_changed(DAILY.each(whole.days))].any(axis=0)
            changed = changed[np.isin(whole.stamps, raw.stamps)]
        # A pattern that follows from the stamp and the cell, so that a field changes alike in every read of it.
        hours = raw.stamps[changed].astype("datetime64[h]").astype(float)[:, None, None, None]
        pattern = 1.5 + np.sin(0.37 * hours + 1.3 * raw.lat[:, None] + 0.9 * raw.lon)
        raw.values[changed] += pattern * (0.3 + 0.005 * np.abs(raw.values[changed]))
        return raw

    def _covering(self, name: str, days: Days) -> Raw | None:
        """Read once for all experiments, with enough days around the fit window to serve most of their requests."""
        for held in self._raw.setdefault(name, []):
            if held.days.first <= days.first and days.last <= held.days.last:
                return held
        origin, fit = self.store.origins[name], self.study.windows["fit"]
        steps, history = self.nodes.steps, self.study.training.history
        later = steps.with_lead(Days(fit.first, fit.last + timedelta(2 * _OTHER_DAYS)), 0)
        usual = steps.with_lead(later, history + steps.in_days(origin.max_gap_days))
        span = usual if usual.first <= days.first and days.last <= usual.last else days
        if (raw := self.store.raw(name, span, self.nodes)) is None:
            return None
        if origin.source.time == "daily" and origin.max_gap_days:
            # A gap filled from the wrong side shows only where there is a gap, so some are made.
            holed = np.isin(raw.stamps.astype("datetime64[D]"), np.array([*fit, self.day], dtype="datetime64[D]"))
            raw.values[holed, :, : len(raw.lat) // 2] = np.nan
        self._raw[name].append(raw)
        return raw


def _some_floats(split: FloatSplit) -> list[str]:
    """A few ids of each window: those that it lists, or invented ones that its share draws."""
    found: dict[str, list[str]] = {}
    for wmo in chain(*map(sorted, split.listed.values()), map(str, range(1_000_000, 1_002_000))):
        found.setdefault(split.window_of(wmo), []).append(wmo)
    return [wmo for ids in found.values() for wmo in np.resize(ids, _FLOATS_A_WINDOW).tolist()]


def _open_water(seabed: Float32Array, nodes: Nodes, side: int) -> tuple[slice, slice]:
    """The box in which the most depths are in water."""
    rows, columns = (min(side, size) for size in nodes.shape)
    wet = ndimage.uniform_filter(
        np.minimum(seabed, nodes.depths[-1] + 1).astype(float), (rows, columns), mode="constant"
    )
    row, column = np.unravel_index(wet.argmax(), wet.shape)
    row, column = (
        min(max(row - rows // 2, 0), len(wet) - rows),
        min(max(column - columns // 2, 0), wet.shape[1] - columns),
    )
    return slice(row, row + rows), slice(column, column + columns)
