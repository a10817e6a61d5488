"""Where the work runs: one device, or one in each process that ``torchrun`` started."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, distributed, nn

from subsurf_contracts.errors import InputError

CPU = torch.device("cpu")
_WORTH_THREADS = 10_000
"""In a batch of fewer cells, threads mostly wait for each other: on a busy machine two are slower than one."""


@dataclass(frozen=True)
class ProcessGroup:
    """The processes that share each batch. They take the very steps that one process would."""

    device: torch.device = CPU
    rank: int = 0
    size: int = 1

    def share(self, days: Tensor) -> Tensor:
        """This process's part of some days."""
        return days[self.rank :: self.size]

    def total(self, sums: Tensor) -> Tensor:
        """Every process's sums added up, before any root is taken. The gradient is that of this process's part."""
        if self.size == 1:
            return sums
        everyone = sums.detach().clone()
        distributed.all_reduce(everyone)
        return everyone + (sums - sums.detach())

    def add_gradients(self, parameters: Iterable[nn.Parameter]) -> None:
        """Complete each gradient with the other processes' parts."""
        if self.size > 1:
            gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
            totals = self.total(torch.cat([gradient.flatten() for gradient in gradients]))
            for gradient, total in zip(gradients, totals.split([each.numel() for each in gradients]), strict=True):
                gradient.copy_(total.view(gradient.shape))


def process_group(device: str | None) -> ProcessGroup:
    """This process's place. By default the device is CUDA where there is one."""
    name = device or ("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, number = name.lower().partition(":")
    if kind not in ("cpu", "cuda") or not (number or "0").isdigit():
        raise InputError(f"There is no device {name!r}. Give cpu, cuda, or one such as cuda:1.")
    index = int(number or os.environ.get("LOCAL_RANK", "0"))
    if kind == "cuda" and index >= torch.cuda.device_count():
        raise InputError(f"There is no device cuda:{index}: torch sees {torch.cuda.device_count()} GPUs. Try cpu.")
    place = CPU if kind == "cpu" else torch.device("cuda", index)
    return ProcessGroup(place, int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)))


@contextmanager
def joined(processes: ProcessGroup) -> Iterator[None]:
    """Connect the team's processes while the block runs."""
    if processes.device.type == "cuda":
        torch.cuda.set_device(processes.device)
    if processes.size == 1:
        yield
        return
    distributed.init_process_group("nccl" if processes.device.type == "cuda" else "gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device computes in bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


@contextmanager
def tuned(cells: int) -> Iterator[None]:
    """Settings for batches of so many grid cells. On CUDA: the fastest convolutions, and float32 that is float32."""
    # Only ``fp32_precision`` is touched. torch raises on reading the older ``allow_tf32`` once a caller has set it.
    backends: Any = torch.backends
    convolutions = backends.cudnn.conv, backends.mkldnn.conv
    benchmark, threads = backends.cudnn.benchmark, torch.get_num_threads()
    precisions = [each.fp32_precision for each in convolutions]
    torch.set_num_threads(1 if cells < _WORTH_THREADS else threads)
    backends.cudnn.benchmark = True
    for each in convolutions:
        each.fp32_precision = "ieee"
    try:
        yield
    finally:
        for each, precision in zip(convolutions, precisions, strict=True):
            each.fp32_precision = "none"  # it follows the general setting again, if that is where its value came from
            if each.fp32_precision != precision:
                each.fp32_precision = precision
        backends.cudnn.benchmark = benchmark
        torch.set_num_threads(threads)
