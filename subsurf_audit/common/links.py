"""Keeps writing inside the place that was named for it."""

from pathlib import Path

from subsurf_contracts.errors import InputError
from subsurf_manifests.tree import walk


def require_no_link(path: Path, *, below: Path | None = None) -> Path:
    """``path``, unless it is a link, or a folder between ``below`` and it is one."""
    between = [folder for folder in path.parents if below in folder.parents]
    if links := [place for place in (path, *between) if place.is_symlink()]:
        raise InputError(
            f"{links[0]} is a link to {links[0].readlink()}, and nothing is written through a link. "
            "Remove it, or name the place itself in the study or the command."
        )
    return path


def require_no_link_inside(folder: Path) -> None:
    """Refuse a folder that holds a link at any depth."""
    for name in walk(folder, ()).irregular if folder.is_dir() else ():
        require_no_link(folder / name)
