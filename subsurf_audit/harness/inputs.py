"""The files that an audit reads, and their digests.

This module imports nothing heavy, so hashing can start on other threads while the numerical libraries load.
"""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from threading import Event

from subsurf_audit.common.progress import track
from subsurf_audit.results.file import digest_of
from subsurf_contracts.errors import InputError
from subsurf_contracts.paths import find, shown
from subsurf_contracts.study import Study
from subsurf_manifests import digest_files


def declared_paths(study: Study) -> dict[str, tuple[str, ...]]:
    """The paths of everything that an audit of ``study`` reads, by dotted key."""
    paths = {"truth.argo": study.truth.argo, "truth.bathymetry": study.truth.bathymetry.path}
    for name, product in study.products.items():
        paths[f"products.{name}"] = product.path
        if product.salinity:
            paths[f"products.{name}.salinity"] = product.salinity.path
    for name, check in study.require.python.items():
        file, _, function = check.rpartition(":")
        if not file or not function.isidentifier():
            raise InputError(f'require.python.{name}: {check!r} should read "file.py:function".')
        paths[f"require.python.{name}"] = (file,)
    return paths


def require_not_input(study: Study, outputs: Iterable[Path]) -> None:
    """Refuse to write over a file that the study reads."""
    existing = {output.resolve(): output for output in outputs if output.exists()}
    if not existing:
        return
    for key, paths in declared_paths(study).items():
        try:
            files = find(study, paths, key=key)
        except InputError:  # a path that matches nothing is reported by whoever needs it
            continue
        if clash := existing.keys() & {file.resolve() for file in files}:
            raise InputError(f"{existing[clash.pop()]} is an input of the study ({key}). Write to another file.")


class Inputs:
    """Finds every declared file at once, and digests them all in the background."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.files = {key: find(study, paths, key=key) for key, paths in declared_paths(study).items()}
        self._parts = {path: _parts(path) for files in self.files.values() for path in files}
        self._stamps = {path: _stamps(parts) for path, parts in self._parts.items()}
        self._stop, self._files_read = Event(), 0
        worker = ThreadPoolExecutor(1)
        self._digests = worker.submit(self._digest)
        worker.shutdown(wait=False)

    def digests(self) -> dict[str, str]:
        """SHA-256 by path relative to the study. A Zarr store has one digest, of its files' names and digests."""
        total = sum(map(len, self._parts.values()))
        for count in track(range(total), "Digesting the inputs", total=total):
            while self._files_read <= count and not self._digests.done():
                wait([self._digests], timeout=0.1)
        return self._digests.result()

    def close(self) -> None:
        """Stop digesting, or a process that has met an error would live on until it had read every input."""
        self._stop.set()

    def changed(self) -> list[str]:
        """The inputs that have been written to since they were found, so that a digest may not be of what was read."""
        return [shown(self._study, path) for path, stamps in self._stamps.items() if _stamps(_parts(path)) != stamps]

    def _digest(self) -> dict[str, str]:
        files = [part for parts in self._parts.values() for part in parts]
        digests = digest_files(files, track=self._counted, stop=self._stop)
        return {
            shown(self._study, path): digests[path]
            if parts == [path]
            else digest_of({part.relative_to(path).as_posix(): digests[part] for part in parts})
            for path, parts in self._parts.items()
        }

    def _counted(self, batches: Iterable[dict[Path, str]], *_: object, **__: object) -> Iterator[dict[Path, str]]:
        for batch in batches:
            self._files_read += len(batch)
            yield batch


def _parts(path: Path) -> list[Path]:
    """Links are followed, as they are when a store is read."""
    if not path.is_dir():
        return [path]
    return sorted(Path(folder, name) for folder, _, names in os.walk(path, followlinks=True) for name in names)


def _stamps(files: Iterable[Path]) -> list[tuple[int, int, int]]:
    return [(status.st_ino, status.st_size, status.st_mtime_ns) for status in map(Path.stat, files)]
