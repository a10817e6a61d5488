"""``python -m benchmarks.monitoring [PART...]``: the monitor's false alarms, and how soon it catches a fall.

The parts are ``alarms``, ``delays``, ``in_order``, ``weather`` and ``whole``, and the tables go in docs/monitoring.md.
Rows on real errors need ``SUBSURF_REAL_DATA``. The test has no constant that was chosen on these draws: change none
for what they show.
"""

import os
import sys
import time
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import xarray as xr

from benchmarks.honest_models import Surface
from benchmarks.markdown import print_head, print_row
from benchmarks.real_errors import FOLDS, _with_models
from benchmarks.real_findings import atlas_evidence
from subsurf_audit import load_study, monitor
from subsurf_audit.harness.running import opened
from subsurf_audit.monitoring.skill import Skill, SumsByFloat, bounded_skill, can_be_bounded, looks, mean_rmses, pooled
from subsurf_audit.scoring.bounds import FloatSums, float_sums
from subsurf_audit.simulate import Ocean, Size, climatology, launch, model, write_argo, write_audit_study
from subsurf_contracts.base import Days
from subsurf_contracts.protocol import BoundRules, Require

HEALTHY_YEARS, FALLING_YEARS, OCEANS = 200, 60, 200
FLEETS = ((60, "week"), (25, "week"), (25, "month"))
DECLARED, FALLS = 0.1, (0.2, 0.3, 0.5, 1.0)
DAYS = {"week": 7, "month": 30.4}
RULES = BoundRules()
WATCHED = Days(date(2024, 1, 1), date(2024, 12, 29))
SEAS = {
    "north Indian": ("argo/daily", (5, 30, 45, 105), date(2023, 1, 1), date(2025, 12, 31), "indian"),
    "tropical Atlantic": ("skill/atlantic/argo", (-15, 15, -55, 15), date(2005, 1, 1), date(2018, 12, 31), "atlantic"),
}


class Errors(NamedTuple):
    """Squared errors by profile, sorted by float and then by cycle."""

    floats: np.ndarray
    time: np.ndarray
    sums: FloatSums

    def skill(self):
        """That of a fleet in which every float is as likely as any other."""
        weight = 1 / np.bincount(self.floats)[self.floats, None]
        ours, theirs = mean_rmses(FloatSums(*(weight * each for each in _columns(self.sums))))
        return 1 - (ours / theirs) ** 2


def _columns(sums):
    return sums.rows, sums.candidate, sums.comparator


def errors_of(floats, times, sums):
    kept = sums.rows.any(axis=1)
    return Errors(np.unique(floats[kept], return_inverse=True)[1], times[kept], sums.take(kept))


def errors_in(audit):
    matched, times = audit.matched("model", "climatology"), audit.labels().profiles["time"].to_numpy()
    sums = float_sums(np.arange(len(times)), matched.labels, *matched.products.values())
    return errors_of(matched.floats, times, sums.take(np.s_[:, matched.scored]))


@cache
def populations():
    with TemporaryDirectory() as scratch:
        size = Size(Days(date(2024, 1, 1), date(2024, 12, 31)), floats=96, resolution=2)
        study = load_study(write_audit_study(scratch, seed=100, size=size)).replace({"products.reanalysis": None})
        with opened(study, "test") as audit:
            found = {"simulated": errors_in(audit)}
    for name, (argo, region, first, last, sea) in SEAS.items() if "SUBSURF_REAL_DATA" in os.environ else ():
        folder = Path(os.environ["SUBSURF_REAL_DATA"])
        surface = Surface(folder / f"skill/{sea}/surface.nc", by_calendar_month=sea == "indian")
        with atlas_evidence(folder, argo, region, first, last) as evidence:
            # Each profile gets a number of its own, which keeps it in its float's fold.
            numbers = np.arange(len(evidence.time)) * FOLDS + evidence.float_index % FOLDS
            own = {key: getattr(evidence, key) for key in ("lat", "lon", "time", "observed", "products")}
            _, sums = next(_with_models(name, SimpleNamespace(**own, float_index=numbers), surface))
            found[f"real, {name}"] = errors_of(evidence.float_index, evidence.time, sums.take(numbers))
    return found


def fleet(errors, floats, days, random):
    """Floats drawn from ``errors``. Each reports every ten days, going through its own profiles in their order."""
    counts = np.bincount(errors.floats)
    drawn, cycles = random.integers(len(counts), size=(floats, 1)), np.arange(days // 10 + 1)
    turn = (random.integers(10**6, size=(floats, 1)) + cycles) % counts[drawn]
    day = 10 * (random.random((floats, 1)) + cycles)
    profiles = (np.cumsum(counts) - counts)[drawn] + turn
    return np.repeat(np.arange(floats), len(cycles)), day.ravel(), errors.sums.take(profiles.ravel())


def period_of(ids, sums, chosen):
    """The chosen profiles as the monitor would store them, or ``None`` where it would wait."""
    if sums.rows[chosen].sum(axis=0).min() < Require().min_rows:
        return None
    by_float = pooled([SumsByFloat(ids[chosen], sums.take(chosen))])
    return SumsByFloat(np.unique(ids[chosen]), by_float) if can_be_bounded(by_float, RULES) else None


def watch(ids, day, sums, period, days):
    """Each look, with its day. A period is seen twice: with its last third of floats late, and then whole."""
    history, length = [], DAYS[period]
    for number in range(round(days / length)):
        for share in (2 / 3, 1):
            newest = period_of(ids, sums, (day >= number * length) & (day < (number + share) * length))
            if newest:
                yield from (((number + 1) * length, look) for look in looks([*history, newest], period, RULES))
        history.append(newest)


def reference_year(errors, floats, period, random):
    ids, day, sums = fleet(errors, floats, 365, random)
    return bounded_skill(period_of(ids, sums, day < 365).sums, period, RULES)


def alarms():
    titles = ("fall 0, skill stated", "fall 0, skill from a year", f"fall {DECLARED}, skill stated")
    print_head(f"years with a false alarm, of {HEALTHY_YEARS}", "skill", "floats", "period", "looks a year", *titles)
    for name, errors in populations().items():
        true = Skill(*[errors.skill()] * 3)
        for floats, period in FLEETS:
            found = []
            for year in range(HEALTHY_YEARS):
                random = np.random.default_rng([1, floats, year])
                seen = [look for _, look in watch(*fleet(errors, floats, 365, random), period, 365)]
                references = true, reference_year(errors, floats, period, random)
                stated, measured = (max((look.fall_at_least(each) for look in seen), default=-1) for each in references)
                found.append([len(seen), stated > 0, measured > 0, stated > DECLARED])
            count, *rates = np.mean(found, axis=0)
            print_row(name, f"{true.value:.2f}", floats, period, f"{count:.0f}", *(f"{rate:.1%}" for rate in rates))


def days_to_catch(errors, floats, period, fall, ramp, year):
    """The candidate's errors are scaled up from the start of the second quarter, at once or over ``ramp`` days."""
    random, onset, skill = np.random.default_rng([2, floats, year]), 91, errors.skill()
    ids, day, sums = fleet(errors, floats, onset + 365, random)
    scale = 1 + fall / (1 - skill) * np.clip((day - onset) / ramp, 0, 1)
    sums = FloatSums(sums.rows, sums.candidate * scale[:, None], sums.comparator)
    reference = reference_year(errors, floats, period, random)
    seen = watch(ids, day, sums, period, onset + 365)
    return next(
        (at - onset for at, look in seen if at > onset + 1 and look.fall_at_least(reference) > DECLARED), np.inf
    )


def delays():
    drifts = [*((f"{fall:g} at once", fall, 1e-9) for fall in FALLS), ("0.5 over 26 weeks", 0.5, 182)]
    print_head("median weeks to the alarm (caught in a year)", "floats", "period", *(title for title, *_ in drifts))
    for name, errors in populations().items():
        for floats, period in FLEETS[::2]:
            cells = []
            for _, fall, ramp in drifts:
                days = np.array([days_to_catch(errors, floats, period, fall, ramp, n) for n in range(FALLING_YEARS)])
                weeks = np.quantile(days, 0.5, method="inverted_cdf") / 7
                cells.append(f"{f'{weeks:.0f}' if np.isfinite(weeks) else 'over 52'} ({np.isfinite(days).mean():.0%})")
            print_row(name, floats, period, *cells)


def in_order():
    """Real errors on their own days, so with their seasons and weather. The first year is the reference."""
    print_head("real errors in order, by month", "months scored", "alarms at fall 0", f"alarms at fall {DECLARED}")
    for name, errors in list(populations().items())[1:]:
        months = errors.time.astype("datetime64[M]")
        every = np.arange(months.min(), months.max() + 1)
        periods = [period_of(errors.floats, errors.sums, months == month) for month in every]
        start = next(number for number, period in enumerate(periods) if period) + 12
        reference, later = bounded_skill(pooled([p for p in periods[:start] if p]), "month", RULES), periods[start:]
        bounds = np.array(
            [
                max(look.fall_at_least(reference) for look in looks(later[: number + 1], "month", RULES))
                for number, period in enumerate(later)
                if period
            ]
        )
        print_row(name, len(bounds), (bounds > 0).sum(), (bounds > DECLARED).sum())


def days_from(reference_weeks):
    """The reference's weeks, and then the year that is watched."""
    return Days(WATCHED.first - timedelta(weeks=reference_weeks), WATCHED.last)


def ocean_errors(seed, days):
    """The errors of the simulated model at 80 floats, on their own days in one simulated ocean."""
    ocean = Ocean(seed)
    shared = {"temperature": "in_situ", "role": "comparator"}
    products = {
        "model": {"data": model(ocean, days, 2)["temperature"], "time": "daily", **shared},
        "climatology": {"data": climatology(ocean, 2)["t_an"], "time": "monthly_climatology", **shared},
    }
    with TemporaryDirectory() as scratch:
        write_argo(Path(scratch), launch(ocean, days, 80))
        truth = {"argo": scratch, "modes": ["D", "A", "R"]}
        study = {"protocol": "north-indian-ocean", "windows": {"test": list(days)}, "truth": truth}
        with opened(load_study(study | {"products": products}), "test") as audit:
            return errors_in(audit)


def greatest_fall(seed, reference_weeks):
    """The greatest lower bound on a fall in one ocean's healthy year. Any smaller ``fall`` raises an alarm."""
    errors = ocean_errors(seed, days_from(reference_weeks))
    day = (errors.time - np.datetime64(WATCHED.first)) / np.timedelta64(1, "D")
    reference = bounded_skill(period_of(errors.floats, errors.sums, day < 0).sums, "week", RULES)
    return max(look.fall_at_least(reference) for _, look in watch(errors.floats, day, errors.sums, "week", 364))


def weather():
    """A whole ocean has seasons, and eddies and errors that many floats share. A year of it is watched by week."""
    falls = (0.05, 0.1, 0.15, 0.2)
    print_head(f"years with an alarm, of {OCEANS}", *(f"fall {fall:g}" for fall in falls))
    for weeks in (13, 52):
        bounds = np.array([greatest_fall(seed, weeks) for seed in range(OCEANS)])
        print_row(f"reference of {weeks} weeks", *((bounds > fall).sum() for fall in falls))


def timed(study):
    start = time.process_time()
    return monitor(study, today="2025-01-01"), f"{time.process_time() - start:.1f} s"


def whole():
    """The first oceans of ``weather``, from files to verdict. Then they warm by 0.05 °C a week from 30 September."""
    titles = ("greatest bound on a fall", "in memory", "first call", "nothing new", "one week reissued")
    print_head("seed", "scored", "waiting", "refused", "false alarms", *titles, "drift caught after")
    for seed in range(3):
        with TemporaryDirectory() as scratch:
            size, folder = Size(days_from(13), floats=80, resolution=2), Path(scratch)
            study = load_study(write_audit_study(folder, seed=seed, size=size, argo_files="daily"))
            fields = xr.load_dataset(folder / "products/model.nc")
            (folder / "issued").mkdir()
            weeks = {folder / f"issued/{n}.nc": fields.isel(time=slice(7 * n, 7 * n + 7)) for n in range(65)}
            for file, week in weeks.items():
                week.to_netcdf(file)
            keys = {"windows.test": [date(2023, 10, 2), date(2023, 12, 31)], "products.model.path": "issued"}
            study = study.replace(keys | {"products.model.fitted_on": [date(2013, 1, 1), date(2022, 12, 31)]})
            study = study.replace({"monitor.fall": DECLARED})
            (healthy, first), (_, again) = timed(study), timed(study)
            for number, (file, week) in enumerate(list(weeks.items())[-13:], 1):
                warm = week["temperature"].copy(data=week["temperature"] + 0.05 * number)
                week.assign(temperature=warm).to_netcdf(file)
                if number == 1:
                    _, one = timed(study)
            fallen = [period.has_fallen for period in timed(study)[0].periods[-13:]]
            counts = ([each.status for each in healthy.periods].count(s) for s in ("scored", "waiting", "refused"))
            caught = f"{fallen.index(True) + 1} weeks" if any(fallen) else "not in 13 weeks"
            from_files = max(look.fall_at_least for period in healthy.periods for look in period.assessments)
            bounds = (f"{bound:.4f}" for bound in (from_files, greatest_fall(seed, 13)))
            alarmed = sum(each.has_fallen for each in healthy.periods)
            print_row(seed, *counts, alarmed, *bounds, first, again, one, caught)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (alarms, delays, in_order, weather, whole)}
    for part in sys.argv[1:] or parts:
        parts[part]()
