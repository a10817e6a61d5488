"""Lays a match-up table's values over the labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.common.progress import track
from subsurf_audit.formats.tables import (
    Cells,
    FrameTable,
    HeaderColumn,
    Kind,
    Sheet,
    TableOrigin,
    distinct_rows,
    float_ids,
    read_columns,
    texts,
    times_from_parts,
)
from subsurf_audit.grids.selecting import single_values
from subsurf_audit.labels.table import Labels
from subsurf_audit.matchup_tables.choosing import choose_fields, require_same_fields, stated_units
from subsurf_audit.matchup_tables.forecasts import forecast_columns, issued_late, remedy_for_repeats
from subsurf_audit.matchup_tables.joining import UNMATCHED, describe, match
from subsurf_audit.matchup_tables.keys import DATE_PARTS
from subsurf_audit.matchup_tables.layout import TableField, TableLayout, inspect_table
from subsurf_audit.matchup_tables.selecting import RowSelection
from subsurf_contracts import schemas
from subsurf_contracts.errors import InputError
from subsurf_contracts.quantities import TEMPERATURE, ScoredQuantity
from subsurf_contracts.sources import Product, Tolerance
from subsurf_contracts.units import identify, to_standard

DEPTH_TOLERANCE = 0.01
"""Metres within which a table's depth is one of the study's. A table is never interpolated."""
_ROWS_AT_ONCE = 1 << 19
_HARDLY_ANY = 0.1
_KINDS: dict[str, Kind] = {"wmo": "text", "direction": "text", "time": "time"}


@dataclass(frozen=True, eq=False)
class TableValues:
    """A table's values, in its own units."""

    values: FloatArray
    """(P, K), aligned with the labels; NaN where the table has none."""
    truth: FloatArray | None
    """The same for the product's ``truth_column``."""
    variable: str
    """The column that ``values`` came from, or the name that a wide table's columns share, as the header spells it."""
    keys: dict[str, str]
    """The header that was read for each of wmo, cycle, direction, time, lat, lon and depth that the table has.

    Where files spell one differently, it lists their spellings with commas between them.
    """
    units: str | None
    """As the headers state them, whether or not that is a unit of the study's quantity."""
    rows: int
    """The table's rows."""
    unmatched: int
    """Of those, how many belong to no profile that has labels, or give no depth."""
    early_profiles: int
    """How many profiles have rows that were left out, since their forecast started after the profile."""
    other_depths: tuple[float, ...]
    """Depths in the table that are not the study's."""
    claimed: pd.DataFrame | None
    """With a ``truth_column``: depth, value and truth wherever the table has both, matched to a label or not."""
    described: tuple[Mapping[str, Any], ...]
    """For each file of arrays, the CF attributes of ``variable``."""
    attributes: tuple[Mapping[str, Any], ...]
    """For each file of arrays, what it says of itself."""


def read_matchups(
    product: Product, files: Sequence[TableOrigin], labels: Labels, *, key: str, quantity: ScoredQuantity = TEMPERATURE
) -> TableValues:
    """The values of ``product``, whose ``files`` are tables, at the labels. ``key`` names the product in messages."""
    laid = {"value": np.full(labels.values.shape, np.nan)}
    laid |= {"truth": np.full(labels.values.shape, np.nan)} if product.truth_column else {}
    files = [Sheet(path, product.sheet) if product.sheet and isinstance(path, Path) else path for path in files]
    tables = [inspect_table(path, product.columns, quantity=quantity, select=product.select) for path in files]
    selection = RowSelection(single_values(product.select, key), key)
    is_early = np.zeros(len(labels.values), dtype=bool)
    chosen = [(table, choose_fields(table, product, key)) for table in tables]
    units = stated_units(chosen, key)
    require_same_fields(chosen, key)
    claimed, depths, rows, unmatched, stray = [], [], 0, 0, ""
    for table, fields in track(chosen, f"Reading {key}", total=len(files)):
        cells = _selected_cells(table, fields, selection)
        _clean(table, fields, cells, product.fill_values)
        profiles, first_stray = _profiles(table, cells, labels, product.match_within)
        stray = stray or first_stray
        if "depth" in cells:
            profiles[np.isnan(cells["depth"])] = UNMATCHED
        rows, unmatched = rows + len(profiles), unmatched + int((profiles == UNMATCHED).sum())
        late = issued_late(table, cells, profiles, labels, key)
        is_early[profiles[late]], profiles[late] = True, UNMATCHED
        for start in range(0, len(profiles), _ROWS_AT_ONCE):
            profile = profiles[start : start + _ROWS_AT_ONCE]
            block = {name: column[start : start + _ROWS_AT_ONCE] for name, column in cells.items()}
            for depth, columns in _by_depth(table, fields, block):
                depths.append(np.unique(depth[np.isfinite(depth)]))
                level = np.broadcast_to(_levels(depth, labels.depths), profile.shape)
                for role, column in columns.items():
                    _lay(laid[role], profile, level, column, labels, table, fields[role].name)
                if len(columns) == 2:
                    claimed.append(pd.DataFrame({"depth": np.broadcast_to(depth, profile.shape), **columns}).dropna())

    if not rows and product.select:
        raise selection.error()
    if not rows:
        raise InputError(f"{key}: {files[0]} has a header and no rows. Write the table again.")
    stated = np.unique(np.concatenate(depths))
    other = stated[_levels(stated, labels.depths) == UNMATCHED]
    if len(other) == len(stated):
        has = f"Its first depths are: {', '.join(f'{depth:g}' for depth in other[:8]) or 'none'}."
        raise InputError(f"{key}: {files[0]} has no row at any of the study's depths, in metres. {has}")
    if stray and max(1 - unmatched / rows, (~np.isnan(laid["value"])).any(axis=1).mean()) < _HARDLY_ANY:
        raise InputError(
            f"{key}: {unmatched:,} of {rows:,} rows belong to no profile with labels in this window, such as those for "
            f"{stray}. A row needs Argo's own float id and cycle, or its profile's UTC time (within "
            f"{product.match_within.hours:g} h, or the date alone) with the float id or the position (within "
            f"{product.match_within.degrees:g}°). For rounded positions or times, say how near counts, as in "
            f"{key}.match_within = {{ degrees = 0.125, hours = 12 }}."
        )
    arrays = [(table.header.path, fields) for table, fields in chosen if isinstance(table.header.path, FrameTable)]
    return TableValues(
        values=laid["value"],
        truth=laid.get("truth"),
        variable=chosen[0][1]["value"].name,
        keys=_keys_used(tables),
        units=units,
        rows=rows,
        unmatched=unmatched,
        early_profiles=int(is_early.sum()),
        other_depths=tuple(other.tolist()),
        claimed=pd.concat(claimed, ignore_index=True) if claimed else None,
        described=tuple(each.described.get(fields["value"].columns[0].title, {}) for each, fields in arrays),
        attributes=tuple(each.attributes for each, _ in arrays),
    )


def _keys_used(tables: Sequence[TableLayout]) -> dict[str, str]:
    titles: dict[str, dict[str, None]] = {}
    for table in tables:
        for name, column in table.keys.items():
            titles.setdefault(name, {})[column.title] = None
    return {name: ", ".join(each) for name, each in titles.items()}


def _selected_cells(table: TableLayout, fields: dict[str, TableField], selection: RowSelection) -> dict[str, Cells]:
    """The keys by name, and the fields' columns by position."""
    wanted: dict[str, tuple[HeaderColumn, Kind]] = {
        name: (column, _KINDS.get(name, "number")) for name, column in table.keys.items()
    }
    wanted |= {str(each.position): (each, "number") for field in fields.values() for each in field.columns}
    wanted |= {f"select.{name}": (column, "text") for name, column in table.selectors.items()}
    cells = read_columns(table.header, wanted | forecast_columns(table))
    if not table.selectors:
        return cells
    selectors = {name: (column, cells.pop(f"select.{name}")) for name, column in table.selectors.items()}
    kept = selection.kept(table.header.path, selectors)
    return {name: column[kept] for name, column in cells.items()}


def _profiles(table: TableLayout, cells: dict[str, Cells], labels: Labels, within: Tolerance) -> tuple[IntArray, str]:
    """For each row, its profile; and the first place that has none, in words. The keys are taken out of ``cells``."""
    keys = {name: cells.pop(name) for name in table.keys if name != "depth"}
    site, first = distinct_rows(list(keys.values()))
    keys = {name: column[first] for name, column in keys.items()}
    if "year" in keys:
        keys["time"] = times_from_parts(
            {name: keys.pop(name) for name in DATE_PARTS if name in keys}, table.header.path
        )
    if "wmo" in keys:
        keys["wmo"] = float_ids(keys["wmo"], table.header.path)
    if "direction" in keys:
        keys["direction"] = _directions(keys["direction"], table.header.path)
    sites = pd.DataFrame(keys)
    # Beside a float id, a position only breaks ties, and may be Argo's fill.
    checked = sites.drop(columns=["lat", "lon"] if "wmo" in sites else [], errors="ignore")
    _validate(schemas.MATCHUPS, checked, f"{table.header.path} has unusable", "Correct those rows, or the header.")
    matched = match(sites, labels, table.header.path, within)
    strays = sites[matched == UNMATCHED][:1].to_dict("records")
    return matched[site], "".join(f"{describe(each)} in {table.header.path}" for each in strays)


def _clean(table: TableLayout, fields: dict[str, TableField], cells: dict[str, Cells], fills: Sequence[float]) -> None:
    """Blank the declared ``fills``, put the depths in metres, and check the depths and values against the schema."""
    columns = [(role, str(each.position), each) for role, field in fields.items() for each in field.columns]
    for role, name, column in [*columns, *([("depth", "depth", table.keys["depth"])] if "depth" in cells else [])]:
        values = cells[name]
        with np.errstate(over="ignore"):  # a fill such as 9.96921e36 is exact only in float32
            is_fill = np.isin(values.astype(np.float32), np.array(fills, dtype=np.float32))
        if role == "depth":  # a fill such as 0 or 100, declared for the values, is also a real depth
            is_fill &= (values < 0) | (values >= 9999)
            cells[name] = values = _metres(np.where(is_fill, np.nan, values), table)
        else:
            values[is_fill] = np.nan
        remedy = "Leave missing cells empty, or declare their number in fill_values."
        where = f"{table.header.path}: the column {column.title!r} is an unusable"
        _validate(schemas.MATCHUPS.columns[role], pd.DataFrame({role: values}, copy=False), where, remedy)


def _validate(schema: Any, frame: pd.DataFrame, where: str, remedy: str) -> None:
    try:
        schemas.validate(schema, frame)
    except schemas.SchemaError as error:
        raise InputError(f"{where} {error}. {remedy}") from error


def _directions(cells: Cells, path: TableOrigin) -> Cells:
    words = np.strings.upper(texts(cells))
    known = np.isin(words, ("", "A", "D", "ASC", "DESC", "ASCENDING", "DESCENDING"))
    if not known.all():
        raise InputError(f"{path}: the direction {cells[~known][0]!r} is neither A (ascending) nor D (descending).")
    return words.astype("U1")


def _by_depth(
    table: TableLayout, fields: dict[str, TableField], cells: dict[str, Cells]
) -> Iterator[tuple[FloatArray, dict[str, FloatArray]]]:
    """Depths (one for all rows, or one a row) with the value and truth at them."""

    def column(source: HeaderColumn) -> Cells:
        return cells[str(source.position)]

    if table.layout == "long":
        yield cells["depth"], {role: column(field.columns[0]) for role, field in fields.items()}
        return
    for role, field in fields.items():
        if len(set(field.depths)) < len(field.depths):
            raise InputError(f"{table.header.path}: two {role} columns of {field.name!r} name one depth. Remove one.")
    at = {role: dict(zip(field.depths, field.columns, strict=True)) for role, field in fields.items()}
    for depth in at["value"]:
        yield np.array([depth]), {role: column(each[depth]) for role, each in at.items() if depth in each}


def _metres(depth: FloatArray, table: TableLayout) -> FloatArray:
    column = table.keys["depth"]
    if column.units and not identify(column.units, "length"):
        where = f"{table.header.path}: the column {column.title!r} must be a depth"
        if identify(column.units, "pressure"):
            raise InputError(
                f"{where}, but {column.units!r} is a pressure, and 1000 dbar is about 992 m. Give the estimates at the "
                "study's depths in metres. If they are already, correct the unit in the header."
            )
        raise InputError(f"{where}, but {column.units!r} is not a known length. State its unit as m, cm, mm or km.")
    metres = to_standard(depth, column.units or "m", "length")
    return metres if (metres > 0).any() else np.abs(metres)  # heights, which are negative below the surface


def _levels(depth: FloatArray, depths: FloatArray) -> IntArray:
    nearest = np.searchsorted((depths[1:] + depths[:-1]) / 2, depth)
    return np.where(np.abs(depths[nearest] - depth) <= DEPTH_TOLERANCE, nearest, UNMATCHED)


def _lay(
    laid: FloatArray,
    profile: IntArray,
    level: IntArray,
    values: FloatArray,
    labels: Labels,
    table: TableLayout,
    name: str,
) -> None:
    """Write ``values`` into ``laid``. A repeated row must repeat its value."""
    used = (profile != UNMATCHED) & (level != UNMATCHED) & ~np.isnan(values)
    cell, values, flat = (profile * laid.shape[1] + level)[used], values[used], laid.reshape(-1)
    earlier = flat[cell]
    flat[cell] = values
    if len(conflicts := np.unique(cell[(flat[cell] != values) | (~np.isnan(earlier) & (earlier != values))])):
        row, column = divmod(int(conflicts[0]), laid.shape[1])
        raise InputError(
            f"{table.header.path}: {name!r} has two different values at {labels.depths[column]:g} m for "
            f"{describe(labels.profiles.iloc[row].to_dict())}. {remedy_for_repeats(table)}"
        )
