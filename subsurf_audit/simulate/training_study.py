"""A simulated study for the pipeline: raw surface inputs, a dense target, floats and bathymetry over four windows."""

from datetime import date, timedelta
from functools import partial
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from subsurf_audit.common.progress import track
from subsurf_audit.simulate import products
from subsurf_audit.simulate.floats import launch
from subsurf_audit.simulate.folder import staged
from subsurf_audit.simulate.gdac import write_argo
from subsurf_audit.simulate.layout import axes, write_daily, write_grid
from subsurf_audit.simulate.ocean import Ocean
from subsurf_audit.simulate.satellites import SATELLITES
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_manifests.atomic import write_text

_LEAD_IN = timedelta(31)
"""The inputs start this long before the fit window, so that its first day has a whole history."""


class TrainingSize(NamedTuple):
    """How much to simulate."""

    fit: Days
    stop: Days
    blend: Days
    test: Days
    floats: int
    resolution: float = 1
    """Degrees between the nodes of the study's grid. The inputs are as fine or finer."""


def _size(*starts: str, floats: int, resolution: float) -> TrainingSize:
    fit, stop, blend, test = (
        Days(date.fromisoformat(first), date.fromisoformat(end) - timedelta(1)) for first, end in pairwise(starts)
    )
    return TrainingSize(fit, stop, blend, test, floats, resolution)


TRAINING_SIZES = {
    "tiny": _size("2022-01-01", "2023-01-01", "2023-02-01", "2023-03-01", "2023-04-01", floats=64, resolution=2.5),
    "demo": _size("2019-01-01", "2022-01-01", "2022-07-01", "2023-01-01", "2024-01-01", floats=80, resolution=1),
}

_STUDY = """\
# Everything here is simulated (seed {seed}): the ocean, the floats, the surface fields and the target. No score says
# anything about the real ocean. Paths are relative to this file.
name = "Simulated North Indian Ocean, for training"
protocol = "north-indian-ocean"  # supplies the region, depths, quality control and statistics
simulated = true
resolution = {size.resolution}  # degrees; the protocol's own is 0.25

[windows]
fit = [{size.fit.first}, {size.fit.last}]  # weights, climatologies and scales
stop = [{size.stop.first}, {size.stop.last}]  # when to stop training
blend = [{size.blend.first}, {size.blend.last}]  # the members' weights in the blend
test = [{size.test.first}, {size.test.last}]

[truth]
argo = "argo/*.nc"
bathymetry = {{ path = "bathymetry.nc", variable = "elevation" }}

# Each input has its provider's layout, units and grid.
[inputs.sst]
path = "inputs/sst/*.nc"
variable = "analysed_sst"
time = "daily"

[inputs.sss]
path = "inputs/sss/*.nc"
variable = "sos"
time = "daily"

[inputs.sea_level]
path = "inputs/sea_level/*.nc"
variable = "sla"
time = "daily"

[inputs.current_u]
path = "inputs/currents/*.nc"
variable = "u"
time = "daily"

[inputs.current_v]
path = "inputs/currents/*.nc"
variable = "v"
time = "daily"

[inputs.wind_u]
path = "inputs/winds/*.nc"
variable = "uwnd"
time = "daily"  # four stamps a day
fill_values = [-9999]  # the files misspell _FillValue, as CCMP's do

[inputs.wind_v]
path = "inputs/winds/*.nc"
variable = "vwnd"
time = "daily"
fill_values = [-9999]

# The dense target is a reanalysis with errors of its own, in potential temperature on its own levels.
[target]
path = "target/*.nc"
variable = "thetao"
temperature = "potential"
salinity = {{ path = "target/*.nc", variable = "so", time = "daily" }}
time = "daily"
ingests_truth = true
"""


def write_training_study(
    folder: str | PathLike[str], *, seed: int = 0, size: str | TrainingSize = "demo", extra: str = ""
) -> Path:
    """Write a simulated study for the pipeline into ``folder`` and return its ``study.toml``.

    ``size`` is ``"tiny"``, ``"demo"`` or a :class:`TrainingSize`. ``extra`` is TOML to end the study with, such as
    members and products: a study that is edited afterwards is the user's, and a second call refuses to replace it.
    """
    if isinstance(size, str) and size not in TRAINING_SIZES:
        raise InputError(f"There is no size {size!r}. The sizes are: {', '.join(TRAINING_SIZES)}.")
    size = TRAINING_SIZES[size] if isinstance(size, str) else size
    windows = (size.fit, size.stop, size.blend, size.test)
    if any(days.first > days.last for days in windows) or any(a.last >= b.first for a, b in pairwise(windows)):
        raise InputError(f"The windows must be disjoint and in order, but are: {'; '.join(map(str, windows))}.")
    ocean, span, grid = Ocean(seed), Days(size.fit.first, size.test.last), axes(size.resolution)
    history = Days(span.first - _LEAD_IN, span.last)
    sources = {f"inputs/{name}": (make, history) for name, make in SATELLITES.items()}
    sources["target"] = (products.reanalysis, span)
    files = [(name, make, year) for name, (make, days) in sources.items() for year in _years(days)]
    with staged(Path(folder), ("argo", "bathymetry.nc", *sources, "study.toml")) as into:
        write_argo(into / "argo", launch(ocean, span, size.floats))
        write_grid(into / "bathymetry.nc", products.bathymetry())
        for name, make, year in track(files, "Writing simulated fields", total=len(files)):
            path = into / name / f"{year.first.year}.nc"
            write_daily(path, partial(make, ocean, resolution=size.resolution), year, grid)
        write_text(into / "study.toml", _STUDY.format(seed=seed, size=size) + (extra and f"\n{extra}"))
    return Path(folder) / "study.toml"


def write_floor(path: str | PathLike[str], days: Days, *, seed: int = 0, resolution: float = 1) -> Path:
    """Write the ocean without its hidden part as a product: daily in-situ ``temperature`` in °C."""
    file, ocean, grid = Path(path), Ocean(seed), axes(resolution)
    with staged(file.parent, (file.name,)) as into:
        write_daily(into / file.name, partial(products.floor, ocean, resolution=resolution), days, grid)
    return file


def _years(days: Days) -> list[Days]:
    years = range(days.first.year, days.last.year + 1)
    return [Days(max(days.first, date(year, 1, 1)), min(days.last, date(year, 12, 31))) for year in years]
