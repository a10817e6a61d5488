"""Pandera schemas for profiles, label rows, match-ups and grids."""

from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pa
from pandera.config import ValidationDepth, config_context
from pandera.errors import SchemaErrors

from subsurf_contracts.errors import ContractError
from subsurf_contracts.quantities import TEMPERATURE


class SchemaError(ContractError):
    """A table or grid breaks its schema."""


PROFILES = pa.DataFrameSchema(
    {
        "wmo": pa.Column(str),
        "cycle": pa.Column("int64"),
        "direction": pa.Column(str, pa.Check.isin(["A", "D"])),
        "time": pa.Column("datetime64[s]"),
        "lat": pa.Column(float, pa.Check.in_range(-90, 90)),
        "lon": pa.Column(float, pa.Check.in_range(-180, 360)),
        "mode": pa.Column(str, pa.Check.isin(["D", "A", "R"])),
        "seabed": pa.Column(float, pa.Check.ge(0)),
    },
    unique=["wmo", "cycle", "direction"],
    name="profiles",
)

LABELS = pa.DataFrameSchema(
    {
        "profile": pa.Column("int64", pa.Check.ge(0)),
        "depth": pa.Column(float, pa.Check.ge(0)),
        "label": pa.Column(float, pa.Check.in_range(*TEMPERATURE.possible)),
        "depth_above": pa.Column(float),
        "depth_below": pa.Column(float),
    },
    name="labels",
)

MATCHUPS = pa.DataFrameSchema(
    {
        "profile": pa.Column("int64", pa.Check.ge(0)),
        "depth": pa.Column(float, pa.Check.ge(0)),
        "finite": pa.Column(bool),
        "value": pa.Column(float, nullable=True),
    },
    checks=pa.Check(lambda rows: np.isfinite(rows["value"]) == rows["finite"], name="finite marks the finite values"),
    name="match-ups",
)


def validate(schema: Any, data: Any) -> None:
    """Check ``data`` in full, whatever pandera's environment variables say.

    The message gives columns, rules and counts. It quotes a value only from a label, never from a product.
    """
    with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
        try:
            schema.validate(data, lazy=True, inplace=True)
        except SchemaErrors as errors:
            problems = dict.fromkeys(_describe(error, quote=schema is not MATCHUPS) for error in errors.schema_errors)
            raise SchemaError(f"{schema.name}: {'; '.join(problems)}") from None


def _describe(error: Any, *, quote: bool) -> str:
    cases = error.failure_cases
    if not isinstance(cases, pd.DataFrame):
        return str(error)
    example = f", such as {cases['failure_case'].iloc[0]}" if quote else ""
    rule = getattr(error.check, "error", None) or getattr(error.check, "name", error.check)
    return f"{len(cases):,} values of {error.schema.name} break {rule}{example}"
