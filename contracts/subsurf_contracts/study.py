"""The study: everything that is declared before any data is read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import (
    PrivateAttr,
    ValidationError,
    model_validator,
)

from subsurf_contracts.base import with_keys
from subsurf_contracts.consistency import inconsistencies, names_or_none
from subsurf_contracts.departures import Departure, departures, effective_protocol
from subsurf_contracts.errors import InputError
from subsurf_contracts.explain import explain
from subsurf_contracts.filling import filled, require_removable, with_products
from subsurf_contracts.quantities import TEMPERATURE, scored_name
from subsurf_contracts.study_keys import StudyKeys

_NOTHING_TO_SCORE = '{} has nothing to score. Add a [products.NAME] table with role = "candidate".'


class Study(StudyKeys):
    """A validated study file, with its protocol and catalogue entries filled in.

    Get one from :func:`load_study`. Each key of the file is an attribute, and none can be assigned to: :meth:`replace`
    makes a changed study, which any call takes in place of a file.

    Attributes
    ----------
    file : Path
        The study file. Relative paths start from its folder.
    candidates, comparators : tuple of str
        The names of the products under audit, and of those that they are compared with.
    candidate : str
        The name of the product under audit, in a study that has exactly one.
    scored_depths : tuple of float
        The depths that the headline score averages over, in metres.
    departures : tuple of Departure
        Each key where the study overrides its protocol, with both values.

    Examples
    --------
    >>> import subsurf_audit as audit
    >>> study = audit.load_study("study.toml")
    >>> len(study.scored_depths)
    14
    >>> shallow = study.replace({"depths": [5, 50, 100]})
    >>> [departure.key for departure in shallow.departures]
    ['depths']
    """

    _file: Path = PrivateAttr(default=Path("study.toml"))
    _declared: dict[str, Any] = PrivateAttr(default_factory=dict)

    @classmethod
    def parse(cls, declared: dict[str, Any], file: Path) -> Self:
        """Validate a study given as nested tables. Its paths are relative to the folder of ``file``."""
        return cls._validated(filled(declared), declared, file)

    def __eq__(self, other: object) -> bool:
        """Two studies in one place are the same when their keys are, however those were typed."""
        return isinstance(other, Study) and (self.file, vars(self)) == (other.file, vars(other))

    def revalidated(self) -> Self:
        """The same study, checked again, since ``model_copy`` checks nothing."""
        return self._validated(self.model_dump(warnings=False), self._declared, self.file)

    @classmethod
    def _validated(cls, tables: dict[str, Any], declared: dict[str, Any], file: Path) -> Self:
        quantity = scored_name(tables)
        if quantity != TEMPERATURE.name and isinstance(hazards := tables.get("hazards", {}), dict):
            tables = {**tables, "hazards": {"score": (), **hazards}}
        try:
            study = cls.model_validate(tables, context={"quantity": quantity})
        except ValidationError as error:
            raise InputError(f"{file} is not a valid study:\n{explain(error, cls)}") from error
        study._file = file.parent.resolve() / file.name  # so that ".." means the same however the folder was reached
        study._declared = declared
        return study

    def replace(self, changes: Mapping[str, Any]) -> Self:
        """A copy of the study with some keys changed, as if its file had been edited. The file is left as it is.

        Parameters
        ----------
        changes : mapping
            Values by key. A key may be dotted, a table is laid over the study's own, and ``None`` removes a key.

        Returns
        -------
        Study
            It is validated, and its departures follow the change.

        Raises
        ------
        InputError
            If a key is unknown or a value is wrong.
        """
        for key, value in changes.items():
            table, _, name = key.partition(".")
            if table == "products" and value is None and name and "." not in name:
                require_removable(name, self.products)
        return self.parse(with_keys(self._as_declared(), changes), self.file)

    def with_products(self, products: Mapping[str, Any]) -> Self:
        """A copy of the study with more products, given as to :func:`run`."""
        return self.parse(with_products(self._as_declared(), products), self.file)

    def _as_declared(self) -> dict[str, Any]:
        """The keys as they were typed, so that what they imply is worked out afresh. ``model_copy`` outdates them."""
        if self._declared and self.parse(self._declared, self.file).model_dump() == self.model_dump(warnings=False):
            return self._declared
        return self.model_dump(exclude_none=True, warnings=False)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if problems := list(inconsistencies(self)):
            raise ValueError("; ".join(problems))
        return self

    @property
    def file(self) -> Path:
        """The study file. Its folder is what relative paths start from."""
        return self._file

    @property
    def departures(self) -> tuple[Departure, ...]:
        """Where the study overrides its protocol."""
        return departures(self)

    @property
    def effective_protocol(self) -> dict[str, Any]:
        """Every rule that shapes a score, by dotted key, whether it is declared, from the preset or a default."""
        return effective_protocol(self)

    @property
    def candidate(self) -> str:
        """The name of the product under audit, for work that needs exactly one."""
        if len(self.candidates) != 1:
            raise InputError(
                f'{self.file} needs exactly one product with role = "candidate" for this, and has '
                f"{names_or_none(self.candidates)}."
            )
        return self.candidates[0]

    def require_auditable(self, window: str) -> None:
        """Raise ``InputError`` unless the study has products, each with its values, and declares ``window``."""
        if not self.products:
            raise InputError(_NOTHING_TO_SCORE.format(self.file))
        for name, product in self.products.items():
            if not product.path and not product.data:
                raise InputError(
                    f"products.{name} has no path. Give one, or supply its data from Python with "
                    f"products={{{name!r}: data}}."
                )
        for name, claim in self.claims.items():  # only now, since Python may supply the product that it is about
            allowed, what = (self.candidates, "candidates") if claim.beats else (tuple(self.products), "products")
            if claim.product is None and not self.candidates and (claim.beats or len(self.products) != 1):
                raise InputError(f"claims.{name} is about no product. Name one with product, or add a candidate.")
            if claim.product not in (None, *allowed):
                raise InputError(
                    f"claims.{name}.product is {claim.product!r}, but the {what} are: {names_or_none(allowed)}."
                )
        self.windows.require(window)
