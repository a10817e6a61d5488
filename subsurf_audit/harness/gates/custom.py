"""A study's own requirements: SQL assertions and Python checks on its rows.

They see product values, so their messages give counts and never the rows.
"""

import re
import runpy
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import duckdb
import numpy as np
import pandas as pd

from subsurf_audit.harness.audit import Audit
from subsurf_audit.harness.requirement import Check, Failure, Fault, Requirement
from subsurf_audit.results.store.reading import OverLimit, connect, select
from subsurf_contracts.errors import ContractError
from subsurf_contracts.study import Study

RowCheck = Callable[[pd.DataFrame], Any]
"""Takes the table ``rows``. Returns whether the requirement holds: one boolean, or one for each row that it tests."""

_HIDDEN_IN_TURN: tuple[Literal["value", "label"], ...] = ("value", "label")
_BY_PATTERN_OR_POSITION = re.compile(r"columns\s*\(|#\d|\b(summarize|describe|unpivot|pivot)\b", re.IGNORECASE)
"""A rule that picks its columns in these ways would mean something else without one of them."""

FAULTS = {
    "support.sql.own": [
        Fault("A check of the study's own cannot fail, as it tests no row", {"require.sql.own": "NULL::BOOLEAN"}),
        Fault("A check of the study's own crashes", {"require.sql.own": "no_such_column > 0"}),
    ],
    "support.python.own": [Fault("A check of the study's own never runs", {"require.python.own": "study.toml:f"})],
}
"""By the requirement that each adds to the drill's study."""


def requirements(study: Study, *, allow_python: bool, checks: Mapping[str, RowCheck]) -> list[Requirement]:
    """The requirements that ``study`` adds, then those in ``checks``."""
    added: list[tuple[str, str, Check]] = [
        *((f"sql.{name}", sql, partial(_assert_sql, sql)) for name, sql in study.require.sql.items()),
        *(
            (f"python.{name}", where, partial(_call_declared, name, allow_python))
            for name, where in study.require.python.items()
        ),
        *((f"check.{name}", name, partial(_call, check)) for name, check in checks.items()),
    ]
    remedy = "Correct the data, or the requirement if it is wrong."
    return [Requirement(f"support.{id}", f"The study's own: {text}", check, remedy) for id, text, check in added]


def _assert_sql(sql: str, audit: Audit, _: str) -> str:
    """A rule gets labels and values together only if it needs both, and it is then a look at the errors."""
    audit.matched(*audit.study.products)
    try:
        for without in () if _BY_PATTERN_OR_POSITION.search(sql) else _HIDDEN_IN_TURN:
            with suppress(duckdb.BinderException), connect(audit.store(), without=[without]) as connection:
                return _evaluate(connection, sql)
        audit.errors_seen = True
        with connect(audit.store()) as connection:
            return _evaluate(connection, sql)
    except OverLimit as error:
        raise Failure(str(error)) from error


def _evaluate(connection: duckdb.DuckDBPyConnection, sql: str) -> str:
    try:
        relation = select(connection, sql)
    except duckdb.ParserException:
        relation = select(connection, f"SELECT (\n{sql.rstrip(';')}\n) FROM rows")
        if relation.types != ["BOOLEAN"]:
            raise TypeError("the condition is not true or false") from None
    if relation.types != ["BOOLEAN"]:
        ((found,),) = relation.count("*").fetchall()
        if found:
            raise Failure(f"The query should return nothing, and returned {found:,} rows", rows=found)
        return "The query returned no rows."
    # Null is neither: a row where a product has no value cannot break a condition on that value.
    ((tested, broken),) = relation.aggregate("count(#1), count(*) FILTER (NOT #1)").fetchall()
    return _verdict(tested, broken)


def _call_declared(name: str, allowed: bool, audit: Audit, _: str) -> str:
    where = audit.study.require.python[name]
    if not allowed:
        raise ContractError(f"a study may not run code ({where}) unless you trust it and pass --allow-python")
    script = runpy.run_path(str(audit.inputs.files[f"require.python.{name}"][0]))
    return _call(script[where.rpartition(":")[2]], audit, "")


def _call(check: RowCheck, audit: Audit, _: str) -> str:
    audit.matched(*audit.study.products)
    with connect(audit.store()) as connection:
        rows = connection.sql("FROM rows").df()
    audit.errors_seen = True  # nothing shows which columns a function reads
    holds = np.asarray(check(rows))
    if holds.dtype != bool:
        raise TypeError("a check must return True or False, or one of them for each row")
    return _verdict(holds.size, int((~holds).sum()))


def _verdict(tested: int, broken: int) -> str:
    if not tested:
        raise Failure("It tested no row")
    if broken:
        raise Failure(
            "It does not hold" if tested == 1 else f"{broken:,} of {tested:,} rows break it", rows=broken, of=tested
        )
    return "It holds." if tested == 1 else f"It holds for all {tested:,} rows."
