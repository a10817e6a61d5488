"""One step of training."""

from collections.abc import Callable

import torch
from torch import Tensor

from subsurf_pipeline.nn.devices import ProcessGroup
from subsurf_pipeline.nn.losses import ARGO, DENSE, Examples, mean_root
from subsurf_pipeline.nn.networks import Network

_LONGEST_GRADIENT = 1.0
_STEPS_BEFORE_CAPTURE = 3


class Stepper:
    """Lowers L = L_dense + argo_weight · L_argo. No step waits for the device."""

    def __init__(
        self,
        network: Network,
        examples: Examples,
        processes: ProcessGroup,
        *,
        argo_weight: float,
        weight_decay: float,
        mixed: bool = False,
        compiled: bool = False,
    ) -> None:
        self.network = network.to(processes.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.examples, self.processes, self.argo_weight, self.mixed = examples, processes, argo_weight, mixed
        self.optimiser = torch.optim.AdamW(network.parameters(), weight_decay=weight_decay, fused=True)
        self._fast_sums = torch.compile(_sums, dynamic=False) if compiled else _sums
        self._rate = torch.zeros((), device=processes.device)
        # Under torchrun each step has collectives in it, which are left out of graphs.
        self._replayed = _Replayed() if processes.device.type == "cuda" and processes.size == 1 else None

    def step(self, days: Tensor, learning_rate: float) -> Tensor:
        """Learn from a batch of days, and return its loss. Every batch must be of one size."""
        self._rate.fill_(learning_rate)
        return self._replayed(self._learn, days) if self._replayed else self._learn(days)

    def cosine(self, days: Tensor) -> float | None:
        """cos(∇L_dense, ∇L_argo) on the shared encoder; ``None`` where the batch has no label."""
        encoder = list(self.network.encoder())
        sums = self.processes.total(_sums(self.network, self.examples, self.processes.share(days), self.mixed))
        gradients = (torch.autograd.grad(mean_root(each), encoder, retain_graph=True) for each in sums)
        dense, argo = (self.processes.total(torch.cat([part.flatten() for part in each])) for each in gradients)
        return float(torch.cosine_similarity(dense, argo, dim=0)) if argo.any() else None

    def _learn(self, days: Tensor) -> Tensor:
        sums = self.processes.total(
            self._fast_sums(self.network, self.examples, self.processes.share(days), self.mixed)
        )
        loss = mean_root(sums[DENSE])
        if self.argo_weight:
            loss = loss + self.argo_weight * mean_root(sums[ARGO])
        self.optimiser.zero_grad()
        (loss + self.network.penalty() / self.processes.size).backward()
        self.processes.add_gradients(self.network.parameters())
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), _LONGEST_GRADIENT)
        self.optimiser.param_groups[0].update(lr=self._rate, capturable=self._replayed is not None)
        self.optimiser.step()
        return loss.detach()


def _sums(network: Network, examples: Examples, days: Tensor, mixed: bool) -> Tensor:
    samples = examples.history.packed(days)
    with torch.autocast(days.device.type, torch.bfloat16, enabled=mixed):
        predicted = network(samples if mixed else samples.float())
    return examples.sums(predicted, days)


class _Replayed:
    """Records a step as one CUDA graph and replays it: launching its kernels one by one takes longer than they run."""

    def __init__(self) -> None:
        self._graph, self._stream, self._taken = torch.cuda.CUDAGraph(), torch.cuda.Stream(), 0

    def __call__(self, step: Callable[[Tensor], Tensor], days: Tensor) -> Tensor:
        self._taken += 1
        if self._taken <= _STEPS_BEFORE_CAPTURE:  # these compile, choose convolutions and make the optimiser's state
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                loss = step(days)
            self._stream.synchronize()
            return loss
        if self._taken == _STEPS_BEFORE_CAPTURE + 1:
            self._days = days.clone()
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._loss = step(self._days)
        self._days.copy_(days)
        self._graph.replay()
        return self._loss.clone()
