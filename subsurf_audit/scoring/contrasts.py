"""Turns matched values into the scores and contrasts that results hold."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from subsurf_audit.common.arrays import BoolArray, FloatArray, IntArray
from subsurf_audit.results.scores import Contrast, Scores
from subsurf_audit.scoring.bounds import Bounds, FloatSums, float_sums, simultaneous_bounds
from subsurf_audit.scoring.metrics import depth_errors, layer_thickness, weighted_rmse
from subsurf_contracts.errors import ContractError
from subsurf_contracts.protocol import Statistics, depth_key


@dataclass(frozen=True)
class Matched:
    """Labels and products on the same profiles and depths, in in-situ °C, with NaN where there is no value."""

    depths: FloatArray
    scored: BoolArray
    """The depths that J14 averages over."""
    floats: IntArray
    """Each profile's float, numbered from 0."""
    labels: FloatArray
    products: Mapping[str, FloatArray]

    @cached_property
    def keys(self) -> list[str]:
        """The depths as results name them."""
        return [depth_key(depth) for depth in self.depths]

    @cached_property
    def members(self) -> list[str]:
        """What a family may hold for one comparator: the scored depths, then ``"j14"``."""
        return [*(key for key, scored in zip(self.keys, self.scored, strict=True) if scored), "j14"]

    def shared(self, *names: str) -> BoolArray:
        """The rows where the label and every named product are finite."""
        rows: BoolArray = np.isfinite(self.labels)
        for name in names:
            rows &= np.isfinite(self.products[name])
        return rows

    def with_products(self, products: Mapping[str, FloatArray]) -> "Matched":
        """The same labels, with ``products`` added or replaced."""
        return replace(self, products={**self.products, **products})

    def by_depth(self, values: FloatArray) -> dict[str, float]:
        """The finite ``values`` by depth key."""
        return _finite(self.keys, values)

    def scores(self, name: str, *alongside: str) -> Scores:
        """A product's errors on the rows that it shares with the products ``alongside``.

        Raises ``ContractError`` when a scored depth has no rows: it is never left out of the mean.
        """
        errors = depth_errors(self.products[name], self.labels, self.shared(name, *alongside))
        rows, rmse = errors.rows[self.scored], errors.rmse[self.scored]
        if not rows.all():
            raise ContractError(f"a scored depth has no rows for {' and '.join(dict.fromkeys([name, *alongside]))}")
        return Scores(
            rows=int(rows.sum()),
            rows_by_depth=dict(zip(self.keys, errors.rows.tolist(), strict=True)),
            j14=float(rmse.mean()),
            pooled_rmse=weighted_rmse(rmse, rows),
            thickness_weighted_rmse=weighted_rmse(rmse, layer_thickness(self.depths)[self.scored]),
            rmse=self.by_depth(errors.rmse),
            bias=self.by_depth(errors.bias),
            correlation=self.by_depth(errors.correlation),
        )

    def sums(self, candidate: str, comparator: str, *, profiles: BoolArray | None = None) -> FloatSums:
        """A contrast's sums by float at the scored depths, over all the profiles or some."""
        sums = float_sums(self.floats, self.labels, self.products[candidate], self.products[comparator], profiles)
        return sums.take(np.s_[:, self.scored])

    def bounds(
        self, sums: Mapping[str, FloatSums], family: Mapping[str, Collection[str]], statistics: Statistics
    ) -> dict[str, Bounds]:
        """Bounds on :attr:`members` for each comparator in ``sums``, from one shared resample."""
        marks = [np.isin(self.members, list(family.get(name, ()))) for name in sums]
        return dict(zip(sums, simultaneous_bounds(list(sums.values()), marks, statistics), strict=True))

    def contrasts(
        self, candidate: str, family: Mapping[str, Collection[str]], statistics: Statistics
    ) -> dict[str, Contrast]:
        """The candidate against each comparator in ``family``, each on its own shared rows."""
        contrasts, sums = {}, {name: self.sums(candidate, name) for name in family}
        for name, bounds in self.bounds(sums, family, statistics).items():
            ours, theirs = self.scores(candidate, name), self.scores(name, candidate)
            lower = _finite(self.members, bounds.lower)
            contrasts[name] = Contrast(
                rows=ours.rows,
                rows_by_depth=ours.rows_by_depth,
                floats=dict(zip(self.members, bounds.floats.tolist(), strict=True)),
                candidate=ours,
                comparator=theirs,
                difference=_finite(self.members, bounds.difference),
                standard_error=_finite(self.members, bounds.standard_error),
                lower_bound=lower,
                wins=[member for member, bound in lower.items() if bound > 0],
                no_verdict={
                    member: why_no_verdict(bounds, index) if member in family[name] else "not in the family"
                    for index, member in enumerate(self.members)
                    if member not in lower
                },
            )
        return contrasts


def why_no_verdict(bounds: Bounds, index: int) -> str:
    """Why the family's member at ``index`` has no finite bound."""
    if bounds.too_few_floats[index]:
        return "too few floats"
    return "too many empty resamples" if np.isinf(bounds.lower[index]) else "no spread"


def _finite(keys: Sequence[str], values: FloatArray) -> dict[str, float]:
    return {key: float(value) for key, value in zip(keys, values, strict=True) if np.isfinite(value)}
