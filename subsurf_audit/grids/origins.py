"""Finds a source's field in each of its files: its group, its variable or variables, and its selected slice."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from subsurf_audit.common.progress import track
from subsurf_audit.grids.containers import Container, Unusable, Variable
from subsurf_audit.grids.leads import with_leads
from subsurf_audit.grids.opening import explained, opened
from subsurf_audit.grids.roles import choose_field, fields_by_depth
from subsurf_audit.grids.selecting import Absent, Picks, none_has, picked, picks_for, single_values, sliced
from subsurf_contracts.errors import InputError
from subsurf_contracts.sources import Source

if TYPE_CHECKING:
    import xarray as xr

Result = TypeVar("Result")

_MANY_FILES = 32
"""Opening so many directly saves the time that importing h5py takes."""


@dataclass(frozen=True, eq=False)
class StoredField:
    """Where one variable's values lie. It holds no open file."""

    origin: "Path | xr.Dataset"
    key: str
    """What messages call its source."""
    variable: str
    group: str = ""
    picks: Picks = ()
    metres: float | None = None
    """The depth that its name gives, in a file with a variable for each depth."""
    direct: tuple[tuple[str, ...], tuple[int, ...]] | None = None
    """Its dimensions and shape, if it is a NetCDF-4 variable that is faster to read without the netCDF library."""

    @property
    def file(self) -> Path | None:
        """Its file; ``None`` in memory."""
        return self.origin if isinstance(self.origin, Path) else None

    @contextmanager
    def opened(self) -> Iterator[Container]:
        """The selected slice of the variables of its group."""
        with opened(self.origin, self.key, self.group) as container:
            yield picked(container, self.picks)

    @contextmanager
    def values(self) -> Iterator[Variable]:
        """The selected slice of the variable itself, for reading its values and not its attributes."""
        if self.direct and self.file:
            from subsurf_audit.formats.netcdf.direct import DeflatedValues, open_directly  # h5py is slow to import

            (dims, shape), name = self.direct, f"/{self.group}/{self.variable}"
            with (
                explained(self.file, self.key),
                open_directly(self.file, name, shape) as data,
            ):
                if data:
                    whole = Variable(
                        dims,
                        shape,
                        data.dtype,
                        data,
                        dict,
                        data.chunks,
                        thread_safe=True,
                        reads_points=isinstance(data, DeflatedValues),
                    )
                    yield sliced(whole, dict(self.picks))
                    return
        with self.opened() as container:
            yield container.variables[self.variable]


def stored_fields(
    source: Source, files: Sequence[Path], key: str, read: Callable[[Container, StoredField], Result]
) -> list[Result]:
    """What ``read`` makes of the field in each open file. A file that lacks a selected value is passed over."""
    origins: Sequence[Path | xr.Dataset] = files
    group, _, variable = (source.variable or "").rpartition("/")
    if source.data:
        if source.data.is_table:
            raise InputError(f"{key} must be a grid, as an xarray object or a file, and is {source.data}.")
        dataset, name = as_dataset(source.data.value, source.variable)
        origins, group, variable = [dataset], "", name or ""
    results, absent, select = [], [], single_values(source.select, key)
    for origin in track(origins, f"Opening {key}", total=len(origins)):
        with opened(origin, key, group) as container:
            by_depth = fields_by_depth(container, variable)
            if not by_depth:
                variable = choose_field(container, variable or None)
            for name, metres in (by_depth or dict.fromkeys([variable])).items():
                marked = with_leads(container, name, source.time, source.lead_units)
                try:
                    picks = picks_for(marked, name, select)
                except Absent as lacking:
                    absent.append(lacking.choices)
                else:
                    field = container.variables[name]
                    if field.is_unfilled and isinstance(origin, Path):
                        _require_written(origin, group, name)
                    is_faster = field.in_hdf5 == "deflated" or (field.in_hdf5 and len(origins) >= _MANY_FILES)
                    direct = (field.dims, field.shape) if is_faster else None
                    stored = StoredField(origin, key, name, group, picks, metres, direct)
                    results.append(read(picked(marked, picks), stored))
    if absent and not results:
        raise InputError(f"{key}: {none_has(absent, select)}.")
    return results


def _require_written(file: Path, group: str, name: str) -> None:
    from subsurf_audit.formats.netcdf.direct import unwritten_share

    if share := unwritten_share(file, f"/{group}/{name}"):
        raise Unusable(
            f"{100 * share:.3g}% of {name!r} was never written, and it was saved with filling off, so those cells "
            "hold arbitrary numbers. Finish it, or write it again with filling on"
        )


def as_dataset(data: Any, variable: str | None) -> "tuple[xr.Dataset, str | None]":
    """A Dataset, and the name of its field. An array is its own field, whatever the study calls that of a file."""
    if hasattr(data, "data_vars"):
        return data, variable
    name = "the field" if data.name is None or data.name in data.coords else str(data.name)
    return data.to_dataset(name=name, promote_attrs=True), name
