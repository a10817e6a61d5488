"""Receipts: one JSON line beside the study for each file that ``audit predict`` wrote, tying it to its bundle."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from subsurf_audit.results.scores import Record
from subsurf_contracts.study import Study
from subsurf_manifests import digest_files, digest_json


class Receipt(Record):
    """SHA-256 digests of a predicted file, and of the bundle and the code that made it."""

    format: Literal[1] = 1
    digest: str
    bundle: str
    code: str
    member: str | None
    """``None`` for the blend."""


def file_of(study: Study) -> Path:
    """Where the study's receipts are."""
    return study.file.with_suffix(".receipts.jsonl")


def add(study: Study, receipt: Receipt) -> None:
    """Append a receipt, on a line of its own even after one that a crash has torn."""
    with file_of(study).open("ab", buffering=0) as file:
        file.write(b"\n" + receipt.model_dump_json().encode())


def read(study: Study) -> list[Receipt]:
    """Every whole receipt, oldest first."""
    found = []
    for line in file_of(study).read_bytes().splitlines() if file_of(study).exists() else ():
        with suppress(ValidationError):
            found.append(Receipt.model_validate_json(line))
    return found


def digest(path: Path) -> str:
    """The digest that an audit gives a file or a Zarr store."""
    if not path.is_dir():
        return digest_files([path])[path]
    parts = digest_files(part for part in path.rglob("*") if part.is_file())
    return digest_json({part.relative_to(path).as_posix(): each for part, each in parts.items()})
