"""``predict``: a verified bundle's temperature for some days, from the surface fields alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from math import prod
from os import PathLike
from pathlib import Path

import xarray as xr

from subsurf_audit import Outcome
from subsurf_audit.plugin.common import track
from subsurf_audit.training import TARGET, Store, TrainingData
from subsurf_contracts.base import Days
from subsurf_contracts.errors import ContractError, InputError, file_errors
from subsurf_contracts.loading import StudyLike, load_study
from subsurf_contracts.study import Study
from subsurf_pipeline.bundles.bundle import Bundle
from subsurf_pipeline.disclosures import disclosures
from subsurf_pipeline.figures import draw_maps, require_picture
from subsurf_pipeline.gates import judge, unless_refused
from subsurf_pipeline.gates.inputs import REQUIREMENTS as OF_THE_INPUTS
from subsurf_pipeline.gates.issuing import OTHER_FEEDS, POSSIBLE, Water
from subsurf_pipeline.gates.predicting import EXPERIMENTS
from subsurf_pipeline.models.spread import standard_deviation
from subsurf_pipeline.nn.compiling import worth_compiling
from subsurf_pipeline.nn.devices import CPU, process_group
from subsurf_pipeline.nn.networks import EMBEDDING
from subsurf_pipeline.prediction import conventions
from subsurf_pipeline.prediction.days import issuable
from subsurf_pipeline.prediction.embedding import embedding_of, spatial_member
from subsurf_pipeline.prediction.feeds import Deployed, deploy
from subsurf_pipeline.prediction.hazards import HazardFields
from subsurf_pipeline.prediction.inputs import InputsUsed, unreadable_files
from subsurf_pipeline.prediction.writing import require_replaceable, written
from subsurf_pipeline.records import receipts, record
from subsurf_pipeline.records.receipts import Receipt
from subsurf_pipeline.training.miniature import SealedMiniature


@dataclass(frozen=True)
class Predicted:
    """A file that was written."""

    path: Path
    days: Days
    bundle: str
    """The digest of the bundle that it came from."""
    simulated: bool
    notices: tuple[str, ...] = ()
    """What its reader must know: of the model, and of inputs that were late, unreadable or from another feed."""
    maps: Path | None = None


@file_errors()
def predict(
    study: StudyLike,
    out: str | PathLike[str] | None = None,
    *,
    inputs: str | PathLike[str] | None = None,
    expect: str | None = None,
    days: str | date | tuple[date, date] = "test",
    member: str | None = None,
    embedding: bool = False,
    hazards: Sequence[str] = (),
    heatwave_depth: float | None = None,
    maps: str | PathLike[str] | None = None,
    today: date | None = None,
    device: str | None = None,
    compiled: bool | None = None,
) -> Predicted:
    """Write a verified bundle's temperature, if its inputs and its values pass their gates.

    Parameters
    ----------
    study : Study, str or path
        The study or, with ``inputs``, a bundle's folder.
    out : str or path, optional
        NetCDF, or Zarr if its name ends in ``.zarr``. ``{day}`` in it stands for the last day. By default the blend's
        test window goes to the candidate's path.
    inputs : str or path, optional
        A TOML file that says where each of the bundle's inputs is, and which are other feeds.
    expect : str, optional
        The digest that the bundle must have.
    days : str, date or pair of dates, default "test"
        A window's name, ``"latest"``, a day, or the first and last day. With ``inputs``, anything but ``"test"``.
    member : str, optional
        One member in place of the blend.
    embedding : bool, default False
        Adds a U-Net's embedding and its readout.
    hazards : sequence of str
        Adds ``d26``, ``d20``, ``heat_potential``, ``isothermal_layer`` or ``heatwave``.
    heatwave_depth : float, optional
        In metres. By default, the top depth.
    maps : str or path, optional
        A picture of the last day.
    today : date, optional
        The day of issue. By default, today in UTC.
    device, compiled
        As for :func:`train`.

    Returns
    -------
    Predicted
        The file, its days, the bundle's digest, and notices for its reader.

    Raises
    ------
    ContractError
        If the bundle does not verify, a day is not released yet or lacks its history, or a requirement fails.
    InputError
        If a file cannot be read, or something that this did not write is at ``out``.

    Examples
    --------
    >>> from subsurf_pipeline import predict
    >>> predict("bundle", "issued/{day}.nc", inputs="inputs.toml", days="latest").path  # doctest: +SKIP
    """
    deployed = _deployed(study, inputs, expect)
    bundle, study = deployed.bundle, deployed.bundle.study
    if inputs is not None and days == "test":
        raise InputError("Say which days to predict from the bundle: --latest, --days DAY, or --days FIRST LAST.")
    is_usual = days == "test" and member is None
    path = _candidate_path(study, is_usual=is_usual) if out is None else Path(out)
    store = Store(study, skip_unreadable=True)
    with _naming_unreadable_files(store):
        span, recent = issuable(store, days, today or datetime.now(UTC).date())
    require_replaceable(study, path := _dated(path, span))
    if picture := None if maps is None else _dated(Path(maps), span):
        require_picture(study, picture)
    data, processor = TrainingData(store), process_group(device).device
    if compiled is None:
        compiled = worth_compiling("prediction", processor, days=data.steps.count(span), cells=prod(data.nodes.shape))
    model = bundle.load(member, processor, compiled=compiled)
    simulated = bundle.record.simulated or store.simulated(data.inputs)
    embedded = spatial_member(bundle, member) if embedding else None
    thresholds = bundle.folder / record.HEATWAVES if bundle.record.heatwaves and member is None else None
    extras = HazardFields(model, data, span, hazards, heatwave_depth, thresholds)
    store.needed = data.steps.with_lead(extras.days, study.training.history - 1)
    used = InputsUsed(store, model.statistics, bundle.record.input_limits, extras.days)
    feeds = deployed.feeds(store, model.statistics)
    vetted = unless_refused([*recent, *judge(OF_THE_INPUTS, used.measured), *judge([OTHER_FEEDS], feeds)])
    notices = [*(f"{feed}." for feed in feeds.others), *used.notices(span)]
    attrs = conventions.attributes(bundle, member, model.in_bfloat16, simulated=simulated)
    spread = (bundle.record.member_spreads or {}).get(member) if member else bundle.record.spread
    last: list[xr.Dataset] = []
    possible: list[Outcome] = []

    def runs() -> Iterator[xr.Dataset]:
        pieces, nodes = model.runs(data, span, EMBEDDING * embedding), data.nodes
        for run in track(pieces, "Predicting", total=len(pieces)):
            features = model.features(data, run)
            with _naming_unreadable_files(store):
                used.require_cover(features)
                celsius = model.temperature(features)
            water = Water(study, celsius, features.starts, nodes.lat, nodes.lon, model.statistics.wet)
            possible[:] = unless_refused(judge([POSSIBLE], water))
            fields = conventions.temperature(celsius, nodes, run)
            if spread:
                climatology = model.statistics.climatology(TARGET, features.day_of_year)
                deviation = standard_deviation(spread, climatology, nodes.depths)
                fields = conventions.with_deviation(fields, deviation, spread)
            fields.update(extras.of(fields["temperature"]))
            last[:] = [fields.isel(time=-1)]
            if embedded:
                fields = fields.merge(embedding_of(bundle, model, embedded, features))
            if comment := " ".join([*notices, *unreadable_files(store)]):  # a heatwave's threshold reads more files
                attrs["inputs_comment"] = comment
            yield conventions.described(fields.assign(used.ages(run))).assign_attrs(attrs)

    with written(runs(), path, record.training_folder(study) / "predicting") as partial:
        # Only now, so that a lacking input is reported as such, and not as an experiment that shows nothing.
        experiments = unless_refused(judge(EXPERIMENTS, SealedMiniature(bundle.load(member, CPU), store, span.first)))
        require_replaceable(study, path)  # again, since a file may have been saved there meanwhile
        evidence = (*bundle.evidence, *vetted, *possible, *experiments)
        receipt = Receipt(digest=receipts.digest(partial), bundle=bundle.digest, member=member, evidence=evidence)
        receipts.add(study, receipt)
    if picture:
        draw_maps(study, conventions.maps_of(last[0]), picture, title=f"{attrs['title']}, {span.last}")
    notices = [*disclosures(study), *notices, *unreadable_files(store)]
    return Predicted(path, span, bundle.digest, simulated, tuple(notices), picture)


def _dated(path: Path, days: Days) -> Path:
    return Path(str(path).replace("{day}", str(days.last)))


def _candidate_path(study: Study, *, is_usual: bool) -> Path:
    """That of the only candidate or, among several, of the one named ``blend``."""
    names = [name for name in study.candidates if name == "blend" or len(study.candidates) == 1]
    paths = study.products[names[0]].path if names and is_usual else ()
    if len(paths) != 1 or set(paths[0]) & set("*?["):
        raise InputError(
            "Name the file to write with --out: only the blend's test window goes to the candidate's path or, "
            "among several candidates, to that of the one named blend."
        )
    return study.file.parent / Path(paths[0]).expanduser()


def _deployed(source: StudyLike, inputs: str | PathLike[str] | None, expect: str | None) -> Deployed:
    is_bundle = isinstance(source, str | PathLike) and Path(source).is_dir()
    if inputs is not None and isinstance(source, str | PathLike) and not Path(source).is_file():
        return deploy(Path(source), Path(inputs), expect)
    if is_bundle or inputs is not None:
        raise InputError("Give a study, or else a bundle's folder with --inputs FILE, which says where its feeds are.")
    study = load_study(source)
    if expect is not None:
        record.verified(record.bundle_folder(study), expect)
    return Deployed(Bundle.open(study))


@contextmanager
def _naming_unreadable_files(store: Store) -> Iterator[None]:
    """A file that was passed over may be why a history is incomplete."""
    try:
        yield
    except ContractError as error:
        if passed_over := unreadable_files(store):
            raise ContractError(" ".join([str(error), *passed_over])) from error
        raise
