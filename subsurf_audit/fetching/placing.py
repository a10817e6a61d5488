"""Chooses where a GDAC file goes, so that the study's ``truth.argo`` finds it."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from subsurf_contracts.errors import InputError
from subsurf_contracts.study import Study

_TYPICAL_FILES = ("incois/2902269/profiles/D2902269_001.nc", "incois/2902269/profiles/R2902269_001.nc")
_FILE_SUFFIXES = (".nc", ".csv", ".parquet", ".json", ".gz", ".npz", ".zarr")


class Destination(NamedTuple):
    """One of ``truth.argo``'s paths, split at its first wildcard."""

    folder: Path
    pattern: tuple[str, ...]

    def place(self, file: str) -> Path | None:
        """Where the GDAC's ``file`` goes, under as many of its own folders as the pattern allows, if anywhere."""
        centre, wmo, profiles, name = file.split("/")
        layouts = (
            (centre, wmo, profiles, name),
            ("dac", centre, wmo, profiles, name),
            (wmo, profiles, name),
            (wmo, name),
            (name,),
        )
        return next((self.folder.joinpath(*parts) for parts in layouts if _glob_matches(self.pattern, parts)), None)


def destination(study: Study) -> Destination:
    """The first of the study's ``truth.argo`` paths that can hold GDAC profile files."""
    for text in study.truth.argo:
        found = Destination(*split_at_wildcard(study, text))
        if not names_a_file(found.folder) and any(map(found.place, _TYPICAL_FILES)):
            return found
    raise InputError(
        f"truth.argo in {study.file} is {list(study.truth.argo)}, which would not find a file such as "
        f'{_TYPICAL_FILES[0]}. Name a folder, as in argo = "argo", alone or in the list.'
    )


def split_at_wildcard(study: Study, text: str) -> tuple[Path, tuple[str, ...]]:
    """A path from the study as its fixed start, made absolute, and the parts from its first wildcard on."""
    path = Path(os.path.expanduser(text))  # noqa: PTH111  (pathlib's raises on "~draft.nc")
    literal = (study.file.parent / path).exists()
    fixed = path.parts if literal else tuple(takewhile(lambda part: not set(part) & set("*?["), path.parts))
    return Path(os.path.normpath(study.file.parent.joinpath(*fixed))), path.parts[len(fixed) :]


def names_a_file(path: Path) -> bool:
    """Whether ``path`` is a file and not a folder. If it does not exist yet, its suffix decides."""
    return not path.is_dir() if path.exists() else path.suffix.lower() in _FILE_SUFFIXES


def _glob_matches(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    """Whether a glob matches the path ``parts`` or a folder above it, which stands for all that it holds."""
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return any(_glob_matches(pattern[1:], parts[skipped:]) for skipped in range(len(parts)))
    return fnmatchcase(parts[0], pattern[0]) and _glob_matches(pattern[1:], parts[1:])
