"""The named faults of a prediction's inputs. Each changes the simulated files, and returns what to ask ``predict``."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import tomlkit

from subsurf_contracts.base import with_keys
from subsurf_contracts.study import Study
from subsurf_pipeline.records.record import bundle_folder

Edit = Callable[[Study], dict[str, Any]]
_WINDS = ("wind_u", "wind_v")


def _newest(study: Study, name: str) -> Path:
    return max(study.file.parent.glob(study.inputs[name].path[0]))


def _changing(names: tuple[str, ...], days: int, change: Callable[..., Any]) -> Edit:
    """``change`` takes the last ``days`` of the named inputs, which share a file, stacked (input, time, lat, lon)."""

    def edit(study: Study) -> dict[str, Any]:
        last = study.windows["test"].last
        with netCDF4.Dataset(_newest(study, names[0]), "r+") as dataset:
            fields = [dataset[str(study.inputs[name].variable)] for name in names]
            stamps = len(fields[0])
            at = slice(stamps - days * round(stamps / last.timetuple().tm_yday), stamps)
            stored = np.ma.stack([field[at] for field in fields])
            wrong = change(np.ma.masked_equal(stored, -9999))
            for field, values in zip(fields, wrong, strict=True):
                field[at] = values.filled(-9999) if study.inputs[names[0]].fill_values else values
        return {"out": study.file.parent / "issued.nc", "days": last}

    return edit


def write_inputs_file(study: Study, changes: dict[str, Any] | None = None) -> Path:
    """An inputs file beside the study that names its own feeds, with ``changes`` laid over it."""
    tables = {"inputs": {name: {"path": list(source.path)} for name, source in study.inputs.items()}}
    file = study.file.with_name("inputs.toml")
    file.write_text(tomlkit.dumps(with_keys(tables, changes or {})), encoding="utf-8")
    return file


def _feed_with_another_reference(study: Study) -> dict[str, Any]:
    """Too small a step for the limits to show."""
    shutil.copy(_newest(study, "sea_level"), study.file.with_name("reprocessed.nc"))
    request = _changing(("sea_level",), 60, lambda level: level + 0.12)(study)
    feed = {"feed": "near-real-time altimetry", "variable": study.inputs["sea_level"].variable, "time": "daily"}
    inputs = write_inputs_file(study, {"inputs.sea_level": feed, "training_feeds.sea_level.path": "reprocessed.nc"})
    return request | {"study": bundle_folder(study), "inputs": inputs}


TO_THE_FEEDS: dict[str | None, Edit] = {
    "absolute_height": _changing(("sea_level",), 5, lambda level: level + 0.8),
    "hundredth_sea_level": _changing(("sea_level",), 30, lambda level: level / 100),
    "winds_in_km_per_hour": _changing(_WINDS, 30, lambda winds: winds * 3.6),
    "reversed_winds": _changing(_WINDS, 5, lambda winds: -winds),
    "exchanged_winds": _changing(_WINDS, 5, lambda winds: winds[::-1]),
    "flipped_sst": _changing(("sst",), 30, lambda sst: sst[..., ::-1, :]),
    "shifted_sst": _changing(("sst",), 30, lambda sst: np.roll(sst, 3, axis=-1)),
    "frozen_salinity": _changing(("sss",), 7, lambda salinity: salinity[:, :1].repeat(7, axis=1)),
    "feed_with_another_reference": _feed_with_another_reference,
    "ask_for_the_latest": lambda study: {"out": study.file.parent / "issued.nc", "days": "latest"},
}
