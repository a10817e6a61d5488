"""Reading a product on a local Dask cluster of processes, against the default of threads."""

import os

import numpy as np
from distributed import LocalCluster

from benchmarks.measuring import AUDIT, call, process, row
from subsurf_audit import load_study, use_scheduler
from subsurf_audit.grids import open_grid, sample

PROFILES = 20_000


def measure(file, whole):
    """``file`` is the study of :mod:`benchmarks.reanalysis`, and ``whole`` the timing of its run on threads."""
    study = load_study(file)
    grid = open_grid(study.products["reanalysis"], sorted(file.parent.glob("fine/*.nc")), key="reanalysis")
    random = np.random.default_rng(0)
    at = {name: random.uniform(*ends, PROFILES) for name, ends in {"lat": (5, 30), "lon": (45, 105)}.items()}
    at |= {"time": random.choice(grid.stamps, PROFILES), "depths": study.depths}
    work = f"sampling {len(grid.files)} compressed daily files"
    row(f"{work}, on threads", threads := call(lambda: sample(grid, **at), 3))
    for workers in sorted({1, 2, os.cpu_count()}):
        options = {"n_workers": workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(**options) as cluster:
            with use_scheduler(cluster.scheduler_address):
                row(f"… on {workers} worker processes", call(lambda: sample(grid, **at), 1), "threads", threads)
            on_cluster = process(AUDIT, "run", study.file, "--scheduler", cluster.scheduler_address, repeats=1)
            row("… the whole `audit run` on them", on_cluster, "threads", whole)
