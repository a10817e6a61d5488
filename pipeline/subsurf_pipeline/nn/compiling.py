"""Whether a job is long enough on a GPU to repay the wait for ``torch.compile``."""

import os
import shutil
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import torch

_MEASURED_CELLS = 101 * 241
_SECONDS_SAVED = {"training": 1 / 1837 - 1 / 2895, "prediction": 1 / 5636 - 1 / 12099}
"""On each day of that grid: the default U-Net's days a second on an H100, without compiling and with it."""
_SECONDS_TO_COMPILE = 60
"""An allowance, not a measurement."""
_OLDEST_GPU = (7, 0)


def worth_compiling(work: Literal["training", "prediction"], device: torch.device, *, days: int, cells: int) -> bool:
    """Whether to compile a U-Net through which ``days`` samples of ``cells`` grid cells will pass."""
    saved = _SECONDS_SAVED[work] * days * cells / _MEASURED_CELLS
    return device.type == "cuda" and saved > _SECONDS_TO_COMPILE and _can_compile(device)


def _can_compile(device: torch.device) -> bool:
    """Triton builds the kernels, and builds their launchers with a C compiler against Python's headers."""
    compilers = [os.environ["CC"]] if os.environ.get("CC") else ["gcc", "clang"]
    return (
        find_spec("triton") is not None
        and any(map(shutil.which, compilers))
        and Path(sysconfig.get_path("include"), "Python.h").exists()
        and torch.cuda.get_device_capability(device) >= _OLDEST_GPU
    )
