"""Builds a window's labels: scan the files, count each profile once, and hold each depth against the seabed."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.common.wording import counted, listed, sentence
from subsurf_audit.grids import seabed_depth
from subsurf_audit.labels.argo.source import ArgoSource
from subsurf_audit.labels.copies import best_copies, directed, numbered
from subsurf_audit.labels.levels import Arrays, join
from subsurf_audit.labels.other.source import OtherProfiles
from subsurf_audit.labels.pieces import require_whole
from subsurf_audit.labels.reasons import KEPT, PROFILE_REASONS, Codes, row_reasons
from subsurf_audit.labels.scanning import Extras, Scan, Selection, scan
from subsurf_audit.labels.table import Labels
from subsurf_audit.labels.truth import TruthSource
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_contracts.paths import shown
from subsurf_contracts.study import Study

_IDENTITY = ("wmo", "cycle", "direction", "time", "lat", "lon")


def truth_source(study: Study) -> TruthSource:
    """The source that a study declares."""
    return OtherProfiles(study) if study.truth.profiles else ArgoSource(study)


def build_labels(
    study: Study,
    window: str | Days,
    *,
    extras: Extras = MappingProxyType({}),
    raw: bool = True,
    source: TruthSource | None = None,
    threads: bool = False,
) -> Labels:
    """Build a study's labels for one window, in one pass over its files of profiles.

    Parameters
    ----------
    study : Study
        It gives the files, the region, the depths and the rules of quality control.
    window : str or Days
        The name of one of the study's windows. Under a split by time, any first and last UTC day will do too.
    extras : mapping of str to callable, optional
        More to compute from each profile. Each function maps a batch of :class:`Levels` to an array with one row a
        profile. Its rows for the profiles that keep a label come back in ``Labels.extras``.
    raw : bool, default True
        Read the raw, unadjusted values for ``extras`` too. ``False`` spares reading them.
    source : TruthSource, optional
        Where the profiles come from, in place of the study's ``truth``.
    threads : bool, default False
        Let ``extras`` be called from several threads at once. Without ``extras``, all cores are used anyway.

    Returns
    -------
    Labels
        ``profiles``, ``depths`` and ``values``: in-situ °C or practical salinity, shape (profiles, depths), NaN where
        there is no label. It also says what was dropped, and why.

    Raises
    ------
    InputError
        If a file cannot be read, or none holds profiles.

    Examples
    --------
    >>> from subsurf_audit import load_study
    >>> from subsurf_audit.labels import build_labels
    >>> study = load_study("study.toml")
    >>> labels = build_labels(study, "test")
    >>> labels.values.shape == (len(labels.profiles), len(study.depths))
    True
    """
    source = source or truth_source(study)
    files = source.files
    found = scan(study, Selection.of(study, window), source, files, extras, raw=raw, threads=threads or not extras)
    if not found.profiles:
        kinds = ", ".join(f"{len(paths):,} {kind}" for kind, paths in found.passed_over.items())
        raise InputError(
            f"{source.key}: no file holds {study.quantity.name} profiles. "
            + f"Passed over: {kinds} (the first is {files[0]}). "
            + ("Unpack the archives. " if "archive" in found.passed_over else "")
            + source.where_to_get
        )
    profiles = join(found.profiles)
    found.profiles.clear()
    profiles["direction"] = directed(profiles)
    profiles["cycle"] = numbered(profiles)
    depths, scanned = np.array(study.depths, dtype=float), np.flatnonzero(profiles["reason"] == KEPT)
    kept, seabed = _choose(study, source, profiles, scanned, found, depths)

    rows = np.searchsorted(scanned, kept)
    values, above, below = (found.results.pop(name).view()[rows] for name in ("values", "above", "below"))
    reasons = row_reasons(values, above, below, depths > seabed[:, None])
    values[reasons != KEPT] = np.nan
    names = pd.array([shown(study, file) for file in files], dtype="str")
    dropped = np.flatnonzero(profiles["reason"] != KEPT)
    return Labels(
        profiles=_frame(profiles, kept, (*_IDENTITY, "mode", source.resample_by)).assign(
            seabed=seabed, file=names.take(profiles["file"][kept])
        ),
        depths=depths,
        values=values,
        depth_above=above,
        depth_below=below,
        row_reasons=reasons,
        dropped_profiles=_frame(profiles, dropped, _IDENTITY).assign(
            file=names.take(profiles["file"][dropped]),
            reason=pd.array(PROFILE_REASONS, dtype="str").take(profiles["reason"][dropped]),
        ),
        extras={name: found.extras.pop(name).view()[rows] for name in extras},
        files=tuple(filter(source.is_opened, files)),
        passed_over={kind: len(paths) for kind, paths in sorted(found.passed_over.items())},
        notices=(
            *source.notices({name: column[kept] for name, column in profiles.items()}, names.tolist()),
            *(_skipped(study, found.passed_over) if study.truth.profiles else ()),
            *_exclusions(study, profiles[source.resample_by], profiles["reason"]),
        ),
        resample_by=source.resample_by,
        noun=study.truth.noun,
        quantity=study.quantity,
        impossible_levels=_behind_labels(found.impossible.view(), rows, values),
    )


def _behind_labels(impossible: FloatArray, rows: IntArray, values: FloatArray) -> FloatArray:
    """Those of a scan's ``impossible`` levels that the ``values`` of its kept ``rows`` are made from."""
    row, column = pd.Index(rows).get_indexer(pd.Index(impossible[:, 0].astype(int))), impossible[:, 1].astype(int)
    used = np.flatnonzero(row >= 0)
    used = used[np.isfinite(values[row[used], column[used]])]
    return np.column_stack([row[used], impossible[used, 1:]])


def _skipped(study: Study, passed_over: Mapping[str, Sequence[Path]]) -> Iterator[str]:
    """Argo's folders always hold files of other kinds, so only among other profiles is a skipped file news."""
    for kind, paths in sorted(passed_over.items()):
        names = listed(shown(study, path) for path in paths)
        yield f"{counted(len(paths), 'file')} of truth.profiles gave no labels ({kind}): {names}."


def _exclusions(study: Study, ids: NDArray[np.str_], reasons: Codes) -> Iterator[str]:
    """A sentence for each entry of ``truth.exclude``, which also shows an id that was mistyped."""
    left_out = ids[reasons == PROFILE_REASONS.index("excluded")]
    for name, why in study.truth.exclude.items():
        extent = f"{counted((left_out == name).sum(), 'profile')} here" if name in ids else "no file has that id"
        reason = sentence(" ".join(why.split()))
        yield f"{study.truth.noun.capitalize()} {name} is excluded for every product ({extent}): {reason}"


def _choose(
    study: Study, source: TruthSource, profiles: Arrays, scanned: IntArray, found: Scan, depths: FloatArray
) -> tuple[IntArray, FloatArray]:
    """The profiles that keep a label, in order, with their seabed. The others get their ``reason``."""
    reason = profiles["reason"]
    values = found.results["values"].view()
    labelled, shallowest = np.zeros(len(reason), dtype=np.int64), np.zeros(len(reason))
    totals, has_label = np.zeros((len(reason), 2)), np.isfinite(values)
    labelled[scanned] = has_label.sum(axis=1)
    shallowest[scanned] = np.where(labelled[scanned], depths[has_label.argmax(axis=1)], np.inf)
    totals[scanned] = found.levels.view()

    best, best_of_each = best_copies(profiles, labelled, totals[:, 0].astype(np.int64), study.truth.modes)
    require_whole(profiles, best_of_each, totals, source, study.truth)
    is_copy = profiles["primary"].copy()
    is_copy[best] = False
    reason[is_copy] = PROFILE_REASONS.index("duplicate")
    reason[(reason == KEPT) & (totals[:, 0] == 0)] = PROFILE_REASONS.index("no_valid_levels")
    best = best[reason[best] == KEPT]
    seabed = np.full(len(best), np.nan)
    if study.truth.bathymetry and len(best):
        seabed = seabed_depth(study, profiles["lat"][best], profiles["lon"][best])
        reason[best[np.isnan(seabed)]] = PROFILE_REASONS.index("seabed_unknown")
    # The seabed of land is 0, and land has no label at 0 m.
    reason[best[(shallowest[best] > seabed) | (seabed <= 0)]] = PROFILE_REASONS.index("no_label")
    return best[reason[best] == KEPT], seabed[reason[best] == KEPT]


def _frame(profiles: Arrays, rows: IntArray, names: tuple[str, ...]) -> pd.DataFrame:
    columns = {name: profiles[name][rows] for name in names}
    for name, column in columns.items():
        if column.dtype.kind == "U":
            distinct, codes = np.unique(column, return_inverse=True)
            columns[name] = pd.array(distinct, dtype="str").take(codes)  # type: ignore[assignment]
    return pd.DataFrame(columns, copy=False)
