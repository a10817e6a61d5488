"""One audit's evidence, gathered before any requirement is judged. It holds values that no gate has passed yet."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.common.attempt import Attempt
from subsurf_audit.common.spilling import spilled
from subsurf_audit.harness import plugins
from subsurf_audit.harness.inputs import Inputs, declared_sources
from subsurf_audit.harness.leads import with_each_lead
from subsurf_audit.harness.reuse import Reuse
from subsurf_audit.harness.row_sets import StoredScores, recompute, row_sets
from subsurf_audit.labels import Labels, build_labels
from subsurf_audit.labels.land import Land, find_land
from subsurf_audit.labels.scanning import Extras
from subsurf_audit.products.reading import ProductReading, read_product
from subsurf_audit.products.uncertainty import Uncertainty, has_uncertainty, read_uncertainty
from subsurf_audit.results.lock import Lock
from subsurf_audit.results.scores import Scores
from subsurf_audit.results.store.writing import write_land, write_store
from subsurf_audit.scoring.contrasts import Matched
from subsurf_audit.scoring.observed_hazards import observed_hazards
from subsurf_audit.scoring.other_protocols import flag_one_labels
from subsurf_contracts.base import Days
from subsurf_contracts.errors import ContractError
from subsurf_contracts.study import Study


@dataclass(eq=False)
class Audit:
    """What a requirement's check may look at."""

    study: Study
    inputs: Inputs
    window: str
    scratch: Path
    """A private folder, for what must not outlive a refusal."""
    labels: Attempt[Labels]
    """The support-verified labels of the window."""
    land: Attempt[Land]
    readings: dict[str, ProductReading]
    declared_as: dict[str, str]
    """For each product, its name in the study as declared. ``study`` has a product for each lead of a forecast."""
    uncertainties: dict[str, Attempt[Uncertainty]]
    products: dict[str, FloatArray]
    """In-situ °C at the labels, for each product that could be taken that far. The gates report the others."""
    simulated: bool
    """Whether the study says that its data is simulated, or any product's file does."""
    store: Attempt[Path]
    """The folder of the rows with their values."""
    lock: Lock
    """The lock that the study and its inputs would have now."""
    plugins: tuple[str, ...]
    """The names of the plugins that are installed."""
    errors_seen: bool = False
    """Set by a check whose outcome depends on a product's errors in a way that the study's author chose."""

    @property
    def days(self) -> Days:
        """The first and last day of the window."""
        return self.study.windows[self.window]

    @cached_property
    def row_sets(self) -> dict[str, tuple[str, ...]]:
        """The products that are scored together, by the name that their requirements carry."""
        return row_sets(self.study)

    @cached_property
    def stored_scores(self) -> dict[str, StoredScores]:
        """Each of those sets, scored again from the stored rows."""
        return recompute(self.store(), list(self.products), self.row_sets)

    def some_labels(self) -> Labels:
        """The labels, for work that means nothing without any."""
        return _not_empty(self.labels)

    def matched(self, *names: str) -> Matched:
        """The labels with the named products."""
        labels = self.some_labels()
        return Matched(
            depths=labels.depths,
            scored=np.isin(labels.depths, self.study.scored_depths),
            floats=labels.clusters[0],
            labels=labels.values,
            products={name: self.readings[name].converted().values for name in names},
        )

    def scores(self, name: str, *alongside: str) -> Scores:
        """A product's errors on the rows that it shares with others. A requirement may use them, but not quote them."""
        return self.matched(name, *alongside).scores(name, *alongside)


def gather(study: Study, inputs: Inputs, window: str, scratch: Path, *, scoring: bool) -> Audit:
    """Truth, then labels, then each product at the labels, then the stored rows.

    With ``scoring``, the pass over the floats also collects what only the scores need.
    """
    declared, (study, declared_as) = study, with_each_lead(study, inputs.files)
    inputs.share(declared_as)
    extras: dict[str, Any] = {}
    if scoring and study.pairs:
        extras["flag_one"] = partial(flag_one_labels, study)
    if scoring and study.hazards.score:
        extras["hazards"] = partial(observed_hazards, study)
    reuse = Reuse(study, inputs, window, list(extras))
    labels = Attempt(lambda: reuse.labels() or _lean_labels(study, window, extras))
    land = reuse.land() or Attempt(lambda: find_land(study, *_not_empty(labels).profiles[["lat", "lon"]].to_numpy().T))

    some = partial(_not_empty, labels)
    readings = {name: reuse.reading(name) or read_product(study, name, inputs.files, some) for name in study.products}
    uncertainties = {
        name: Attempt(partial(read_uncertainty, study, name, reading, inputs.files[f"products.{name}"], some))
        for name, reading in readings.items()
        if has_uncertainty(study, name, reading)
    }
    products = {name: each.converted().values for name, each in readings.items() if each.converted.succeeded}
    opened = [each.opened() for each in readings.values() if each.opened.succeeded]
    simulated = study.simulated or any(source.description.simulated for source in opened)

    store = Attempt(
        lambda: store_rows(scratch / "scored", labels(), land, products, with_values=True, simulated=simulated)
    )
    in_memory = _digests_in_memory(declared, labels, readings, uncertainties, declared_as)
    # The pipeline comes with this package, and a requirement of its own asks for it where a study needs it.
    outside = sorted(name for name, own in plugins.requirements().items() if name != "pipeline" and own)
    lock = replace(Lock.of(declared, inputs.digests() | in_memory), plugins=tuple(outside))
    if labels.succeeded:
        reuse.keep(labels(), land, readings)
    return Audit(
        study,
        inputs,
        window,
        scratch,
        labels,
        land,
        readings,
        declared_as,
        uncertainties,
        products,
        simulated,
        store,
        lock,
        tuple(plugins.installed()),
    )


def _lean_labels(study: Study, window: str, extras: Extras) -> Labels:
    """With all but the labels themselves out of memory, if they are many."""
    labels = build_labels(study, window, extras=extras, raw=False, threads=True)
    return replace(
        labels,
        depth_above=spilled(labels.depth_above),
        depth_below=spilled(labels.depth_below),
        extras={name: spilled(each) for name, each in labels.extras.items()},
    )


def store_rows(
    folder: Path,
    labels: Labels,
    land: Attempt[Land],
    products: dict[str, FloatArray],
    *,
    with_values: bool,
    simulated: bool,
) -> Path:
    """Write a row store, with the coast for its map, into the new ``folder``."""
    write_store(folder, labels, products, with_values=with_values, simulated=simulated)
    if land.succeeded:
        write_land(folder, land())
    return folder


def name_in_lock(key: str) -> str:
    """What locks and results call the data in memory of the source at ``key``, where they would give a file's path."""
    return f"{key} (in memory)"


def _digests_in_memory(
    study: Study,
    labels: Attempt[Labels],
    readings: dict[str, ProductReading],
    uncertainties: dict[str, Attempt[Uncertainty]],
    declared_as: dict[str, str],
) -> dict[str, str]:
    """An object in memory is known by the values that were read from it, so a lazy one is never loaded whole.

    Its order, its types and its other columns then make no difference, as they make none to a score.
    """
    read = {"truth.bathymetry": [labels().profiles["seabed"].to_numpy()]} if labels.succeeded else {}
    for name, reading in readings.items():
        own, salinity = (read.setdefault(f"products.{declared_as[name]}{key}", []) for key in ("", ".salinity"))
        own += [each().values for each in (reading.estimates, uncertainties.get(name)) if each and each.succeeded]
        salinity += [reading.salinity()] if reading.salinity and reading.salinity.succeeded else []
    in_memory = [key for key, source in declared_sources(study).items() if source.data]
    return {name_in_lock(key): _digest_of_values(read.get(key, [])) for key in in_memory}


def _digest_of_values(arrays: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for values in arrays:
        digest.update(np.ascontiguousarray(np.nan_to_num(values, nan=np.inf)).data)  # NaN has many spellings in bytes
    return digest.hexdigest()


def _not_empty(labels: Attempt[Labels]) -> Labels:
    if labels().profiles.empty:
        raise ContractError("there are no labels")
    return labels()
