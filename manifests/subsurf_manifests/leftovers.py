"""Recognises the temporary files that a killed seal or export leaves behind."""

import re
from collections.abc import Iterable
from pathlib import Path

_TEMPORARY_NAME = re.compile(r"\.[0-9a-f]{12}\.partial(\.[^.]*)?")
_MANIFEST_START = b'{"format":1,"digest":"'
_RULE_START = b"# ignore "
_FILE_LINE_START = re.compile(rb"\\?[0-9a-f]{64}  ")


def find_leftovers(folder: Path, names: Iterable[str]) -> set[str]:
    """Those of the files ``names`` in ``folder`` that are an unfinished manifest or list.

    The name alone is not enough, since anyone may use it: the content must also be the start of what would be written.
    """
    temporary = (name for name in names if _TEMPORARY_NAME.fullmatch(name.rpartition("/")[2]))
    return {name for name in temporary if _starts_as_ours(folder / name)}


def _starts_as_ours(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(80)
    if path.suffix == ".json" and _MANIFEST_START.startswith(b"".join(start.split())[: len(_MANIFEST_START)]):
        return True
    return _RULE_START.startswith(start[: len(_RULE_START)]) or bool(_FILE_LINE_START.match(start))
