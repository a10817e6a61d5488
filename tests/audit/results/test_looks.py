"""Everything that lets out a score or a label is counted, and the record never looks cleaner than it is."""

import json
import pickle
import shutil

import pytest

import subsurf_audit
from subsurf_audit.harness import plugins
from subsurf_contracts import catalogue
from subsurf_contracts.protocol import Require


def test_looks_are_counted_over_every_ledger_in_the_folder_and_a_copied_line_once(small):
    subsurf_audit.run(small.study)
    variant = shutil.copy(small.study, small / "variant.toml")
    shutil.copy(small / "study.ledger.jsonl", small / "backup.ledger.jsonl")
    subsurf_audit.check(variant)
    history = subsurf_audit.run(variant).history
    assert (history.looks, history.locked_before_first_look) == (2, False)


@pytest.mark.parametrize(
    "damage",
    [
        lambda good: b"\xef\xbb\xbf" + good,
        lambda good: good.decode().encode("utf-16"),
        lambda good: good.replace(b'"format":1', b'"format":2'),
        lambda good: json.dumps(json.loads(good), indent=1).encode(),
    ],
)
def test_a_ledger_that_cannot_be_read_hides_no_look(small, damage):
    subsurf_audit.run(small.study)
    ledger = small / "study.ledger.jsonl"
    ledger.write_bytes(damage(ledger.read_bytes()))
    results = subsurf_audit.run(small.study, locked=True)
    assert results.history.looks >= 2
    assert not results.history.locked_before_first_look
    assert bool(results.history.unreadable_lines) == any("ledger" in notice for notice in results.notices)


@pytest.mark.parametrize(
    ("keys", "looks"),
    [
        ({"require.sql.q": "value BETWEEN 0 AND 40"}, 0),
        ({"require.sql.q": "SELECT count(*) > 0 FROM labels WHERE label > 5"}, 0),
        ({"require.sql.q": "abs(error) < 50"}, 1),
        ({"require.sql.q": "abs(value - label) < 0.01"}, 1),
        ({"require.sql.q": "SELECT avg(value_0) > avg(label) FROM stored"}, 1),
        ({"published": {"product": "model", "j14": 0.1}}, 1),
    ],
)
def test_a_check_is_a_look_when_its_rules_touch_the_errors_pass_or_fail(small, audit, keys, looks):
    audit("check", small.set(keys))
    history = subsurf_audit.run(small.set({"require.sql": None, "published": None})).history
    assert (history.looks, history.other_looks) == (1 + looks, {"check": 1} if looks else {})


def test_a_refused_run_is_a_look_if_its_own_rule_saw_the_errors(small, audit):
    assert audit("run", small.set({"require.sql.q": "abs(error) < 0.01"})).code == 1
    assert small.results["history"]["looks"] == 1


def test_exporting_labels_is_a_look_at_their_days(small):
    small.set({"windows.stop": ["2024-01-01", "2024-01-10"], "windows.test": ["2024-01-11", "2024-01-30"]})
    subsurf_audit.write_labels(small.study, small / "stop.parquet", window="stop")
    assert subsurf_audit.run(small.study).history.looks == 1
    moved = small.set({"windows.stop": None, "windows.test": ["2024-01-01", "2024-01-30"]})
    assert subsurf_audit.run(moved).history.other_looks == {"labels": 1}


def test_the_lock_and_the_results_hold_the_defaults_too(small, audit):
    assert subsurf_audit.run(small.study).protocol.effective["require.min_coverage"] == 0.95
    lock = json.loads((small / "study.lock").read_text())
    lock["protocol"]["truth.max_pressure_error"] = 10  # as if an earlier version had had another default
    (small / "study.lock").write_text(json.dumps(lock))
    assert "truth.max_pressure_error was 10 by default and is 20" in audit("check", small.study, "--locked").text


def test_a_study_changed_in_python_is_validated_and_lists_its_departures(small):
    study = subsurf_audit.load_study(small.study)
    results = subsurf_audit.check(study.model_copy(update={"require": Require(min_coverage=0.1)}))
    assert ("require.min_coverage", "0.1") in [(each.key, each.study) for each in results.protocol.departures]
    with pytest.raises(subsurf_audit.InputError, match="listed twice"):
        subsurf_audit.check(study.model_copy(update={"depths": (5, 5)}))


def test_a_study_cannot_deny_that_a_catalogued_salinity_has_seen_argo(small, audit):
    shutil.copy(small / "products/reanalysis.nc", small / "salt.nc")
    salinity = {"product": "glorys12", "path": "salt.nc", "variable": "so", "ingests_truth": False}
    audit("run", small.set({"products.model.temperature": "potential", "products.model.salinity": salinity}))
    assert "ingests the held-out floats" in small.failed()["physics.salinity_independent[model]"]


def test_a_comparator_fitted_on_the_test_days_is_marked_beside_its_score(small, audit):
    done = audit("run", small.set({"products.climatology.fitted_on": ["1990-01-01", "2024-01-05"]}))
    assert "model against climatology (fitted on the scored days)" in done.text


def test_a_study_with_members_is_refused_without_the_pipeline(small, audit, monkeypatch):
    monkeypatch.setattr(plugins, "installed", dict)
    assert audit("run", small.set({"members.mean.kind": "climatology"})).code == 1
    assert list(small.failed()) == ["provenance.plugins"]


def test_a_refusal_survives_pickling(small):
    with pytest.raises(subsurf_audit.Refused) as refusal:
        subsurf_audit.check(small.set({"products.model.units": "K"}))
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (str(copy), copy.results) == (str(refusal.value), refusal.value.results)


def test_claims_fail_once_the_study_has_changed_but_not_for_a_comment(small):
    j14 = subsurf_audit.run(small.study).scores["model"].j14
    (small / "paper.md").write_text(f"J14 is {j14:.3f} °C<!-- audit: scores.model.j14 -->.")
    small.study.write_text(small.study.read_text() + "\n# a remark\n")
    assert subsurf_audit.check_claims(small / "run", small / "paper.md").ok
    small.set({"statistics.seed": 1})
    assert "has changed since" in str(subsurf_audit.check_claims(small / "run", small / "paper.md").failures[0])


def test_a_latency_that_the_catalogue_has_corrected_is_no_drift(small, monkeypatch):
    small.set({"inputs.current_u": {"product": "oscar", "path": "unread"}})
    oscar = catalogue.entry("oscar")
    former = oscar.model_copy(update={"latency_days": oscar.former_latency_days[0]})
    with monkeypatch.context() as earlier:
        entries = dict(catalogue.entries(), oscar=former)
        earlier.setattr(catalogue, "entries", lambda: entries)
        subsurf_audit.check(small.study)
    assert subsurf_audit.run(small.study, locked=True).history.locked_before_first_look


def test_an_update_leaves_the_other_number_of_a_pair_alone(small):
    j14 = subsurf_audit.run(small.study).scores["model"].j14
    (small / "paper.md").write_text(text := f"It is {j14:.2f} vs 1.36 °C<!-- audit: scores.model.j14 -->.")
    assert not subsurf_audit.check_claims(small / "run", small / "paper.md", update=True).ok
    assert (small / "paper.md").read_text() == text
