"""The sets of rows that an audit scores, and what DuckDB finds on them in the stored rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from subsurf_audit.results.store.reading import connect_to_stored
from subsurf_contracts.protocol import depth_key
from subsurf_contracts.study import Study


def row_sets(study: Study) -> dict[str, tuple[str, ...]]:
    """The products that are scored together, candidate first, by the name that their requirements carry.

    They are each candidate with each comparator or, for a product that is in no such pair, it alone.
    """
    pairs, is_single = study.pairs, len(study.candidates) == 1
    paired = {name for pair in pairs for name in pair}
    alone: dict[str, tuple[str, ...]] = {name: (name,) for name in study.products if name not in paired}
    return alone | {pair[1] if is_single else " against ".join(pair): pair for pair in pairs}


class StoredScores(NamedTuple):
    """One set of rows, as they lie in the store."""

    rows: int
    errors: dict[str, dict[str, tuple[float, float]]]
    """By product and depth key, the RMSE and the bias."""


def recompute(store: Path, products: Sequence[str], sets: dict[str, tuple[str, ...]]) -> dict[str, StoredScores]:
    """Score each of ``sets`` in SQL, with none of the code that the reported scores come from."""
    numbers, found = {name: number for number, name in enumerate(products)}, {}
    with connect_to_stored(store) as connection:
        for subject, names in sets.items():
            if not set(names) <= numbers.keys():  # a product that could not be read is another requirement's to report
                continue
            own = [numbers[name] for name in names]
            marked = " AND ".join(f"finite_{number}" for number in own)
            valued = "FILTER (" + " AND ".join(f"isfinite(value_{number})" for number in own) + ")"
            errors = [f"(value_{number} - label)" for number in own]
            scores = ", ".join(f"sqrt(avg({error} * {error}) {valued}), avg({error}) {valued}" for error in errors)
            sql = f"SELECT depth, count(*) FILTER ({marked}), {scores} FROM stored GROUP BY depth"
            by_depth = connection.execute(sql).fetchall()
            found[subject] = StoredScores(
                rows=sum(row[1] for row in by_depth),
                errors={
                    name: {depth_key(row[0]): row[2 + 2 * n : 4 + 2 * n] for row in by_depth if row[2] is not None}
                    for n, name in enumerate(names)
                },
            )
    return found
