"""``python -m benchmarks.training_memory``: the peak memory of training on 33 years of the full grid."""

import resource
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.gpu import OCEAN
from subsurf_audit.training import TARGET, Daily, Nodes, TrainingData
from subsurf_contracts.quantities import INPUTS
from subsurf_contracts.study import Study
from subsurf_pipeline.statistics import fit_statistics
from subsurf_pipeline.training.trainer import Trainer


class _Noise:
    """Stands in for a prepared store that would take 25 GB of disk: a few days of seeded noise, repeated."""

    def __init__(self, study):
        self.study, self.nodes, random = study, Nodes.of(study), np.random.default_rng(0)
        ocean = (np.arange(np.prod(self.nodes.shape)) < OCEAN).reshape(self.nodes.shape)
        self.seabed = np.where(ocean, np.float32(4000), 0)
        self._days = np.where(ocean, random.standard_normal((5, len(study.depths), *ocean.shape), np.float32), np.nan)

    def daily(self, name, days):
        fields = self._days if name == TARGET else self._days[:, 0]
        return Daily(fields[np.arange(self.nodes.steps.count(days)) % len(fields)], None)

    def digest(self, name, days):
        return f"{name} {days}"


def _training_memory(folder):
    """All that training holds is loaded, and a few steps are taken: further steps allocate nothing more."""
    unread = {"path": "unread", "time": "daily"}
    tables = {
        "protocol": "north-indian-ocean",
        "windows": {
            "fit": ["1993-01-01", "2025-11-30"],
            "stop": ["2025-12-01", "2025-12-31"],
            "test": ["2026-01-01"] * 2,
        },
        "truth": {"argo": "unread", "bathymetry": {"path": "unread"}},
        "inputs": dict.fromkeys(INPUTS, unread),
        "target": {**unread, "temperature": "in_situ"},
        "members": {"unet": {"stop_metric": "dense", "epochs": 1, "days_per_epoch": 32}},
    }
    data = TrainingData(_Noise(Study.parse(tables, folder / "study.toml")))
    Trainer(data, fit_statistics(data), folder).train("unet", data.study.members["unet"])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"Training on 33 years of the full grid: {peak / 1e9:.1f} GB")


if __name__ == "__main__":
    with TemporaryDirectory(prefix="subsurf-bench-") as scratch:
        _training_memory(Path(scratch))
