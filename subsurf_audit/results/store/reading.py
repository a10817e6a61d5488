"""Read-only SQL on a store. DuckDB sees the store's tables and nothing else: no file, network or extension."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from threading import Timer
from typing import Literal, NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

from subsurf_audit.results.file import INDICATORS, ROWS, STORE, STORE_INDEX, read_results
from subsurf_contracts.errors import InputError

TABLES = ("rows", "labels", "dropped_rows", "dropped_profiles")

BASE_MEGABYTES, MEGABYTES_A_MILLION_ROWS = 1000, 300
BASE_SECONDS, SECONDS_A_MILLION_ROWS = 30, 5

_CONFINED: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    # Sums of floats differ from run to run on more than one thread.
    "threads": 1,
}


class OverLimit(Exception):
    """A query needed more memory or time than a store of its size is allowed."""


class Limits(NamedTuple):
    """What one connection may use. They grow with the table ``rows``, so that a pass over it always fits."""

    megabytes: int
    seconds: float

    @classmethod
    def of(cls, store: Path) -> "Limits":
        """The limits for the store in a folder."""
        products = len(json.loads((store / STORE_INDEX).read_bytes())["products"])
        millions = max(products, 1) * ds.dataset(store.absolute() / ROWS).count_rows() // 1_000_000
        return cls(
            BASE_MEGABYTES + MEGABYTES_A_MILLION_ROWS * millions, BASE_SECONDS + SECONDS_A_MILLION_ROWS * millions
        )


@contextmanager
def connect_to_stored(store: Path, without: Collection[str] = ()) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection with the one table ``stored``: the rows as they lie, a pair of columns to a product.

    It lacks the columns in ``without``. Raises :class:`OverLimit` past its :class:`Limits`.
    """
    limits = Limits.of(store)
    with duckdb.connect(config=_CONFINED | {"memory_limit": f"{limits.megabytes}MB"}) as connection:
        connection.register("stored", _table(store / ROWS, without))
        with _within(limits, connection):
            yield connection
    pa.default_memory_pool().release_unused()  # or the buffers of a large scan stay with the process


def _table(file: Path, without: Collection[str] = ()) -> ds.Dataset:
    as_needed = ds.ParquetFragmentScanOptions(pre_buffer=False)  # or a scan holds all of its columns at once
    table = ds.dataset(file.absolute(), format=ds.ParquetFileFormat(default_fragment_scan_options=as_needed))
    return table.replace_schema(
        pa.schema([each for each in table.schema if each.name.partition("_")[0] not in without])
    )


@contextmanager
def connect(store: Path, without: Collection[Literal["label", "value"]] = ()) -> Iterator[duckdb.DuckDBPyConnection]:
    """:func:`connect_to_stored` for users' SQL, with :data:`TABLES` too. ``error`` goes with either of ``without``."""
    index = json.loads((store / STORE_INDEX).read_bytes())
    has_values = index["values"] and "value" not in without
    with connect_to_stored(store, without) as connection:
        for name in TABLES[2:]:
            connection.register(name, _table(store / f"{name}.parquet", without))
        label_columns = "COLUMNS(lambda name: NOT regexp_matches(name, '^(finite|value)_'))"
        connection.execute(f"CREATE TEMP VIEW labels AS SELECT {label_columns} FROM stored")
        selects = [
            f"SELECT {duckdb.ConstantExpression(name)} AS product, {label_columns}, finite_{number} AS finite"
            + (f", value_{number} AS value" if has_values else "")
            + (f", value_{number} - label AS error" if has_values and not without else "")
            + " FROM stored"
            for number, name in enumerate(index["products"])
        ]
        nothing = "SELECT NULL::TEXT AS product, *, false AS finite FROM labels LIMIT 0"
        connection.execute(f"CREATE TEMP VIEW rows AS {' UNION ALL '.join(selects) or nothing}")
        if not without and (store / INDICATORS).is_file():
            _add_indicators(connection, store, index["products"])
        connection.execute("SET lock_configuration = true")
        yield connection


def _add_indicators(connection: duckdb.DuckDBPyConnection, store: Path, products: list[str]) -> None:
    """The table ``indicators``: a row for each profile, indicator and product, where the float gives the indicator."""
    connection.register("stored_indicators", _table(store / INDICATORS))
    profiles = "SELECT DISTINCT COLUMNS(lambda name: NOT regexp_matches(name, '^(label|depth)')) FROM labels"
    selects = " UNION ALL ".join(
        f"SELECT {duckdb.ConstantExpression(name)} AS product, profile, indicator, observed, value_{number} AS value, "
        f"value_{number} - observed AS error FROM stored_indicators WHERE observed IS NOT NULL"
        for number, name in enumerate(products)
    )
    connection.execute(f"CREATE TEMP VIEW indicators AS FROM ({selects}) JOIN ({profiles}) USING (profile)")


@contextmanager
def _within(limits: Limits, connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    timer = Timer(limits.seconds, connection.interrupt)
    timer.start()
    try:
        yield
    except (duckdb.Error, OSError, MemoryError) as error:  # Arrow passes on DuckDB's errors as OSError
        if timer.finished.is_set():
            raise OverLimit(f"The query ran for longer than its limit of {limits.seconds:g} s") from error
        if isinstance(error, MemoryError) or "Out of Memory" in str(error):
            raise OverLimit(f"The query needs more than its limit of {limits.megabytes:,} MB of memory") from error
        raise
    finally:
        timer.cancel()


def select(connection: duckdb.DuckDBPyConnection, sql: str) -> duckdb.DuckDBPyRelation:
    """The relation for a user's ``sql``, which must be one SELECT statement."""
    statements = connection.extract_statements(sql)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise duckdb.InvalidInputException("a run's rows are read-only: give one SELECT statement")
    return connection.sql(statements[0])


def query(run: str | PathLike[str], sql: str) -> pa.Table:
    """Run one SQL query on the rows that a run stored.

    Parameters
    ----------
    run : str or path
        The run's folder.
    sql : str
        One DuckDB ``SELECT`` on the tables ``rows``, ``labels``, ``indicators``, ``dropped_rows`` and
        ``dropped_profiles``. It can reach no file. A refused run has no ``indicators``, and its rows have no ``value``
        or ``error``.

    Returns
    -------
    pyarrow.Table
        The answer. Its ``to_pandas()`` gives a DataFrame.

    Raises
    ------
    ContractError
        If the run has been altered.
    InputError
        If the run or its rows are absent, or the query is invalid or passes its limit of memory or time.

    Examples
    --------
    >>> import subsurf_audit as audit
    >>> sql = "SELECT product, sqrt(avg(error^2)) AS rmse FROM rows WHERE depth = 100 GROUP BY product"
    >>> sorted(audit.query("run", sql).to_pandas()["product"])
    ['climatology', 'model', 'reanalysis']
    """
    results, store = read_results(run), Path(run) / STORE
    if absent := [name for name in results.provenance.store or [STORE_INDEX] if not (store / name).is_file()]:
        raise InputError(f"{store} lacks {', '.join(absent)}. Run the audit again, or copy the run with its rows.")
    try:
        with connect(store) as connection:
            return _collected(select(connection, sql).to_arrow_reader(100_000), Limits.of(store))
    except OverLimit as error:
        raise InputError(f"{error}. Select fewer rows, or join on profile and depth.") from error
    except (duckdb.Error, OSError) as error:
        refused = "" if results.passed else " The run was refused, so its rows have no value or error."
        tables = [*TABLES, "indicators"] if INDICATORS in results.provenance.store else TABLES
        raise InputError(f"The query failed: {error}\nThe tables are {', '.join(tables)}.{refused}") from error


def _collected(reader: pa.RecordBatchReader, limits: Limits) -> pa.Table:
    """DuckDB's limit does not cover the answer itself."""
    batches, size = [], 0
    for batch in reader:
        batches.append(batch)
        size += batch.nbytes
        if size > limits.megabytes * 1e6:
            raise MemoryError
    return pa.Table.from_batches(batches, reader.schema)
