import sys
from dataclasses import replace
from importlib.machinery import ModuleSpec
from types import ModuleType

import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from torch.utils.flop_counter import FlopCounterMode

from subsurf_pipeline.nn.compiling import worth_compiling
from subsurf_pipeline.nn.devices import CPU
from subsurf_pipeline.nn.history import STORED, History, Layout
from subsurf_pipeline.nn.inference import forward_of
from subsurf_pipeline.nn.networks import Residual, UNet

GPU, FULL_GRID, YEARS_33 = torch.device("cuda", 0), 101 * 241, 12_053


@settings(max_examples=5, deadline=None)
@example(rows=101, columns=121)
@given(rows=st.integers(32, 50), columns=st.integers(32, 50))
def test_prediction_on_a_cpu_takes_fewer_products_and_gives_the_plain_network_s_values(rows, columns):
    torch.manual_seed(0)
    layout, days = Layout(2, 2, 2), torch.arange(2)
    frames = torch.randn(rows, columns, 3, layout.fields, dtype=STORED)
    history = History(layout, frames, torch.randn(2, rows, columns, layout.planes, dtype=STORED), days)
    network = UNet(layout, torch.ones(3), [64, 8]).requires_grad_(False)
    for block in network.modules():
        if isinstance(block, Residual):  # as after training: they start at zero, which would hide any error
            for layer in (block.first, block.second):
                torch.nn.init.kaiming_normal_(layer.weight)
    forward = forward_of(network, CPU)
    with FlopCounterMode(display=False) as plain:
        expected = network(history.packed(days).float())
    with FlopCounterMode(display=False) as ours:
        found = forward(history, days)
    assert (found - expected).abs().max() < 1e-4 * expected.std()
    assert ours.get_total_flops() < plain.get_total_flops() / 2


@pytest.fixture
def toolchain(monkeypatch, tmp_path):
    """Stands in for a recent GPU with Triton, a C compiler and Python's headers."""
    triton = ModuleType("triton")
    triton.__spec__ = ModuleSpec("triton", None)
    (tmp_path / "Python.h").touch()
    monkeypatch.setitem(sys.modules, "triton", triton)
    monkeypatch.setenv("CC", sys.executable)
    monkeypatch.setattr("sysconfig.get_path", lambda _: tmp_path)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (9, 0))


@pytest.mark.usefixtures("toolchain")
@pytest.mark.parametrize(
    ("work", "device", "days", "cells", "expected"),
    [
        ("training", GPU, 30 * YEARS_33, FULL_GRID, True),
        ("training", CPU, 30 * YEARS_33, FULL_GRID, False),
        ("training", GPU, 30 * 365, FULL_GRID, False),
        ("training", GPU, 30 * YEARS_33, FULL_GRID // 16, False),
        ("prediction", GPU, YEARS_33, FULL_GRID, False),
        ("prediction", GPU, YEARS_33, 60 * FULL_GRID, True),
    ],
)
def test_only_a_long_job_on_a_gpu_is_compiled(work, device, days, cells, expected):
    assert worth_compiling(work, device, days=days, cells=cells) is expected


@pytest.mark.usefixtures("toolchain")
@pytest.mark.parametrize(
    "take_away",
    [
        lambda patch: patch.setitem(sys.modules, "triton", None),
        lambda patch: patch.setenv("CC", "no-such-compiler"),
        lambda patch: patch.setattr("sysconfig.get_path", lambda _: "no-such-folder"),
        lambda patch: patch.setattr(torch.cuda, "get_device_capability", lambda _: (6, 1)),
    ],
)
def test_nothing_is_compiled_by_default_where_compiling_would_fail(monkeypatch, take_away):
    take_away(monkeypatch)
    assert not worth_compiling("training", GPU, days=30 * YEARS_33, cells=FULL_GRID)


class _Compiled(Exception):
    pass


@pytest.mark.parametrize(("flags", "pays"), [([], True), (["--compile"], False), (["--no-compile"], True)])
def test_a_flag_overrules_the_default(own, audit, monkeypatch, flags, pays):
    def compiling(*_, **__):
        raise _Compiled

    monkeypatch.setattr(torch, "compile", compiling)
    monkeypatch.setattr("subsurf_pipeline.prediction.predicting.worth_compiling", lambda *_, **__: pays)
    words = "predict", own.study, "--days", "2023-03-31", "--out", own / "a.nc", *flags
    if flags == ["--no-compile"]:
        assert audit(*words).code == 0
    else:
        with pytest.raises(_Compiled):
            audit(*words)


def test_training_asks_about_each_u_net_with_the_days_of_all_its_epochs(trainer, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr("subsurf_pipeline.training.trainer.worth_compiling", lambda *_, **size: asked.append(size))
    undecided = replace(trainer, folder=tmp_path, compiled=None)
    for name in ("p0", "ridge"):
        undecided.train(name, trainer.data.study.members[name])
    assert asked == [{"days": 2 * 32, "cells": trainer.statistics.ocean.size}]
