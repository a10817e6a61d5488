"""The pipeline's requirements: those of training and predicting, and those that an audit checks in their records."""

from collections.abc import Iterable, Sequence
from typing import Any

from subsurf_audit.harness.requirement import Failure, Fault, Requirement, Subjects, always
from subsurf_audit.results.model import Outcome
from subsurf_contracts.errors import ContractError

REPORT = "If the pipeline's code was changed, undo or correct the change. Otherwise report this as a fault."


class Refusal(ContractError):
    """A requirement of the pipeline failed or is missing. ``outcomes`` has every one, passed or not."""

    def __init__(self, outcomes: list[Outcome]) -> None:
        super().__init__("\n".join(f"{each.id}: {each.message}" for each in outcomes if each.status != "passed"))
        self.outcomes = outcomes

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.outcomes,)


def by_method(
    id: str,
    statement: str,
    remedy: str,
    faults: Sequence[Fault],
    subjects: Subjects = always,
    reports: type[ContractError] = Failure,
) -> Requirement:
    """A requirement whose check is the method of its name, on the case that it is judged with."""

    def check(case: Any, subject: str) -> str:
        return str(getattr(case, id.partition(".")[2])(*filter(None, [subject])))

    return Requirement(id, statement, check, remedy, faults, subjects, reports=reports)


def judge(requirements: Iterable[Requirement], case: Any) -> list[Outcome]:
    """One outcome for each requirement and subject. ``case`` has the ``study``, and is what the checks are given."""
    due = [(requirement, subject) for requirement in requirements for subject in requirement.subjects(case.study)]
    return [requirement.judge(case, subject) for requirement, subject in due]


def unless_refused(outcomes: list[Outcome]) -> list[Outcome]:
    """The outcomes, if all passed."""
    if any(outcome.status != "passed" for outcome in outcomes):
        raise Refusal(outcomes)
    return outcomes
