"""Faults that are older than a prediction's whole history, so that no step in it shows them begin."""

import shutil
from datetime import date

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays
from support.argo import Profile, lapse, write_gdac
from support.studies import Folder
from support.training import LAT, LON, grid, write_study

from subsurf_audit import load_study
from subsurf_contracts.errors import ContractError
from subsurf_manifests import seal
from subsurf_pipeline import blend, predict, train
from subsurf_pipeline.drilling.feeds import write_inputs_file
from subsurf_pipeline.gates import Refusal
from subsurf_pipeline.training.resemblance import coast_gain

MONTHS = pd.date_range("2015-01-01", "2020-12-01", freq="MS")
JULY = date(2020, 7, 31)


@pytest.fixture(scope="module")
def _without_harmonics(tmp_path_factory):
    """SST has a season of 3 °C and anomalies of 0.3 °C, and the model takes both for anomaly."""
    folder, depth = tmp_path_factory.mktemp("without-harmonics"), np.array([0.0, 50, 100])
    season = 3 * np.cos(2 * np.pi * MONTHS.month.to_numpy() / 12)[:, None, None]
    noise = np.random.default_rng(0).normal(0, 1, (len(MONTHS), len(LAT), len(LON)))
    keys = {
        "simulated": True,
        "depths": [10, 50, 100],
        "windows": {
            "fit": ["2015-02-01", "2019-06-30"],
            "stop": ["2019-07-01", "2019-12-31"],
            "test": ["2020-01-01", "2020-12-31"],
        },
        "inputs.sst.time": "monthly",
        "target.time": "monthly",
        "training": {"step": "monthly", "history": 2, "harmonics": 0},
        "members.climatology.kind": "climatology",
    }
    target = grid(lapse(depth)[:, None, None] + season[:, None] / 3, MONTHS, depth=depth)
    study = write_study(folder, keys, sst=grid(25 + season + noise, MONTHS), target=target)
    (folder / "argo").mkdir()
    write_gdac(folder / "argo/float.nc", [Profile("2900000", 1, time="2020-01-15T06:00:00", lat=12, lon=62)])
    train(study, device="cpu")
    blend(study, device="cpu")
    return study


@pytest.fixture
def seasonal(_without_harmonics, tmp_path):
    return Folder(shutil.copytree(_without_harmonics.parent, tmp_path / "study") / "study.toml")


@pytest.mark.parametrize("fault", [lambda sst: sst + 1.5, lambda sst: sst.roll(time=6)], ids=["warmer", "winter's"])
def test_sst_is_held_to_its_season_though_the_model_has_no_harmonics(seasonal, fault):
    request = {"inputs": write_inputs_file(load_study(seasonal.study)), "days": JULY}
    predict(seasonal / "bundle", seasonal / "a.nc", **request)
    sst = xr.load_dataarray(seasonal / "sst/a.nc")
    sst.copy(data=fault(sst)).to_netcdf(seasonal / "sst/a.nc")
    with pytest.raises(Refusal, match=r"physics\.usual_inputs: inputs\.sst lies \+"):
        predict(seasonal / "bundle", seasonal / "b.nc", **request)


def test_the_record_vouches_for_the_gates_own_seasons(seasonal):
    shutil.copy(seasonal / "bundle/statistics.safetensors", seasonal / "bundle/seasons.safetensors")
    seal(seasonal / "bundle")
    with pytest.raises(ContractError, match=r"sealed again after a change to seasons\.safetensors"):
        predict(seasonal.study, seasonal / "a.nc", days=JULY)


def test_one_wind_component_of_the_other_sign_is_refused_between_the_monsoons(own):
    with netCDF4.Dataset(own / "inputs/winds/2023.nc", "r+") as winds:
        northward = winds["vwnd"][:]
        winds["vwnd"][:] = np.where(northward == -9999, northward, -northward)
    with pytest.raises(Refusal, match=r"correlation with the northward gradient of wind_v is \+"):
        predict(own.study, own / "a.nc", days=date(2023, 3, 31))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(usually=arrays(bool, (9, 12)), other=arrays(bool, (9, 12)))
def test_a_hole_or_a_wider_or_narrower_coast_is_never_taken_for_a_shift(usually, other):
    assert coast_gain(np.stack([usually & other, usually | other]), usually).tolist() == [1, 1]
