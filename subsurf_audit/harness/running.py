"""``run`` and ``check``: the only ways from a study to its results."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from subsurf_audit.common.links import require_no_link
from subsurf_audit.common.wording import counted
from subsurf_audit.harness.inputs import Inputs, require_not_input
from subsurf_audit.reports.run import Run
from subsurf_audit.results import folder, ledger
from subsurf_audit.results.file import write_results
from subsurf_audit.results.lock import Lock, declared_digest, lock_file, require_lock_replaceable
from subsurf_audit.results.model import LookHistory, Results
from subsurf_audit.results.wording import refusal_lines, withheld_lines
from subsurf_audit.scheduler import use_scheduler
from subsurf_contracts.errors import ContractError, InputError, file_errors
from subsurf_contracts.loading import StudyLike, load_study
from subsurf_contracts.study import Study

if TYPE_CHECKING:
    from subsurf_audit.harness.audit import Audit
    from subsurf_audit.harness.gates.custom import RowCheck


class Refused(ContractError):
    """A requirement failed or is missing, so there is no score. It is a kind of :class:`ContractError`.

    Parameters
    ----------
    results : Results
        The outcome of every requirement. It is kept as the attribute ``results``.

    Examples
    --------
    >>> import subsurf_audit as audit
    >>> try:
    ...     audit.check("study.toml", checks={"in_the_south": lambda rows: rows["lat"] < 10})
    ... except audit.Refused as refusal:
    ...     print([(outcome.gate, outcome.status) for outcome in refusal.results.failures])
    [('support', 'failed')]
    """

    def __init__(self, results: Results) -> None:
        super().__init__("\n".join(refusal_lines(results)))
        self.results = results if isinstance(results, Run) else Run.of(results, None)

    def __repr__(self) -> str:
        return repr(self.results)

    def _repr_html_(self) -> str:
        return self.results._repr_html_()

    def __reduce__(self) -> tuple[type["Refused"], tuple[Results]]:
        return Refused, (self.results,)


def default_out(study: StudyLike) -> Path:
    """Where a run goes unless told otherwise: ``run`` beside the study."""
    return (load_study(study).file if isinstance(study, Study | dict) else Path(study)).parent / "run"


@file_errors()
def run(
    study: StudyLike,
    out: str | PathLike[str] | None = None,
    *,
    products: Mapping[str, Any] | None = None,
    locked: bool = False,
    window: str = "test",
    reports: Sequence[str | PathLike[str]] = (),
    allow_python: bool = False,
    checks: "Mapping[str, RowCheck] | None" = None,
    scheduler: str | None = None,
    keep_rows: bool = True,
) -> Run:
    """Check a study's requirements and, if all of them pass, score its products against Argo.

    It writes ``results.json``, the rows and any reports, and adds a line to the study's ledger. A run that passes also
    writes the study's lock, unless ``locked``. A run on another window than ``test`` never replaces a lock.

    Parameters
    ----------
    study : Study, str, path or dict
        The study, as :func:`load_study` takes it.
    out : str or path, optional
        The run's folder. By default, ``run`` beside the study. An earlier run there is moved to ``.previous``.
    products : mapping, optional
        More products by name, or new values for the study's own. Each is a pandas DataFrame with a row for each
        profile and depth, an xarray DataArray or Dataset (lazy ones too), a path, or a dict of a product's keys with
        one of those under ``data`` or ``path``. Keys that are left out come from the study's product of that name, or
        from its ``[defaults]``. ``None`` leaves a product out.
    locked : bool, default False
        Refuse unless the study and its input files match the study's lock, and never write the lock.
    window : str, default "test"
        The window to score: ``fit``, ``stop``, ``blend`` or ``test``. Only ``test`` gives scores for publication.
    reports : sequence of str or path, optional
        Files to render the run to, as for :func:`report`.
    allow_python : bool, default False
        Run the Python checks that the study names in ``require.python``. Without it, a study that has any is refused.
    checks : mapping of str to callable, optional
        More requirements, by name. Each takes the table ``rows`` as a pandas DataFrame, and returns True or False, or
        one of them for each row.
    scheduler : str, optional
        The address of a Dask cluster to read the products on. By default, this machine's threads read them.
    keep_rows : bool, default True
        Hold a copy of the stored rows in the results, for their figures and statistics. ``False`` spares that memory,
        and :func:`read_results` can still load them from the run's folder.

    Returns
    -------
    Run
        The outcome of each requirement, the scores and the findings.

    Raises
    ------
    Refused
        If a requirement failed or is missing. The results and reports are written first, without scores.
    InputError
        If the study or one of its files cannot be read, or an output cannot be written.

    Examples
    --------
    >>> import subsurf_audit as audit
    >>> results = audit.run("study.toml", reports=["report.html"])
    >>> contrast = results.contrasts["climatology"]
    >>> contrast.candidate.j14 < contrast.comparator.j14
    True
    """
    if isinstance(out, Mapping) or (window == "test" and out in ("fit", "stop", "blend")):
        raise InputError(
            "The second argument of run is the folder to write to. Give a window or products by name, as in "
            'run(study, window="stop", products={...}). For a folder that has the name of a window, write "./stop".'
        )
    if out is None:
        require_no_link(out := default_out(study))
    out = Path(out)
    if not out.exists():
        study = load_study(study)  # there is no run to set aside, and a mistyped path should leave no folder behind
    with folder.claimed(out, _report_files(reports)):
        study = _with_products(study, products)
        require_not_input(study, _report_files(reports))
        if reports:
            from subsurf_audit.reports import check_targets, report

            check_targets(reports, out)
        ledger.require_writable(study)
        if writes_lock := not locked and (window == "test" or not lock_file(study).exists()):
            require_lock_replaceable(study)
        with use_scheduler(scheduler), opened(study, window, scoring=True) as audit:
            results = gated(audit, locked=locked, allow_python=allow_python, checks=checks)
            results = _finish(audit, results, out, writes_lock=writes_lock)
        del audit  # its arrays are freed before the stored rows are read back
        if reports:
            report(out, reports)
        return _unless_refused(Run.of(results, out if keep_rows else None))


@file_errors()
def check(
    study: StudyLike,
    *,
    products: Mapping[str, Any] | None = None,
    locked: bool = False,
    allow_python: bool = False,
    checks: "Mapping[str, RowCheck] | None" = None,
    scheduler: str | None = None,
) -> Run:
    """Check a study's requirements without scoring it, and write its lock if all of them pass.

    No score comes out, so this is not a look at the test window. The exception is a study whose own rules or published
    headline are held against the errors: the ledger records that as a look.

    Parameters
    ----------
    study : Study, str, path or dict
        The study, as :func:`load_study` takes it.
    products : mapping, optional
        More products, as for :func:`run`. The lock holds the digest of any that is in memory.
    locked : bool, default False
        Refuse unless the study and its input files match the study's lock, and never write the lock.
    allow_python : bool, default False
        Run the Python checks that the study names in ``require.python``. Without it, a study that has any is refused.
    checks : mapping of str to callable, optional
        More requirements, by name. Each takes the table ``rows`` as a pandas DataFrame, and returns True or False, or
        one of them for each row.
    scheduler : str, optional
        The address of a Dask cluster to read the products on. By default, this machine's threads read them.

    Returns
    -------
    Run
        The outcome of each requirement and the counts of labels, with no score.

    Raises
    ------
    Refused
        If a requirement failed or is missing.
    InputError
        If the study or one of its files cannot be read.

    Examples
    --------
    >>> import subsurf_audit as audit
    >>> results = audit.check("study.toml")
    >>> results.passed, results.contrasts
    (True, None)
    """
    study = _with_products(study, products)
    with use_scheduler(scheduler), opened(study, "test") as audit:
        results = gated(audit, locked=locked, allow_python=allow_python, checks=checks)
        if audit.errors_seen:
            ledger.require_writable(study)
            results = _with_history(results, _record(audit, results, "check"))
        if results.passed and not locked:
            audit.lock.write(study)
    return _unless_refused(Run.of(results.model_copy(update={"for_publication": False}), None))


@contextmanager
def opened(study: Study, window: str, *, scoring: bool = False) -> Iterator["Audit"]:
    """An audit with its inputs found, and a private folder for what must not outlive a refusal."""
    study.require_auditable(window)
    with closing(Inputs(study)) as inputs, TemporaryDirectory(prefix="subsurf-audit-") as scratch:
        from subsurf_audit.harness.audit import gather  # after hashing has begun, which then overlaps these imports

        yield gather(study, inputs, window, Path(scratch), scoring=scoring)


def gated(
    audit: "Audit", *, locked: bool, allow_python: bool = False, checks: "Mapping[str, RowCheck] | None" = None
) -> Results:
    """The verdict and its evidence, without scores."""
    from subsurf_audit.harness.gates import judge
    from subsurf_audit.harness.summary import summarise

    try:
        return summarise(audit, judge(audit, locked=locked, allow_python=allow_python, checks=checks or {}))
    except (KeyboardInterrupt, InputError):
        if audit.errors_seen:  # a check of the user's own has had the rows, however the job then ends
            ledger.record_look(audit.study, "check", {audit.window: audit.labels()})
        raise


def _with_products(study: StudyLike, products: Mapping[str, Any] | None) -> Study:
    if products is not None and not isinstance(products, Mapping):
        raise InputError('products maps each name to its data, as in products={"ridge": frame}.')
    return load_study(study).with_products(products) if products else load_study(study)


def _finish(audit: "Audit", results: Results, out: Path, *, writes_lock: bool) -> Results:
    """The order matters: the look is in the ledger before any value is on disk, and the results come last."""
    from subsurf_audit.harness.audit import store_rows
    from subsurf_audit.harness.scoring import estimated_indicators, score
    from subsurf_audit.results.store.writing import write_indicators
    from subsurf_audit.scoring.indicators import profile_indicators

    study, stored = audit.study, {}
    estimated = estimated_indicators(audit) if results.passed else None
    scores = score(audit, estimated) if estimated else {}
    results = _with_history(results, _record(audit, results, "run"))
    if estimated:
        if writes_lock:
            audit.lock.write(study)
        indicators = profile_indicators(study, audit.matched(*audit.products), audit.labels(), estimated)
        write_indicators(audit.store(), indicators, simulated=audit.simulated)
        stored = folder.place_store(audit.store(), out)
    elif results.labels.files:
        rows = store_rows(
            audit.scratch / "refused",
            audit.labels(),
            audit.land,
            audit.products,
            with_values=False,
            simulated=audit.simulated,
        )
        stored = folder.place_store(rows, out)
    provenance = results.provenance.model_copy(update={"store": stored, **_study_file(study, out)})
    results = results.model_copy(update={**scores, "provenance": provenance})
    results = results.model_copy(update={"notices": [*results.notices, *withheld_lines(results)]})
    write_results(results, out)
    return results


def _record(audit: "Audit", results: Results, command: str) -> LookHistory:
    entry = ledger.LedgerEntry(
        time=results.created,
        command=command,
        status=results.status,
        errors_seen=audit.errors_seen,
        window=results.window,
        days=results.days,
        floats=ledger.floats_seen(audit.study, audit.labels()) if audit.labels.succeeded else None,
        study=audit.lock.study_digest,
        inputs=audit.lock.inputs_digest,
        locked=audit.lock.matches(Lock.read(audit.study)),
        failures=[outcome.id for outcome in results.failures],
    )
    return ledger.record(audit.study, entry)


def _with_history(results: Results, history: LookHistory) -> Results:
    notices = [
        f"The ledger {name} has {counted(lines, 'line')} that cannot be read, and each is counted as a look."
        for name, lines in history.unreadable_lines.items()
    ]
    return results.model_copy(update={"history": history, "notices": [*results.notices, *notices]})


def _study_file(study: Study, out: Path) -> dict[str, str]:
    """Where the study's file is, and what it declares now. A study that was changed in Python differs from its file."""
    try:
        digest = declared_digest(study.file)
    except InputError:
        return {}
    return {"study_file": Path(os.path.relpath(study.file, out.resolve())).as_posix(), "study_file_digest": digest}


def _report_files(reports: Sequence[str | PathLike[str]]) -> Iterator[Path]:
    """A bad name is passed over here and reported later, once the previous run is out of the way."""
    for name in reports:
        from subsurf_audit.reports import target_files

        with suppress(InputError):
            yield from target_files(name)


def _unless_refused(results: Run) -> Run:
    if not results.passed:
        raise Refused(results)
    return results
