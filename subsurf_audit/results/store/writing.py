"""Writes labels and match-ups as Parquet, a block of profiles at a time."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.labels import Labels
from subsurf_audit.labels.land import Land
from subsurf_audit.results.file import INDICATORS, LAND, STORE_INDEX

_MEASURED = ("label", "depth_", "value_", "observed")
_INDICATORS_AT_ONCE = 125_000


def write_table(frames: Iterable[pd.DataFrame], file: Path, *, simulated: bool, **more: str) -> None:
    """Write frames of one layout as one Parquet file, which records its format and whether it is simulated."""
    tables = (pa.Table.from_pandas(frame, preserve_index=False, nthreads=1) for frame in frames)
    first = next(tables)
    schema = first.schema.with_metadata({"subsurf_audit": json.dumps({"format": 1, "simulated": simulated, **more})})
    # Measured values hardly ever repeat, and most of the time of writing them would go into finding that out.
    repeating = [name for name in schema.names if not name.startswith(_MEASURED)]
    with (
        file.open("wb") as stream,
        pq.ParquetWriter(stream, schema, use_dictionary=repeating, write_statistics=False) as writer,
    ):
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def write_label_table(labels: Labels, file: Path, *, simulated: bool) -> None:
    """Write the labels alone, with a digest of their values by which an edit shows."""
    digest = hashlib.sha256(labels.values[np.isfinite(labels.values)].data).hexdigest()
    write_table((labels.rows(block) for block in labels.blocks()), file, simulated=simulated, labels=digest)


def is_label_table(file: Path) -> bool:
    """Whether ``file`` is from :func:`write_label_table`, with the same columns and labels."""
    try:
        schema = pq.read_schema(file)
        mark = json.loads((schema.metadata or {})[b"subsurf_audit"])
        digest = hashlib.sha256(pq.read_table(file, columns=["label"])["label"].to_numpy()).hexdigest()
    except (OSError, pa.ArrowException, KeyError, ValueError):
        return False
    return bool(schema.names[-1] == "file" and mark.get("labels", digest) == digest)


def write_store(
    folder: Path, labels: Labels, products: Mapping[str, FloatArray], *, with_values: bool, simulated: bool
) -> None:
    """Write a store into a new ``folder``. Without values it says only which of them were finite."""
    folder.mkdir()
    tables = {
        "rows": labels.map_blocks(lambda block: _matched(labels, labels.rows(block), products, with_values)),
        "dropped_rows": (_dropped(labels, labels.dropped_rows(block)) for block in labels.blocks()),
        "dropped_profiles": iter([labels.dropped_profiles]),
    }
    for name, frames in tables.items():
        write_table(frames, folder / f"{name}.parquet", simulated=simulated)
    index = {"format": 1, "generator": "subsurf-audit", "products": list(products), "values": with_values}
    (folder / STORE_INDEX).write_text(json.dumps(index), encoding="utf-8")


def write_indicators(folder: Path, indicators: Mapping[str, Sequence[FloatArray]], *, simulated: bool) -> None:
    """Add indicators to a store. Each has every profile's observed value, then those of the store's products."""
    frames = (
        pd.DataFrame(
            {"profile": rows, "indicator": name, "observed": observed[rows]}
            | {f"value_{number}": values[rows] for number, values in enumerate(estimates)}
        )
        for name, (observed, *estimates) in indicators.items()
        for rows in np.array_split(np.arange(len(observed)), 1 + len(observed) // _INDICATORS_AT_ONCE)
    )
    if indicators:
        write_table(frames, folder / INDICATORS, simulated=simulated)


def write_land(folder: Path, land: Land) -> None:
    """Add the outlines of the land to a store, for its map."""
    content = {"format": 1, "rings": [ring.round(4).tolist() for ring in land.outlines()]}
    (folder / LAND).write_text(json.dumps(content, separators=(",", ":")), encoding="utf-8")


def _matched(labels: Labels, rows: pd.DataFrame, products: Mapping[str, FloatArray], with_values: bool) -> pd.DataFrame:
    """Products are columns, so that a contrast needs no join. They go by number, as SQL names ignore case."""
    cells = rows["profile"].to_numpy(), np.searchsorted(labels.depths, rows["depth"].to_numpy())
    columns: dict[str, NDArray[Any]] = {}
    for number, values in enumerate(products.values()):
        columns[f"finite_{number}"] = np.isfinite(own := values[cells])
        if with_values:
            columns[f"value_{number}"] = own
    return pd.concat([rows, pd.DataFrame(columns, index=rows.index, copy=False)], axis=1)


def _dropped(labels: Labels, rows: pd.DataFrame) -> pd.DataFrame:
    keys = labels.profiles[["wmo", "cycle", "direction"]].iloc[rows["profile"]].set_axis(rows.index)
    return rows.assign(**{str(name): column for name, column in keys.items()})
