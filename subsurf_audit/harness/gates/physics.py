"""Physics: the numbers that are differenced are the same quantity, in the same unit."""

import json
from collections.abc import Iterable

import numpy as np

from subsurf_audit.common.remembering import remembered
from subsurf_audit.harness.audit import Audit
from subsurf_audit.harness.requirement import Failure, Fault, Requirements, Subjects, each_product
from subsurf_audit.labels import Labels
from subsurf_audit.labels.plausible import culprits, describe_impossible, impossible_labels, usual_fills
from subsurf_audit.products.kinds import all_statements
from subsurf_audit.products.reading import needs_salinity, show_files
from subsurf_audit.products.resemblance import are_the_labels, unlike_the_labels
from subsurf_contracts import known, schemas
from subsurf_contracts.errors import ContractError
from subsurf_contracts.quantities import SALINITY, TEMPERATURE, ScoredQuantity
from subsurf_contracts.study import Study
from subsurf_contracts.units import UnitError

REQUIREMENTS = Requirements()


_AS_SALINITY = {
    "quantity": "salinity",
    "products.model": None,
    "products.climatology": None,
    "products.reanalysis.variable": "so",
    "products.reanalysis.temperature": None,
    "products.reanalysis.salinity": None,
}
"""Turns the drill's study into one of the reanalysis's salinity."""


def _each_product_of(quantity: ScoredQuantity) -> Subjects:
    return lambda study: study.products if study.quantity == quantity else ()


def _each_with_salinity(study: Study) -> Iterable[str]:
    return (name for name, product in study.products.items() if product.salinity and needs_salinity(study, name))


def _each_converted(study: Study) -> Iterable[str]:
    return (name for name in _each_with_salinity(study) if study.products[name].temperature != "in_situ")


def _each_with_salinity_for_layers_alone(study: Study) -> Iterable[str]:
    return (name for name in study.layered if study.products[name].temperature == "in_situ")


@remembered
def require_possible(labels: Labels) -> None:
    """Hold each label to the range for its depth, and profiles and labels to their schemas."""
    if (impossible := impossible_labels(labels)).any():
        names = culprits(labels, impossible)
        entries = ", ".join(f'{json.dumps(name, ensure_ascii=False)} = "the reason"' for name in names[:3])
        remedy = (
            f"Report it to the data centre, and leave it out for every product with truth.exclude = {{ {entries} }}."
        )
        if labels.noun != "float" and (fills := usual_fills(labels)):  # Argo's format fixes its own fill value
            remedy = f"Declare the values that mean missing with truth.profiles.fill_values = [{', '.join(fills)}]."
        raise Failure(
            describe_impossible(labels, impossible),
            remedy,
            rows=impossible.sum(),
            of=np.isfinite(labels.values).sum(),
            floats=len(names),
        )
    # A profile without an id has no key to repeat, and is the inference gate's to report.
    schemas.validate(schemas.PROFILES, labels.profiles[labels.profiles["wmo"] != ""])
    for block in labels.blocks():
        schemas.validate(schemas.ROWS, labels.rows(block))


@REQUIREMENTS.add(
    "physics.labels",
    "Every profile is physically possible, and every label, with the levels behind it, is possible for its depth.",
    remedy="Report the float to its data centre, and leave it out for every product with truth.exclude.",
    faults=[
        Fault("A float reads 99 °C under a good flag", edit="scald_a_float"),
        Fault("A float reads 28 °C all the way down", edit="stuck_thermometer"),
        Fault("A float reads a salinity of 24 in deep water", _AS_SALINITY, "fouled_salinity"),
    ],
    reports=schemas.SchemaError,
)
def _labels(audit: Audit, _: str) -> str:
    labels = audit.some_labels()
    require_possible(labels)
    return f"{len(labels.profiles):,} profiles fit their schemas, and every label is possible for its depth."


@REQUIREMENTS.add(
    "physics.units",
    "A product's units are known, and the file and the study agree on them.",
    remedy='Set units in the study to what the values really are, such as "kelvin" or "g/kg", or correct the file.',
    faults=[
        Fault("The study says kelvin, and the file °C", {"products.model.units": "kelvin"}),
        Fault("Neither the file nor the study gives units", {"products.model.units": None}, edit="strip_units"),
        Fault("The file's units are psu, and the study says °C", {"products.model.units": "degC"}, "units_of_salinity"),
    ],
    subjects=each_product,
    reports=UnitError,
)
def _units(audit: Audit, name: str) -> str:
    reading = audit.readings[name]
    return f"{reading.where} is in {reading.unit()}."


@REQUIREMENTS.add(
    "physics.quantity",
    "No file of a product says that it holds something other than the study's quantity.",
    remedy="Set variable to the quantity itself or, if the values are that, correct the file's attributes.",
    faults=[Fault("The field is named as an anomaly", edit="name_an_anomaly")],
    subjects=each_product,
)
def _quantity(audit: Audit, name: str) -> str:
    reading, quantity = audit.readings[name], audit.study.quantity
    described = reading.opened().description
    if quantity.is_something_else(described.standard_name, described.cell_methods):
        stated = {"standard_name": described.standard_name, "cell_methods": described.cell_methods.strip()}
        says = " and ".join(f"{key} {text!r}" for key, text in stated.items() if text)
        raise Failure(f"{reading.where}: {described.variable!r} has {says}, so it is not {quantity.name}")
    return f"{name} has no standard name or cell method that contradicts its being {quantity.name}."


@REQUIREMENTS.add(
    "physics.possible_values",
    "Every value that a product contributes is possible in the sea.",
    remedy="Correct the units or, for a value that means missing, list it in the product's fill_values.",
    faults=[
        Fault("Kelvin is declared as °C", edit="to_kelvin"),
        Fault("A fill value of −9999 is left unmasked", edit="unmasked_fill"),
        Fault("Missing cells are filled with zero", edit="zero_fill"),
        Fault("Zeros below the seabed are converted to kelvin", {"products.model.units": None}, "zero_fill_in_kelvin"),
    ],
    subjects=each_product,
)
def _possible_values(audit: Audit, name: str) -> str:
    reading = audit.readings[name]
    if impossible := reading.estimates().impossible:
        raise Failure(f"{reading.where}: {impossible.text}", rows=impossible.rows, of=impossible.of)
    quantity = audit.study.quantity
    low, high = quantity.possible
    return (
        f"Every value of {name} that is used lies between {low:g} and {high:g} {quantity.symbol}, and none is a fill."
    )


@REQUIREMENTS.add(
    "physics.resembles_labels",
    "Depth by depth, a product's values are like the labels, within limits that any honest estimate meets.",
    remedy="Give the quantity itself: undo any normalisation, add the climatology back to an anomaly, and check "
    "variable, units and the order of the depths, in every file.",
    faults=[
        Fault("The predictions are still normalised", edit="normalise"),
        Fault("A few days are anomalies", edit="some_days_are_anomalies"),
        Fault("The levels are upside down", edit="turn_over"),
    ],
    subjects=each_product,
)
def _resembles_labels(audit: Audit, name: str) -> str:
    reading, labels = audit.readings[name], audit.some_labels()
    if reading.estimates().impossible:
        raise ContractError(f"{name} has impossible values")
    if unlike := unlike_the_labels(reading.estimates().values, labels.values, labels.depths, audit.study.quantity):
        raise Failure(f"{reading.where}: {unlike.text}", rows=unlike.rows, of=unlike.of)
    is_chosen_for_the_user = reading.opened().description.form == "table" and not audit.study.products[name].variable
    if is_chosen_for_the_user and are_the_labels(reading.estimates().values, labels.values):
        column = reading.opened().description.variable
        raise Failure(
            f"{reading.where}: the column {column!r} holds the {labels.noun}s' own values. Set variable to the estimate"
        )
    return f"{name} resembles the labels at each depth."


@REQUIREMENTS.add(
    "physics.temperature_kind",
    "A product is in-situ temperature like the labels, or has what it takes to convert it.",
    remedy="Declare the true kind and, unless it is in_situ, salinity = { path, variable, time } from a climatology "
    "or from the product itself.",
    faults=[
        Fault("Potential temperature has no salinity", {"products.reanalysis.salinity": None}),
        Fault(
            "Potential temperature is differenced with in-situ",
            {"products.reanalysis.temperature": "in_situ", "products.reanalysis.salinity": None},
        ),
    ],
    subjects=_each_product_of(TEMPERATURE),
)
@REQUIREMENTS.add(
    "physics.salinity_kind",
    "A product's units, names and declaration agree on whether it is practical or Absolute Salinity.",
    remedy="Set salinity_kind and units to what the values really are, or correct the file's attributes.",
    faults=[
        Fault(
            "Absolute Salinity is differenced with practical",
            _AS_SALINITY | {"products.reanalysis.salinity_kind": "practical"},
            "name_absolute_salinity",
        )
    ],
    subjects=_each_product_of(SALINITY),
)
def _kind(audit: Audit, name: str) -> str:
    product, reading, quantity = audit.study.products[name], audit.readings[name], audit.study.quantity
    statements = all_statements(product, reading.opened().description, quantity)
    kind, labelled = (f"{each} {quantity.name}" for each in (reading.kind, quantity.labelled_kind))
    by = f" by {next(iter(statements)).rstrip(',')}" if statements else ""
    for witness, stated in statements.items():
        if stated != reading.kind:
            raise Failure(f"{reading.where} is {kind}{by}, but {witness} says that it is {stated} {quantity.name}")
    if reading.kind == quantity.labelled_kind:
        return f"{name} is {kind}{by}, and nothing in its file says otherwise."
    if reading.kind in quantity.kinds_needing_salinity and product.salinity is None:
        raise Failure(f"{reading.where} is {kind}, and has no salinity to convert it to in-situ")
    return f"{name} is {kind}{by}, and is converted to {labelled} by TEOS-10."


@REQUIREMENTS.add(
    "physics.salinity_independent",
    "No conversion borrows the held-out floats' salinity.",
    remedy="Take the salinity from a climatology, or from the product itself.",
    faults=[
        Fault(
            "The conversion uses the test floats' salinity",
            {"products.reanalysis.salinity": {"path": "argo", "variable": "PSAL_ADJUSTED", "time": "daily"}},
        ),
        Fault(
            "The study denies that a catalogued salinity has seen Argo",
            {
                "products.reanalysis.ingests_truth": False,
                "products.reanalysis.salinity": {"product": "glorys12", "ingests_truth": False},
            },
        ),
    ],
    subjects=_each_with_salinity,
)
def _salinity_independent(audit: Audit, name: str) -> str:
    study, files = audit.study, audit.inputs.files[f"products.{name}.salinity"]
    if borrowed := audit.readings[name].borrowed_salinity:
        shown = show_files(study, borrowed)
        raise Failure(f"The salinity of {name} is that of the held-out Argo floats, or may be: {shown}")
    salinity = study.products[name].salinity
    owners = [
        each
        for other, each in study.products.items()
        if set(audit.inputs.files[f"products.{other}"]) & set(files)
        or (salinity and each.data and each.data == salinity.data)
    ]
    sources = filter(None, [salinity, *owners])
    if any(known.has_seen(each, study.truth) for each in sources) and not known.has_seen(
        study.products[name], study.truth
    ):
        raise Failure(f"The salinity of {name} ({_salinity_origin(audit, name)}) ingests the held-out floats")
    return f"The salinity of {name} is a grid: {_salinity_origin(audit, name)}."


@REQUIREMENTS.add(
    "physics.conversion",
    "The salinity for a conversion is possible, and reaches the rows that the product predicts.",
    remedy="Use a salinity that covers the product's region and depths, with its true units and its fill_values.",
    faults=[
        Fault("The salinity stops short of the deep levels", edit="shallow_salinity"),
        Fault("Salinity in kg/kg is read as practical salinity", edit="salinity_as_a_fraction"),
    ],
    subjects=_each_converted,
)
def _conversion(audit: Audit, name: str) -> str:
    reading = audit.readings[name]
    if reading.salinity_problem:
        raise Failure(str(reading.salinity_problem))
    where = f"The salinity of {name} ({_salinity_origin(audit, name)})"
    matched = audit.matched(name)
    predicted = (np.isfinite(reading.estimates().values) & matched.shared())[:, matched.scored].sum()
    lost = predicted - matched.shared(name)[:, matched.scored].sum()
    found = f"{where} is missing at {lost:,} of the {predicted:,} rows that it predicts"
    if lost > (1 - audit.study.require.min_coverage) * predicted:
        raise Failure(f"{found}, more than require.min_coverage allows", rows=lost, of=predicted)
    most = reading.converted().salinity_sensitivity
    return f"{found}. Salinity ± 0.5 moves a converted value by at most {most:.2g} °C."


@REQUIREMENTS.add(
    "physics.layer_salinity",
    "The salinity that gives an in-situ product's mixed layer is possible.",
    remedy="Give the salinity its true units and its fill_values, or leave the layers out of hazards.score.",
    faults=[
        Fault(
            "The mixed layer is taken from salinity in kg/kg",
            {
                "products.model.salinity": {"path": "products/reanalysis.nc", "variable": "so", "time": "daily"},
                "hazards.score": ["mixed_layer"],
            },
            "salinity_as_a_fraction",
        )
    ],
    subjects=_each_with_salinity_for_layers_alone,
)
def _layer_salinity(audit: Audit, name: str) -> str:
    reading = audit.readings[name]
    if reading.salinity_problem:
        raise Failure(str(reading.salinity_problem))
    assert reading.salinity is not None
    rows = np.isfinite(reading.salinity() + audit.some_labels().values).sum()
    return f"The salinity of {name} ({_salinity_origin(audit, name)}) is possible at all {rows:,} rows that it reaches."


def _salinity_origin(audit: Audit, name: str) -> str:
    return show_files(audit.study, audit.inputs.files[f"products.{name}.salinity"], audit.study.products[name].salinity)
