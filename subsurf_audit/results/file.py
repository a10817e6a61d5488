"""Reads and writes ``results.json``, whose last key is a digest of the rest."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from subsurf_audit.results.model import Results
from subsurf_contracts.errors import ContractError, InputError, file_errors
from subsurf_manifests import digest_files, digest_json
from subsurf_manifests.atomic import write_text

RESULTS = "results.json"
STORE = "store"
STORE_INDEX = "store.json"
LAND = "land.json"
ROWS = "rows.parquet"
INDICATORS = "indicators.parquet"
STORE_FILES = (ROWS, INDICATORS, "dropped_rows.parquet", "dropped_profiles.parquet", LAND, STORE_INDEX)


def write_results(results: Results, folder: Path) -> None:
    """Write ``folder/results.json`` atomically."""
    content = results.model_dump(mode="json", exclude_none=True)
    write_text(
        folder / RESULTS,
        to_json({**content, "digest": digest_json(content)}, indent=1, ensure_ascii=True).decode() + "\n",
    )


@file_errors()
def read_results(run: str | PathLike[str]) -> Results:
    """A finished run's ``results.json``, without its rows. Raises ``ContractError`` if either has been altered."""
    folder = Path(run)
    file = folder / RESULTS
    content = written_by_a_run(file)
    if content is None:
        raise InputError(f"{folder} holds no finished run: it has no {RESULTS} from `audit run`, or a damaged one.")
    if content.get("format") != 1:
        raise InputError(f"{file} has format {content.get('format')}, and this version reads 1. Upgrade subsurf-audit.")
    if content.pop("digest", None) != digest_json(content):
        raise ContractError(f"{file} has been altered since the run wrote it. Run the audit again.")
    try:
        results = Results.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{file} does not hold valid results. Run the audit again.") from error
    recorded = {folder / STORE / name: digest for name, digest in results.provenance.store.items()}
    for path, digest in digest_files([path for path in recorded if path.is_file()]).items():
        if digest != recorded[path]:
            raise ContractError(f"{path} has been altered since the run wrote it. Run the audit again.")
    return results


def written_by_a_run(file: Path) -> dict[str, Any] | None:
    """The content of a JSON file that names this package as its generator, else ``None``."""
    try:
        content = json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return None
    return content if isinstance(content, dict) and content.get("generator") == "subsurf-audit" else None
