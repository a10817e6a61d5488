import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
from datetime import date
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from subsurf_audit import load_study, verify
from subsurf_audit.training import open_data
from subsurf_contracts.base import Days
from subsurf_contracts.errors import ContractError, InputError
from subsurf_pipeline import predict
from subsurf_pipeline.drilling.feeds import TO_THE_FEEDS, write_inputs_file
from subsurf_pipeline.gates import Refusal
from subsurf_pipeline.statistics import Statistics
from subsurf_pipeline.training.input_limits import fit_limits
from subsurf_pipeline.training.resemblance import measure

LAST = date(2023, 3, 31)


def _cut(own, file, days):
    own.load(file).isel(time=slice(0, -days)).to_netcdf(own / file)


def _refused(*arguments, **keys):
    with pytest.raises(Refusal) as refusal:
        predict(*arguments, **keys)
    return {each.id: each.message for each in refusal.value.outcomes if each.status == "failed"}


@pytest.fixture
def alone(own, tmp_path):
    """A bundle, an inputs file and this year's inputs, with no study, training folder or fit window."""
    folder = tmp_path / "production"
    shutil.copytree(own / "bundle", folder / "bundle")
    shutil.copytree(own / "inputs", folder / "inputs", ignore=shutil.ignore_patterns("2021.nc", "2022.nc"))

    def inputs(changes=None):
        return shutil.move(write_inputs_file(load_study(own.study), changes), folder / "inputs.toml")

    return folder, inputs


def test_the_sealed_limits_are_of_the_fit_window_alone(own):
    for file in own.study.parent.glob("inputs/*/2023.nc"):
        file.unlink()
    limits = fit_limits(open_data(own.study), Statistics.load(own / "bundle/statistics.safetensors"))
    sealed = json.loads((own / "bundle/record.json").read_text())["input_limits"]
    assert sealed == {"limits": json.loads(json.dumps(limits))}


def test_a_shift_is_refused_while_it_is_in_the_history_unless_the_limits_are_widened(own):
    TO_THE_FEEDS["absolute_height"](load_study(own.study))
    (message,) = _refused(own.study, own / "a.nc", days=LAST).values()
    assert "inputs.sea_level lies +" in message
    assert "on 2023-03-27 and 4 more" in message
    assert not (own / "a.nc").exists()
    predict(own.study, own / "a.nc", days=date(2023, 3, 26))
    predict(own.set({"predict.widen_limits.sea_level": 100}), own / "a.nc", days=LAST, member="climatology")
    assert "widened by a factor of 100" in own.load("a.nc").attrs["inputs_comment"]


def test_a_released_bundle_refuses_a_shift_by_the_statistics_that_it_has(released):
    level = released.load("raw/sea_level.nc")
    level["field"][-3:] += 0.8
    level.to_netcdf(released / "raw/sea_level.nc")
    assert "inputs.sea_level lies +" in _refused(released.study, released / "a.nc")["physics.usual_inputs"]


def test_a_late_input_is_filled_like_a_gap_and_its_age_and_files_are_recorded(own):
    _cut(own, "inputs/sst/2023.nc", 3)
    made = predict(own.study, own / "a.nc", days=(date(2023, 3, 28), LAST))
    assert made.notices[-1] == "For 2023-03-31, inputs.sst is filled from its field of 2023-03-28."
    fields = own.load("a.nc")
    assert (fields["sst_age"].values.tolist(), fields["sss_age"].values.tolist()) == ([0, 1, 2, 3], [0] * 4)
    digest = sha256((own / "inputs/sst/2023.nc").read_bytes()).hexdigest()
    assert fields["sst_age"].attrs["files"] == f"{digest}  inputs/sst/2023.nc"
    _cut(own, "inputs/sst/2023.nc", 1)
    with pytest.raises(ContractError, match=r"inputs\.sst ends on 2023-03-27, and its max_gap_days is 3"):
        predict(own.study, own / "b.nc", days=LAST)


@pytest.mark.parametrize(
    ("day", "share", "words"), [(-4, 1, "2023-03-28"), (-1, 0.5, "2023-03-31")], ids=["a day", "a hole"]
)
def test_whatever_is_filled_in_the_history_is_reported(own, day, share, words):
    sst = own.load("inputs/sst/2023.nc")
    (name,) = (name for name, each in sst.data_vars.items() if each.ndim == 3)
    sst[name][day, :, : round(share * sst[name].shape[2])] = np.nan
    sst.to_netcdf(own / "inputs/sst/2023.nc")
    predict(own.study, own / "a.nc", days=LAST)
    assert f"{words}, inputs.sst is filled from earlier fields in up to" in own.load("a.nc").attrs["inputs_comment"]


def test_a_repeated_field_says_nothing_of_how_two_inputs_change_together(own):
    level = own.load("inputs/sea_level/2023.nc")
    for field in (each for each in level.data_vars.values() if each.ndim == 3):
        field.values[-3] = field.values[-4]
    level.to_netcdf(own / "inputs/sea_level/2023.nc")
    data = open_data(own.set({"training.history": 1}))
    measures = measure(data, Statistics.load(own / "bundle/statistics.safetensors"), Days(date(2023, 3, 27), LAST))
    assert np.isnan(measures["sst"]["with:sea_level"]).tolist() == [True, False, True, True, False]


def test_the_latest_field_is_refused_beyond_its_age_and_the_input_that_holds_it_back_is_named(own):
    _cut(own, "inputs/sss/2023.nc", 12)
    message = _refused(own.study, own / "a.nc", days="latest", today=LAST)["support.recent_prediction"]
    assert "that of 2023-03-22, 9 days old, and the limit is 7: inputs.sss ends on 2023-03-19." in message
    made = predict(own.set({"predict.max_age_days": 9}), own / "{day}.nc", days="latest", today=LAST)
    assert made.path == own / "2023-03-22.nc"


def test_a_damaged_file_stops_only_the_days_that_need_it(own):
    (own / "inputs/sst/2021.nc").write_bytes(b"")
    (own / "inputs/sst/2022.nc").write_bytes((own / "inputs/sst/2022.nc").read_bytes()[:5000])
    assert "inputs.sst: 2 of its files could not be read" in predict(own.study, own / "a.nc", days=LAST).notices[-1]
    with pytest.raises(ContractError, match=r"inputs\.sst lacks 2022-12-.*could not be read"):
        predict(own.study, own / "b.nc", days=date(2023, 1, 10))
    with pytest.raises(InputError, match=r"2021\.nc"):
        open_data(own.study)["fit"].surface()


def test_the_bundle_and_recent_inputs_are_enough_even_for_heatwaves(own, alone, audit):
    folder, inputs = alone
    digest, days = verify(folder / "bundle").digest, ("--days", "2023-03-10", LAST, "--hazards", "heatwave")
    options = folder / "bundle", "--inputs", inputs(), *days, "--out", folder / "a.nc"
    assert audit("predict", *options, "--expect", "0" * 64).code == 1
    assert audit("predict", *options, "--expect", digest).code == 0
    assert verify(folder / "bundle", expect=digest).ok
    made = xr.load_dataset(folder / "a.nc")
    usual = xr.load_dataset(own / "predictions/model.nc")["temperature"].sel(time=made["time"])
    assert_allclose(made["temperature"], usual, atol=0.02)
    assert (made["heatwave_category"] > 0).any()
    with pytest.raises(InputError, match=r"predict\.heatwave_depths"):
        predict(
            folder / "bundle", folder / "b.nc", inputs=inputs(), days=LAST, hazards=["heatwave"], heatwave_depth=100
        )


def test_sealed_thresholds_give_the_heatwaves_that_the_fit_window_s_inputs_give(own, monkeypatch):
    predict(own.study, own / "sealed.nc", hazards=["heatwave"])
    monkeypatch.setattr("subsurf_pipeline.bundles.heatwaves.load", lambda *_: None)
    predict(own.study, own / "afresh.nc", hazards=["heatwave"])
    xr.testing.assert_identical(own.load("sealed.nc"), own.load("afresh.nc"))


def test_another_feed_is_compared_with_the_training_feed_and_recorded(alone):
    folder, inputs = alone
    level = xr.load_dataset(folder / "inputs/sea_level/2023.nc")["sla"].drop_encoding()
    (100 * level + 1).assign_attrs(units="cm").rename("height").to_netcdf(folder / "quick.nc")
    feed = {"inputs.sea_level": {"feed": "quick look", "path": "quick.nc", "variable": "height", "time": "daily"}}
    for more, words in (
        ({}, "no overlapping files of the training feed"),
        ({"training_feeds.sea_level.path": "inputs/sea_level"}, "30 fields of 2023-03-02 to 2023-03-31 it differs"),
    ):
        predict(folder / "bundle", folder / "a.nc", inputs=inputs(feed | more), days=LAST)
        comment = xr.load_dataset(folder / "a.nc").attrs["inputs_comment"]
        assert "inputs.sea_level is quick look, which the model was not trained on" in comment
        assert words in comment
    assert "by +0.01 m on average" in comment


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"inputs.sss": None}, "lacks sss"),
        ({"inputs.ice.path": "ice"}, "inputs.ice is no input of the bundle"),
        ({"inputs.sst": "sst.nc"}, "inputs.sst needs a path"),
        ({"members.joint.seed": 1}, "members is not a table of an inputs file"),
        ({"training_feeds.sst.path": "sst"}, "is for an input that names another feed"),
        ({"inputs.sst.feed": "another"}, r"(?s)inputs.sst.time.*is a whole declaration"),
        ({"predict.widen_limits.ice": 2}, "predict.widen_limits has 'ice'"),
    ],
)
def test_a_wrong_inputs_file_is_told_why(trained, tmp_path, changes, words):
    study = load_study(trained)
    paths = {f"inputs.{name}.path": str(trained.parent / each.path[0]) for name, each in study.inputs.items()}
    file = write_inputs_file(load_study(shutil.copy(trained, tmp_path)), paths | changes)
    with pytest.raises(InputError, match=words):
        predict(trained.parent / "bundle", tmp_path / "a.nc", inputs=file, days=LAST)


def test_the_scheduled_workflow_s_commands_issue_a_field_that_the_monitor_finds(own, audit):
    workflow = (Path(__file__).parents[3] / "examples/production-workflow.yml").read_text().replace("\\\n", "")
    commands = {words[0]: words for words in map(shlex.split, re.findall(r"\baudit (\w+ \".*)", workflow))}
    assert list(commands) == ["verify", "predict", "fetch", "monitor"]
    values = {r"\$FOLDER": str(own.study.parent), r"\$\{?BUNDLE_DIGEST.*": verify(own / "bundle").digest}
    write_inputs_file(load_study(own.study))
    usual = own.load("predictions/model.nc")
    (usual["temperature"].mean("time", keep_attrs=True)).to_netcdf(own / "mean.nc")
    usual.isel(time=slice(0, -1)).to_netcdf(own / "predictions/model.nc")
    mean = {"role": "comparator", "path": "mean.nc", "temperature": "in_situ", "time": "constant"}
    watched = {"fall": 0.1, "reference": 0.1, "start": date(2023, 3, 27), "fields": "issued/*.nc", "against": "mean"}
    own.set({"products.mean": mean, "monitor": watched})
    for name, more in (("verify", []), ("predict", ["--today", LAST]), ("monitor", ["--today", LAST])):
        words = commands[name]
        for variable, value in values.items():
            words = [re.sub(variable, value, word) for word in words]
        done = audit(*words, *more)
        assert done.code == 0, done.text
    assert "issued/2023-03-31.nc" in (own / "study.monitor/index.json").read_text()
    assert (own / "study.monitor/monitor.html").exists()


_KILLED = """
import os, shutil, signal, sys
from pathlib import Path
import xarray as xr
from subsurf_pipeline.prediction.writing import written

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

def runs():
    yield xr.Dataset({"temperature": ("time", [2.0])})
    if sys.argv[1] == "writing":
        die()

move = shutil.move
shutil.move = lambda *paths: (move(*paths), die())
with written(runs(), Path("issued/a.nc"), Path("scratch")):
    pass
"""


@pytest.mark.parametrize("moment", ["writing", "moving"])
def test_a_kill_leaves_the_old_field_whole_and_the_next_run_clears_what_is_left(tmp_path, moment):
    from subsurf_pipeline.prediction.writing import written

    def write(name):
        with written([xr.Dataset({"temperature": ("time", [1.0])})], tmp_path / "issued" / name, tmp_path / "scratch"):
            pass

    def names(folder):
        return sorted(each.name for each in (tmp_path / folder).iterdir())

    write("a.nc")
    assert subprocess.run([sys.executable, "-c", _KILLED, moment], cwd=tmp_path).returncode == -signal.SIGKILL
    assert np.array_equal(xr.load_dataset(tmp_path / "issued/a.nc")["temperature"], [1])
    assert len(names("issued")) == (1 if moment == "writing" else 2)
    write("b.nc")
    assert (names("issued"), names("scratch")) == (["a.nc", "b.nc"], [".lock"])
