"""Support: every number rests on enough real measurements, the same ones for both products."""

from datetime import date

from subsurf_audit.common.wording import listed
from subsurf_audit.harness.audit import Audit
from subsurf_audit.harness.requirement import Failure, Fault, Requirements
from subsurf_audit.harness.row_sets import row_sets
from subsurf_audit.harness.shortage import remedy_for_shortage
from subsurf_audit.labels import Labels
from subsurf_audit.results.store.reading import connect_to_stored
from subsurf_contracts.base import Days
from subsurf_contracts.errors import ContractError

REQUIREMENTS = Requirements()


def require_labels(labels: Labels, days: Days) -> None:
    """Refuse a window without labels, saying where its profiles went."""
    if labels.profiles.empty:
        dropped = labels.dropped_profiles["reason"].value_counts()
        reasons = listed(f"{count:,} {reason}" for reason, count in dropped.items() if count) or "none was read"
        raise Failure(
            f"There are no labels for {days} in {len(labels.files):,} files. Profiles dropped: {reasons}",
            remedy_for_shortage(labels),
            profiles=len(labels.dropped_profiles),
        )


@REQUIREMENTS.add(
    "support.labels",
    "The window has labels.",
    remedy="Check the window, the region, the files of profiles and truth.bathymetry.",
    reports=ContractError,
    faults=[Fault("No float reported in the test window", {"windows.test": [date(2099, 1, 1), date(2099, 12, 31)]})],
)
def _labels(audit: Audit, _: str) -> str:
    labels = audit.labels()
    require_labels(labels, audit.days)
    rows = audit.matched().shared().sum()
    return f"{rows:,} labels from {len(labels.profiles):,} profiles of {len(labels.clusters[1]):,} {labels.noun}s."


@REQUIREMENTS.add(
    "support.brackets",
    "Every stored label lies between two measured levels that are close enough, and above the seabed.",
    remedy="Run again. If it recurs, the stored rows are being changed or the labelling has a fault: report it.",
    faults=[
        Fault("A label is interpolated across a gap of 800 m", edit="store_gap"),
        Fault("The top level is copied up to the surface", edit="store_extrapolation"),
    ],
)
def _brackets(audit: Audit, _: str) -> str:
    depths, truth = audit.some_labels().depths.tolist(), audit.study.truth
    valid = """depth_above <= depth AND depth <= depth_below AND (depth <= seabed OR $has_no_seabed)
        AND depth_below - depth_above < $limits[list_position($depths, depth)]"""
    with connect_to_stored(audit.store()) as connection:
        ((rows, invalid),) = connection.execute(
            f"SELECT count(*), count(*) FILTER (({valid}) IS NOT TRUE) FROM stored",
            {"depths": depths, "limits": list(map(truth.gap_limit, depths)), "has_no_seabed": not truth.bathymetry},
        ).fetchall()
    if invalid:
        raise Failure(f"{invalid:,} of {rows:,} stored labels have no valid bracket", rows=invalid, of=rows)
    return f"All {rows:,} stored labels have a bracket within the gap limits."


@REQUIREMENTS.add(
    "support.identical_rows",
    "Both products of a contrast are scored on identical rows.",
    remedy="Run again. If it recurs, the stored rows are being changed or the scoring has a fault: report it.",
    faults=[Fault("One product is scored on rows that the other lacks", edit="store_other_rows")],
    subjects=lambda study: (subject for subject, names in row_sets(study).items() if len(names) == 2),
)
def _identical_rows(audit: Audit, subject: str) -> str:
    candidate, name = pair = audit.row_sets[subject]
    scored, stored = audit.matched(*pair).shared(*pair).sum(), audit.stored_scores[subject].rows
    if stored != scored:
        raise Failure(
            f"{candidate} and {name} share {stored:,} stored rows, and {scored:,} were scored",
            rows=abs(stored - scored),
            of=scored,
        )
    return f"{candidate} and {name} are both scored on the {stored:,} stored rows that they share, at all depths."


@REQUIREMENTS.add(
    "support.enough_rows",
    "Each scored depth has enough rows.",
    remedy="Widen the window or the region, extend the products to that depth, or take it out of the study's depths.",
    faults=[
        Fault("A scored depth lies below every product", {"depths": [5, 100, 1000, 1900]}),
        Fault("Native levels stop at 902 m, and 1000 m is scored", edit="stop_at_902"),
        Fault("The predictions are of other days", edit="other_days"),
    ],
    subjects=row_sets,
)
def _enough_rows(audit: Audit, subject: str) -> str:
    names, least = audit.row_sets[subject], audit.study.require.min_rows
    matched = audit.matched(*names)
    shared = matched.shared(*names).sum(axis=0)
    own = {"labels": matched.shared().sum(axis=0)} | {each: matched.shared(each).sum(axis=0) for each in names}
    if levels := [k for k, count in enumerate(shared) if matched.scored[k] and count < least]:
        short = [
            f"{matched.keys[k]} m has {shared[k]} ({', '.join(f'{each}: {rows[k]:,}' for each, rows in own.items())})"
            for k in levels
        ]
        remedy = remedy_for_shortage(audit.labels(), levels, matched.products, lack=(least - shared[levels]).sum())
        found = f"Scored depths with fewer than {least} rows for {' and '.join(names)}: {listed(short, most=14)}."
        raise Failure(found + _remarks(audit, *names), remedy, depths=len(short), of=matched.scored.sum())
    return f"The thinnest scored depth has {shared[matched.scored].min():,} rows; the minimum is {least:,}."


@REQUIREMENTS.add(
    "support.coverage",
    "At each scored depth a candidate predicts enough of each comparator's rows, or of the labels.",
    remedy="Predict the missing rows, or lower require.min_coverage, which reports then list as a departure.",
    faults=[
        Fault("The candidate leaves out part of the basin", edit="leave_out_the_east"),
        Fault("Two basins are joined into one grid, with a hole between them", edit="cut_out_the_middle"),
    ],
    subjects=lambda study: (subject for subject, names in row_sets(study).items() if names[0] in study.candidates),
)
def _coverage(audit: Audit, subject: str) -> str:
    names, least = audit.row_sets[subject], audit.study.require.min_coverage
    candidate, name = names[0], names[-1]
    matched = audit.matched(candidate, name)
    offered = (matched.shared() if name == candidate else matched.shared(name)).sum(axis=0)
    covered = matched.shared(candidate, name).sum(axis=0)
    shares = {k: covered[k] / offered[k] for k in range(len(offered)) if matched.scored[k] and offered[k]}
    whose = "the labels" if name == candidate else f"the rows of {name}"
    if short := [k for k, share in shares.items() if share < least]:
        depths = listed(
            (f"{shares[k]:.1%} at {matched.keys[k]} m ({covered[k]:,} of {offered[k]:,})" for k in short), 5
        )
        found = f"{audit.readings[candidate].where} covers under {least * 100:g}% of {whose}: {depths}."
        raise Failure(
            found + _remarks(audit, candidate), rows=(offered - covered)[short].sum(), of=offered[short].sum()
        )
    if not shares:
        raise Failure(f"{audit.readings[name].where} has no rows at any scored depth, so there is nothing to cover")
    return (
        f"{candidate} covers at least {min(shares.values()):.1%} of {whose} at each depth; it needs {least * 100:g}%."
    )


def _remarks(audit: Audit, *names: str) -> str:
    """What the products' own files say of the rows that they lack."""
    return "".join(
        f" {name}: {remark}" for name in names for remark in audit.readings[name].opened().description.remarks
    )
