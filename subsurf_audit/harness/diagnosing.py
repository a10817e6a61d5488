"""Hands a passed audit's evidence to the diagnosis."""

from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from subsurf_audit.common.arrays import FloatArray, IntArray, TimeArray
from subsurf_audit.grids import Grid, sample
from subsurf_audit.labels import Levels
from subsurf_audit.labels.building import truth_source
from subsurf_audit.labels.scanning import Selection, scan
from subsurf_audit.products.gridded import GridSource
from subsurf_audit.products.reading import ProductReading
from subsurf_audit.products.tabulated import TableSource
from subsurf_audit.results.scores import Finding
from subsurf_audit.scheduler import task_count
from subsurf_audit.scoring.diagnosis import Evidence, OwnTruth, ReadableGrid, diagnose
from subsurf_contracts import known, units
from subsurf_contracts.errors import InputError
from subsurf_contracts.paths import shown
from subsurf_contracts.quantities import Quantity

if TYPE_CHECKING:
    from subsurf_audit.harness.audit import Audit

_STEPS: dict[str, Literal["day", "month"]] = {
    "daily": "day",
    "daily_climatology": "day",
    "analysis": "day",
    "monthly": "month",
    "monthly_climatology": "month",
}
_KEY = ["wmo", "direction", "time", "lat", "lon"]


def findings(audit: "Audit") -> list[Finding]:
    """What the numbers suggest is wrong."""
    own_truths = {name: own for name, each in audit.readings.items() if (own := _own_truth(audit, each))}
    # xarray may read a lazy array with the netCDF library, under a lock that knows nothing of our own threads.
    may_be_lazy = any(product.data and not product.data.is_table for product in audit.study.products.values())
    return diagnose(evidence_of(audit), own_truths, threads=not may_be_lazy and task_count() == 1)


def evidence_of(audit: "Audit") -> Evidence:
    """The labels and every product, with a way to read each grid elsewhere."""
    study = audit.study
    # Persistence is late on purpose, and what is wrong with its files shows in the product that it holds.
    names = [name for name, product in study.products.items() if not product.persistence_of]
    profiles, matched = audit.labels().profiles, audit.matched(*names)
    return Evidence(
        depths=matched.depths,
        scored=matched.scored,
        float_index=matched.floats,
        float_ids=audit.labels().clusters[1],
        lat=profiles["lat"].to_numpy(dtype=float),
        lon=profiles["lon"].to_numpy(dtype=float),
        time=profiles["time"].to_numpy(),
        observed=matched.labels,
        products=matched.products,
        quantity=study.quantity,
        noun=study.truth.noun,
        fields={
            name: _field(source, reading.unit(), ingests_truth=known.has_seen(study.products[name], study.truth))
            for name, reading in audit.readings.items()
            if name in names and isinstance(source := reading.source(), GridSource)
        },
    )


def _field(source: GridSource, unit: str, *, ingests_truth: bool) -> ReadableGrid:
    """A grid as the diagnosis reads it. Its kind is left alone: shifts are judged without the bias."""
    grid = source.grid
    return ReadableGrid(
        read=partial(_read, grid, source.quantity, unit),
        lat=(grid.lat[0], grid.lat[-1]),
        lon=(grid.lon[0], grid.lon[-1]),
        cell=source.description.cell,
        step=_STEPS.get(grid.timeline.kind),
        ingests_truth=ingests_truth,
    )


def _read(
    grid: Grid, quantity: Quantity, unit: str, lat: FloatArray, lon: FloatArray, time: TimeArray, depths: FloatArray
) -> FloatArray:
    """The gates saw only the cells at the floats. Elsewhere there may be damage or unmasked land, which is missing."""
    try:
        with np.errstate(all="ignore"):
            raw = sample(grid, lat=lat, lon=lon, time=time, depths=depths)
    except InputError:
        return np.full((len(lat), len(depths)), np.nan)
    wrong = quantity.impossible(raw.low, unit) | quantity.impossible(raw.high, unit)
    wrong |= quantity.is_zero(raw.low, unit, grid.step)
    return units.to_standard(np.where(wrong, np.nan, raw.values), unit, quantity.dimension)


def _own_truth(audit: "Audit", reading: ProductReading) -> OwnTruth | None:
    from subsurf_audit.matchup_tables.values import DEPTH_TOLERANCE

    if not isinstance(source := reading.source(), TableSource):
        return None
    table = source.table
    if table.truth is None or table.claimed is None:
        return None
    # A difference is the same in kelvin and in °C, but not in every unit.
    dimension = audit.study.quantity.dimension
    degree = np.ptp(units.to_standard(np.array([0.0, 1.0]), reading.unit(), dimension))
    depth, errors = table.claimed["depth"].to_numpy(), (table.claimed["value"] - table.claimed["truth"]).to_numpy()
    return OwnTruth(
        values=reading.estimates().values,
        truth=units.to_standard(table.truth, reading.unit(), dimension),
        claimed=lambda at: degree * errors[np.abs(depth - at) <= DEPTH_TOLERANCE],
        rules=audit.study.truth,
        levels=partial(levels_of, audit),
    )


def levels_of(audit: "Audit", rows: IntArray) -> list[tuple[IntArray, Levels]]:
    """Batches of the levels of ``labels.profiles[rows]``, each with its rows, from their files alone."""
    labels = audit.labels()
    wanted = labels.profiles.iloc[rows]
    names, keys = set(wanted["file"]), wanted[_KEY].reset_index(names="row")
    batches = []

    def keep(levels: Levels) -> FloatArray:
        pairs = levels.profiles[_KEY].reset_index(names="at").merge(keys, on=_KEY).drop_duplicates("at")
        if len(pairs):
            batches.append((pairs["row"].to_numpy(), levels.take(pairs["at"].to_numpy())))
        return np.empty((len(levels.profiles), 0))

    files = [file for file in labels.files if shown(audit.study, file) in names]
    scan(audit.study, Selection(audit.days), truth_source(audit.study), files, {"": keep})
    return batches
