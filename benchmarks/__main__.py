"""``python -m benchmarks [PART...]``: each piece of work beside its baseline, on seeded inputs.

A part is a module here with ``main(scratch)``, which prints its rows through :mod:`benchmarks.measuring`. Rows on real
data need ``SUBSURF_REAL_DATA``.
"""

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import HEADER

PARTS = (
    *("labels", "sampling", "bounds", "breakdown", "whole_run", "reanalysis", "variants"),
    *("bundles", "commands", "pipeline", "scale"),
)
ON_REQUEST = ("large_product",)  # it needs 27 GB of disk

if unknown := set(sys.argv[1:]) - {*PARTS, *ON_REQUEST}:
    sys.exit(f"No such part: {', '.join(sorted(unknown))}. The parts are: {', '.join(PARTS + ON_REQUEST)}.")
print(HEADER)
for part in sys.argv[1:] or PARTS:
    with TemporaryDirectory(prefix="subsurf-bench-") as scratch:
        import_module(f"benchmarks.{part}").main(Path(scratch))
