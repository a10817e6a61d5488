"""Sorts a heap of files into Argo, grids, match-up tables and the rest, by what is in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from subsurf_audit.common.progress import track
from subsurf_audit.drafting.gridded import KEY, GridFile, inspect_grid
from subsurf_audit.labels.argo.fields import ArgoFields
from subsurf_audit.labels.argo.files import OTHER, open_argo
from subsurf_audit.labels.levels import Arrays
from subsurf_audit.matchup_tables import TableLayout, inspect_table, is_table
from subsurf_contracts.errors import ContractError, InputError
from subsurf_contracts.quantities import TEMPERATURE

_GRID_SUFFIXES = (".nc", ".nc4", ".cdf", ".netcdf", ".npz", ".zarr")
_NOT_ARGO = (OTHER, "archive", "no temperature")


@dataclass
class Survey:
    """What the files turned out to be."""

    argo: list[Path] = field(default_factory=list)
    profiles: list[Arrays] = field(default_factory=list)
    """The time, lat and lon of each Argo file's profiles."""
    beside_argo: list[Path] = field(default_factory=list)
    """Meta, B and trajectory files, which a run passes over."""
    grids: list[GridFile] = field(default_factory=list)
    tables: list[TableLayout] = field(default_factory=list)
    unused: dict[Path, str] = field(default_factory=dict)
    """Why each of the others has no place in a study."""


def survey(files: Sequence[Path]) -> Survey:
    """Look into each file."""
    found = Survey()
    for path in track(files, "Inspecting", total=len(files)):
        as_argo = None
        try:
            if _add_argo(found, path):
                continue
        except (InputError, ContractError) as error:
            as_argo = error
        try:
            _add_product(found, path)
        except (InputError, ContractError) as error:
            found.unused[path] = str(as_argo or error).removeprefix(f"{KEY}: ")
    return found


def _add_argo(found: Survey, path: Path) -> bool:
    with open_argo(path, ArgoFields(TEMPERATURE, ("D",))) as file:
        if not isinstance(file, str):
            found.argo.append(path)
            found.profiles.append({name: file.profiles[name] for name in ("time", "lat", "lon")})
        elif file in _NOT_ARGO:
            return False
        else:
            found.beside_argo.append(path)
    return True


def _add_product(found: Survey, path: Path) -> None:
    if is_table([path]):
        table = inspect_table(path)
        if not table.values:
            names = ", ".join(map(repr, table.numeric_names)) or "none"
            raise InputError(f"{path} has no column that is named like an estimate. Its columns of numbers: {names}.")
        found.tables.append(table)
    elif path.is_dir() or path.suffix.lower() in _GRID_SUFFIXES:
        found.grids.append(inspect_grid(path))
    else:
        raise InputError(f"{path} is not NetCDF, Zarr, .npz, CSV or Parquet.")
