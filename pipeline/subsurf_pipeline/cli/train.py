"""``audit train``: the requirements, and then each member."""

import os
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from subsurf_pipeline.cli import add_compile, add_study, development_heading, showing_refusal

if TYPE_CHECKING:
    from subsurf_contracts.study import Study
    from subsurf_pipeline.nn.fitting import Epoch


def add_arguments(parser: ArgumentParser) -> None:
    add_study(parser)
    add_compile(parser)
    parser.add_argument(
        "--trial", action="store_true", help="train, blend and predict briefly on a few weeks, to meet any error early"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="show the evidence for each requirement")


def main(arguments: Namespace) -> int:
    from subsurf_audit.plugin.terminal import console, headline_name, say, show_gates, table
    from subsurf_contracts.loading import load_study
    from subsurf_pipeline import train
    from subsurf_pipeline.figures import curves_file
    from subsurf_pipeline.records.record import training_folder

    study, screen = load_study(arguments.study), console()
    if arguments.trial:
        return _trial(study, arguments)
    with showing_refusal("nothing was trained"):
        trained = train(
            study,
            device=arguments.device,
            compiled=arguments.compile,
            on_gates=lambda outcomes: show_gates(screen, outcomes, verbose=arguments.verbose),
            on_epoch=lambda name, epoch: say(screen, _line(name, epoch), "dim"),
        )
    if os.environ.get("RANK", "0") != "0":
        return 0
    rows = [
        (
            *(name, study.members[name].kind, "P0" if study.members[name].is_p0 else "Argo", f"{each.parameters:,}"),
            " ".join(map(str, each.epochs)),
            "" if each.stop_score is None else f"{each.stop_score:.4f} {study.members[name].stop_metric:<5}",
            "" if each.bfloat16_shift is None else f"{each.bfloat16_shift:+.5f}",
        )
        for name, each in trained.members.items()
    ]
    say(screen, development_heading(study, "stop", simulated=trained.simulated), "bold")
    headers = ("member", "kind", "lineage", "parameters", "epoch", headline_name(len(study.scored_depths)))
    screen.print(table((*headers, "in bfloat16"), rows, left=range(3)))
    if any(each.epochs for each in trained.members.values()):
        say(screen, f"The curves are drawn in {curves_file(study)}.")
    say(screen, f"Written: {training_folder(study)}. Next: audit blend {arguments.study}")
    return 0


def _trial(study: "Study", arguments: Namespace) -> int:
    from subsurf_audit.plugin.terminal import console, say, show_gates
    from subsurf_pipeline import trial

    screen = console()
    with showing_refusal("the trial stopped"):
        made = trial(
            study,
            device=arguments.device,
            compiled=arguments.compile,
            on_gates=lambda outcomes: show_gates(screen, outcomes, verbose=arguments.verbose),
        )
    say(
        screen,
        "The trial passed: each member was trained briefly, blended and sealed. It says nothing of skill.",
        "bold",
    )
    say(screen, f"Its prediction for {made.days} is in {made.path}. Next: audit train {arguments.study}")
    return 0


def _line(name: str, epoch: "Epoch") -> str:
    logged = {
        "loss": epoch.loss,
        "dense mean RMSE": epoch.dense,
        "Argo mean RMSE": epoch.argo,
        "gradient cosine": epoch.cosine,
    }
    shown = (f"{title} {value:.4f}" for title, value in logged.items() if value is not None)
    return f"{name}, epoch {epoch.number}: {', '.join(shown)}"
