import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import subsurf_pipeline
from subsurf_audit import ContractError, load_study, run, seal
from subsurf_audit.training import store
from subsurf_audit.training.store import Store
from subsurf_pipeline import plugin, predict
from subsurf_pipeline.drilling.trials import trials_on
from subsurf_pipeline.gates import experiments
from subsurf_pipeline.nn.devices import ProcessGroup
from subsurf_pipeline.training import trainer
from subsurf_pipeline.training.preflight import Preflight


def test_each_fault_is_refused_by_its_own_requirement_and_the_control_passes(trained, tmp_path):
    tried = list(trials_on(trained, tmp_path / "planted"))
    assert [trial.title for trial in tried if not trial.as_expected] == []
    assert {trial.expected for trial in tried} == {None, *(each.id for each in plugin.requirements())}


def test_an_audit_verifies_the_measured_evidence_without_torch(own):
    script = (
        "import sys; sys.modules.update(torch=None, dask=None); from subsurf_audit.cli import main; sys.exit(main())"
    )
    done = subprocess.run([sys.executable, "-c", script, "run", own.study], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    outcomes = {each["id"]: each for each in own.results["requirements"]}
    for name in ("causal", "fit_only", "p0", "surface_only", "parity", "seen_days", "causal_predictions"):
        assert outcomes[f"isolation.{name}"]["evidence"] == "measured"
    assert "Bathymetry is an input of the model" in done.stdout


def test_absent_evidence_fails(own, audit):
    content = json.loads((own / "bundle/record.json").read_text())
    gone = {each["id"] for each in content["evidence"]}
    (own / "bundle/record.json").write_text(json.dumps(content | {"evidence": []}))
    seal(own / "bundle")
    predict(own.study)
    assert audit("run", own.study).code == 1
    assert set(own.failed()) == gone


def test_predictions_of_one_member_are_not_the_blend_s(own, audit):
    predict(own.study, own / "predictions/model.nc", member="ridge")
    assert "is the member ridge alone" in audit("run", own.study).text


def test_a_refusal_survives_pickling(own):
    with pytest.raises(ContractError) as refusal:
        predict(own.set({"members.p0.epochs": 9}))
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (copy.outcomes, str(copy)) == (refusal.value.outcomes, str(refusal.value))


def test_a_study_that_only_pins_the_bundle_has_none_of_these_requirements(own):
    results = run(own.set({"members": None, "blend": None}))
    ids = {outcome.id.partition("[")[0] for outcome in results.requirements}
    assert "provenance.bundle" in ids
    assert ids.isdisjoint(each.id for each in plugin.requirements())


def test_inputs_that_ingest_argo_or_later_days_are_disclosed(trained):
    assert "retrospective" not in " ".join(plugin.notices(load_study(trained)))
    keys = {"inputs.sss.ingests_truth": True, "inputs.sea_level.product": "duacs", "inputs.wind_u.time": "monthly"}
    notices = " ".join(plugin.notices(load_study(trained).replace(keys | {"inputs.sea_level.uses_later_days": False})))
    assert "not surface-only: sss." in notices
    assert "not causal: sea_level, wind_u." in notices


def test_the_plugin_and_its_requirements_import_nothing_heavy():
    script = (
        "import sys, subsurf_pipeline.plugin as p; assert not {'numpy', 'pydantic'} & set(sys.modules); "
        "p.requirements(); print({'subsurf_audit.training', 'torch'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("command", ["train", "blend", "predict", "probe", "demo"])
def test_without_torch_a_command_names_the_extra(trained, tmp_path, audit, monkeypatch, command):
    monkeypatch.setattr(subsurf_pipeline, "find_spec", lambda name: None if name == "torch" else name)
    done = audit("demo", tmp_path, "--train") if command == "demo" else audit(command, trained)
    assert (done.code, "needs torch. Install the extra: pip install 'subsurf-audit[pipeline]'" in done.text) == (
        2,
        True,
    )
    assert {trial.not_run for trial in plugin.drill()} == {"needs torch"}


def test_prepare_counts_its_days(own, audit):
    done = audit("prepare", own.study)
    assert "target 2022-01-01 to 2023-01-31 396 0 0" in done.text


@pytest.mark.parametrize("name", ["members/p0.safetensors", "statistics.safetensors", "blend.json"])
def test_a_model_changed_and_sealed_again_is_not_the_one_on_record(own, audit, name):
    shutil.copy(own / "bundle/members/joint.safetensors", own / "bundle" / name)
    seal(own / "bundle")
    for command in ("predict", "probe", "run"):
        done = audit(command, own.study)
        assert (done.code, f"sealed again after a change to {name}" in done.text) == (1, True), done.text


def test_the_causal_experiment_catches_a_day_matched_to_the_next_day_s_field(own, tmp_path, monkeypatch):
    read_raw = store.read_raw

    def early(*arguments):
        raw = read_raw(*arguments)
        return replace(raw, serves=np.roll(raw.serves, -1, axis=0))

    monkeypatch.setattr(store, "read_raw", early)
    with pytest.raises(ContractError, match="depend on later days"):
        experiments._causal(Preflight(Store(load_study(own.study)), tmp_path, ProcessGroup()), "")


def test_a_fit_window_under_a_year_fails_no_experiment_and_crashes_none(own):
    fit = load_study(own.study).windows["fit"]
    with pytest.raises(ContractError) as refusal:
        subsurf_pipeline.train(own.set({"windows.fit": [fit.last.replace(day=15), fit.last]}))
    assert {each.gate for each in refusal.value.outcomes if each.status == "failed"} == {"support"}
    assert "crashed" not in str(refusal.value)


def test_the_p0_experiment_catches_labels_that_reach_only_the_stop_window(own, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "argo_windows", lambda member: ["fit"] * bool(member.argo_weight) + ["stop"])
    with pytest.raises(ContractError, match="The training of p0 read the Argo labels"):
        experiments._p0(Preflight(Store(load_study(own.study)), tmp_path, ProcessGroup()), "")


def test_simulated_files_are_called_simulated_though_the_study_does_not_say_so(own, audit):
    study = own.set({"simulated": None})
    shutil.rmtree(own / "training/prepared/sst")
    for command in ("prepare", "predict", "probe"):
        assert "simulated" in audit(command, study).text.replace(str(study.parent), ""), command
    assert (
        json.loads((own / "training/prepared/sst/2023.zarr/zarr.json").read_text())["attributes"]["simulated"] == "true"
    )


def test_the_bundle_s_own_study_never_breaks_its_seal(own, audit):
    done = audit("prepare", own / "bundle/study.toml")
    assert (done.code, "Copy the study out" in done.text, audit("verify", own / "bundle").code) == (2, True, 0)
