"""Hands a passed audit's evidence to the diagnosis."""

from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from subsurf_audit.arrays import Floats, Ints, Times
from subsurf_audit.diagnosis import Evidence, Field, OwnTruth, diagnose
from subsurf_audit.grids import Grid, sample
from subsurf_audit.harness.reader import ProductReader
from subsurf_audit.labels import Levels, Readings
from subsurf_audit.labels.scanning import scan
from subsurf_audit.results.scores import Finding
from subsurf_contracts import units
from subsurf_contracts.errors import InputError
from subsurf_contracts.paths import shown
from subsurf_contracts.schemas import POSSIBLE_TEMPERATURE

if TYPE_CHECKING:
    from subsurf_audit.harness.audit import Audit

_STEPS: dict[str, Literal["day", "month"]] = {
    "daily": "day",
    "analysis": "day",
    "monthly": "month",
    "monthly_climatology": "month",
}
_KEY = ["wmo", "direction", "time", "lat", "lon"]


def findings(audit: "Audit") -> list[Finding]:
    """What the numbers suggest is wrong."""
    readers = audit.readers.items()
    own_truths = {name: own for name, reader in readers if reader.is_table and (own := _own_truth(audit, reader))}
    return diagnose(evidence_of(audit), own_truths)


def evidence_of(audit: "Audit") -> Evidence:
    """The labels and every product, with a way to read each grid elsewhere."""
    profiles, matched = audit.labels().profiles, audit.matched(*audit.study.products)
    return Evidence(
        depths=matched.depths,
        scored=matched.scored,
        float_index=matched.floats,
        float_ids=audit.floats()[1],
        lat=profiles["lat"].to_numpy(dtype=float),
        lon=profiles["lon"].to_numpy(dtype=float),
        time=profiles["time"].to_numpy(),
        observed=matched.labels,
        products=matched.products,
        fields={
            name: _field(reader.grid(), reader.unit(), ingests_truth=reader.product.ingests_truth)
            for name, reader in audit.readers.items()
            if not reader.is_table
        },
    )


def _field(grid: Grid, unit: str, *, ingests_truth: bool) -> Field:
    """A grid as the diagnosis reads it. Its kind of temperature is left alone: shifts are judged without the bias."""
    return Field(
        read=partial(_read, grid, unit),
        lat=(grid.lat[0], grid.lat[-1]),
        lon=(grid.lon[0], grid.lon[-1]),
        cell=float(max(np.diff(axis).max(initial=0) for axis in (grid.lat, grid.lon))),
        step=_STEPS.get(grid.timeline.kind),
        ingests_truth=ingests_truth,
    )


def _read(grid: Grid, unit: str, lat: Floats, lon: Floats, time: Times, depths: Floats) -> Floats:
    """The gates saw only the cells at the floats. Elsewhere there may be damage or unmasked land, which is missing."""
    try:
        with np.errstate(all="ignore"):
            raw = sample(grid, lat=lat, lon=lon, time=time, depths=depths)
    except InputError:
        return np.full((len(lat), len(depths)), np.nan)
    low, high = (units.from_standard(limit, unit, "temperature") for limit in POSSIBLE_TEMPERATURE)
    possible = (raw.low >= low) & (raw.high <= high) & (raw.low != 0)
    return units.to_standard(np.where(possible, raw.values, np.nan), unit, "temperature")


def _own_truth(audit: "Audit", reader: ProductReader) -> OwnTruth | None:
    from subsurf_audit.matchup_tables.values import DEPTH_TOLERANCE

    table = reader.table()
    if table.truth is None or table.claimed is None:
        return None
    # A difference is the same in kelvin and in °C, but not in every unit.
    degree = np.ptp(units.to_standard(np.array([0.0, 1.0]), reader.unit(), "temperature"))
    depth, errors = table.claimed["depth"].to_numpy(), (table.claimed["value"] - table.claimed["truth"]).to_numpy()
    return OwnTruth(
        values=reader.celsius().values,
        truth=units.to_standard(table.truth, reader.unit(), "temperature"),
        claimed=lambda at: degree * errors[np.abs(depth - at) <= DEPTH_TOLERANCE],
        rules=audit.study.truth,
        levels=partial(levels_of, audit),
    )


def levels_of(audit: "Audit", rows: Ints) -> list[tuple[Ints, Levels]]:
    """Batches of the levels of ``labels.profiles[rows]``, each with its rows, from their files alone."""
    labels = audit.labels()
    wanted = labels.profiles.iloc[rows]
    names, keys = set(wanted["file"]), wanted[_KEY].reset_index(names="row")
    batches = []

    def keep(levels: Levels) -> Floats:
        pairs = levels.profiles[_KEY].reset_index(names="at").merge(keys, on=_KEY).drop_duplicates("at")
        if len(pairs):
            batches.append((pairs["row"].to_numpy(), _some(levels, pairs["at"].to_numpy())))
        return np.empty((len(levels.profiles), 0))

    scan(audit.study, audit.days, [file for file in labels.files if shown(audit.study, file) in names], {"": keep})
    return batches


def _some(levels: Levels, profiles: Ints) -> Levels:
    """The batch cut down to rising ``profiles``."""
    kept = np.isin(levels.profile, profiles)
    adjusted, raw = (
        Readings._make(np.asarray(column)[kept] for column in each) for each in (levels.adjusted, levels.raw)
    )
    frame = levels.profiles.iloc[profiles].reset_index(drop=True)
    return Levels(frame, np.searchsorted(profiles, levels.profile[kept]), adjusted, raw, levels.pressure_error[kept])
