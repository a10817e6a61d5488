"""Files that only grow, by one JSON record a line: the ledger and the receipts."""

import codecs
import os
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from subsurf_audit.common.links import require_no_link

Line = TypeVar("Line", bound=BaseModel)


def append(file: Path, record: BaseModel) -> None:
    """Add one line, and return once it is on the disk."""
    require_no_link(file)
    with file.open("a+b", buffering=0) as stream:
        stream.seek(max(stream.seek(0, os.SEEK_END) - 1, 0))
        # One write in append mode, so processes never interleave. A line torn by a crash is closed, not continued.
        start = b"" if stream.read(1) in (b"", b"\n") else b"\n"
        stream.write(start + record.model_dump_json().encode() + b"\n")
        os.fsync(stream.fileno())


def read(file: Path, model: type[Line]) -> tuple[list[Line], int]:
    """The records in ``file``, and how many of its lines are not such records. An unreadable file counts as one."""
    try:
        lines = file.read_bytes().splitlines() if file.is_file() else None
    except OSError:
        lines = None
    if lines is None:
        return [], int(os.path.lexists(file))
    records, unreadable = [], 0
    for line in filter(bytes.strip, lines):
        try:
            records.append(model.model_validate_json(line.removeprefix(codecs.BOM_UTF8)))
        except ValidationError:
            unreadable += 1
    return records, unreadable
