"""Each command of the pipeline on the simulated demo, as a whole process and as a Python call.

``python -m benchmarks.pipeline_commands`` times them instead on a grid with ten times the nodes.
"""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import subsurf_pipeline as pipeline
from benchmarks.measuring import AUDIT, HEADER, process, row
from subsurf_audit.simulate import TRAINING_SIZES, write_training_study
from subsurf_pipeline.demonstration import MEMBERS, product_tables

_DAY = "2023-06-01"
_TEN_TIMES_THE_NODES = 0.3125


def main(scratch, resolution=1, title="demo"):
    """Each runs once, on its own copy of the study, since a second run would find the work done."""
    size = TRAINING_SIZES["demo"]._replace(resolution=resolution)
    study = write_training_study(scratch / "commands", size=size, extra=MEMBERS + product_tables("demo", "blend"))
    copy = shutil.copytree(study.parent, scratch / "calls") / study.name
    jobs = {
        "prepare": ([], pipeline.prepare),
        "train": ([], pipeline.train),
        "blend": ([], pipeline.blend),
        "predict, one day": (
            ["--days", _DAY, "--out", scratch / "a.nc"],
            lambda study: pipeline.predict(study, scratch / "b.nc", days=_DAY),
        ),
        "predict, a year": ([], pipeline.predict),
        "probe": ([], pipeline.probe_embedding),
    }
    for name, (options, work) in jobs.items():
        command, comma, case = name.partition(",")
        timing = process(AUDIT, command, study, *options, repeats=1)
        start = time.perf_counter()
        work(copy)
        as_a_call = timing._replace(seconds=time.perf_counter() - start)
        row(f"`audit {command}`{comma}{case}, {title}", timing, "the same as a Python call", as_a_call)


if __name__ == "__main__":
    print(HEADER)
    with TemporaryDirectory(prefix="subsurf-bench-") as folder:
        main(Path(folder), _TEN_TIMES_THE_NODES, "ten times the demo")
