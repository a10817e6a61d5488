import runpy
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from support.training import days, grid, write_study

from subsurf_audit import ContractError, load_study
from subsurf_audit.training import Read, open_data, probe_model
from subsurf_contracts.base import Days

EXAMPLE = Path(__file__).parents[3] / "examples/own_model.py"
fit, predict = (runpy.run_path(EXAMPLE)[name] for name in ("fit", "predict"))
TIME = days("2019-12-01", "2020-03-31")
WINDOWS = {
    "fit": ["2020-01-01", "2020-01-31"],
    "stop": ["2020-02-01", "2020-02-29"],
    "test": ["2020-03-01", "2020-03-31"],
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    level = np.random.default_rng(0).normal(0, 0.1, (len(TIME), 1, 1))
    depth = np.array([0.0, 50, 100])
    target = grid(20 + level[:, None] * depth[:, None, None] / 10, TIME, depth=depth)
    sea_level = grid(level, TIME, units="m").drop_sel(time="2020-01-01")
    return write_study(tmp_path_factory.mktemp("own"), {"windows": WINDOWS}, sea_level=sea_level, target=target)


def test_each_read_is_recorded_by_window(study):
    data, windows = open_data(study), load_study(study).windows
    assert data.fitted_on is None
    for part in data["fit"].parts():
        part.target()
    data["stop"].surface(history=25)
    assert data.reads == [Read("target", "fit", windows.fit, 0), Read("surface", "stop", windows.stop, 25)]
    assert data.fitted_on == Days(date(2020, 1, 1), date(2020, 2, 29))
    assert data.anew().reads == []


def test_nothing_below_the_surface_is_given_for_the_test_window_or_at_inference(study):
    data = open_data(study)
    for window in (data["test"], data.on(date(2020, 1, 5))):
        for read in (window.target, window.labels):
            with pytest.raises(ContractError, match="was asked for"):
                read()


def test_a_window_without_history_has_no_gap_filled_from_before_it(study):
    window = open_data(study)["fit"]
    assert window.surface()["sea_level"][0].isnull().all()
    assert window.surface(history=1)["sea_level"][1].notnull().all()


def test_the_example_passes_its_probes_and_learns_the_relation_without_torch(study):
    script = f"import runpy, sys; sys.modules['torch'] = None; runpy.run_path({str(EXAMPLE)!r}, run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", script, study], capture_output=True, text=True, check=True)
    assert done.stdout.count("were the same") == 3
    assert "fitted_on = [2020-01-01, 2020-01-31]" in done.stdout
    ours, truth = (xr.load_dataarray(study.parent / name) for name in ("own_model.nc", "target/a.nc"))
    np.testing.assert_allclose(ours.isel(lat=0, lon=0), truth.isel(lat=0, lon=0).sel(time=ours.time), atol=0.02)


def _fit_on_two_windows(data):
    slope, intercept = fit(data)
    return slope, intercept + data["stop"].surface()["sea_level"].mean()


def _peek(model, data, day):
    return predict(model, data, day - timedelta(1), day + timedelta(1)).mean("time")


@pytest.mark.parametrize(
    ("fitting", "predicting", "words"),
    [
        (fit, _peek, r"isolation\.causal: .* depend on later days"),
        (_fit_on_two_windows, predict, r"isolation\.fit_only: .* depend on the data outside the fit window"),
        (fit, lambda *given: predict(*given) + given[1]["fit"].target().mean(), "surface_only: .* dense target"),
        (fit, lambda *given: predict(*given) + len(given[1]["fit"].labels().values), "surface_only: .* Argo"),
        (fit, lambda *given: predict(*given) + np.random.default_rng().normal(), "Seed the model"),
        (fit, lambda *_: np.ones(3), "shows nothing. The model must read its data"),
        (fit, lambda *_: np.full(3, np.nan), "no finite value"),
    ],
)
def test_a_black_box_that_leaks_or_cannot_be_probed_is_refused(study, fitting, predicting, words):
    with pytest.raises(ContractError, match=words):
        probe_model(study, fitting, predicting)


def test_a_model_may_use_the_stop_window_if_its_statistics_do_not(study):
    evidence = probe_model(study, _fit_on_two_windows, predict, statistics=fit, side=None)
    assert "all 180 fitted values were the same" in evidence["isolation.fit_only"]
