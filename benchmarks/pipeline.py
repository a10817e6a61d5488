"""The pipeline: ``prepare`` and the U-Net beside their baselines, and then each command on the simulated demo."""

import torch

from benchmarks import pipeline_commands, preparing
from benchmarks.gpu import network, noise_history
from benchmarks.measuring import call, row
from subsurf_pipeline.nn.devices import CPU, has_bfloat16
from subsurf_pipeline.nn.inference import batches, forward_of
from subsurf_pipeline.nn.networks import Residual


def main(scratch):
    preparing.main(scratch / "preparing")
    _predict()
    pipeline_commands.main(scratch / "commands")


@torch.no_grad()
def _predict():
    history, model, days = noise_history(8, CPU), network(), torch.arange(8)
    for block in model.modules():
        if isinstance(block, Residual):  # it starts at zero, which would hide a difference
            block.second.reset_parameters()
    samples = history.channels(days).float().contiguous()

    def eager():
        return [model(sample) for sample in samples.split(1)]

    theirs, exact = call(eager, 3), torch.cat(eager())
    for bfloat16 in (False, True) if has_bfloat16(CPU) else (False,):
        forward = forward_of(model, CPU, bfloat16=bfloat16)

        def ours(forward=forward):
            return [forward(history, some) for some in batches(history, days)]

        error = (torch.cat(ours()) - exact).abs().max() / exact.std()
        assert error < (0.05 if bfloat16 else 1e-4)
        work = f"the U-Net on 8 days of the full grid in {'bfloat16' if bfloat16 else 'float32'}"
        work += f", equal to {error:.0e} of the values' spread"
        row(work, call(ours, 3), "the same network in eager float32", theirs, "3×")
