"""``python -m benchmarks.input_gates WINDOW STUDY...``: how often the gates on inputs refuse, rightly and wrongly.

Limits are fitted on each study's fit window. Every field of ``WINDOW`` (or of ``after``, all that follows the fit
window) is then judged as it is, and faults are planted in the histories of a few days. No label is read. With
``mekunu`` in place of the arguments, the real SST under ``SUBSURF_REAL_DATA`` is judged through that cyclone.
"""

import os
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from subsurf_audit.training import TARGET, Daily, Store, TrainingData
from subsurf_contracts.base import Days
from subsurf_contracts.loading import load_study
from subsurf_contracts.study import Study
from subsurf_pipeline.climatology import HarmonicFit
from subsurf_pipeline.gates import inputs, judge
from subsurf_pipeline.statistics import Statistics
from subsurf_pipeline.training import input_limits
from subsurf_pipeline.training.input_limits import fit_limits, fit_seasons, fixed_limits, with_seasons
from subsurf_pipeline.training.resemblance import measure

Fields = dict[str, np.ndarray]
_DAYS_WITH_FAULTS = 6
_SHIFTS = {"sst": 3, "sss": 2, "sea_level": 0.8}
_SMALL_SHIFTS = {"sst": 1.5, "sss": 1, "sea_level": 0.15}
"""In °C, psu and m."""
_DEGREES_OFF = 3
_SIDES = ("south", "north", "west", "east")
_FACTORS = {"sea_level": 0.01, "current_u": 0.01, "current_v": 0.01, "wind_u": 3.6, "wind_v": 3.6}
_PAIRS = (("wind_u", "wind_v"), ("current_u", "current_v"))


@dataclass(frozen=True)
class _Held:
    """The inputs of some days, in memory."""

    store: Store
    days: Days
    values: Fields
    ages: Fields

    def __getattr__(self, name: str) -> object:
        return getattr(self.store, name)

    def daily(self, name: str, days: Days) -> Daily:
        at = self.store.nodes.steps.within(days, self.days)
        return Daily(self.values[name][at], self.ages[name][at])


def _held(store: Store, days: Days) -> _Held:
    read = {name: store.daily(name, days) for name in store.study.inputs}
    return _Held(store, days, *({name: each[at] for name, each in read.items()} for at in (0, 1)))


def _statistics(data: TrainingData) -> Statistics:
    """The inputs' part of what training fits."""
    fit, arrays = data["fit"], {}
    for name, values in fit.surface().items():
        harmonics = HarmonicFit(data.study.training.harmonics)
        harmonics.add(values.to_numpy(), data.steps.day_of_year(data.steps.each(fit.days)))
        arrays[f"climatology.{name}"], arrays[f"scale.{name}"] = harmonics.solve()
    return Statistics(arrays | {f"climatology.{TARGET}": arrays["climatology.sst"][:, None]})


def _faults(names: tuple[str, ...]) -> Iterator[tuple[str, str, Callable[[Fields], Fields]]]:
    pairs = [pair for pair in _PAIRS if set(pair) <= set(names)]
    for name in names:
        if name in _SHIFTS:
            yield "shift", name, lambda fields, name=name: {name: fields[name] + _SHIFTS[name]}
        if name in _FACTORS:
            yield "unit", name, lambda fields, name=name: {name: fields[name] * _FACTORS[name]}
            yield "sign", name, lambda fields, name=name: {name: -fields[name]}
        yield "flipped grid", name, lambda fields, name=name: {name: fields[name][:, ::-1]}
        yield "frozen", name, lambda fields, name=name: {name: fields[name][:1] + 0 * fields[name]}
    for u, v in pairs:
        yield "unit", f"{u[:-2]} in knots", lambda fields, u=u, v=v: {u: fields[u] * 1.944, v: fields[v] * 1.944}
        yield "sign", f"both of {u[:-2]}", lambda fields, u=u, v=v: {u: -fields[u], v: -fields[v]}
        yield "components", u[:-2], lambda fields, u=u, v=v: {u: fields[v], v: fields[u]}


def _smaller_faults(held: _Held) -> Iterator[tuple[str, str, np.ndarray]]:
    steps, nodes = held.nodes.steps, round(_DEGREES_OFF / held.study.resolution)
    for name, values in held.values.items():
        if name in _SMALL_SHIFTS:
            yield "small shift", name, values + _SMALL_SHIFTS[name]
        # The edge is repeated, as the fields hold nothing from beyond the region.
        yield "longitudes off", name, np.pad(values, ((0, 0), (0, 0), (nodes, 0)), "edge")[..., :-nodes]
        for months in (1, 6):
            back = months if steps.monthly else round(months * 30.4)
            earlier = Days(steps.step(held.days.first, -back).first, steps.step(held.days.last, -back).last)
            yield f"{months} months old", name, held.store.daily(name, earlier).values


class _Gates:
    """With a study's sealed limits, and with the fixed ones of a released bundle."""

    def __init__(self, study: Study) -> None:
        self.store = Store(study)
        data = TrainingData(self.store)
        statistics, seasons = _statistics(data), fit_seasons(data)
        self.usual = {
            "sealed": with_seasons(statistics, seasons) if seasons.arrays else statistics,
            "fixed": statistics,
        }
        self.limits = {"sealed": fit_limits(data, self.usual["sealed"]), "fixed": fixed_limits(data)}

    def refusals(self, held: _Held) -> dict[str, list[str]]:
        data = TrainingData(held)
        measures = {usual: measure(data, usual, held.days) for usual in set(self.usual.values())}
        starts = data.steps.each(held.days)
        cases = {
            kind: inputs.MeasuredInputs(data.study, starts, measures[self.usual[kind]], limits, kind == "sealed")
            for kind, limits in self.limits.items()
        }
        outcomes = {kind: judge(inputs.REQUIREMENTS, case) for kind, case in cases.items()}
        assert all(each.status != "missing" for own in outcomes.values() for each in own), outcomes
        return {kind: [each.message for each in own if each.status == "failed"] for kind, own in outcomes.items()}

    def print_healthy(self, days: Days) -> None:
        for kind, messages in self.refusals(_held(self.store, days)).items():
            print(f"  {days}, {self.store.nodes.steps.count(days)} fields, {kind} limits: {messages or 'no refusal'}")

    def print_faults(self, days: Days, *, between: bool) -> None:
        """The faults' days are evenly spread from the first to the last or, with ``between``, midway between those."""
        steps, counts = self.store.nodes.steps, {"faults": Counter(), "smaller faults": Counter()}
        spread = np.linspace(0, steps.count(days) - 1, _DAYS_WITH_FAULTS)
        chosen = (spread[1:] + spread[:-1]) / 2 if between else spread
        missed = {(size, kind): Counter() for size in counts for kind in self.limits}
        for day in steps.each(days)[chosen.astype(int)].tolist():
            held = _held(self.store, steps.with_lead(steps.step(day), self.store.study.training.history - 1))
            for size, fault, what, when, faulty in self._planted(held):
                counts[size][fault] += 1
                for kind, messages in self.refusals(faulty).items():
                    missed[size, kind][fault, what, when] += not messages
        for (size, kind), misses in missed.items():
            listing = "; ".join(f"{' '.join(key)} {count}" for key, count in misses.items() if count)
            planted = counts[size].total()
            print(f"  {kind} limits refuse {planted - misses.total()} of {planted} {size}. Missed: {listing}")
        print(f"  planted: {dict(counts['faults'] + counts['smaller faults'])}")

    def _planted(self, held: _Held) -> Iterator[tuple[str, str, str, str, _Held]]:
        steps = self.store.nodes.steps
        spans = {"throughout": slice(None), "at the end": slice(-1 if steps.monthly else -5, None)}
        for fault, what, make in _faults(self.store.study.input_names):
            for when, at in spans.items():
                if steps.monthly and fault == "frozen" and when != "throughout":
                    continue  # a single field repeats nothing
                values = dict(held.values)
                for name, wrong in make({name: each[at] for name, each in values.items()}).items():
                    values[name] = values[name].copy()
                    values[name][at] = wrong
                yield "faults", fault, what, when, replace(held, values=values)
        for fault, name, wrong in _smaller_faults(held):
            yield "smaller faults", fault, name, "throughout", replace(held, values=held.values | {name: wrong})


def _mekunu(scratch: Path) -> None:
    """The cyclone crossed the Arabian Sea from 21 to 27 May 2018. The limits are those of the forty days before it."""
    path = Path(os.environ["SUBSURF_REAL_DATA"], "grids/basin/oisst_v2_2018/*.nc")
    regions = {"the basin": (5, 30, 45, 105), "the Arabian Sea": (5, 25, 50, 75), "the track alone": (8, 18, 52, 60)}
    for number, (name, box) in enumerate(regions.items()):
        tables = {
            "region": dict(zip(_SIDES, box, strict=True)),
            "resolution": 0.25,
            "depths": [0, 100],
            "windows": {"fit": ["2018-04-10", "2018-05-19"], "test": ["2018-05-20", "2018-06-12"]},
            "truth.argo": "unread",
            "inputs.sst": {"path": str(path), "variable": "sst", "time": "daily"},
            "training": {"harmonics": 0, "folder": str(number)},
        }
        print(name)
        study = load_study(tables, folder=scratch)
        _Gates(study).print_healthy(study.windows["test"])
        print(f"{name}, with limits as tight as after a fit window of many years")
        with patch.object(input_limits, "_slack", lambda _: 1.0):
            _Gates(study).print_healthy(study.windows["test"])


def main() -> None:
    """Print both rates for each study."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("window")
    parser.add_argument("studies", nargs="*")
    parser.add_argument("--between", action="store_true", help="plant the faults midway between the usual days")
    parser.add_argument("--region", nargs=4, type=float, metavar=_SIDES, help="a part of the study's own")
    given = parser.parse_intermixed_args()
    if given.window == "mekunu":
        with TemporaryDirectory() as scratch:
            _mekunu(Path(scratch))
    for file in given.studies:
        study = load_study(file)
        if given.region:
            folder = "-".join([study.training.folder, *map(str, given.region)])
            study = study.replace({"region": dict(zip(_SIDES, given.region, strict=True)), "training.folder": folder})
        gates = _Gates(study)
        after = Days(study.windows["fit"].end, gates.store.last_day("sst"))
        print(study.name)
        gates.print_healthy(days := after if given.window == "after" else study.windows[given.window])
        gates.print_faults(days, between=given.between)


if __name__ == "__main__":
    main()
