"""The pipeline's commands."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subsurf_contracts.study import Study


def add_compile(parser: ArgumentParser) -> None:
    """The options ``--compile`` and ``--no-compile``."""
    parser.add_argument(
        "--compile", action=BooleanOptionalAction, help="compile each network first (default: for a long job on a GPU)"
    )


def add_study(parser: ArgumentParser, *, device: bool = True, meaning: str = "the study's TOML file") -> None:
    """The arguments that the commands share."""
    parser.add_argument("study", metavar="STUDY", help=meaning)
    if device:
        parser.add_argument("--device", help="cpu, cuda or cuda:N (default: cuda where there is one)")


@contextmanager
def showing_refusal(consequence: str) -> Iterator[None]:
    """Show a refusal gate by gate, as ``audit run`` would."""
    from subsurf_audit.plugin.terminal import console, show_gates
    from subsurf_contracts.errors import ContractError
    from subsurf_pipeline.gates import Refusal

    try:
        yield
    except Refusal as refusal:
        show_gates(console(), refusal.outcomes)
        failed = sum(outcome.status != "passed" for outcome in refusal.outcomes)
        raise ContractError(
            f"{failed} of {len(refusal.outcomes)} requirements did not pass, so {consequence}."
        ) from None


def development_heading(study: "Study", window: str, *, simulated: bool) -> str:
    """The line above a table of scores on a window other than the test window."""
    from subsurf_audit.plugin.terminal import headline_name

    where = f"On the {window} window, simulated" if simulated else f"On the {window} window"
    return f"\n{where}: {headline_name(len(study.scored_depths), explained=True)} in °C, not for publication"
