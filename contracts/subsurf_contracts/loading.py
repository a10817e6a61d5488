"""Reads a study file and fills in what its protocol and catalogue entries supply."""

import re
import tomllib
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any

from subsurf_contracts.base import flatten, merge, with_keys
from subsurf_contracts.claims import half_a_unit
from subsurf_contracts.errors import InputError
from subsurf_contracts.study import Study

MAX_STUDY_BYTES = 1 << 20

StudyLike = Study | str | PathLike[str] | dict[str, Any]


def load_study(study: StudyLike, *, folder: str | PathLike[str] | None = None) -> Study:
    """Read and validate a study. None of the data that it names is opened.

    Parameters
    ----------
    study : Study, str, path or dict
        The TOML file, or the same tables as a dict, whose keys may be dotted. A :class:`Study` is validated again.
    folder : str or path, optional
        For a dict: where its relative paths start, and where its lock, ledger and run go. By default, the current
        folder. It stands for a file ``study.toml`` there, and shares that file's lock and ledger.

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
    if isinstance(study, dict):
        if not (home := Path(folder or "").expanduser()).is_dir():
            raise InputError(f"The study's folder, {home}, is not a folder that exists.")
        return Study.parse(with_keys({}, study), home / "study.toml")
    if folder is not None:
        raise InputError("folder applies only to a study that is a dict. A file's paths start from its own folder.")
    if isinstance(study, Study):
        return study.revalidated()
    return Study.parse(read_tables(Path(study)), Path(study))


def read_tables(file: Path) -> dict[str, Any]:
    """The tables of a study, or of a part of one, as they are written."""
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
        raise InputError(f"{file} is not valid TOML: {error}.{_line_at_fault(str(error), text)}") from error
    return _with_written_precision(declared, text)


def _line_at_fault(message: str, text: str) -> str:
    """The line that a TOML error names, with what an editor hides or changes in it."""
    if not (at := re.search(r"at line (\d+)", message)):
        return ""
    line = text.split("\n")[int(at[1]) - 1][:200]
    causes = {
        "\\": "Write a path with / in place of \\, or between single quotes.",
        "\u00a0": "It has a no-break space, as text from a web page may. Type its spaces again.",
        "”": 'Its quotes are curly. Type them as ".',
    }
    return "\n  ".join(["", line, *(cause for mark, cause in causes.items() if mark in line)])


def _with_written_precision(declared: dict[str, Any], text: str) -> dict[str, Any]:
    """A float forgets its trailing zeros, and a published 0.7000 must not be reproduced by 0.704."""
    if not declared.keys() & {"published", "claims"}:
        return declared
    written = tomllib.loads(text, parse_float=Decimal)
    if isinstance(written.get("claims"), dict):
        declared = {**declared, "claims": written["claims"]}
    j14 = flatten(written).get("published.j14")
    if not isinstance(j14, Decimal) or not j14.is_finite() or "tolerance" in written["published"]:
        return declared
    if (tolerance := half_a_unit(j14)) == half_a_unit(Decimal(repr(float(j14)))):
        return declared
    return merge(declared, {"published": {"tolerance": tolerance}})
