"""``train``: the requirements first, and then each member."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from subsurf_audit import Outcome
from subsurf_audit.labels import Labels
from subsurf_audit.plugin.common import listed
from subsurf_audit.plugin.records import record_look, require_no_link
from subsurf_audit.training import Store, TrainingData
from subsurf_contracts.errors import InputError, file_errors
from subsurf_contracts.loading import StudyLike, load_study
from subsurf_contracts.study import Study
from subsurf_pipeline.figures import draw_curves
from subsurf_pipeline.gates import judge, unless_refused
from subsurf_pipeline.gates.sealed import BEFORE_TRAINING
from subsurf_pipeline.nn.devices import joined, process_group
from subsurf_pipeline.records import receipts, record
from subsurf_pipeline.records.ownership import clear_last_training
from subsurf_pipeline.records.record import TrainingRecord, member_folder
from subsurf_pipeline.training.preflight import Preflight
from subsurf_pipeline.training.trainer import CURVE, WINDOWS, OnEpoch, argo_windows


@file_errors()
def train(
    study: StudyLike,
    *,
    device: str | None = None,
    compiled: bool | None = None,
    on_gates: Callable[[list[Outcome]], object] = lambda _: None,
    on_epoch: OnEpoch = lambda *_: None,
) -> TrainingRecord:
    """Train every member of a study that is not trained yet, and record what each saw.

    Under ``torchrun`` the processes share each batch, and the first one writes.

    Parameters
    ----------
    study : Study, str, path or dict
        The study, as :func:`~subsurf_audit.load_study` takes it.
    device : str, optional
        A torch device, such as ``"cpu"``. By default, CUDA where there is one.
    compiled : bool, optional
        Whether to run the networks through ``torch.compile``. By default, only a U-Net with a long job on a GPU is.
    on_gates : callable, optional
        Is given the outcomes of the requirements, once all have passed.
    on_epoch : callable, optional
        Is called after each epoch of each member, to show progress.

    Returns
    -------
    TrainingRecord
        What each member saw, and the evidence of the requirements.

    Raises
    ------
    ContractError
        Unless every requirement passes. No loss has been computed by then.
    InputError
        If the study or one of its files cannot be read.

    Examples
    --------
    >>> import subsurf_pipeline as pipeline
    >>> pipeline.train("study.toml")  # doctest: +SKIP
    """
    study, processes = load_study(study), process_group(device)
    _require_declared(study)
    require_no_link(receipts.file_of(study))
    store = Store(study)
    with ExitStack() as stack:
        if processes.rank == 0:
            _claim(record.training_folder(study), stack)
        with TemporaryDirectory(prefix="subsurf-probes-") as scratch:
            preflight = Preflight(store, Path(scratch), processes, compiled=compiled)
            evidence = unless_refused(judge(BEFORE_TRAINING, preflight))
        if processes.rank == 0:
            record_look(study, "train", _looks(preflight.data.anew()))
            on_gates(evidence)
        with joined(processes):
            return _train_members(preflight, evidence, on_epoch)


def _train_members(preflight: Preflight, evidence: list[Outcome], on_epoch: OnEpoch) -> TrainingRecord:
    """Train the study's members, and write the statistics, the curves and the record."""
    study, trainer = preflight.study, preflight.trainer
    folder = trainer.folder
    trained = TrainingRecord(
        simulated=preflight.store.simulated(preflight.store.origins),
        declared=record.declared(study),
        answers=preflight.behaviour.in_prediction,
        evidence=evidence,
        statistics=trainer.statistics.digest,
        members={name: trainer.train(name, member, on_epoch)[1] for name, member in study.members.items()},
    )
    if trainer.processes.rank == 0:
        trainer.statistics.save(folder / record.STATISTICS)
        record.write(trained, folder / record.RECORD)
        curves = {
            name: member_folder(folder, name, each.key) / CURVE for name, each in trained.members.items() if each.epochs
        }
        if curves:
            draw_curves(study, curves, simulated=trained.simulated)
    return trained


def _looks(data: TrainingData) -> dict[str, Labels | None]:
    """Under a split by float, the ledger must know whose labels were used."""
    if data.study.split.by == "time":
        return dict.fromkeys(WINDOWS)
    read = {window for member in data.study.members.values() for window in argo_windows(member)}
    return {window: data[window].labels() for window in WINDOWS if window in read}


def _require_declared(study: Study) -> None:
    needed: dict[str, object] = {
        "[inputs.NAME] tables": study.inputs,
        "a [target] or a [background]": study.target or study.background,
        "truth.bathymetry": study.truth.bathymetry,
        "[members.NAME] tables": study.members,
        **{f"windows.{name}": getattr(study.windows, name) for name in WINDOWS},
    }
    if study.blend and not study.blend.weights:
        needed["windows.blend, to fit the blend on"] = study.windows.blend
    if names := [name for name, member in study.members.items() if member.is_network and member.stop_metric == "dense"]:
        needed[f'a [target] for {listed(names)} to stop on, or else stop_metric = "argo" and argo_weight = 1'] = (
            study.target
        )
    if absent := [what for what, declared in needed.items() if not declared]:
        raise InputError(f"{study.file} cannot be trained on. It needs {'; '.join(absent)}.")


def _claim(folder: Path, stack: ExitStack) -> None:
    """One training at a time, and no earlier record left to stand in for one that is refused or killed."""
    try:
        stack.enter_context(FileLock(require_no_link(folder / ".training"), timeout=0))
    except Timeout as error:
        raise InputError(f"Another training is running in {folder}. Wait for it, or set training.folder.") from error
    clear_last_training(folder)
