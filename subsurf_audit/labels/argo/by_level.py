"""Tables with one row a level: argopy, ERDDAP and xarray exports, as CSV, Parquet or NetCDF."""

from pathlib import Path

import numpy as np
import pandas as pd

from subsurf_audit.common.arrays import IntArray
from subsurf_audit.formats.tables import (
    Cells,
    Header,
    HeaderColumn,
    Kind,
    distinct_rows,
    float_ids,
    read_columns,
    texts,
)
from subsurf_audit.formats.tables.reading import require_size
from subsurf_audit.labels.argo.fields import SCHEME_LETTERS, ArgoFields, describe, is_argopy_standard
from subsurf_audit.labels.argo.variables import Variables
from subsurf_audit.labels.levels import NO_FLAG, PER_LEVEL, ProfileFile, levels_by_profile
from subsurf_contracts.errors import InputError

_TEXT = ("wmo", "direction", "mode", "scheme")
_PROFILE_KEY = (*_TEXT, "cycle", "time", "lat", "lon", "updated")


def read_table(header: Header, fields: ArgoFields) -> ProfileFile:
    """The profiles of a CSV or Parquet table."""
    found = fields.locate({column.name for column in header.columns})
    fields.require(header.file, found, present=np.array([]) if "R" in fields.modes else None)  # before any row is read
    wanted = {field: (_only(header, name), _kind(field)) for field, name in found.items()}
    cells = read_columns(header, wanted)
    for field, (column, kind) in wanted.items():
        if field.endswith("flag"):
            number = pd.to_numeric(cells[field].categories.str.replace(",", "."), errors="coerce").to_numpy(float)
            cells[field] = np.where(np.isin(number, range(10)), number, NO_FLAG).astype(np.int8)[cells[field].codes]
        elif field == "scheme":  # the free text after the scheme's name must not divide a profile
            merged, names = pd.factorize(cells[field].categories.str[:SCHEME_LETTERS].str.lower())
            cells[field] = pd.Categorical.from_codes(merged.astype(np.int32)[cells[field].codes], names)
        elif kind == "number":
            values = fields.measured(cells[field], field, column.units, header.file)
            # Argo's own values are float32, so this gives back the very numbers that were printed.
            cells[field] = values.astype(np.float32) if field in PER_LEVEL else values
    return _grouped(header.file, found, cells, fields)


def read_points(variables: Variables, axis: str, count: int, fields: ArgoFields) -> ProfileFile:
    """The profiles of a NetCDF file whose levels lie along ``axis``, flat or as CF's ragged arrays."""
    require_size(variables.path, count)
    spread: dict[tuple[str, ...], IntArray | slice] = {(axis,): slice(None), (): np.zeros(count, dtype=np.int64)}
    for _, axes, data, attributes in variables.named.values():
        if attributes().get("sample_dimension") == axis and data[:].sum() == count:
            spread[axes] = np.repeat(np.arange(data.size), data[:])
    for _, axes, data, attributes in variables.named.values():
        if (instance := attributes().get("instance_dimension")) and axes in spread:
            spread[(instance,)] = data[:][spread[axes]]
    cells = {
        field: np.atleast_1d(variables.field(field))[spread[variables.axes(name)]]
        for field, name in variables.found.items()
        if variables.axes(name) in spread
    }
    return _grouped(variables.path, variables.found, cells, fields)


def _only(header: Header, name: str) -> HeaderColumn:
    first, *others = (column for column in header.columns if column.name == name)
    if others:
        raise InputError(f"{header.file} has two columns named {first.title!r}. Remove or rename one.")
    return first


def _kind(field: str) -> Kind:
    return "time" if field in ("time", "updated") else "text" if field in _TEXT or "flag" in field else "number"


def _grouped(path: Path, found: dict[str, str], cells: dict[str, Cells], fields: ArgoFields) -> ProfileFile:
    fields.require(path, cells, present=np.array([]))
    profile, first = distinct_rows([cells[field] for field in _PROFILE_KEY if field in cells])
    read = {field: column[first] for field, column in cells.items() if field not in PER_LEVEL}
    read |= {field: texts(read[field]) for field in _TEXT if field in read}
    read["wmo"] = float_ids(read["wmo"], path)
    fields.require(path, cells, present=read["mode"])
    profiles = describe(read, by_level=True, argopy_standard=is_argopy_standard(found))
    return ProfileFile(profiles, *levels_by_profile(profile, cells))
