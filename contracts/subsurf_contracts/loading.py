"""Reads a study file and fills in what its protocol and catalogue entries supply."""

import tomllib
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from subsurf_contracts import catalogue
from subsurf_contracts.errors import InputError
from subsurf_contracts.explain import explain
from subsurf_contracts.protocol import preset
from subsurf_contracts.study import Study, half_a_unit

MAX_STUDY_BYTES = 1 << 20

StudyLike = Study | str | PathLike[str]


def load_study(study: StudyLike) -> Study:
    """Read and validate a study file. None of the data that it names is opened.

    Parameters
    ----------
    study : Study, str or path
        The TOML file. A :class:`Study` is validated again, since its ``model_copy`` checks nothing.

    Returns
    -------
    Study
        The study, with the values from its protocol and from the catalogue filled in.

    Raises
    ------
    InputError
        If the file cannot be read, is not TOML, or has a key that is unknown, missing or wrong.

    Examples
    --------
    >>> import subsurf_audit as audit
    >>> study = audit.load_study("study.toml")
    >>> study.candidate, study.comparators
    ('model', ('reanalysis', 'climatology'))
    """
    if isinstance(study, Study):
        return _validated(study.model_dump(warnings=False), study.file)
    file = Path(study)
    try:
        if file.stat().st_size > MAX_STUDY_BYTES:
            raise InputError(f"{file} is too large for a study: the limit is {MAX_STUDY_BYTES:,} bytes.")
        text = file.read_text(encoding="utf-8-sig")
        declared = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read the study {file}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 text. Save the study as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}.") from error
    return parse_study(_with_written_precision(declared, text), file)


def parse_study(declared: dict[str, Any], file: Path) -> Study:
    """Validate a study given as nested tables. Its paths are relative to the folder of ``file``."""
    return _validated(_with_sources_filled(merge(preset(declared.get("protocol")), declared)), file)


def _validated(tables: dict[str, Any], file: Path) -> Study:
    try:
        study = Study.model_validate(tables)
    except ValidationError as error:
        raise InputError(f"{file} is not a valid study:\n{explain(error, Study)}") from error
    study._file = file.parent.resolve() / file.name  # so that ".." means the same however the folder was reached
    return study


def merge(base: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    """``base`` with ``patch`` laid over it, table by table. ``None`` removes a key."""
    merged = dict(base)
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict):
            merged[key] = merge(merged[key] if isinstance(merged.get(key), dict) else {}, value)
        else:
            merged[key] = value
    return merged


def _with_written_precision(declared: dict[str, Any], text: str) -> dict[str, Any]:
    """A float forgets its trailing zeros, and a published 0.7000 must not be reproduced by 0.704."""
    published = declared.get("published")
    if not isinstance(published, dict) or not isinstance(published.get("j14"), float) or "tolerance" in published:
        return declared
    written = tomllib.loads(text, parse_float=Decimal)["published"]["j14"]
    if not written.is_finite() or (tolerance := half_a_unit(written)) == half_a_unit(Decimal(repr(published["j14"]))):
        return declared
    return merge(declared, {"published": {"tolerance": tolerance}})


def _with_sources_filled(table: dict[str, Any], key: str = "") -> dict[str, Any]:
    if "path" in table:
        table = merge(catalogue.defaults(table, key=key), table) if "product" in table else table
        if isinstance(salinity := table.get("salinity"), dict) and "path" not in salinity:
            own = {name: table[name] for name in ("path", "time", "window") if name in table}
            table = {**table, "salinity": {**own, **salinity}}
    return {
        name: _with_sources_filled(value, f"{key}.{name}".lstrip(".")) if isinstance(value, dict) else value
        for name, value in table.items()
    }
