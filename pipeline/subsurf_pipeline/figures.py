"""Training curves and maps."""

from collections.abc import Mapping
from hashlib import sha256
from io import BytesIO
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from subsurf_contracts.errors import InputError
from subsurf_contracts.study import Study
from subsurf_manifests.atomic import replacing
from subsurf_pipeline.records import receipts
from subsurf_pipeline.records.ownership import is_free_or_own, require_own_file
from subsurf_pipeline.records.receipts import PictureReceipt
from subsurf_pipeline.records.record import training_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CURVES = {
    "loss": "Training loss",
    "dense": "Mean RMSE against the dense target, stop window (°C)",
    "argo": "Mean RMSE at the floats, stop window (°C)",
    "cosine": "Cosine between the two gradients",
}
_FORMATS = (".png", ".svg", ".pdf")


def require_picture(study: Study, file: Path) -> None:
    """Refuse a name that is not a picture's, or a file that may not be replaced, before any long work."""
    if file.suffix.lower() not in _FORMATS:
        raise InputError(f"{file} is not the name of a picture. End it in {', '.join(_FORMATS)}.")
    require_own_file(study, file, "--maps")


def curves_file(study: Study) -> Path:
    """``curves.png`` in the training folder or, if that is not this study's to replace, ``curves-2.png``, and so on."""
    names = chain(["curves.png"], (f"curves-{number}.png" for number in count(2)))
    return next(file for name in names if is_free_or_own(study, file := training_folder(study) / name))


def draw_curves(study: Study, curves: Mapping[str, Path], *, simulated: bool) -> None:
    """One panel for each logged quantity, and one colour for each member."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(11, 7), layout="constrained")
    tables = {name: pd.read_csv(path) for name, path in curves.items()}
    for axes, (column, title) in zip(figure.subplots(2, 2).flat, _CURVES.items(), strict=True):
        for colour, (name, table) in enumerate(tables.items()):
            for network, curve in table.groupby("network"):
                label = name if network == 1 and column == "loss" else None
                axes.plot(curve["epoch"], curve[column], ".-", color=f"C{colour}", label=label)
        axes.set(title=title, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right upper")
    figure.suptitle("Training curves, on simulated data" if simulated else "Training curves")
    picture = _receipted(study, figure, ".png")  # first, so that an identical picture is known for ours
    with replacing(curves_file(study)) as partial:
        partial.write_bytes(picture)


def draw_maps(study: Study, fields: Mapping[str, xr.DataArray], file: Path, *, title: str) -> None:
    """One map for each field (lat, lon). Land and missing values are grey."""
    from matplotlib.figure import Figure

    columns = min(len(fields), 2 if len(fields) < 7 else 3)
    rows, first = -(-len(fields) // columns), next(iter(fields.values()))
    height = np.clip(4.4 * first.sizes["lat"] / first.sizes["lon"], 1.5, 5) + 0.7
    figure = Figure(figsize=(5.6 * columns, height * rows + 0.4), layout="constrained")
    for index, (name, field) in enumerate(fields.items(), 1):
        axes, values = figure.add_subplot(rows, columns, index), field.to_numpy()
        low, high = np.percentile(values[np.isfinite(values)], [0.5, 99.5]) if np.isfinite(values).any() else (0, 1)
        colours, ticks = "viridis", field.attrs.get("flag_values")
        if ticks is not None:
            low, high, colours = ticks[0], ticks[-1], "YlOrRd"
        elif low < 0 < high and field.attrs.get("units") != "degC":
            low, high, colours = -max(-low, high), max(-low, high), "RdBu_r"
        mesh = axes.pcolormesh(field["lon"], field["lat"], values, vmin=low, vmax=high, cmap=colours, rasterized=True)
        unit = str(field.attrs.get("units", "1")).replace("degC", "°C")
        figure.colorbar(mesh, label=unit if unit not in ("1", "1e-3") else "", ticks=ticks, shrink=0.85)
        axes.set(title=name, facecolor="0.8", aspect="equal", xlabel="°E", ylabel="°N")
    figure.suptitle(title)
    picture = _receipted(study, figure, file.suffix)
    require_picture(study, file)
    with replacing(file) as partial:
        partial.write_bytes(picture)


def _receipted(study: Study, figure: "Figure", suffix: str) -> bytes:
    """The content of a figure's file, once the study has a receipt for it."""
    picture = BytesIO()
    figure.savefig(picture, format=suffix.lower().removeprefix("."), dpi=110)
    receipts.add(study, PictureReceipt(picture=sha256(picture.getvalue()).hexdigest()))
    return picture.getvalue()
