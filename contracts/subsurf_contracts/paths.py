"""Finds the files that a study's paths, folders and globs stand for."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from subsurf_contracts.errors import InputError
from subsurf_contracts.study import Study

_ZARR_MARKERS = ("zarr.json", ".zgroup", ".zarray")
_CITATION = ".citation.txt"
"""PO.DAAC's client ends a download by writing COLLECTION.citation.txt beside the data. Its other notes are hidden."""

_UNDECODED = re.compile("[\udc80-\udcff]")


def is_zarr(path: Path) -> bool:
    """Whether ``path`` is a Zarr store, which counts as one source file though it is a folder."""
    return any((path / marker).is_file() for marker in _ZARR_MARKERS)


def find(study: Study, patterns: Iterable[str], *, key: str) -> list[Path]:
    """The distinct files and Zarr stores that ``patterns`` match, sorted. ``key`` names them in errors.

    A folder stands for everything under it, hidden entries aside.
    """
    folder = study.file.parent
    found: set[Path] = set()
    for pattern in map(os.path.expanduser, patterns):
        # A name such as "run[1].nc" is tried as it stands before it is tried as a glob.
        matches = [pattern] if (folder / pattern).exists() else glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        files = {file for match in matches for file in _expand(_without_steps_up(folder / match))}
        files = {file for file in files if not file.name.endswith(_CITATION)}
        if not files:
            raise InputError(f"{key}: {pattern!r} matches no file of data. Paths are relative to {folder}.")
        found |= files
    if garbled := [path for path in found if _UNDECODED.search(str(path))]:
        raise InputError(f"{key}: the path {min(garbled)} is not in this system's encoding. Rename the file or folder.")
    stores = {path for path in found if path.is_dir()}
    return sorted((path for path in found if not stores or stores.isdisjoint(path.parents)), key=str)


def shown(study: Study, path: Path) -> str:
    """``path`` as results and locks name it: relative to the study, so that they do not depend on its location."""
    return Path(os.path.relpath(path, study.file.parent)).as_posix()


def _without_steps_up(path: Path) -> Path:
    """A step up from a link leaves the link's target, as it does for the system. Other links keep their names."""
    last = max((number for number, part in enumerate(path.parts, 1) if part == ".."), default=0)
    return Path(*path.parts[:last]).resolve().joinpath(*path.parts[last:]) if last else path


def _expand(path: Path) -> Iterator[Path]:
    if not path.is_dir() or is_zarr(path):
        yield path
        return
    for entry in path.iterdir():
        if not entry.name.startswith("."):
            yield from _expand(entry)
