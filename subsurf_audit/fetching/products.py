"""The commands that download a study's catalogue products. Their providers want an account, so they are not run."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from pathlib import Path

from subsurf_audit.common.steps import Steps
from subsurf_audit.fetching.placing import names_a_file, split_at_wildcard
from subsurf_contracts import catalogue
from subsurf_contracts.base import Days, StudyTable
from subsurf_contracts.loading import StudyLike, load_study
from subsurf_contracts.sources import Source
from subsurf_contracts.study import Study

_ANALYSIS_MARGIN = timedelta(days=12)


def download_commands(study: StudyLike) -> dict[str, str]:
    """Write the shell commands that download a study's catalogue products. They are not run.

    Parameters
    ----------
    study : Study, str or path
        The study, or its file.

    Returns
    -------
    dict of str to str
        The provider's command for the study's region, days and depths, by the source's key, such as ``inputs.sst``.
        Sources with no ``product``, or whose provider has no download tool, are left out. So are days that a product
        does not have, which :func:`absent_days` names.

    Raises
    ------
    InputError
        If the study cannot be read or is not valid.
    """
    study = load_study(study)
    commands = {
        key: catalogue.download_command(
            source.product, study.region, _days(study, key, source), study.depths, _folder(study, source)
        )
        for key, source in _sources(study)
        if source.product
    }
    return {key: command for key, command in commands.items() if command}


def absent_days(study: StudyLike) -> dict[str, str]:
    """Say which of the days that a study needs its catalogue products do not have.

    Parameters
    ----------
    study : Study, str or path
        The study, or its file.

    Returns
    -------
    dict of str to str
        By the source's key, the days that it lacks and any other stream of the product that has them.

    Raises
    ------
    InputError
        If the study cannot be read or is not valid.
    """
    study = load_study(study)
    absent = {
        key: catalogue.absent_days(source.product, _days(study, key, source))
        for key, source in _sources(study)
        if source.product
    }
    return {key: sentences for key, sentences in absent.items() if sentences}


def _sources(value: object, key: str = "") -> Iterator[tuple[str, Source]]:
    if isinstance(value, Source):
        yield key, value
    if isinstance(value, StudyTable | Mapping):
        for name, inner in dict(value).items():
            yield from _sources(inner, f"{key}.{name}".lstrip("."))


def _days(study: Study, key: str, source: Source) -> Days:
    """Products are scored after the fit window; inputs need their history before the first day."""
    windows = study.windows.declared()
    if key.startswith("products."):
        windows.pop("fit", None)
    margin = _ANALYSIS_MARGIN if source.time == "analysis" else timedelta()
    first, last = min(days.first for days in windows.values()), max(days.last for days in windows.values())
    if key.startswith("inputs."):
        return Days(Steps.of(study).step(first, 1 - study.training.history).first, last + margin)
    return Days(first - margin, last + margin)


def _folder(study: Study, source: Source) -> Path:
    fixed, _ = split_at_wildcard(study, source.path[0])
    return fixed.parent if names_a_file(fixed) else fixed
