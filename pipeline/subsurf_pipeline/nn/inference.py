"""Runs a trained network over days."""

from collections.abc import Callable, Iterator
from copy import deepcopy

import torch
from torch import Tensor, nn

from subsurf_pipeline.nn.devices import ProcessGroup, tuned
from subsurf_pipeline.nn.history import History
from subsurf_pipeline.nn.losses import Examples, mean_root
from subsurf_pipeline.nn.winograd import with_fewer_products

Forward = Callable[[History, Tensor], Tensor]

_CELLS_AT_ONCE = {"cpu": 25_000, "cuda": 1_600_000}
"""A CPU is fastest when a layer's activations stay in its cache, and a GPU when it has much to do."""


def forward_of(network: nn.Module, device: torch.device, *, bfloat16: bool = False, compiled: bool = False) -> Forward:
    """A function from days to the network's anomalies, in float32 whatever it computes in."""
    dtype = torch.bfloat16 if bfloat16 else torch.float32
    frozen = deepcopy(network).requires_grad_(False).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    for parameter in frozen.parameters():
        parameter.data = parameter.data.to(dtype)
    if device.type == "cpu" and not bfloat16 and not compiled:
        with_fewer_products(frozen)

    def forward(history: History, days: Tensor) -> Tensor:
        return frozen(history.packed(days).to(dtype))  # type: ignore[no-any-return]

    run = torch.compile(forward) if compiled else forward

    def without_gradients(history: History, days: Tensor) -> Tensor:
        with torch.no_grad(), tuned(len(days) * history.cells):
            return run(history, days)

    return without_gradients


def batches(history: History, days: Tensor) -> Iterator[Tensor]:
    """``days`` in batches of the size that suits the device."""
    if len(days):
        yield from days.split(max(1, _CELLS_AT_ONCE[days.device.type] // history.cells))


def scores(forward: Forward, examples: Examples, processes: ProcessGroup) -> tuple[float | None, float | None]:
    """J14 against the dense target and at the floats. The sums run over the whole window before the root is taken."""
    sums = torch.zeros(2, 2, len(examples.scored), dtype=torch.float64, device=processes.device)
    for days in batches(examples.history, processes.share(examples.days)):
        sums += examples.sums(forward(examples.history, days), days)
    dense, argo = (float(mean_root(each * examples.scored, epsilon=0)) for each in processes.total(sums))
    return dense if examples.dense else None, argo if examples.argo else None
