"""``python -m benchmarks.findings``: how often each planted fault is found, and how often a clean study gets a finding.

The tables go in docs/findings.md. Rows on real data need ``SUBSURF_REAL_DATA``. False findings on real floats are
measured by :mod:`benchmarks.real_findings`.
"""

import argparse
import os
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks import faults
from benchmarks.markdown import print_head, print_row
from subsurf_audit.harness.diagnosing import evidence_of, levels_of
from subsurf_audit.harness.running import opened
from subsurf_audit.scoring.diagnosis import OwnTruth, diagnose, mistakes
from subsurf_audit.scoring.diagnosis.mismatch import label_mismatch
from subsurf_audit.scoring.metrics import depth_errors
from subsurf_audit.simulate import write_audit_study
from subsurf_contracts.loading import load_study

EFFECTS = (0.005, 0.02, 0.05, 0.15)
"""°C by which a planted fault is sized to move J14."""


class Fault(NamedTuple):
    kind: str
    title: str
    plant: Callable
    unit: str
    largest: float
    real_sizes: tuple[float, ...]
    others: bool = False
    """The finding draws on the study's other products. Otherwise they are left out, which only saves time."""
    depth: str | None = None
    """The one depth that is spoiled. A finding that does not name it is a miss."""


def _level(depth):
    return faults.levels(lambda depths: -1.0 * (depths == depth))


SIZED = (
    Fault("concentrated_error", "a cold patch at 700 m", faults.patch(700), "°C", 30, (2, 4, 8), depth="700"),
    Fault("concentrated_error", "a cold patch at 100 m", faults.patch(100), "°C", 40, (8, 16, 24), depth="100"),
    Fault("concentrated_error", "one float's track too warm", faults.one_float, "°C", 20, (1, 2, 4)),
    Fault("depth_offset", "part of the way to native levels", faults.levels(faults.native), "×", 2, (0.5, 0.75, 1)),
    Fault("depth_offset", "100 m mislabelled", _level(100), "m", 60, (5, 10, 20), depth="100"),
    Fault("depth_offset", "1000 m mislabelled", _level(1000), "m", 400, (25, 50, 100), depth="1000"),
    Fault("depth_offset", "every level too shallow", faults.levels(lambda z: -np.ones_like(z)), "m", 30, (10, 20, 30)),
    Fault("position_offset", "a grid shifted", faults.shifted, "°", 4, (1, 2, 3, 4, 6)),
    Fault("position_offset", "a table of it", faults.as_table(faults.shifted), "°", 4, (2, 4, 6), others=True),
    Fault("time_offset", "a grid early or late", faults.delayed, "steps", 40, (1, 2, 6)),
    Fault("time_offset", "a table of it", faults.as_table(faults.delayed), "steps", 40, (1, 3, 6), others=True),
    Fault("implausible_residuals", "a grid nudged to the floats", faults.nudged, "×", 1, (0.1, 0.3, 1)),
    Fault("implausible_residuals", "a table blended with the labels", faults.blended, "×", 1, (0.5, 0.9)),
    Fault("selective_coverage", "the worst rows left out", faults.worst_dropped, "%", 30, (1, 3, 10), others=True),
)
WHOLE = (
    Fault("position_offset", "latitude reversed", faults.flipped("lat"), "", 0, (1,)),
    Fault("position_offset", "longitude reversed", faults.flipped("lon"), "", 0, (1,)),
    Fault("implausible_residuals", "labels plus white noise", faults.noisy_labels(False), "× RMSE", 0, (0.1, 0.96, 2)),
    Fault(
        "implausible_residuals",
        "labels plus smooth noise",
        faults.noisy_labels(True),
        "× RMSE",
        0,
        (0.1, 0.96, 2),
        others=True,
    ),
)
TRUE_OF_THE_ATLAS = ("concentrated_error", "selective_coverage")
MISTAKES = {
    "dbar": mistakes.DBAR,
    "raw": mistakes.RAW,
    "flags": mistakes.FLAGS,
    "ends": mistakes.BEYOND,
    "gaps": mistakes.GAP,
}


def j14(evidence, name):
    values = evidence.products[name]
    return np.nanmean(
        depth_errors(values, evidence.observed, np.isfinite(values + evidence.observed)).rmse[evidence.scored]
    )


def planted(evidence, name, fault, size, seed):
    return fault.plant(evidence, name, size, np.random.default_rng(seed))


def size_for(evidence, name, fault, effect, seed):
    """The least size that moves J14 by ``effect``, by bisection."""
    clean, low, high = j14(evidence, name), 0, fault.largest
    for _ in range(9):
        middle = (low + high) / 2
        moved = abs(j14(planted(evidence, name, fault, middle, seed), name) - clean)
        low, high = (middle, high) if moved < effect else (low, middle)
    return np.ceil(high) if fault.unit == "steps" else high


def is_found(evidence, name, fault, size, seed):
    if not fault.others:
        evidence = replace(evidence, products={name: evidence.products[name]}, fields={name: evidence.fields[name]})
    findings = diagnose(planted(evidence, name, fault, size, seed))
    return any(
        (each.kind, each.product) == (fault.kind, name) and fault.depth in (None, *each.depths) for each in findings
    )


def mistakes_named(audit, evidence, name):
    """For each mistake that changes the truth column, whether the finding names it and no other."""
    batches, values = levels_of(audit, np.arange(len(evidence.float_index))), evidence.products[name]
    for made in (*([each] for each in MISTAKES), ["dbar", "ends", "gaps"]):
        truth = faults.careless_truth(batches, values.shape, evidence.depths, **dict.fromkeys(made, True))
        claimed = dict(zip(evidence.depths, (values - truth).T, strict=True))
        own = OwnTruth(values, truth, claimed.get, audit.study.truth, lambda rows: batches)
        finding = label_mismatch(evidence, name, own)
        named = {key for key, words in MISTAKES.items() if finding and words in finding.message}
        yield " + ".join(made), named == set(made), finding.size if finding else 0


@contextmanager
def simulated(seed, size):
    with (
        TemporaryDirectory() as folder,
        opened(load_study(write_audit_study(folder, seed=seed, size=size)), "test") as audit,
    ):
        yield audit


def false_findings(seeds):
    print_head("clean study", "studies", "with any finding", "with the candidate as a table", "kinds")
    for size in ("small", "demo"):
        grids, tables = [], []
        for seed in seeds:
            with simulated(seed, size) as audit:
                evidence = evidence_of(audit)
                as_table = faults.with_values(evidence, "model", evidence.products["model"])
                for kinds, each in ((grids, evidence), (tables, as_table)):
                    kinds.append({finding.kind for finding in diagnose(each)})
        counts = Counter(kind for each, other in zip(grids, tables, strict=True) for kind in each | other)
        print_row(size, len(seeds), sum(map(bool, grids)), sum(map(bool, tables)), dict(counts))


def detection(seeds, kinds):
    sized, whole = ([fault for fault in each if fault.kind in kinds] for each in (SIZED, WHOLE))
    found, sizes = defaultdict(list), defaultdict(list)
    for seed in seeds:
        with simulated(seed, "demo") as audit:
            evidence = evidence_of(audit)
            cases = [
                (fault, each, size_for(evidence, "model", fault, each, seed)) for fault in sized for each in EFFECTS
            ]
            cases += [(fault, size, size) for fault in whole for size in fault.real_sizes]
            for fault, key, size in cases:
                found[fault, key].append(is_found(evidence, "model", fault, size, seed))
                sizes[fault, key].append(size)
            for made, named, size in mistakes_named(audit, evidence, "model") if "label_mismatch" in kinds else ():
                found[made].append(named)
                sizes[made].append(abs(size))

    print_head("kind", "fault", *(f"J14 ± {effect}" for effect in EFFECTS))
    for fault in sized:
        cells = (f"{_rate(found[fault, each])} at {_size(np.median(sizes[fault, each]), fault)}" for each in EFFECTS)
        print_row(f"`{fault.kind}`", fault.title, *cells)
    print_head("kind", "fault", "found")
    for fault in whole:
        print_row(f"`{fault.kind}`", fault.title, _by_size(fault, partial(lambda *key: found[key], fault)))
    for made in (key for key in sizes if isinstance(key, str)):
        print_row("`label_mismatch`", made, f"{_rate(found[made])} named exactly; J14 ± {np.median(sizes[made]):.4f}")


def real(folder, draws, kinds):
    """A finding that the untouched atlas already has would count for nothing, so those faults go in the other atlas."""
    with opened(load_study(folder / "atlas.toml"), "test") as audit:
        evidence = evidence_of(audit)
        print_head("product", "finding on the untouched atlases")
        for finding in diagnose(evidence):
            print_row(finding.product, finding.message)
        print_head("parts of the real study", "parts", "with a finding of another kind than those two")
        month = evidence.time.astype("datetime64[M]").astype(int)
        for title, part in {"months": month, "quarters": month // 3, "years": month // 12}.items():
            found = [{each.kind for each in diagnose(evidence.take(np.flatnonzero(part == at)))} for at in set(part)]
            print_row(title, len(found), sum(bool(each - set(TRUE_OF_THE_ATLAS)) for each in found))
        print_head("kind", "fault", "product", "found")
        for fault in (each for each in (*SIZED, *WHOLE) if each.kind in kinds):
            name = "annual" if fault.kind in TRUE_OF_THE_ATLAS else "monthly"

            def hits(size, name=name, fault=fault):
                return [is_found(evidence, name, fault, size, draw) for draw in range(draws)]

            print_row(f"`{fault.kind}`", fault.title, name, _by_size(fault, hits))
        for made, named, size in mistakes_named(audit, evidence, "monthly") if "label_mismatch" in kinds else ():
            print_row(
                "`label_mismatch`", made, "monthly", f"{'named' if named else 'not named'} exactly; J14 {size:+.4f}"
            )


def _by_size(fault, hits):
    return ", ".join(
        _rate(hits(size)) + (f" at {_size(size, fault)}" if fault.unit else "") for size in fault.real_sizes
    )


def _size(size, fault):
    return f"{float(f'{size:.2g}'):g}{'' if fault.unit in ('°', '%', '×') else ' '}{fault.unit}"


def _rate(hits):
    return f"{np.mean(hits):.0%}"


if __name__ == "__main__":
    every = sorted({fault.kind for fault in SIZED} | {"label_mismatch"})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=every, default=every, help="plant only these")
    parser.add_argument("--planted", type=int, nargs=2, default=(1000, 1020), help="the range of seeds to plant in")
    parser.add_argument("--clean", type=int, nargs=2, default=(2000, 2100), help="the range of seeds to leave clean")
    parser.add_argument("--draws", type=int, default=8, help="draws of each fault in the real data")
    arguments = parser.parse_args()
    if seeds := range(*arguments.planted):
        detection(seeds, arguments.kinds)
    if seeds := range(*arguments.clean):
        false_findings(seeds)
    if arguments.draws and os.environ.get("SUBSURF_REAL_DATA"):
        real(Path(os.environ["SUBSURF_REAL_DATA"]), arguments.draws, arguments.kinds)
