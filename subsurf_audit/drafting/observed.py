"""Tells files of measured profiles other than Argo's from products, and drafts ``truth.profiles`` for them."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from subsurf_audit.drafting.patterns import written
from subsurf_audit.drafting.questions import Interview, put
from subsurf_audit.formats.netcdf import read_netcdf
from subsurf_audit.labels.argo.files import NETCDF_SUFFIXES
from subsurf_audit.labels.other.netcdf import names_in
from subsurf_audit.matchup_tables import inspect_table, is_table
from subsurf_contracts.errors import InputError
from subsurf_contracts.study import Study

_SAYS_PROFILES = re.compile("profile|ctd|xbt|oceansites")
_FLAG = re.compile(r"(temp|temperature|ctdtmp|ctd_temperature)_(qc|\w*flag\w*|quality_control)")
_ARGO = {"cycle_number", "platform_number"}
_UNITS = ("wod_cruise_identifier", "expocode", "cruise", "cruise_id", "platform_code")


def observed_form(path: Path) -> tuple[str, ...] | None:
    """For a file of measured profiles that flags its temperature: what in it could name a cruise, if anything."""
    if is_table([path]):
        return _form_of_table(path)
    if path.is_dir() or not path.name.lower().endswith(NETCDF_SUFFIXES):
        return None
    with suppress(InputError), read_netcdf(path) as contents:
        stated = {name.lower(): str(value).lower() for name, value in contents.attributes().items()}
        present = names_in(contents)
        kind = " ".join(stated.get(name, "") for name in ("featuretype", "cdm_data_type", "data_type"))
        is_argo = "float" in stated.get("source", "") or any(each.name in _ARGO for each in present)
        if _SAYS_PROFILES.search(kind) and not is_argo and any(_FLAG.fullmatch(each.name) for each in present):
            titles = [*(each.title for each in present), *contents.attributes()]
            return tuple(title for title in titles if title.lower() in _UNITS)
    return None


def _form_of_table(path: Path) -> tuple[str, ...] | None:
    """A table cannot call itself profiles. It is taken for them if it names no float, and has no other estimate."""
    with suppress(InputError):
        table = inspect_table(path)
        columns = table.header.columns
        flagged = {flag[1] for each in columns if (flag := _FLAG.fullmatch(each.name))}
        values = {each.name for each in columns if each.title in table.values and not _FLAG.fullmatch(each.name)}
        if table.layout == "long" and "wmo" not in table.keys and values and values <= flagged:
            return tuple(each.title for each in columns if each.name in _UNITS)
    return None


def put_profiles(truth: Any, frame: Study, observed: Mapping[Path, tuple[str, ...]], interview: Interview) -> None:
    """A table for each provider's form, since each has its own scheme of flags."""
    alike, tables = defaultdict(list), tomlkit.aot()
    for path, units in observed.items():
        alike[units].append(path)
    for number, (units, paths) in enumerate(alike.items()):
        table, key = tomlkit.table(), f"truth.profiles.{number}"
        put(table, "path", written(frame, paths), f"Files of measured profiles: {len(paths):,}.")
        question = "What names the independent units, such as cruises, that bounds resample?"
        interview.choice(table, f"{key}.resample_by", question, (*units, "file"), any_text=True)
        hint = "[0] for the World Ocean Database, [2, 6] for WOCE, [1, 2] for Copernicus"
        interview.mark(table, f"{key}.flags", f"The quality flags that count, the best first: {hint}.")
        tables.append(table)
    truth["profiles"] = tables
