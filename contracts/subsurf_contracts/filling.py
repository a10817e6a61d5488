"""Fills in the keys that a study leaves to its protocol, to the catalogue and to its own ``[defaults]``."""

from collections.abc import Collection, Mapping
from os import PathLike
from typing import Any

from subsurf_contracts import catalogue
from subsurf_contracts.base import ORIGINS, as_keyword, merge
from subsurf_contracts.consistency import names_or_none
from subsurf_contracts.errors import InputError
from subsurf_contracts.in_memory import InMemory
from subsurf_contracts.protocol import preset
from subsurf_contracts.quantities import scored_name
from subsurf_contracts.sources import holds_rows
from subsurf_contracts.split import HELD_OUT

_OF_ONE_PRODUCT = ("group", "spread", "lead_days", "forecast")
_MAKING = ("fitted_on", "fitted_floats", "group")


def filled(declared: dict[str, Any]) -> dict[str, Any]:
    """The study's tables with all that they imply. What is malformed is left for validation to report."""
    tables = merge(preset(declared.get("protocol")), declared)
    if isinstance(declared.get("products"), dict):  # a product's None has still to be held against the defaults
        tables["products"] = {name: each for name, each in declared["products"].items() if each is not None}
    tables = _with_catalogue(tables, declared.get("defaults"), scored_name(declared))
    return _with_days_for_each_side(_with_persistence(tables, declared))


def with_products(declared: dict[str, Any], products: Mapping[str, Any]) -> dict[str, Any]:
    """The study's tables with more products. Each is data, a path, a table of keys, or ``None`` to remove it.

    One that the study has already keeps the keys that are not given.
    """
    own = dict(declared.get("products", {}))
    for name, given in products.items():
        if given is None:
            require_removable(name, own)
            del own[name]
            continue
        keys = given if isinstance(given, dict) else {"path" if isinstance(given, str | PathLike) else "data": given}
        removed = {key: None for key, value in keys.items() if value is None}
        own[name] = _over(_kept_from(own.get(name, {}), keys), keys) | removed
    return {**declared, "products": own}


def require_removable(name: str, products: Collection[str]) -> None:
    """Refuse to remove a product that is not there, since a mistyped name would leave the one meant in the study."""
    if name not in products:
        raise InputError(f"There is no product {name!r} to remove. The study has: {names_or_none(products)}.")


def _kept_from(earlier: dict[str, Any], keys: dict[str, Any]) -> dict[str, Any]:
    """New values take the place of the old ones. The old files still give the salinity, unless a Dataset does."""
    if keys.get("data") is None or _is_dataset(keys["data"]):
        return earlier
    return _with_own_salinity(earlier)


def _over(inherited: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """``own`` over those ``inherited`` keys that can apply to such a product."""
    product = merge(inherited, own)
    applies = {
        "salinity": as_keyword(product.get("temperature")) != "in_situ",
        "window": as_keyword(product.get("time")) == "analysis",
        **dict.fromkeys(("columns", "truth_column", "match_within"), holds_rows(product)),
    }
    return {key: value for key, value in product.items() if key in own or applies.get(key, True)}


def _defaults_for(product: dict[str, Any], defaults: Any) -> dict[str, Any]:
    """How the study's own models were made says nothing of an outside comparator, so that is not passed on to one."""
    defaults = defaults if isinstance(defaults, dict) else {}
    own_role, usual_role = (as_keyword(each.get("role")) for each in ({**defaults, **product}, defaults))
    is_outside = own_role == "comparator" and (usual_role == "candidate" or product.keys() & _MAKING[:2])
    left_out = {key for key, value in product.items() if value is None} | set(_MAKING if is_outside else ())
    return {key: value for key, value in defaults.items() if key not in left_out}


def _with_catalogue(
    table: dict[str, Any], defaults: Any, quantity: str, key: str = "", *, is_product: bool = False
) -> dict[str, Any]:
    """What the catalogue knows of a product counts for more than the study's defaults, and its own keys for most."""
    if is_product or table.keys() & ORIGINS:
        inherited, table = _defaults_for(table, defaults) if is_product else {}, merge({}, table)
        if "data" in table and not key.startswith(("products.", "truth.bathymetry")):
            raise InputError(f"{key}.data: only products and the bathymetry can be given in memory. Use path.")
        table = merge(catalogue.defaults(table, key=key, quantity=quantity), table) if "product" in table else table
        table = _with_own_salinity(_over(inherited, table))
        if str(table.get("fitted_floats")).lower() == "unknown":
            table = merge(table, {"fitted_floats": None, "fitted_on": "unknown"})
    return {
        name: _with_catalogue(value, defaults, quantity, f"{key}.{name}".lstrip("."), is_product=key == "products")
        if isinstance(value, dict) and f"{key}.{name}" not in (".defaults", "truth.exclude")
        else value
        for name, value in table.items()
    }


def _with_own_salinity(table: dict[str, Any]) -> dict[str, Any]:
    salinity = table.get("salinity")
    if not isinstance(salinity, dict) or salinity.keys() & ORIGINS:
        return table
    if not table.keys() & ORIGINS:  # it is filled in once Python supplies the product's data
        return {name: value for name, value in table.items() if name != "salinity"}
    shared = [
        "path",
        "time",
        "window",
        "select",
        "forecast_time",
        "lead_units",
        *(["data"] if _is_dataset(table.get("data")) else []),
    ]
    own = {name: table[name] for name in shared if name in table}
    return {**table, "salinity": {**own, **salinity}}


def _with_persistence(tables: dict[str, Any], declared: dict[str, Any]) -> dict[str, Any]:
    """Persistence is read from the files of the product that it holds, by that product's keys."""
    if not isinstance(products := tables.get("products"), dict):
        return tables
    held = {}
    for name in products:
        if isinstance(own := declared["products"][name], dict) and (of := own.get("persistence_of")):
            source = products.get(of) if isinstance(of, str) else None
            if not isinstance(source, dict) or "persistence_of" in source:
                raise InputError(f"products.{name}.persistence_of is {of!r}, which is no other product of the study.")
            shared = {key: value for key, value in source.items() if key not in _OF_ONE_PRODUCT}
            held[name] = merge(shared | {"role": "comparator"}, own)
    return {**tables, "products": products | held}


def _is_dataset(data: Any) -> bool:
    """Whether it is an xarray Dataset, the only object that can hold a salinity beside the product's own field."""
    return hasattr(type(data.value if isinstance(data, InMemory) else data), "data_vars")


def _with_days_for_each_side(tables: dict[str, Any]) -> dict[str, Any]:
    """Under a split by float, a window that has floats and no days takes the fit window's, or else the test's."""
    split, windows = tables.get("split"), tables.get("windows")
    if not isinstance(split, dict) or not isinstance(windows, dict) or str(split.get("by")).lower() != "floats":
        return tables
    days = windows.get("fit", windows.get("test"))
    implied = {name: days for name in ("fit", *HELD_OUT[1:]) if days and (name == "fit" or name in split)}
    return {**tables, "windows": implied | windows}
