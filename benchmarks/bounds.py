"""5,000 resamples of 96 floats for 56 members, against scipy on per-float sums and arch on rows."""

from unittest.mock import patch

import numpy as np
from arch.bootstrap import IIDBootstrap
from scipy.stats import bootstrap

from benchmarks.measuring import call, row
from subsurf_audit.scoring.bounds import float_sums, simultaneous_bounds
from subsurf_contracts.protocol import BoundRules

FLOATS, PROFILES, DEPTHS, COMPARATORS = 96, 4942, 14, 4


@patch("subsurf_audit.common.remembering.MOST_BYTES", 0)  # or each repeat would be answered from memory
def main(_scratch):
    rng = np.random.default_rng(0)
    floats, labels = rng.integers(FLOATS, size=PROFILES), np.zeros((PROFILES, DEPTHS))
    candidate, *comparators = rng.normal(size=(1 + COMPARATORS, PROFILES, DEPTHS))
    family = [np.append(np.ones(DEPTHS, dtype=bool), True)] * COMPARATORS

    def ours(bound):
        sums = [float_sums(floats, labels, candidate, comparator) for comparator in comparators]
        return simultaneous_bounds(sums, family, BoundRules(bound=bound))

    sums = [float_sums(floats, labels, candidate, comparator) for comparator in comparators]
    rows, first, second = (
        np.hstack([getattr(each, name) for each in sums]) for name in ("rows", "candidate", "comparator")
    )

    def margins(drawn, axis=-1):
        count = rows[drawn].sum(axis=-2)
        return (np.sqrt(second[drawn].sum(axis=-2) / count) - np.sqrt(first[drawn].sum(axis=-2) / count)).T

    def with_scipy():
        return bootstrap((np.arange(FLOATS),), margins, n_resamples=5000, method="basic", batch=100, rng=0)

    squares, rows_of = np.hstack([candidate, *comparators]) ** 2, [np.flatnonzero(floats == f) for f in range(FLOATS)]

    def row_margins(drawn):
        rmse = np.sqrt(squares[np.concatenate([rows_of[f] for f in drawn])].mean(axis=0))
        return rmse[DEPTHS:] - np.tile(rmse[:DEPTHS], COMPARATORS)

    def with_arch():
        return IIDBootstrap(np.arange(FLOATS), seed=0).apply(row_margins, 5000)

    work = "5,000 resamples of 96 floats, 56 members and four J14s"
    row(f"{work}, `basic`", call(lambda: ours("basic")), "`scipy.stats.bootstrap` on sums", call(with_scipy), "2×")
    row(f"{work}, `studentised`", call(lambda: ours("studentised")), "`arch` on rows", call(with_arch, 1), "50×")
