"""The parts of the results that hold error statistics. A refused run has none of them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


def member_title(member: str) -> str:
    """A depth key or ``"j14"``, as a reader would write it."""
    return "J14" if member == "j14" else f"{member} m"


def verdict(difference: float, bound: float | str) -> str:
    """A few words on a margin, from its bound or the reason that it has none. Only a win is ever shown to hold."""
    if isinstance(bound, str):
        return f"no verdict: {bound}"
    return "win" if bound > 0 else "ahead, not significant" if difference > 0 else "behind"


class Record(BaseModel):
    """A part of the results. Temperatures are in °C, and depth keys are metres as text."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Scores(Record):
    """One product's errors on one set of rows. ``rows`` and the three summaries cover the scored depths alone."""

    rows: int
    rows_by_depth: dict[str, int]
    j14: float
    pooled_rmse: float
    thickness_weighted_rmse: float
    rmse: dict[str, float]
    bias: dict[str, float]
    correlation: dict[str, float]


class Contrast(Record):
    """The candidate and one comparator on identical rows. Members are the scored depths and ``"j14"``."""

    rows: int
    rows_by_depth: dict[str, int]
    floats: dict[str, int]
    candidate: Scores
    comparator: Scores
    difference: dict[str, float]
    """Comparator minus candidate: positive favours the candidate."""
    standard_error: dict[str, float]
    lower_bound: dict[str, float]
    wins: list[str]
    no_verdict: dict[str, str]
    """The reason, for each member that has no bound."""
    withheld: dict[str, str] = Field(default_factory=dict)
    """Those of them whose bound was above zero, but which are in doubt for that reason."""

    def verdict(self, member: str) -> str:
        """A few words on one depth, or on ``"j14"``."""
        if member not in self.difference:
            return "not scored"
        return verdict(self.difference[member], self.no_verdict.get(member) or self.lower_bound[member])


class Revision(Record):
    """How the candidate differs from the as-shipped product whose headline is in print."""

    shipped: str
    j14_change: float
    """Revision minus as-shipped: negative is an improvement."""
    change_by_depth: dict[str, float]
    flips: dict[str, dict[str, Literal["gained", "lost"]]]
    """By comparator, the members where only one of the two has a win."""

    def __str__(self) -> str:
        flips = "; ".join(
            f"against {name}, " + ", ".join(f"{how} {member_title(member)}" for member, how in flipped.items())
            for name, flipped in self.flips.items()
            if flipped
        )
        return (
            f"As a revision of {self.shipped}, J14 changes by {self.j14_change:+.4f} °C. Wins: {flips or 'no flips'}."
        )


class ClaimOutcome(Record):
    """A claim that the study declared, and whether the bounds bear it out."""

    name: str
    statement: str
    supported: bool
    message: str


class Finding(Record):
    """A statistical suspicion. It stands beside the scores and never refuses a run."""

    kind: str
    product: str
    depths: list[str]
    message: str
    size: float | None = None
    unit: str | None = None
