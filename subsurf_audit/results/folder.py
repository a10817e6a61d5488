"""A run's output folder: one run at a time, and nothing old left where today's result belongs."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from subsurf_audit.common.links import require_no_link
from subsurf_audit.results.file import RESULTS, STORE, STORE_FILES, STORE_INDEX, written_by_a_run
from subsurf_audit.results.ownership import RECORD, is_unedited_report, located, recorded_reports
from subsurf_contracts.errors import InputError
from subsurf_manifests import digest_files

_PREVIOUS = ".previous"
_INCOMING = ".incoming"
_RUNNING = ".running"


@contextmanager
def claimed(folder: Path, reports: Iterable[Path] = ()) -> Iterator[None]:
    """Wait for any other run in ``folder``, then set the previous run aside and hold the folder.

    The previous run's reports go with it if they are unedited, and lie in the folder or are about to be written again.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a run needs a folder. Choose another with --out.")
    for name in (RESULTS, STORE, RECORD, _PREVIOUS, f"{_PREVIOUS}/{STORE}", _INCOMING, _RUNNING):
        require_no_link(folder / name)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _RUNNING):
        _set_aside(folder, set(map(located, reports)))
        yield


def place_store(store: Path, folder: Path) -> dict[str, str]:
    """Move a finished store into the run's folder in one step, and return its files' digests."""
    digests = {path.name: digest for path, digest in digest_files(sorted(store.iterdir())).items()}
    Path(shutil.move(store, folder / _INCOMING)).rename(folder / STORE)
    return digests


def _set_aside(folder: Path, rewritten: set[Path]) -> None:
    previous, recorded = folder / _PREVIOUS, recorded_reports(folder)
    inside = {path for path in recorded if folder.resolve() in located(path).parents}
    reports = [path for path in sorted(inside | rewritten) if is_unedited_report(path, recorded)]
    ours = _written_by_the_run(folder)
    shutil.rmtree(folder / _INCOMING, ignore_errors=True)
    if ours or reports:
        older_reports = [path for path in previous.glob("*") if is_unedited_report(path, recorded)]
        for path in [*_written_by_the_run(previous), *older_reports]:
            path.unlink()
    # The verdict goes first. The store's index goes last, since it shows whose the other files are.
    moves = [(path, previous / path.relative_to(folder)) for path in ours]
    for path, place in [*moves, *((path, previous / path.name) for path in reports)]:
        place.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(place):  # someone has edited the older copy, and it is kept in place of this one
            path.unlink()
        else:
            shutil.move(path, place)
    with suppress(OSError):
        (folder / STORE).rmdir()
    for path in (folder / RESULTS, *(folder / STORE).glob("*"), folder / STORE):
        if os.path.lexists(path):
            raise InputError(f"{path} was not written by a run, so it is left alone. Move it, or choose another --out.")


def _written_by_the_run(folder: Path) -> list[Path]:
    files = [folder / RESULTS] if written_by_a_run(folder / RESULTS) else []
    if written_by_a_run(folder / STORE / STORE_INDEX):
        files += [path for name in STORE_FILES if (path := folder / STORE / name).exists()]
    return files
