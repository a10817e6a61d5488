"""What an earlier version stored must open, whole, in this one. The samples are simulated, and are never rewritten."""

import json
import shutil
from datetime import UTC, date, datetime
from importlib.util import find_spec
from pathlib import Path

import pytest
import xarray as xr
from support.training import copy_stored_training

import subsurf_audit
from subsurf_audit.results import ledger
from subsurf_audit.results.lock import Lock
from subsurf_audit.training import open_data, prepare
from subsurf_pipeline.records import receipts, record

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the extra pipeline")


@pytest.fixture
def training(tmp_path):
    """The study of a stored training, beside its bundle, receipts, predictions, members and some prepared fields."""
    return copy_stored_training(tmp_path / "training")


def load(store):
    return xr.load_dataset(store, engine="zarr", consolidated=False)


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
    first = ledger.LedgerEntry.model_validate_json((stored / "study.ledger.jsonl").read_text())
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


def test_a_training_s_records_and_receipts_open_whole(training):
    study = subsurf_audit.load_study(training)
    trained, digest = record.sealed(study)
    assert digest == "cf4285056b6636caab55ed3db7660df8d86f07e681c7c14d0926d06ad4db0cc9"
    assert trained.model_dump(mode="json") == json.loads((training.parent / "bundle/record.json").read_text())
    written = [json.loads(line) for line in receipts.file_of(study).read_text().split()]
    assert [each.model_dump(exclude_unset=True) for each in receipts.read(study, receipts.Receipt)] == written


def test_stored_predictions_still_pass_an_audit(training):
    outcomes = {each.id: each.message for each in subsurf_audit.run(training).requirements}
    assert "came from the member ridge" in outcomes["provenance.rivals[ridge]"]
    assert "the very code that the training's experiments ran on" in outcomes["isolation.causal_predictions"]


@needs_torch
def test_the_stored_bundle_predicts_the_stored_values_and_they_pass_an_audit_with_no_training(training, audit):
    folder = training.parent
    pinned = {name: load(folder / f"predictions/{name}.zarr") for name in ("model", "ridge")}
    for name in ("training", "predictions"):
        shutil.rmtree(folder / name)
    for name in ("study.receipts.jsonl", "raw/target.nc"):
        (folder / name).unlink()
    assert audit("predict", training).code == 0
    assert audit("predict", training, "--member", "ridge", "--out", folder / "predictions/ridge.zarr").code == 0
    for name, values in pinned.items():
        xr.testing.assert_allclose(load(folder / f"predictions/{name}.zarr")[list(values)], values, rtol=0, atol=1e-5)
    outcomes = {each.id: each.message for each in subsurf_audit.run(training).requirements}
    assert outcomes["isolation.causal_predictions"].startswith("Measured when predictions/model.zarr was written")


@needs_torch
def test_predictions_that_the_release_would_have_refused_need_only_to_be_written_again(training, audit):
    book = training.with_suffix(".receipts.jsonl")
    book.write_text(book.read_text().replace('"code":"bbf7', '"code":"ffff', 1))
    with pytest.raises(subsurf_audit.Refused) as refusal:
        subsurf_audit.run(training)
    assert {each.message.rpartition(". ")[2] for each in refusal.value.results.failures} == {
        "Run `audit predict` again."
    }
    assert [audit(command, training).code for command in ("predict", "run")] == [0, 0]


@needs_torch
def test_stored_members_are_not_trained_again(training, monkeypatch):
    from subsurf_pipeline import train
    from subsurf_pipeline.statistics import Statistics
    from subsurf_pipeline.training import preflight

    # A member's key holds the last bits of the statistics and of its labels, which vary between machines.
    sealed = Statistics.load(training.parent / "bundle/statistics.safetensors")
    monkeypatch.setattr(preflight, "fit_statistics", lambda _: sealed)
    before, after = record.sealed(subsurf_audit.load_study(training))[0].members, train(training).members
    del before["joint"], after["joint"]
    assert after == before


@needs_torch
def test_the_stored_training_is_sealed_again_with_all_of_its_record(training):
    from subsurf_pipeline import blend

    before = json.loads((training.parent / "bundle/record.json").read_text())
    weights = json.loads((training.parent / "bundle/blend.json").read_text())["weights"]
    assert blend(training).weights.weights["joint"] == pytest.approx(weights["joint"], abs=1e-4)
    after = json.loads((training.parent / "bundle/record.json").read_text())
    assert after.keys() - before.keys() == {"blend_saw", "spread", "member_spreads", "input_limits", "heatwaves"}
    assert {key: after[key] for key in before} | {"blend": ""} == before | {"blend": ""}


def test_prepared_fields_open_whole_and_are_not_harmonised_again(training):
    stores = {name: training.parent / f"training/prepared/{name}/2020.zarr" for name in ("sst", "target")}
    before = {name: load(store) for name, store in stores.items()}
    assert before["sst"]["sst_age"].sum() == 4
    new_days = prepare(training).new_days
    assert (new_days["sst"], new_days["target"]) == (new_days["sss"] - 25, 365), "only the years that are not stored"
    for name, store in stores.items():
        xr.testing.assert_equal(load(store)[list(before[name])], before[name])
    found = open_data(training)["test"].surface()["sst"]
    xr.testing.assert_equal(found, before["sst"]["sst"].sel(time=found["time"]))


def test_the_monitor_s_folder_opens_and_only_a_new_week_is_audited(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stored/monitor-1", tmp_path / "watched")
    written = json.loads((folder / "study.monitor/monitor.json").read_text())
    periods = {file: file.read_bytes() for file in folder.glob("study.monitor/periods/*")}
    again = subsurf_audit.monitor(folder / "study.toml", today=written["today"])
    assert (again.audited, again.status) == ([], "holding")
    skills = [look["skill"] for period in written["periods"] for look in period["assessments"]]
    assert [look.skill for period in again.periods for look in period.assessments] == pytest.approx(skills)
    later = subsurf_audit.monitor(folder / "study.toml", today="2024-01-30")
    assert later.audited == [(date(2024, 1, 22), date(2024, 1, 28))]
    assert [file.read_bytes() for file in periods] == list(periods.values())
    assert len(periods) == 2
