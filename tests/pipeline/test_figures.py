"""Each figure is held to the numbers that it plots."""

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.image import imread
from numpy.testing import assert_allclose, assert_array_equal

from subsurf_pipeline import predict, train


@pytest.fixture
def drawn(monkeypatch):
    """Gives the figure that was saved last, and its panels by title."""
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda figure, *a, **k: (figures.append(figure), save(figure, *a, **k)))
    return lambda: (figures[-1], {axes.get_title(): axes for axes in figures[-1].axes if axes.get_title()})


def assert_maps(axes, field, unit):
    (mesh,) = axes.collections
    assert_allclose(mesh.get_array().filled(np.nan), field, rtol=1e-6)
    corners = mesh.get_coordinates()
    centres = (corners[1:, 1:] + corners[:-1, :-1]) / 2
    assert_allclose(centres[0, :, 0], field["lon"])
    assert_allclose(centres[:, 0, 1], field["lat"])
    assert mesh.colorbar.ax.get_ylabel() == unit
    assert mesh.norm.vmin <= field.median() <= mesh.norm.vmax


def test_the_curves_are_the_epochs_that_training_reported(released, drawn):
    epochs = {}
    study = released.set({f"members.{name}.seed": 3 for name in ("joint", "osnet", "snapshot", "ridge")})
    train(study, on_epoch=lambda name, epoch: epochs.setdefault(name, []).append(epoch))
    figure, panels = drawn()
    assert list(epochs) == ["joint", "osnet 1/2", "osnet 2/2", "snapshot", "ridge"]
    for words, logged in {"loss": "loss", "dense target": "dense", "floats": "argo", "Cosine": "cosine"}.items():
        (axes,) = (axes for title, axes in panels.items() if words in title)
        for line, curve in zip(axes.lines, epochs.values(), strict=True):
            assert_array_equal(line.get_xdata(), [1, 2])
            assert_allclose(line.get_ydata(), np.array([getattr(epoch, logged) for epoch in curve], dtype=float))
        assert [line.get_color() for line in axes.lines] == ["C0", "C1", "C1", "C2", "C3"]
    (legend,) = figure.legends
    named = {text.get_text(): line.get_color() for text, line in zip(legend.texts, legend.get_lines(), strict=True)}
    assert named == {"joint": "C0", "osnet": "C1", "snapshot": "C2", "ridge": "C3"}
    assert figure.get_suptitle() == "Training curves, on simulated data"
    assert imread(released / "training/curves.png").shape[:2] == (770, 1210)


def test_predict_maps_the_last_day_of_its_file(released, drawn):
    predict(released.study, released / "a.nc", hazards=["d26"], maps=released / "a.png")
    (figure, panels), last = drawn(), xr.load_dataset(released / "a.nc").isel(time=-1)
    for depth in (0, 100):
        assert_maps(panels.pop(f"temperature at {depth} m"), last["temperature"].sel(depth=depth), "°C")
    assert last["d26"].notnull().any()
    assert_maps(panels.pop(last["d26"].attrs["long_name"]), last["d26"], "m")
    assert (panels, figure.get_suptitle()) == ({}, "Simulated sea temperature from surface fields, 2020-01-25")


def test_prepare_maps_each_source_on_the_day_asked_for(released, audit, drawn):
    assert audit("prepare", released.study, "--maps", released / "a.pdf", "--day", "2019-06-05").code == 0
    figure, panels = drawn()

    def raw(name, **where):
        return xr.load_dataarray(released / f"raw/{name}.nc").sel(**where)

    units = {"sst": "°C", "sss": "", "sea_level": "m"}
    for name, unit in (units | dict.fromkeys(("current_u", "current_v", "wind_u", "wind_v"), "m s-1")).items():
        assert_maps(panels.pop(name), raw(name, time="2019-06-05"), unit)
    assert_maps(panels.pop("target at 50 m"), raw("target", time="2019-06-05", depth=50), "°C")
    assert_maps(panels.pop("bathymetry"), -raw("bathymetry").where(raw("bathymetry") < 0), "m")
    assert (panels, figure.get_suptitle()) == ({}, "Simulated fields, 2019-06-05")
    assert (released / "a.pdf").read_bytes().startswith(b"%PDF")
