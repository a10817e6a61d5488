"""A table as plain data, which every format renders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

Cell = str | int | float | bool | None

COUNT, SCORE, SIGNED = ",d", ".4f", "+.4f"


class Column(NamedTuple):
    """``key`` heads a CSV file, and ``title`` everything else. A column with a ``spec`` is set as numbers."""

    key: str
    title: str
    spec: str = ""

    def show(self, cell: Cell) -> str:
        """A cell as a reader sees it."""
        if cell is None or isinstance(cell, str):
            return cell or ""
        if isinstance(cell, bool):
            return "yes" if cell else "no"
        return format(cell, self.spec).replace("-", "−")


@dataclass(frozen=True)
class Table:
    """It is false when it has no rows."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    about: Mapping[str, Cell] = field(default_factory=dict)
    """What the title says of every row. Tables of one kind share a CSV file, where these are columns."""
    headline: int | None = None
    """The row to stress."""
    csv_only: Mapping[str, Sequence[Cell]] = field(default_factory=dict)
    """More columns, by key, which a reader gets in another form."""

    def __bool__(self) -> bool:
        return bool(self.rows)

    def shown(self) -> list[list[str]]:
        """Every cell as a reader sees it."""
        return [[column.show(cell) for column, cell in zip(self.columns, row, strict=True)] for row in self.rows]


def text_columns(*keys: str) -> list[Column]:
    """Columns of text, titled by their keys."""
    return [Column(key, key.replace("_", " ").capitalize()) for key in keys]


DEPTH, ROWS = Column("depth", "Depth (m)", "s"), Column("rows", "Rows", COUNT)
