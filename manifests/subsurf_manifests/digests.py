"""The one SHA-256 digest of a file, of a folder and of a JSON value. Many files are read on all cores."""

import hashlib
import json
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from threading import Event
from typing import Any

from subsurf_contracts.errors import InputError

Track = Callable[..., Iterable[Any]]
"""Wraps a long loop to show its progress, as ``track(items, description, total=n)``."""

_CHUNK = 1 << 18  # stays in the processor's cache between the read and the hash
_BATCH = 1 << 23  # small files go to a thread together, since a hand-over costs more than hashing one
_OPENING = 1 << 13  # opening a file costs about as much as hashing this many bytes


def digest_files(
    paths: Iterable[Path], *, threads: int | None = None, track: Track | None = None, stop: Event | None = None
) -> dict[Path, str]:
    """The SHA-256 of each file in hex, in the order given. Every byte is read; links are followed.

    Another thread may set ``stop``, and the call then ends at once with ``CancelledError``.
    """
    from concurrent.futures import CancelledError, ThreadPoolExecutor  # here, so that importing ``atomic`` stays light

    stop = stop or Event()
    digests: dict[Path, str] = {}
    try:
        sizes = {path: _size(path) for path in paths}
        batches = list(_batches(sizes))
        with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
            try:
                done = pool.map(lambda batch: _digest_batch(batch, stop), batches)
                for batch in track(done, "Reading files", total=len(batches)) if track else done:
                    digests |= batch
            finally:
                stop.set()  # or an interrupt would wait for the end of a huge file
    except OSError as error:
        raise InputError(f"{error.filename or 'A file'} cannot be read: {error.strerror}.") from error
    if len(digests) < len(sizes):
        raise CancelledError
    return {path: digests[path] for path in sizes}


def digest_json(value: Any) -> str:
    """The SHA-256 of a JSON value in hex, whatever its layout or the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def files_in(path: Path) -> list[Path]:
    """A file itself, or every file in a folder such as a Zarr store, sorted. Links are followed, as a reader would."""
    if not path.is_dir():
        return [path]
    return sorted(Path(folder, name) for folder, _, names in os.walk(path, followlinks=True) for name in names)


def digest_paths(paths: Iterable[Path], *, track: Track | None = None, stop: Event | None = None) -> dict[Path, str]:
    """:func:`digest_files` for files and folders. A folder's digest is that of its files' names and digests."""
    parts = {path: files_in(path) for path in paths}
    digests = digest_files([file for files in parts.values() for file in files], track=track, stop=stop)
    return {
        path: digests[path]
        if files == [path]
        else digest_json({file.relative_to(path).as_posix(): digests[file] for file in files})
        for path, files in parts.items()
    }


def _size(path: Path) -> int:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is not a regular file, so it has no digest.")
    return status.st_size


def _batches(sizes: dict[Path, int]) -> Iterator[list[Path]]:
    """Largest first, so that no thread is left alone with a huge file at the end."""
    batch, cost = [], 0
    for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
        batch.append(path)
        cost += sizes[path] + _OPENING
        if cost >= _BATCH:
            yield batch
            batch, cost = [], 0
    if batch:
        yield batch


def _digest_batch(paths: list[Path], stop: Event) -> dict[Path, str]:
    buffer = memoryview(bytearray(_CHUNK))
    digests = {}
    for path in paths:
        digest = hashlib.sha256()
        with path.open("rb", buffering=0) as file:
            while not stop.is_set() and (count := file.readinto(buffer)):
                digest.update(buffer[:count])
        if stop.is_set():
            break
        digests[path] = digest.hexdigest()
    return digests
