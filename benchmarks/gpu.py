"""``python -m benchmarks.gpu``: training and prediction on the full grid on CUDA, each beside its baseline.

It needs only torch and numpy. The fields are seeded noise of the real shapes, since speed does not depend on them.
"""

import sys
import time
from statistics import median

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset
from torch.utils.flop_counter import FlopCounterMode

from subsurf_pipeline.nn.devices import ProcessGroup, tuned
from subsurf_pipeline.nn.fitting import stratified_batches
from subsurf_pipeline.nn.history import STORED, History, Layout
from subsurf_pipeline.nn.inference import batches, forward_of
from subsurf_pipeline.nn.losses import Dense, Examples, Profiles, mean_root
from subsurf_pipeline.nn.networks import UNet
from subsurf_pipeline.nn.stepping import Stepper

LAYOUT, SHAPE, OCEAN, DEPTHS = Layout(), (101, 241), 11_736, 15
DAYS, BATCH, PROFILES, WORKERS = 12_053, 16, 24, 8


def noise_history(days, device):
    """Seeded frames and planes for ``days`` samples of the full grid."""
    torch.manual_seed(0)
    frames = torch.randn(*SHAPE, days + LAYOUT.days - 1, LAYOUT.fields, dtype=STORED, device=device)
    planes = torch.randn(min(days, 366), *SHAPE, LAYOUT.planes, dtype=STORED, device=device)
    return History(LAYOUT, frames, planes, torch.arange(days, device=device) % 366)


def network():
    """The default U-Net, untrained."""
    torch.manual_seed(0)
    return UNet(LAYOUT, torch.ones(DEPTHS))


def _examples(days, device):
    history, size = noise_history(days, device), SHAPE[0] * SHAPE[1]
    cells = torch.randperm(size, device=device)[:OCEAN].sort().values
    dense = Dense(
        torch.randn(days, OCEAN, DEPTHS, dtype=torch.float16, device=device), cells, torch.ones(OCEAN).to(device)
    )
    corners = torch.randint(size, (days, PROFILES, 4), device=device)
    argo = Profiles(
        torch.randn(days, PROFILES, DEPTHS, device=device), corners, torch.full(corners.shape, 0.25).to(device)
    )
    return Examples(history, torch.arange(days, device=device), torch.arange(DEPTHS, device=device) > 0, dense, argo)


class _Assembled(Dataset):
    """Each 24 MB sample is put together from daily frames in host memory."""

    def __init__(self, days):
        random = np.random.default_rng(0)
        self.frames = random.standard_normal((days + LAYOUT.days, LAYOUT.fields + 1, *SHAPE), dtype=np.float32)
        self.statics = random.standard_normal((LAYOUT.statics, *SHAPE), dtype=np.float32)

    def __len__(self):
        return len(self.frames) - LAYOUT.days

    def __getitem__(self, day):
        return np.concatenate([self.frames[day : day + LAYOUT.days].reshape(-1, *SHAPE), self.statics]), day


def _rate(work, count, repeats=5):
    """``count`` over the median time of ``work``, after a warm-up."""

    def seconds():
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    seconds()
    return count / median(seconds() for _ in range(repeats))


def _training_baseline(examples, device):
    samples, model = _Assembled(960), network().to(device)
    loader = DataLoader(samples, BATCH, shuffle=True, num_workers=WORKERS, pin_memory=True, persistent_workers=True)
    optimiser = torch.optim.AdamW(model.parameters())

    def epoch():
        for batch, days in loader:
            with torch.autocast("cuda", torch.bfloat16):
                predicted = model(batch.to(device, non_blocking=True))
            optimiser.zero_grad()
            sum(map(mean_root, examples.sums(predicted, days.to(device)))).backward()
            optimiser.step()

    return _rate(epoch, len(samples), repeats=2)


def _training(examples, device, compiled):
    stepper = Stepper(
        network(), examples, ProcessGroup(device), argo_weight=1, weight_decay=0.1, mixed=True, compiled=compiled
    )
    order = stratified_batches(examples, 100, BATCH, (0,))
    with tuned(BATCH * examples.history.cells):
        return _rate(lambda: [stepper.step(days, 1e-4) for days in order], order.numel())


def _prediction_baseline(history, device, mixed):
    model, samples = network().to(device), [history.channels(torch.arange(BATCH).to(device) + 16 * n) for n in range(8)]
    samples = [batch.float().contiguous() for batch in samples]
    with torch.no_grad(), torch.autocast("cuda", torch.bfloat16, enabled=mixed):
        return _rate(lambda: [model(batch) for batch in samples * 8], 64 * BATCH)


def _prediction(history, device, compiled):
    forward, days = forward_of(network(), device, bfloat16=True, compiled=compiled), torch.arange(2080, device=device)
    exact = forward_of(network(), device)(history, days[:2])
    assert (forward(history, next(batches(history, days)))[:2] - exact).norm() < 0.02 * exact.norm()
    return _rate(lambda: [forward(history, some).shape for some in batches(history, days)], len(days))


def main():
    if not torch.cuda.is_available():
        sys.exit("Unmeasured: torch sees no GPU.")
    device = torch.device("cuda")
    examples, model = _examples(DAYS, device), network().to(device)
    history = examples.history
    with FlopCounterMode(display=False) as counter:
        model(history.channels(examples.days[:1]).float())
    size = f"{sum(each.numel() for each in model.parameters()) / 1e6:.2f} M parameters"
    print(
        f"{torch.cuda.get_device_name()}, torch {torch.__version__}: {size},",
        f"{counter.get_total_flops() / 1e9:.1f} GFLOP",
    )
    rows = {
        "training, compiled (samples/s)": lambda: _training(examples, device, True),
        "training, eager": lambda: _training(examples, device, False),
        "peak memory so far, with 33 years on the device (MB)": lambda: torch.cuda.max_memory_allocated() / 1e6,
        f"baseline: a DataLoader with {WORKERS} workers, mixed precision": lambda: _training_baseline(examples, device),
        "prediction, compiled (days/s)": lambda: _prediction(history, device, True),
        "prediction, eager": lambda: _prediction(history, device, False),
        "baseline: eager, inputs on the device, mixed precision": lambda: _prediction_baseline(history, device, True),
        "baseline: eager, inputs on the device, float32": lambda: _prediction_baseline(history, device, False),
    }
    print("| work | measured |\n|---|---|")
    for work, measure in rows.items():
        print(f"| {work} | {measure():,.0f} |", flush=True)


if __name__ == "__main__":
    main()
