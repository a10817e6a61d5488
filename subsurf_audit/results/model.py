"""A run's results: its verdict, the evidence for it and, if it passed, its scores."""

from datetime import date, datetime
from typing import Any, Literal, get_args

from pydantic import Field

from subsurf_audit.common.wording import counted
from subsurf_audit.results.forecasts import Leads, SpreadResults
from subsurf_audit.results.hazards import HazardScores
from subsurf_audit.results.robustness import AnalysisWindow, Robustness
from subsurf_audit.results.scores import ClaimOutcome, Contrast, Finding, Group, Rank, Record, Revision, Scores
from subsurf_contracts.departures import Departure

Gate = Literal["provenance", "isolation", "physics", "support", "inference"]
GATES: tuple[Gate, ...] = get_args(Gate)
_ALSO = {"labels": " or `read_labels`"}
Evidence = Literal["measured", "declared", "unknown"]


class Outcome(Record):
    """How one requirement ended.

    Attributes
    ----------
    id : str
        The requirement, with the product in brackets if it is checked for each: ``physics.units[model]``.
    gate : str
        Its group: ``provenance``, ``isolation``, ``physics``, ``support`` or ``inference``.
    status : str
        ``passed``, ``failed``, or ``missing`` if it did not run or crashed. Only ``passed`` lets a score out.
    evidence : str
        Whether it was ``measured``, ``declared`` and so taken on the study's word, or ``unknown`` by the study's own
        account, which rules out a win.
    statement, message : str
        What must hold, and what was found.
    remedy : str or None
        What to do about it, unless it passed.
    counts : dict of str to int
        How much is wrong, such as ``{"rows": 12, "of": 2476}``.

    Examples
    --------
    >>> import subsurf_audit as audit
    >>> outcomes = {outcome.id: outcome for outcome in audit.read_results("run").requirements}
    >>> outcomes["physics.units[model]"].status
    'passed'
    """

    id: str
    gate: Gate
    status: Literal["passed", "failed", "missing"]
    evidence: Evidence
    statement: str
    message: str
    """What was found. For a failure it ends with the remedy."""
    remedy: str | None = Field(default=None, exclude_if=lambda remedy: remedy is None)
    """What to do about it, unless it passed."""
    counts: dict[str, int] = Field(default_factory=dict, exclude_if=lambda counts: not counts)
    """How much is wrong, such as ``{"rows": 12, "of": 2476}``."""
    stack: str | None = Field(default=None, exclude=True)
    """Where a check crashed. It names this machine's folders, so it is shown under ``-v`` and never stored."""


class LabelCounts(Record):
    """The floats and profiles that keep at least one label, and what was dropped on the way."""

    floats: int = 0
    profiles: int = 0
    rows: int = 0
    rows_by_depth: dict[str, int] = Field(default_factory=dict)
    dropped_profiles: dict[str, int] = Field(default_factory=dict)
    dropped_rows: dict[str, dict[str, int]] = Field(default_factory=dict)
    """By reason, then by depth."""
    files: int = 0
    files_passed_over: dict[str, int] = Field(default_factory=dict)
    notices: list[str] = Field(default_factory=list)
    """What a reader must know of the files that the labels came from."""
    resampled: str = "float"
    """What ``floats`` counts and the bounds resample. For profiles other than Argo it may be a ``cruise``."""


class Reading(Record):
    """What was read from a product, in the words of its own files."""

    form: str
    variable: str
    units: str
    """What the values were taken to be in."""
    units_from: Literal["the file", "the study"]
    digest: str
    """Of its contents, wherever its files lie and whatever they are called."""
    axes: dict[str, str]
    time: str
    precision: float
    """The coarsest gap between the values that it can store, at any depth."""

    def __str__(self) -> str:
        axes = ", ".join(f"{role} from {name!r}" for role, name in self.axes.items())
        what = "column" if self.form == "table" else "variable"
        return f"the {what} {self.variable!r} in {self.units} (says {self.units_from}); {axes}; time: {self.time}"


class ProductSummary(Record):
    """A product as declared, and how many labels it has a value for."""

    role: Literal["candidate", "comparator"]
    temperature: str
    time: str
    ingests_truth: bool
    group: str | None = None
    lead_days: float | None = None
    """For a forecast or for persistence, how long before the scored day it was issued."""
    fitted_on: tuple[date, date] | None = None
    """The first and the last of the days that shaped it."""
    shaped_by: str | None = None
    """Those days, or its floats, in words. It is ``unknown`` where the study says so."""
    fitted_on_scored_days: bool = False
    """Some of the days that shaped it are among those that it is scored on, and so may some of the floats be."""
    read: Reading | None = None
    rows_by_depth: dict[str, int] = Field(default_factory=dict)
    salinity_sensitivity: float | None = None
    """The most that any converted value moves, in °C, when the conversion is redone at salinity ± 0.5."""


class LookHistory(Record):
    """What the ledgers in the study's folder say of the test window, this run included."""

    runs: int
    looks: int
    """Uses of any day of the test window that let out a score or a label. An unreadable line counts as one."""
    study_versions: int
    input_versions: int
    locked_before_first_look: bool
    other_looks: dict[str, int] = Field(default_factory=dict)
    """Those looks that were not runs, by command."""
    unreadable_lines: dict[str, int] = Field(default_factory=dict)
    """By ledger."""

    def __str__(self) -> str:
        if not self.looks:
            return "The test window has not been scored."
        if self.looks == 1 and not self.unreadable_lines:
            text = "This is the first time that the test window has been looked at."
        else:
            others = [
                f"{count} by `audit {command}`{_ALSO.get(command, '')}" for command, count in self.other_looks.items()
            ]
            if self.unreadable_lines:
                others.append(f"{counted(sum(self.unreadable_lines.values()), 'unreadable ledger line')}")
            including = f" (counting {', '.join(others)})" if others else ""
            versions = {"the study": self.study_versions, "its input files": self.input_versions}
            changed = " and ".join(f"{count} versions of {what}" for what, count in versions.items() if count > 1)
            text = f"The test window has been looked at {self.looks} times{including}, "
            text += f"with {changed}." if changed else "always with the same study and input files."
        return (
            f"{text} This study {'was' if self.locked_before_first_look else 'was not'} locked before the first look."
        )


class Protocol(Record):
    """The rules that the run followed."""

    name: str | None = None
    region: dict[str, float]
    depths: list[str]
    scored_depths: list[str]
    bound: str
    confidence: float
    resamples: int
    seed: int
    departures: list[Departure]
    split: Literal["time", "floats"] = "time"
    """What is held out: other days, or whole floats."""
    family_size: int | None = None
    """How many comparisons the bounds hold over together."""
    effective: dict[str, Any] = Field(default_factory=dict)
    """Every rule by its dotted key in a study, defaults included."""


class Provenance(Record):
    """SHA-256 digests of what went in and what was stored, and the versions of the software."""

    study: str
    study_file: str | None = None
    """The study's file, relative to the run's folder."""
    study_file_digest: str | None = None
    """The digest of what that file declared, which is ``study`` unless the study was changed in Python."""
    inputs: dict[str, str]
    store: dict[str, str] = Field(default_factory=dict)
    versions: dict[str, str]


class Results(Record):
    """What a run found: the contents of ``results.json``. Scores are in ``unit``, and depth keys are metres as text.

    Every key of that file but ``digest`` is an attribute. These are the main ones.

    Attributes
    ----------
    passed : bool
        Whether every requirement passed.
    notices : list of str
        What a reader must know before the numbers, such as that the data is simulated.
    requirements, failures : list of Outcome
        Every requirement, and those that failed or are missing.
    labels : LabelCounts
        The numbers of floats, profiles and labels, and of what was dropped.
    candidate : str or None
        The product under audit. Of several, it is the one that ranks first, or in a run without scores the first that
        is declared. ``None`` in a study with only comparators.
    contrasts : dict of str to Contrast, or None
        That candidate against each comparator, by the comparator's name. ``None`` after a refusal or a :func:`check`.
    all_contrasts : dict of str to dict of str to Contrast
        The same for every candidate, by its name. One family of bounds covers them all.
    scores : dict of str to Scores, or None
        Each product on all of its own rows. The rows differ, so compare products in ``contrasts`` or ``ladder``.
    ladder : dict of str to Scores, or None
        Every product on the rows that all of them share, best first.
    ranking : list of Rank, or None
        The same order, with the products that the sample cannot tell from the best.
    groups : dict of str to Group, or None
        The mean and spread over the products of each ``group``.
    findings : list of Finding
        Reasons why a score may be off.

    Examples
    --------
    >>> import subsurf_audit as audit
    >>> results = audit.read_results("run")
    >>> results.candidate, sorted(results.contrasts), results.failures
    ('model', ['climatology', 'reanalysis'], [])
    """

    format: Literal[1] = 1
    generator: Literal["subsurf-audit"] = "subsurf-audit"
    status: Literal["passed", "refused"]
    name: str
    created: datetime
    simulated: bool
    window: str
    days: tuple[date, date]
    for_publication: bool
    notices: list[str]
    """What a reader must know before the numbers. Every report shows them first."""
    protocol: Protocol
    requirements: list[Outcome]
    labels: LabelCounts
    quantity: str = "temperature"
    unit: str = "°C"
    """Of every score, as a sentence spells it."""
    candidate: str | None = None
    products: dict[str, ProductSummary]
    history: LookHistory | None = None
    provenance: Provenance
    findings: list[Finding] = Field(default_factory=list)
    scores: dict[str, Scores] | None = None
    """Each product on all of its own rows. Products are compared only in ``contrasts``."""
    contrasts: dict[str, Contrast] | None = None
    other_contrasts: dict[str, dict[str, Contrast]] | None = None
    """Those of the other candidates, by candidate and then by comparator."""
    ranking: list[Rank] | None = None
    groups: dict[str, Group] | None = None
    claims: list[ClaimOutcome] | None = None
    revision: Revision | None = None
    robustness: dict[str, Robustness] | None = None
    ladder: dict[str, Scores] | None = None
    """Every product on the rows that all of them share, best first."""
    leads: Leads | None = None
    spread: SpreadResults | None = None
    hazards: dict[str, HazardScores] | None = None
    displacement: dict[str, dict[str, float]] | None = None
    """By product and thermocline depth, the vertical displacement in metres that would explain its RMSE."""
    analysis_windows: dict[str, AnalysisWindow] | None = None

    @property
    def passed(self) -> bool:
        """Whether every requirement passed."""
        return self.status == "passed"

    @property
    def all_contrasts(self) -> dict[str, dict[str, Contrast]]:
        """Each candidate against each comparator, best candidate first."""
        if self.candidate is None or not self.contrasts:
            return {}
        return {self.candidate: self.contrasts, **(self.other_contrasts or {})}

    @property
    def failures(self) -> list[Outcome]:
        """The requirements that failed, then those that are missing."""
        return sorted((each for each in self.requirements if each.status != "passed"), key=lambda each: each.status)
