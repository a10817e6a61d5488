"""The five gates, and the full list of requirements that a study implies."""

from collections import Counter
from collections.abc import Mapping

from subsurf_audit.common.spilling import release_spilled
from subsurf_audit.harness import plugins
from subsurf_audit.harness.audit import Audit
from subsurf_audit.harness.gates import custom, inference, isolation, physics, provenance, spread, support
from subsurf_audit.harness.requirement import Requirement
from subsurf_audit.results.model import GATES, Outcome
from subsurf_contracts.errors import InputError

CORE = [each for gate in (provenance, isolation, physics, spread, support, inference) for each in gate.REQUIREMENTS]


def built_in() -> list[Requirement]:
    """Every requirement that an audit may have, the plugins' included, in the order of the gates."""
    added = [each for own in plugins.requirements().values() for each in own]
    taken = Counter(each.id for each in CORE + added)
    for each in added:
        if each.gate not in GATES or taken[each.id] > 1:
            raise InputError(
                f"A plugin adds the requirement {each.id!r}. Its id must be new, and begin with one of the gates "
                f"({', '.join(GATES)}) and a dot."
            )
    return sorted(CORE + added, key=lambda requirement: GATES.index(requirement.gate))


def judge(audit: Audit, *, locked: bool, allow_python: bool, checks: Mapping[str, custom.RowCheck]) -> list[Outcome]:
    """One outcome for each requirement. The list is fixed before any data is read."""
    requirements = [each for each in built_in() if locked or each.id != provenance.LOCK]
    requirements += custom.requirements(audit.study, allow_python=allow_python, checks=checks)
    due = [(requirement, subject) for requirement in requirements for subject in requirement.subjects(audit.study)]
    outcomes = []
    for requirement, subject in due:
        outcomes.append(requirement.judge(audit, subject))
        release_spilled()
    return outcomes
