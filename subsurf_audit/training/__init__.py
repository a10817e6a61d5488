"""Data for any training loop, by window and with each read recorded, and probes of what a model does with it."""

from subsurf_audit.common.steps import Steps
from subsurf_audit.training.data import Read, TrainingData, Window, open_data
from subsurf_audit.training.harmonising import Daily, fill_gaps
from subsurf_audit.training.nodes import Nodes
from subsurf_audit.training.perturbed_subset import PerturbedSubset
from subsurf_audit.training.preparing import Prepared, fields_on, prepare
from subsurf_audit.training.probes import Probes, probe_model
from subsurf_audit.training.raw import TARGET
from subsurf_audit.training.regridding import regrid
from subsurf_audit.training.store import Store

__all__ = [
    "TARGET",
    "Daily",
    "Nodes",
    "PerturbedSubset",
    "Prepared",
    "Probes",
    "Read",
    "Steps",
    "Store",
    "TrainingData",
    "Window",
    "fields_on",
    "fill_gaps",
    "open_data",
    "prepare",
    "probe_model",
    "regrid",
]
