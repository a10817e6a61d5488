import json
import subprocess
import sys
from concurrent.futures import CancelledError
from datetime import date

import pyarrow.parquet as pq
import pytest

import subsurf_audit
from subsurf_audit.harness.inputs import Inputs

AUDIT = [sys.executable, "-m", "subsurf_audit"]


def test_two_runs_give_the_same_scores_and_the_same_store(small):
    first, second = (subsurf_audit.run(small.study, small / name) for name in "ab")
    varying = {"created", "history"}
    assert first.model_dump(exclude=varying) == second.model_dump(exclude=varying)
    assert subsurf_audit.read_results(small / "a") == first


@pytest.mark.parametrize("keys", [{"nmae": "a typo"}, {"truth.argo": "nowhere"}])
def test_an_old_pass_does_not_outlive_a_run_that_could_not_start(small, audit, keys):
    audit("run", small.study, "--report", small / "junit.xml", "--report", small / "run/summary.md")
    (small / "run/notes.txt").write_text("mine")
    assert audit("run", small.set(keys), "--report", small / "junit.xml").code == 2
    assert [path.name for path in (small / "run").glob("[!.]*")] == ["notes.txt"]
    assert not (small / "junit.xml").exists()
    assert audit("query", small / "run", "FROM rows").code == 2
    assert json.loads((small / "run/.previous/results.json").read_text())["status"] == "passed"


@pytest.mark.parametrize("name", ["results.json", "store/mine.parquet"])
def test_a_file_that_no_run_wrote_is_left_alone(small, audit, name):
    (small / "run/store").mkdir(parents=True) if "/" in name else (small / "run").mkdir()
    (small / "run" / name).write_text("{}")
    done = audit("run", small.study)
    assert (done.code, (small / "run" / name).read_text()) == (2, "{}")
    assert "not written by a run" in done.err


def test_runs_at_once_each_finish_and_are_all_counted(small):
    outs = ["run", "run", "other"]
    runs = [
        subprocess.Popen([*AUDIT, "run", small.study, "--out", small / out], stdout=subprocess.DEVNULL) for out in outs
    ]
    assert [each.wait() for each in runs] == [0, 0, 0]
    assert max(subsurf_audit.read_results(small / out).history.looks for out in outs) == 3


@pytest.mark.parametrize("step", ["ledger.record", "folder.place_store", "write_results"])
def test_a_killed_run_leaves_no_result_and_no_unrecorded_look(small, step):
    subsurf_audit.run(small.study)
    script = (
        "import os, sys; from subsurf_audit.harness import running\n"
        f"running.{step} = lambda *arguments: os._exit(9)\n"
        "running.run(sys.argv[1])"
    )
    killed = subprocess.run([sys.executable, "-c", script, small.study], env={"TMPDIR": small.study.parent})
    assert killed.returncode == 9
    assert not (small / "run/results.json").exists()
    assert subsurf_audit.run(small.study).history.looks == (2 if step == "ledger.record" else 3)


@pytest.mark.parametrize("name", ["results.json", "store/rows.parquet"])
def test_an_altered_run_is_refused(small, audit, name):
    audit("run", small.study)
    file = small / "run" / name
    file.write_bytes(file.read_bytes().replace(b'"j14": 0.', b'"j14": 1.') if name.endswith("json") else b"other")
    done = audit("query", small / "run", "FROM rows")
    assert done.code == 1
    assert "altered" in done.err


def test_check_gives_no_score_and_spends_no_look(small, audit):
    done = audit("check", small.study)
    assert done.code == 0
    assert "RMSE in" not in done.text
    assert subsurf_audit.check(small.study).contrasts is None
    assert not (small / "run").exists()
    assert subsurf_audit.run(small.study).history.looks == 1


def test_the_stop_window_is_marked_and_leaves_the_test_window_unspent(small, audit):
    windows = {"stop": [date(2024, 1, 1), date(2024, 1, 15)], "test": [date(2024, 1, 16), date(2024, 1, 30)]}
    done = audit("run", small.set({"windows": windows}), "--window", "stop")
    assert "not for publication" in done.text
    assert (small.results["for_publication"], small.results["history"]["looks"]) == (False, 0)
    latest = subsurf_audit.query(small / "run", "SELECT max(time) AS time FROM rows")["time"][0].as_py()
    assert latest.date() <= date(2024, 1, 15)
    assert "no windows.blend" in audit("run", small.study, "--window", "blend").err


def test_simulated_files_are_called_simulated_whatever_the_study_says(small, audit):
    assert "Simulated data" in audit("run", small.set({"simulated": None})).text
    assert small.results["simulated"] is True


def test_names_stay_text(small, audit):
    done = audit("run", small.set({"name": "[bold]x[/oops]\x1b[2J"}))
    assert "[bold]x[/oops]?[2J" in done.out


def test_labels_alone_are_those_of_the_run(small, audit):
    done = audit("labels", small.study, "--out", small / "labels.parquet")
    assert "Simulated" in done.out
    subsurf_audit.run(small.study)
    columns = ["wmo", "cycle", "depth", "label", "depth_above", "depth_below"]
    stored = subsurf_audit.query(small / "run", f"SELECT {', '.join(columns)} FROM labels")
    assert pq.read_table(small / "labels.parquet", columns=columns).to_pydict() == stored.to_pydict()
    assert audit("labels", small.study, "--out", small.study).code == 2


def test_an_old_report_does_not_outlive_a_refusal_in_a_folder_that_was_moved(small, audit, tmp_path):
    audit("run", small.study, "--report", small / "run/summary.md", "--report", small / "junit.xml")
    small.set({"products.model.ingests_truth": True})
    moved = small.study.parent.rename(tmp_path / "moved")
    assert audit("run", moved / "study.toml").code == 1
    assert not (moved / "run/summary.md").exists()
    assert str(tmp_path) not in (moved / "run/.reports.json").read_text()


def test_an_old_pass_does_not_outlive_a_cluster_that_cannot_be_used(small, audit, monkeypatch):
    audit("run", small.study)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "needs Dask" in audit("run", small.study, "--scheduler", "unused").err
    assert not (small / "run/results.json").exists()


def test_a_users_file_among_the_stored_rows_is_never_moved_or_deleted(small, audit):
    audit("run", small.study)
    (small / "run/store/notes.txt").write_text("mine")
    for _ in range(2):
        assert "notes.txt was not written by a run" in audit("run", small.study).err
    assert (small / "run/store/notes.txt").read_text() == "mine"
    assert not (small / "run/results.json").exists()
    assert subsurf_audit.query(small / "run/.previous", "FROM rows").num_rows


def test_a_mistyped_study_leaves_no_folder_behind(audit, tmp_path):
    assert audit("run", tmp_path / "tpyo/study.toml").code == 2
    assert not list(tmp_path.iterdir())


def test_a_cancelled_run_leaves_no_product_value_on_disk(small, tmp_path):
    (small / "checks.py").write_text("import signal\ndef cancel(rows):\n    signal.raise_signal(signal.SIGTERM)\n")
    study, scratch = small.set({"require.python.cancel": "checks.py:cancel"}), tmp_path / "scratch"
    scratch.mkdir()
    done = subprocess.run([*AUDIT, "run", study, "--allow-python"], env={"TMPDIR": scratch}, capture_output=True)
    assert done.stderr == b"Interrupted.\n"
    assert not list(tmp_path.rglob("*.parquet"))


def test_an_error_stops_the_digests_of_inputs_that_will_not_be_used(small):
    with (small / "argo/huge.nc").open("wb") as sparse:
        sparse.truncate(1 << 32)
    inputs = Inputs(subsurf_audit.load_study(small.study))
    inputs.close()
    with pytest.raises(CancelledError):
        inputs.digests()
    (small / "argo/huge.nc").unlink()


@pytest.mark.parametrize(
    ("command", "flag", "name"), [("run", "--report", "mine.csv"), ("labels", "--out", "mine.parquet")]
)
def test_an_output_never_replaces_an_input(small, audit, command, flag, name):
    (small / name).write_text("mine")
    done = audit(command, small.set({"products.model.path": name}), flag, small / name)
    assert (done.code, (small / name).read_text()) == (2, "mine")
    assert "is an input of the study (products.model)" in done.err
