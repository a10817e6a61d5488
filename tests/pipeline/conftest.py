import shutil
from importlib.util import find_spec

import pytest
from support.studies import Folder
from support.training import copy_stored_training

collect_ignore_glob = [] if find_spec("torch") else ["test_*.py"]

_BRIEF = 'stop_metric = "dense"\nepochs = 2\ndays_per_epoch = 96\nbatch = 4\nlearning_rate = 0.01\n'
_RIVALS = f"""
[members.climatology]
kind = "climatology"
[members.ridge]
kind = "ridge"
{_BRIEF}
[members.osnet]
kind = "osnet"
widths = [8]
ensemble = 2
{_BRIEF}
[members.snapshot]
kind = "osnet_snapshot"
widths = [8]
ensemble = 1
{_BRIEF}
"""


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A tiny simulated study with every kind of member, trained, blended and predicted. Tests leave it as it is."""
    import torch

    from subsurf_pipeline import blend, predict, train
    from subsurf_pipeline.drilling.trials import write_tiny_study

    torch.set_num_threads(1)  # the tests' own processes fill the cores
    study = write_tiny_study(tmp_path_factory.mktemp("trained"), _RIVALS)
    for command in (train, blend, predict):
        command(study, device="cpu")
    return study


@pytest.fixture
def own(trained, tmp_path):
    """A copy of it to change."""
    return Folder(shutil.copytree(trained.parent, tmp_path / "study") / trained.name)


@pytest.fixture(scope="session")
def trainer(trained, tmp_path_factory):
    """Its data and statistics, loaded."""
    from subsurf_audit.training import open_data
    from subsurf_pipeline.statistics import Statistics
    from subsurf_pipeline.training.trainer import Trainer

    statistics = Statistics.load(trained.parent / "bundle/statistics.safetensors")
    return Trainer(open_data(trained), statistics, tmp_path_factory.mktemp("school"))


@pytest.fixture
def released(tmp_path):
    """A very small simulated study as version 0.1.0 left it: trained, blended, and predicted with a rival."""
    return Folder(copy_stored_training(tmp_path / "released"))
