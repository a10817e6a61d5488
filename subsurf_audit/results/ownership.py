"""Tells the reports that we wrote, and that nobody has edited since, from every other file.

A run's folder keeps the digest of each report that was rendered from it. Reports in every format but CSV also
end with their own digest, so they are still known when that folder is gone. CSV has no comments, so the folder that it
lies in keeps the same record.
"""

import hashlib
import json
import os
import struct
import zlib
from contextlib import suppress
from pathlib import Path

from subsurf_audit.common.links import require_no_link
from subsurf_audit.results.file import written_by_a_run
from subsurf_contracts.errors import InputError
from subsurf_manifests.atomic import write_text

RECORD = ".reports.json"

_COMMENTS = {
    **dict.fromkeys((".html", ".md", ".xml", ".svg"), "<!-- {} -->"),
    **dict.fromkeys((".tex", ".pdf"), "% {}"),
}
_END_OF_PNG = 12
_LARGEST_REPORT = 1 << 28


def signed(content: bytes, suffix: str) -> bytes:
    """``content`` with its digest in a closing comment, if its format has comments."""
    if suffix == ".png":
        chunk = b"tEXtComment\0subsurf-audit " + _digest(content).encode()
        comment = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        return content[:-_END_OF_PNG] + comment + content[-_END_OF_PNG:]
    if suffix not in _COMMENTS:
        return content
    return content + b"\n" + _COMMENTS[suffix].format(f"subsurf-audit {_digest(content)}").encode() + b"\n"


def recorded_reports(run: Path) -> dict[Path, str]:
    """The digest of each report that was rendered from the run in a folder."""
    files = (written_by_a_run(run / RECORD) or {}).get("files", {})
    return {Path(os.path.normpath(run.resolve() / path)): digest for path, digest in dict(files).items()}


def record_report(run: Path, file: Path, content: bytes) -> None:
    """Add to that record. Its paths are relative, so it holds when the folder is moved, copied or checked out."""
    for folder in {run.resolve(), file.parent.resolve()} if file.suffix.lower() == ".csv" else {run.resolve()}:
        if os.path.lexists(folder / RECORD) and not written_by_a_run(folder / RECORD):
            continue
        digests = recorded_reports(folder) | {located(file): _digest(content)}
        files = {os.path.relpath(path, folder): digest for path, digest in digests.items()}
        # A run that cannot be written to cannot be replaced by another, so its reports need no record.
        with suppress(OSError):
            write_text(folder / RECORD, json.dumps({"format": 1, "generator": "subsurf-audit", "files": files}))


def located(file: Path) -> Path:
    """The absolute path of ``file`` itself, even if it is a link."""
    return file.parent.resolve() / file.name


def is_unedited_report(file: Path, recorded: dict[Path, str]) -> bool:
    """Whether ``file`` is a report exactly as we wrote it."""
    if file.is_symlink() or not file.is_file() or file.stat().st_size > _LARGEST_REPORT:
        return False
    content, suffix = file.read_bytes(), file.suffix.lower()
    digests = {*recorded.values(), recorded_reports(file.parent).get(located(file))}
    added = len(signed(b"", suffix))
    for each in (content, content.replace(b"\r\n", b"\n")):  # git may change the line ends on checkout
        end = len(each) - (_END_OF_PNG if suffix == ".png" else 0)
        if _digest(each) in digests or (added and signed(each[: end - added] + each[end:], suffix) == each):
            return True
    return False


def require_replaceable(file: Path, recorded: dict[Path, str]) -> None:
    """Refuse a report's name if it is that of a link, or of a file with content that is not an unedited report."""
    require_no_link(file)
    if file.is_file() and file.stat().st_size and not is_unedited_report(file, recorded):
        raise InputError(
            f"{file} is not a report from subsurf-audit, or has been edited since, so it is left alone. "
            "Remove it, or choose another name."
        )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
