"""What an earlier version stored must open, whole, in this one. The samples are simulated, and are never rewritten."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

import subsurf_audit
from subsurf_audit.results import ledger
from subsurf_audit.results.lock import Lock


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).parent / "stored/format-1", tmp_path / "stored")


def test_results_open_whole_and_render(stored, audit):
    written = json.loads((stored / "run/results.json").read_text())
    del written["digest"]
    assert subsurf_audit.read_results(stored / "run").model_dump(mode="json", exclude_unset=True) == written
    assert audit("report", stored / "run", "--to", stored / "report.html").code == 0


def test_the_rows_give_the_stored_score(stored):
    sql = "SELECT sqrt(avg(error * error)) FROM rows WHERE product = 'model' AND depth = 100"
    expected = subsurf_audit.read_results(stored / "run").scores["model"].rmse["100"]
    assert subsurf_audit.query(stored / "run", sql)[0][0].as_py() == pytest.approx(expected)


def test_the_study_still_matches_its_lock(stored):
    study = subsurf_audit.load_study(stored / "study.toml")
    lock = Lock.read(study)
    assert lock.drift(Lock.of(study, lock.inputs)) == []


def test_the_ledger_s_look_still_counts(stored):
    first = ledger.Entry.model_validate_json((stored / "study.ledger.jsonl").read_text())
    again = first.model_copy(update={"time": datetime.now(UTC)})
    assert ledger.record(subsurf_audit.load_study(stored / "study.toml"), again).looks == 2


def test_the_bundle_keeps_its_digest(stored):
    digest = "30852c7cdd4532e8067ebe0884b96d1b229c7fe761383456a8d346ef5162f708"
    assert subsurf_audit.verify(stored / "bundle", expect=digest).ok


def test_results_of_a_later_format_ask_for_an_upgrade(stored, audit):
    file = stored / "run/results.json"
    file.write_text(file.read_text().replace('"format": 1', '"format": 2', 1))
    done = audit("report", stored / "run", "--to", stored / "report.md")
    assert (done.code, "Upgrade" in done.err) == (2, True)
