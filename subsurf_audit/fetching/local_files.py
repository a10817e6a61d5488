"""The profile files already in a study's folder: which are up to date, and which a fetch may replace."""

from pathlib import Path
from threading import Lock

from subsurf_audit.fetching.index import IndexEntry, seconds_since_1970
from subsurf_audit.formats.netcdf import NETCDF_LOCK, open_netcdf
from subsurf_contracts.errors import InputError
from subsurf_manifests import digest_files

LOG_NAME = ".fetched.sha256"


class DownloadLog:
    """A hidden list in ``folder`` of every file that a fetch wrote there, with its SHA-256."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._file = folder, folder / LOG_NAME
        if self._file.is_symlink():
            raise InputError(f"{self._file} is a link, and nothing is written through one. Remove it.")
        text = self._file.read_text(encoding="ascii", errors="replace") if self._file.exists() else ""
        self._lines = set(text.splitlines())
        self._names = {line.partition("  ")[2] for line in self._lines}
        self._appending = Lock()

    def add(self, path: Path, content: Path) -> None:
        """Record that the file ``content`` is about to become ``path``. A kill in between then loses nothing."""
        line = self._line(path, content)
        with self._appending, self._file.open("a", encoding="ascii") as log:
            log.write(f"{line}\n")

    def obstacle(self, path: Path) -> str | None:
        """Why nothing may be written at ``path``, if that is clear before the download."""
        below_folder = [path, *path.parents][: len(path.relative_to(self._folder).parts)]
        if link := next(filter(Path.is_symlink, below_folder), None):
            return f"{link} is a link, and nothing is written through one. Remove it, or update its target yourself"
        if path.exists() and (not path.is_file() or (is_whole(path) and not self.wrote(path))):
            return left_alone(path)
        return None

    def wrote(self, path: Path) -> bool:
        """Whether the file at ``path`` is, byte for byte, one that a fetch wrote."""
        if path.relative_to(self._folder).as_posix() in self._names:
            return self._line(path, path) in self._lines
        # Version 0.1.0 kept no list, but dated each file by the GDAC's update. Editing a file changes that date.
        return path.stat().st_mtime == _date_update(path)

    def _line(self, path: Path, content: Path) -> str:
        return f"{digest_files([content], threads=1)[content]}  {path.relative_to(self._folder).as_posix()}"


def left_alone(path: Path) -> str:
    """The message for a file that is in the way."""
    return f"{path} was not written by a fetch, or has changed since, so it is left alone. Move it to get the mirror's"


def require_whole(path: Path) -> None:
    """Raise ``InputError`` unless ``path`` is a complete NetCDF file."""
    with NETCDF_LOCK:
        open_netcdf(path).close()


def is_whole(path: Path) -> bool:
    """Whether ``path`` is a complete NetCDF file."""
    try:
        require_whole(path)
    except InputError:
        return False
    return True


def is_current(path: Path, entry: IndexEntry) -> bool:
    """Whether ``path`` is complete, and no older than the GDAC's last update of it."""
    return path.is_file() and path.stat().st_mtime >= entry.updated and is_whole(path)


def _date_update(path: Path) -> float | None:
    """When the GDAC last changed a profile file, by the file's own account."""
    if not is_whole(path):
        return None
    with NETCDF_LOCK, open_netcdf(path) as dataset:
        stamp = dataset.variables.get("DATE_UPDATE")
        return None if stamp is None else seconds_since_1970(stamp[:].tobytes().decode(errors="replace")) or None
