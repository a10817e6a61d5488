"""The GDAC's index of profile files, and the entries of it that a study needs."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.csv

from subsurf_audit.fetching.mirror import DownloadError, Mirror, NotOnMirrorError
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_contracts.protocol import Region

INDEX_NAME = "ar_index_global_prof.txt"

# The GDAC's copy on Amazon S3 keeps its indexes in idx/.
_INDEX_PATHS = (f"{INDEX_NAME}.gz", f"idx/{INDEX_NAME}.gz", INDEX_NAME, f"idx/{INDEX_NAME}")
_COLUMNS = {"file": "string", "date": "int64", "latitude": "double", "longitude": "double", "date_update": "int64"}
_PROFILE_PATH = re.compile(r"\w+/\w+/profiles/\w[\w.-]*\.nc", re.ASCII)


class IndexEntry(NamedTuple):
    """One profile file that the index lists."""

    file: str
    """Its path under the mirror's ``dac`` folder."""
    updated: float
    """When the GDAC last changed it, in seconds since 1970; 0 if the index does not say."""

    @property
    def has_gdac_path(self) -> bool:
        """Whether ``file`` has the GDAC's form, which cannot lead out of a folder or away from the mirror."""
        return bool(_PROFILE_PATH.fullmatch(self.file))


def find_entries(mirror: Mirror, region: Region, windows: Iterable[Days]) -> list[IndexEntry]:
    """Download the index, and return its entries in ``region`` and ``windows``, less any with no position or date."""
    with TemporaryDirectory() as scratch:
        path = Path(scratch, INDEX_NAME)
        compressed = _download(mirror, path)
        try:
            with gzip.open(path) if compressed else path.open("rb") as file:
                return list(_selected(cast(IO[bytes], file), region, tuple(windows)))
        except (pa.ArrowException, UnicodeError) as error:
            raise InputError(
                f"The mirror's {INDEX_NAME} is not an Argo profile index: {str(error)[:200]!r}."
            ) from error


def _download(mirror: Mirror, path: Path) -> bool:
    """Get the index from the first place that has it, and say whether it came compressed."""
    for name in _INDEX_PATHS:
        compressed = name.endswith(".gz")
        try:
            mirror.download(name, path, check=_require_whole_gzip if compressed else None)
            return compressed
        except DownloadError as error:
            cause = error
            if not isinstance(error, NotOnMirrorError):
                break
    raise InputError(
        f"Cannot get {INDEX_NAME} from the mirror: {cause}. Try again, or name another with --mirror: the address "
        "of the folder that holds dac/, and this index beside it or in idx/."
    ) from cause


def _require_whole_gzip(path: Path) -> None:
    try:
        with gzip.open(path) as file:
            while file.read(1 << 20):
                pass
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file") from error


def _selected(file: IO[bytes], region: Region, windows: tuple[Days, ...]) -> Iterator[IndexEntry]:
    header = next((line for line in file if not line.startswith(b"#")), b"")
    batches = pyarrow.csv.open_csv(
        file,
        pyarrow.csv.ReadOptions(column_names=header.decode().strip().split(","), use_threads=False),
        convert_options=pyarrow.csv.ConvertOptions(column_types=_COLUMNS, include_columns=list(_COLUMNS)),
    )
    for batch in batches:
        stamp, lat, lon = (batch[name].to_numpy(zero_copy_only=False) for name in ("date", "latitude", "longitude"))
        day = stamp // 1_000_000  # stamps are YYYYMMDDHHMMSS
        spans = [[int(f"{end:%Y%m%d}") for end in days] for days in windows]
        in_time = np.any([(day >= first) & (day <= last) for first, last in spans], axis=0)
        for row in batch.filter(in_time & region.contains(lat, lon)).to_pylist():
            yield IndexEntry(row["file"], seconds_since_1970(row["date_update"]))


def seconds_since_1970(stamp: int | str | None) -> float:
    """An Argo time stamp, YYYYMMDDHHMMSS in UTC, as a file's time. It is 0 if the stamp is missing or invalid."""
    try:
        return datetime.strptime(str(stamp), "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp()
    except ValueError:
        return 0
