"""Keeps a window's labels, land and products from one run to the next in a process, for notebooks.

Each is reused only under the same declarations, and from files with the same names and SHA-256.
"""

from collections.abc import Mapping
from typing import NamedTuple

from subsurf_audit.common.attempt import Attempt
from subsurf_audit.harness.inputs import Inputs
from subsurf_audit.labels import Labels
from subsurf_audit.labels.land import Land
from subsurf_audit.products.ensemble import EnsembleSource
from subsurf_audit.products.reading import ProductReading
from subsurf_contracts import known
from subsurf_contracts.study import Study
from subsurf_manifests import digest_json

_MOST_WINDOWS, _MOST_PROFILES = 3, 200_000
_MOST_VALUES = 4_000_000
"""Of a window's products together, which then take about 100 MB."""
_OF_PRODUCTS = {"name", "products", "defaults", "claims", "published", "bundle", "require", "statistics"}
"""The keys that cannot shape a label. Any other is taken to, so a new key is safe until it is listed here."""


class _Window(NamedTuple):
    digests: dict[str, str]
    labels: Labels
    land: Attempt[Land]
    readings: dict[str, tuple[object, ProductReading]]
    """By name, all that shaped a product beyond the labels, and what was read."""


_kept: dict[str, _Window] = {}


class Reuse:
    """What an earlier run left for this one. ``extras`` names what is collected beside the labels."""

    def __init__(self, study: Study, inputs: Inputs, window: str, extras: list[str]) -> None:
        self._study, self._inputs, self._key = study, inputs, _key(study, window, extras)
        earlier = _kept.get(self._key or "")
        self._earlier = earlier if earlier and earlier.digests == self._digests_of_truth() else None

    def labels(self) -> Labels | None:
        """The earlier labels, if nothing that shaped them has changed."""
        return self._earlier.labels if self._earlier else None

    def land(self) -> Attempt[Land] | None:
        """The land that was found with those labels."""
        return self._earlier.land if self._earlier and self._earlier.land.succeeded else None

    def reading(self, name: str) -> ProductReading | None:
        """A product at those labels, if nothing else that shaped it has changed either."""
        if not self._earlier or name not in self._earlier.readings:
            return None
        shaped_by, reading = self._earlier.readings[name]
        return reading if shaped_by == self._shaping(name) else None

    def keep(self, labels: Labels, land: Attempt[Land], readings: Mapping[str, ProductReading]) -> None:
        """Keep these in place of the oldest window, unless they are large or a file changed while it was being read.

        It waits for the digests.
        """
        if not self._key or len(labels.profiles) > _MOST_PROFILES:
            return
        names = [name for name, reading in readings.items() if self._can_be_kept(name, reading)]
        names = names[: _MOST_VALUES // max(labels.values.size, 1)]
        window = _Window(
            self._digests_of_truth(), labels, land, {name: (self._shaping(name), readings[name]) for name in names}
        )
        if not self._inputs.changed():
            _kept.pop(self._key, None)
            _kept[self._key] = window
            for key in list(_kept)[:-_MOST_WINDOWS]:
                _kept.pop(key, None)

    def _can_be_kept(self, name: str, reading: ProductReading) -> bool:
        """Data in memory has no digest until it has been read, and an ensemble holds every member's values."""
        product = self._study.products[name]
        is_in_memory = product.data or (product.salinity and product.salinity.data)
        is_whole = reading.converted.succeeded and (reading.salinity is None or reading.salinity.succeeded)
        return not is_in_memory and is_whole and not isinstance(reading.source(), EnsembleSource)

    def _shaping(self, name: str) -> object:
        study, product = self._study, self._study.products[name]
        held = study.products[product.persistence_of].lead_days if product.persistence_of else None
        files = [list(self._digests(f"products.{name}{part}").items()) for part in ("", ".salinity")]
        return product, held, name in study.layered, study.statistics.seed, files

    def _digests_of_truth(self) -> dict[str, str]:
        return self._digests(*(key for key in self._inputs.files if key.startswith(("truth.", "split."))))

    def _digests(self, *keys: str) -> dict[str, str]:
        return {str(file): self._inputs.by_path[file] for key in keys for file in self._inputs.files.get(key, ())}


def _key(study: Study, window: str, extras: list[str]) -> str | None:
    """``None`` where the seabed is in memory, and so has no digest until it has been read."""
    if study.truth.bathymetry and study.truth.bathymetry.data:
        return None
    declared = study.model_dump(mode="json", exclude=_OF_PRODUCTS)
    if study.truth.profiles:  # the notices of their labels say which product has seen what
        declared["seen"] = [
            [name, known.ingests_truth(each), known.has_seen(each, study.truth)]
            for name, each in study.products.items()
        ]
    return digest_json([declared, str(study.file.parent), window, extras, study.layers])
