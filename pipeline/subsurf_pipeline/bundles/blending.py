"""``blend``: weights for the trained members at each depth, and the sealed bundle."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from subsurf_audit.plugin.common import FloatArray, listed, track
from subsurf_audit.plugin.records import record_look, require_no_link
from subsurf_audit.training import TrainingData, open_data
from subsurf_contracts.errors import ContractError, InputError, file_errors
from subsurf_contracts.loading import StudyLike, load_study
from subsurf_contracts.protocol import depth_key
from subsurf_contracts.study import Study
from subsurf_manifests import digest_files
from subsurf_pipeline.bundles import heatwaves
from subsurf_pipeline.bundles.bundle import trained_statistics, write_bundle
from subsurf_pipeline.bundles.held_out import HeldOut
from subsurf_pipeline.bundles.weighting import blend_weights, error_terms, minimum_variance
from subsurf_pipeline.gates import Recorded, judge, unless_refused
from subsurf_pipeline.gates.predicting import SAME_BEHAVIOUR
from subsurf_pipeline.gates.sealed import BEFORE_BLENDING
from subsurf_pipeline.gates.training import WINDOWS_APART
from subsurf_pipeline.models.members import load_member
from subsurf_pipeline.models.reconstruction import Reconstruction, equal_weights
from subsurf_pipeline.nn.devices import process_group
from subsurf_pipeline.records import record
from subsurf_pipeline.records.ownership import own_bundle
from subsurf_pipeline.records.record import InputLimits, Trained, TrainingRecord, Weights
from subsurf_pipeline.statistics import Statistics
from subsurf_pipeline.training.behaviour import Behaviour
from subsurf_pipeline.training.input_limits import fit_limits, fit_seasons, with_seasons
from subsurf_pipeline.training.trainer import Trainer, seen_labels, trained_weights

_TRAIN_FIRST = "Run `audit train` first."


@dataclass(frozen=True)
class Diagnosis:
    """The fit at one depth. The mean squared error is ``variance + squared_bias``, in °C²."""

    rows: int
    variance: float
    squared_bias: float
    minimum_variance: list[float]


@dataclass(frozen=True)
class Blended:
    """A sealed bundle and, where the weights were fitted, what the blend window showed."""

    folder: Path
    digest: str
    weights: Weights
    simulated: bool
    j14: dict[str, float] = field(default_factory=dict)
    """Each member's, rivals included, on identical rows. These are development scores."""
    blend_j14: float | None = None
    """On the very rows that chose the weights."""
    by_depth: dict[str, Diagnosis] = field(default_factory=dict)


@file_errors()
def blend(study: StudyLike, *, device: str | None = None) -> Blended:
    """Weight the members that :func:`train` left, calibrate the standard deviation, and seal the bundle.

    The weights are fitted on the blend window, read from ``blend.weights``, or equal if the study has no ``[blend]``.

    Parameters
    ----------
    study : Study, str, path or dict
        The study, as :func:`~subsurf_audit.load_study` takes it.
    device : str, optional
        A torch device, such as ``"cpu"``. By default, CUDA where there is one.

    Returns
    -------
    Blended
        The bundle's folder and digest, and the weights.

    Raises
    ------
    ContractError
        If the study has changed since the training, or a member has seen the blend window.
    InputError
        If anything but this study's own unchanged bundle is in the bundle's place.

    Examples
    --------
    >>> import subsurf_pipeline as pipeline
    >>> pipeline.blend("study.toml").digest  # doctest: +SKIP
    """
    study = load_study(study)
    own_bundle(study)  # refuses anything else before the long work
    require_no_link(record.training_folder(study))
    heatwaves.depths_to_seal(study)
    trained = record.read(TrainingRecord, record.training_folder(study) / record.RECORD, _TRAIN_FIRST)
    unless_refused(judge(BEFORE_BLENDING, Recorded(study, trained)))
    unless_refused(judge([WINDOWS_APART, SAME_BEHAVIOUR], Recorded(study, trained)))
    data, folder = open_data(study), record.training_folder(study)
    statistics, processes = Statistics.load(trained_statistics(folder, trained)), process_group(device)
    sealed: dict[str, Any] = {"blend_declared": record.blend_declared(study)}
    shown: dict[str, Any] = {}
    weights = Weights(depths=list(study.depths), weights=equal_weights(study.blended, len(study.depths)))
    if study.blend and study.blend.weights:
        file = study.file.parent / study.blend.weights
        weights, sealed["blend_file"] = _locked(study, file), digest_files([file])[file]
    alone = {name: equal_weights((name,), len(study.depths)) for name in study.members}
    models = {}
    for name, member in study.members.items():
        model = load_member(study, member, statistics, trained_weights(folder, name, trained.members[name]))
        models[name] = Reconstruction(statistics, {name: model}, alone[name], device=processes.device)
    window = data["blend" if study.blend and not study.blend.weights else "stop"]
    if window.name == "stop" and study.target:
        held_out = HeldOut.on_the_target(window, models)
    else:
        held_out = HeldOut.at_the_floats(window, labels := window.labels(), models)
        if window.name == "blend":
            weights, shown = _fitted(study, held_out)
        record_look(study, "blend", {window.name: labels})
        sealed["blend_saw"] = seen_labels(window, labels)
    spread = partial(held_out.spread, depths=data.nodes.depths, least=study.require.min_rows)
    sealed["spread"] = spread(weights.weights)
    sealed["member_spreads"] = {name: each for name in alone if (each := spread(alone[name]))}
    if study.blend and study.blend.refit:
        trainer = Trainer(data.anew(), statistics, folder, behaviour=Behaviour(study).in_training)
        sealed["members"] = trained.members | _refitted(trainer, trained)
    seasons = fit_seasons(data)
    limits = fit_limits(data, with_seasons(statistics, seasons))
    sealed["input_limits"] = InputLimits(limits=limits, seasons=seasons.digest if seasons.arrays else None)
    trained = trained.model_copy(update={**sealed, "blend_fitted_on": weights.fitted_on})
    members = {
        name: load_member(
            study, study.members[name], statistics, trained_weights(folder, name, trained.members[name].sealed)
        )
        for name in weights.weights
    }
    thresholds = _thresholds(Reconstruction(statistics, members, weights.weights, device=processes.device), data)
    digest = write_bundle(study, trained, weights, seasons, thresholds)
    return Blended(record.bundle_folder(study), digest, weights, trained.simulated, **shown)


def _thresholds(model: Reconstruction, data: TrainingData) -> bytes | None:
    """A fit window with too many holes gives none, which refuses the blend only if the study asked for them."""
    if not (depths := heatwaves.depths_to_seal(data.study)):
        return None
    try:
        return heatwaves.stored(heatwaves.baselines(model, data, depths))
    except InputError:
        if data.study.predict.heatwave_depths:
            raise
        return None


def deficit_split(spatial: float, snapshot: float, per_point: float) -> tuple[float, float]:
    """OSnet's deficit in J14, as what more information makes up, and what is left to architecture."""
    return snapshot - per_point, per_point - spatial


def _locked(study: Study, file: Path) -> Weights:
    remedy = "Give blend.weights a copy of the blend.json of a bundle with these members and depths."
    locked = record.read(Weights, file, remedy)
    if set(locked.weights) != set(study.blended) or locked.depths != list(study.depths):
        raise InputError(f"{file} weights {listed(locked.weights)} at {len(locked.depths)} depths. {remedy}")
    table = list(locked.weights.values())
    if any(len(each) != len(study.depths) for each in table) or not np.allclose(np.sum(table, axis=0), 1, atol=1e-6):
        raise InputError(f"The weights in {file} do not add up to 1 at each depth. {remedy}")
    return locked


def _refitted(trainer: Trainer, trained: TrainingRecord) -> dict[str, Trained]:
    """The record of each regression, with its second fit."""
    members = {name: member for name, member in trainer.data.study.members.items() if member.is_regression}
    return {
        name: trained.members[name].model_copy(update={"refitted": trainer.train(name, members[name], refit=True)[1]})
        for name in track(members, "Fitting again, with the stop and blend labels", total=len(members))
    }


def _fitted(study: Study, held_out: HeldOut) -> tuple[Weights, dict[str, Any]]:
    assert study.blend is not None
    depths, observed, values = np.array(study.depths), held_out.observed, held_out.members
    rows = np.isfinite(observed + sum(values.values()))
    scored, least = np.isin(depths, study.scored_depths), study.require.min_rows
    if few := [depth_key(depth) for depth in depths[scored & (rows.sum(axis=0) < least)]]:
        raise ContractError(
            f"The blend window ({study.windows.blend}) has fewer than {least} labels with a prediction at "
            f"{listed(few)} m. Lengthen it, add its Argo and input files, or remove [blend] to average the members."
        )
    prior = np.array([study.blend.prior[name] if study.blend.prior else 1.0 for name in study.blended])
    members = np.stack([values[name] for name in study.blended], axis=2)
    table, by_depth = np.tile(prior / prior.sum(), (len(depths), 1)), {}
    for k in np.flatnonzero(rows.sum(axis=0) >= least):
        errors = (members[:, k] - observed[:, k, None])[rows[:, k]]
        counted = held_out.weights[rows[:, k], None]
        table[k] = blend_weights(
            errors * np.sqrt(counted / counted.mean()), prior / prior.sum(), study.blend.shrinkage or 0
        )
        diagnosis = Diagnosis(len(errors), *error_terms(errors, table[k]), minimum_variance(errors).tolist())
        by_depth[depth_key(depths[k])] = diagnosis

    def j14(product: FloatArray) -> float:
        return float(np.sqrt(np.mean((product - observed)[:, scored] ** 2, axis=0, where=rows[:, scored])).mean())

    by_member = dict(zip(study.blended, table.T.tolist(), strict=True))
    return Weights(depths=list(study.depths), weights=by_member, fitted_on=study.windows.blend), {
        "j14": {name: j14(product) for name, product in values.items()},
        "blend_j14": j14((members * table).sum(axis=2)),
        "by_depth": by_depth,
    }
