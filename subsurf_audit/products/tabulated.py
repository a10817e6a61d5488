"""A product that is a table of values at the floats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from subsurf_audit.common.arrays import BoolArray
from subsurf_audit.grids import Sample
from subsurf_audit.labels import Labels
from subsurf_audit.products.source import Description
from subsurf_contracts.protocol import depth_key
from subsurf_manifests import digest_json

if TYPE_CHECKING:
    from subsurf_audit.matchup_tables import TableValues


@dataclass(frozen=True, eq=False)
class TableSource:
    """A :class:`~subsurf_audit.products.source.ProductSource` over a table that has been joined to the labels."""

    table: "TableValues"
    files: Sequence[Path]

    @property
    def description(self) -> Description:
        table = self.table
        remarks = [f"{table.unmatched:,} of its {table.rows:,} rows belong to no profile with labels."]
        if table.other_depths:
            remarks.append(
                f"It has depths that the study does not: {', '.join(map(depth_key, table.other_depths[:8]))} m."
            )
        return Description(
            form="table",
            variable=table.variable,
            units=table.units,
            axes=table.keys,
            time="each row names its profile",
            remarks=tuple(remarks),
        )

    def digest(self, file_digests: Mapping[Path, str]) -> str:
        return digest_json(sorted(file_digests[file] for file in self.files))

    def matched_in_time(self, labels: Labels, unit: str) -> "TableSource":
        return self

    def at_labels(self, labels: Labels) -> Sample:
        """A table's value is its own only neighbour."""
        values = self.table.values
        return Sample(values, *[values.astype(np.float32)] * 3)

    def fixed_gaps(self, labels: Labels, gaps: BoolArray) -> BoolArray:
        """A table does not show why a row is absent."""
        return np.zeros_like(gaps)
