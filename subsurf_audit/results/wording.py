"""The sentences that every format shares."""

import re
from collections.abc import Sequence

from subsurf_audit.common.wording import counted as counted
from subsurf_audit.results.model import GATES, LabelCounts, Outcome, Results
from subsurf_audit.results.scores import ClaimOutcome, Finding, member_title

# Control characters, those that XML forbids, and those that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def one_line(text: object) -> str:
    """``text`` on one line, in characters that any format can hold."""
    return _UNPRINTABLE.sub("\ufffd", re.sub("[\t\n\r\u2028\u2029]+", " ", str(text)))


def verdict_line(results: Results) -> str:
    """Passed or refused, and why."""
    simulated, total = " (simulated data)" if results.simulated else "", len(results.requirements)
    if results.passed:
        return f"Passed{simulated}: all {total} requirements hold."
    return f"Refused{simulated}: {len(results.failures)} of {total} requirements did not pass, so there are no scores."


def scope_line(results: Results) -> str:
    """The window and its labels."""
    first, last = results.days
    return f"{results.window.capitalize()} window {first} to {last}: {labels_line(results.labels)}."


def labels_line(labels: LabelCounts) -> str:
    """How many labels there are, and of what."""
    passed_over = ", ".join(f"{count:,} {kind}" for kind, count in labels.files_passed_over.items())
    profiles = f"{counted(labels.profiles, 'profile')} of {counted(labels.floats, 'float')}"
    aside = f" (files passed over: {passed_over})" if passed_over else ""
    return f"{counted(labels.rows, 'label')} from {profiles}{aside}"


def failures_by_cause(outcomes: Sequence[Outcome]) -> list[list[Outcome]]:
    """The requirements that did not pass. One fault stops many with the same message, and those go together."""
    groups: dict[tuple[str, str], list[Outcome]] = {}
    for outcome in sorted(outcomes, key=lambda outcome: outcome.status):
        if outcome.status != "passed":
            groups.setdefault((outcome.status, outcome.message), []).append(outcome)
    return list(groups.values())


def claim_line(claim: ClaimOutcome) -> str:
    """A declared claim and whether it holds."""
    state = "supported" if claim.supported else "NOT SUPPORTED"
    return f"Claim {state} ({claim.name}): {claim.statement} {claim.message}"


def finding_line(finding: Finding) -> str:
    """A finding in full."""
    return f"Finding, {finding.kind} in {finding.product}: {finding.message}"


def departure_lines(results: Results) -> list[str]:
    """Where the study overrides its protocol."""
    return [
        f"Departs from the protocol: {each.key} is {each.study}, not {each.protocol}."
        for each in results.protocol.departures
    ]


def withheld_lines(results: Results) -> list[str]:
    """Each win that a bound would support, and that is withheld all the same."""
    lines = []
    for name, contrast in (results.contrasts or {}).items():
        for reason in dict.fromkeys(contrast.withheld.values()):
            members = ", ".join(member_title(key) for key, why in contrast.withheld.items() if why == reason)
            lines.append(f"A win over {name} is withheld at {members}: {reason}.")
    return lines


def cautions(results: Results) -> list[str]:
    """What must travel with a table or figure that is taken out of the report."""
    refusal = [] if results.passed else [verdict_line(results)]
    return [*results.notices, *refusal, *(claim_line(claim) for claim in results.claims or () if not claim.supported)]


def product_label(results: Results, name: str) -> str:
    """A product's name as it stands beside a score."""
    product = results.products[name]
    if product.ingests_truth:
        return f"{name} (ingests the floats)"
    return f"{name} (fitted on the scored days)" if product.fitted_on_scored_days else name


def reading_lines(results: Results) -> list[str]:
    """What was read from each product."""
    return [f"Read for {name}: {each.read}." for name, each in results.products.items() if each.read]


def depths_won(wins: list[str]) -> int:
    """At how many depths the bounds support a win."""
    return sum(member != "j14" for member in wins)


def j14_meaning(results: Results) -> str:
    """What the headline is."""
    return f"J14 is the mean RMSE over the {counted(len(results.protocol.scored_depths), 'scored depth')}."


def win_rule(results: Results) -> str:
    """What a margin and its bound are."""
    protocol = results.protocol
    return (
        "The margin is the comparator's error less the candidate's. A win needs its simultaneous "
        f"{protocol.confidence * 100:g}% lower bound ({protocol.bound}, by float) above zero."
    )


def gate_counts(outcomes: Sequence[Outcome]) -> list[tuple[str, bool, str]]:
    """For each gate: its name, whether it passed, and its counts in words."""
    gates = []
    for gate in GATES:
        if own := [outcome for outcome in outcomes if outcome.gate == gate]:
            passed = [outcome for outcome in own if outcome.status == "passed"]
            declared = sum(outcome.evidence == "declared" for outcome in passed)
            counts = f"{len(passed)} of {len(own)} passed" + (f", {declared} declared" if declared else "")
            gates.append((str(gate), len(passed) == len(own), counts))
    return gates


def lacks(results: Results, what: str) -> str:
    """Why a table or figure is empty."""
    return f"This run has no {what}." if results.passed else f"A refused run has no {what}."


def sentence_case(text: str) -> str:
    """``text`` with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]
