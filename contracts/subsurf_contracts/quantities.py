"""What is measured: each quantity's unit, the values that it can take, and the one rule for what is possible."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from subsurf_contracts import units

_FEWEST_ZEROS, _LEAST_SHARE_OF_ZEROS = 10, 0.005
_TOO_MANY_ZEROS = 5
"""Zeros are a fill when they outnumber the cells at the next value above and below by this factor."""

_FLOAT32_STEP = 2.0**-23


@dataclass(frozen=True)
class Quantity:
    """Something measured in the sea. Methods take numpy arrays of cells in any ``unit`` of its dimension."""

    name: str
    dimension: units.Dimension
    unit: str
    """Its standard unit, as CF spells it. Every number below is in it."""
    possible: tuple[float, float]
    """Wider than any sea, and far from every usual fill value."""
    coarsest_step: float
    """The most that providers round it by."""
    least_median: float | None = None
    """Single cells may be lower, but a field that mostly is has the wrong unit."""

    def impossible(self, cells: Any, unit: str) -> Any:
        """Where a cell lies outside the possible range."""
        low, high = (units.from_standard(limit, unit, self.dimension) for limit in self.possible)
        return (cells < low) | (cells > high)

    def is_too_low(self, median: float, unit: str) -> bool:
        """Whether a field's ``median`` shows it to be in a smaller unit than ``unit``."""
        return self.least_median is not None and units.to_standard(median, unit, self.dimension) < self.least_median

    def is_zero(self, cells: Any, unit: str, step: float = 0) -> Any:
        """Where a cell is what a zero becomes once it is converted to ``unit`` and stored in steps of ``step``."""
        zero = units.from_standard(0.0, unit, self.dimension)
        return abs(cells - zero) <= max(0.51 * step, 2 * _FLOAT32_STEP * zero)

    def is_zero_filled(self, cells: Any, unit: str, step: float = 0) -> bool:
        """Whether zero is far commoner than the values next to it, as when it stands for land or for a gap."""
        is_zero = self.is_zero(cells, unit, step)
        zeros = int(is_zero.sum())
        if zeros < max(_FEWEST_ZEROS, _LEAST_SHARE_OF_ZEROS * cells.size):
            return False
        apart = abs(cells[~is_zero] - units.from_standard(0.0, unit, self.dimension))
        near = apart[apart <= 1.5 * max(step, units.change_from_standard(self.coarsest_step, unit, self.dimension))]
        return zeros > _TOO_MANY_ZEROS * int((near <= 1.5 * near.min()).sum() if near.size else 0)


@dataclass(frozen=True, kw_only=True)
class ScoredQuantity(Quantity):
    """A quantity that products estimate and floats measure. The harness knows it by this record alone."""

    symbol: str
    """Its unit in a sentence."""
    argo_parameter: str
    """Its name in Argo's files. Those of its adjusted values and flags follow from it."""
    labelled_kind: str
    """The kind that the labels are. A product of another kind is converted to it."""
    kinds: Mapping[str, str]
    """For each other kind, a pattern for the standard or long names that state it."""
    other_quantities: str
    """A pattern for the words that show a standard name to be that of something else."""
    far: float
    """A cell that differs by this much from the floats around it may be a fill, however possible its value."""
    stratified: float
    """Where a float's top and bottom differ by this much, no water nearby has one value throughout."""
    unlike_on_the_whole: float
    """No honest product's median at most depths is further than this, plus the labels' spread, from theirs."""
    unlike_any_label: float
    """No honest product often lies this far beyond the whole range of the labels at a depth."""

    def kind_named(self, name: str) -> str | None:
        """The kind that a standard name or a long name states, if it states one."""
        words = " ".join(re.findall(r"[a-z]+", name.lower()))
        return next((kind for kind, pattern in self.kinds.items() if re.fullmatch(pattern, words)), None)

    def is_something_else(self, standard_name: str, cell_methods: str = "") -> bool:
        """Whether CF attributes say that a field is another quantity, or a statistic such as an anomaly or an error."""
        is_spread = re.search(r":\s*(standard_deviation|variance|range)\b", cell_methods.lower())
        return bool(is_spread or re.search(self.other_quantities, standard_name.lower()))


TEMPERATURE = ScoredQuantity(
    "temperature",
    "temperature",
    "degC",
    possible=(-3.0, 45.0),
    coarsest_step=0.1,
    symbol="°C",
    argo_parameter="TEMP",
    labelled_kind="in_situ",
    # CF's plain sea_water_temperature states no kind: providers put it on all three.
    kinds=MappingProxyType(
        {kind: f"((sea ?water|ocean) )?{kind} temperature" for kind in ("potential", "conservative")}
    ),
    other_quantities="anomal|error|uncertain|deviation|variance|square|difference|tendency|gradient|increment|bias"
    "|normali[sz]ed|number_of|flag|salinity|density|sigma|velocity|speed|height|thickness|pressure|concentration|^air_",
    far=3.0,
    stratified=10.0,
    unlike_on_the_whole=5.0,
    unlike_any_label=8.0,
)
SALINITY = Quantity("practical salinity", "salinity", "1e-3", possible=(0.0, 50.0), coarsest_step=0.01, least_median=1)
SEA_LEVEL = Quantity("sea level", "length", "m", possible=(-10, 10), coarsest_step=0.01)
CURRENT = Quantity("current", "speed", "m s-1", possible=(-10, 10), coarsest_step=0.01)
WIND = Quantity("wind", "speed", "m s-1", possible=(-120, 120), coarsest_step=0.2)

INPUTS: Mapping[str, Quantity] = MappingProxyType(
    {
        "sst": TEMPERATURE,
        "sss": SALINITY,
        "sea_level": SEA_LEVEL,
        "current_u": CURRENT,
        "current_v": CURRENT,
        "wind_u": WIND,
        "wind_v": WIND,
    }
)
"""The surface fields that a model may read, in the order of a frame."""
