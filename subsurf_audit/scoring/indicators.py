"""The numbers for whole profiles that join a run's store: heat content, and the hazard indicators that are scored."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from subsurf_audit.common.arrays import Float32Array, FloatArray
from subsurf_audit.labels import Labels
from subsurf_audit.physics.columns import HEAT_CONTENTS, column_indicators, heat_content
from subsurf_audit.physics.layers import column_layers
from subsurf_audit.scoring.contrasts import Matched
from subsurf_contracts.study import Study


class Estimated(NamedTuple):
    """By product, (profiles, indicators) in the study's order, from its values at each profile's labels."""

    hazards: dict[str, FloatArray]
    layers: dict[str, FloatArray]
    """Only for the products that have a salinity."""


def estimate(
    study: Study, labels: Labels, products: Mapping[str, FloatArray], salinities: Mapping[str, Float32Array]
) -> Estimated:
    """The study's hazard indicators and layers, from each product's in-situ temperature and its salinity."""
    lat, lon = labels.profiles[["lat", "lon"]].to_numpy(dtype=float).T

    def columns(name: str, block: slice) -> FloatArray:
        return np.where(np.isfinite(labels.values[block]), products[name][block], np.nan)

    def hazards(name: str, block: slice) -> FloatArray:
        names, rule = study.hazards.of_temperature, study.hazards.isothermal_rule
        found = column_indicators(columns(name, block), labels.depths, names, rule=rule)
        return np.column_stack([found[each] for each in names])

    def layers(name: str, block: slice) -> FloatArray:
        salinity = salinities[name][block]
        found = column_layers(columns(name, block), salinity, labels.depths, lat=lat[block], lon=lon[block])
        return np.column_stack([found[each] for each in study.layers])

    with_hazards = products if study.hazards.of_temperature else ()
    return Estimated(
        {name: np.concatenate(list(labels.map_blocks(partial(hazards, name)))) for name in with_hazards},
        {name: np.concatenate(list(labels.map_blocks(partial(layers, name)))) for name in salinities},
    )


def profile_indicators(
    study: Study, matched: Matched, labels: Labels, estimated: Estimated
) -> dict[str, list[FloatArray]]:
    """By indicator, each profile's value from the floats and then from each product."""
    found, layers, extras = {}, estimated.layers, labels.extras
    if study.hazards.of_temperature:
        hazards = [extras["hazards"], *(estimated.hazards[name] for name in matched.products)]
        found = {str(name): [each[:, k] for each in hazards] for k, name in enumerate(study.hazards.of_temperature)}
    for k, layer in enumerate(study.layers if layers else ()):
        observed = extras["hazards"][:, len(study.hazards.of_temperature) + k]
        estimates = (
            layers[name][:, k] if name in layers else np.full(len(observed), np.nan) for name in matched.products
        )
        found[layer] = [observed, *estimates]
    if study.quantity.name == "temperature":
        columns, scored = [matched.labels, *matched.products.values()], matched.scored

        def heat(celsius: FloatArray, down_to: float) -> FloatArray:
            blocks = (
                heat_content(celsius[block, scored], matched.depths[scored], down_to) for block in labels.blocks()
            )
            return np.concatenate(list(blocks))

        found |= {name: [heat(each, down_to) for each in columns] for name, down_to in HEAT_CONTENTS.items()}
    return found
