from subsurf_audit.drilling import trials
from subsurf_audit.harness.gates import CORE, built_in
from subsurf_audit.harness.requirement import Fault, Requirement


def test_every_requirement_has_a_fault():
    assert [requirement.id for requirement in built_in() if not requirement.faults] == []


def test_each_fault_is_refused_by_its_own_requirement_and_the_control_passes():
    tried = list(trials.core_trials())
    assert [trial.title for trial in tried if not trial.as_expected] == []
    failed = {each.id.partition("[")[0] for trial in tried for each in trial.outcomes if each.status == "failed"}
    assert failed >= {requirement.id for requirement in CORE}


def test_the_drill_fails_on_a_requirement_that_cannot(audit, monkeypatch):
    toothless = Requirement("support.toothless", "All is well.", lambda *_: "It is.", "None.", [Fault("Nothing")])
    monkeypatch.setattr(trials, "CORE", [toothless])
    monkeypatch.setattr(trials, "drill", lambda: list(trials.core_trials()))
    done = audit("drill")
    assert done.code == 1
    assert "Nothing MISSED support.toothless" in done.text
