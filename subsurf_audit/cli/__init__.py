"""The ``audit`` command.

Each command is a module with ``add_arguments(parser)`` and ``main(arguments) -> exit status``. Only the module of the
command that was asked for is imported.
"""

import argparse
import gc
import os
import re
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from subsurf_audit.common import progress
from subsurf_audit.harness import plugins
from subsurf_contracts.errors import ContractError, InputError, file_errors

_COMMANDS = {
    "run": "score a study's products, if every requirement passes",
    "check": "run the gates alone, without a look at the scores",
    "report": "render a run as HTML, Markdown, JUnit XML, tables or figures",
    "stats": "give a run's error statistics by depth, place, time or float",
    "query": "run read-only SQL on a run's rows",
    "claims": "check the numbers quoted in documents against a run",
    "labels": "write the floats' values at a study's depths as Parquet",
    "monitor": "score issued fields as the floats report, and tell when skill has fallen",
    "seal": "record the digests of a bundle's files",
    "verify": "check a bundle against its recorded digests",
    "init": "draft a study from data files",
    "fetch": "download the Argo files that a study needs",
    "drill": "plant each known fault and show what catches it",
    "demo": "write a simulated study and audit it",
}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The exit status is 0 for passed, 1 for refused and 2 for could not run."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        arguments = _parser(words[0] if words else "").parse_args(words)
        with progress.showing(), file_errors():
            return int(arguments.main(arguments) or 0)
    except ContractError as error:
        print(harmless(f"Refused: {error}"), file=sys.stderr)
        return 1
    except InputError as error:
        print(harmless(f"Error: {error}"), file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130


def script() -> int:
    """:func:`main` as a whole process. Collecting the libraries' objects as they load, and at exit, frees nothing."""
    gc.set_threshold(100_000)
    # A cancelled job then tidies up as Ctrl-C does: its scratch folder holds values that no gate has passed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = main()
    except Exception:  # Python's own status for a crash is 1, which here would say "refused"
        sys.excepthook(*sys.exc_info())
        status = 2
    gc.freeze()
    return status


def harmless(text: object) -> str:
    """``text`` without the control characters that a terminal would act on."""
    return _CONTROL.sub("?", str(text))


def _parser(asked: str) -> argparse.ArgumentParser:
    commands = {name: plugins.Command(summary, f"{__name__}.{name}") for name, summary in _COMMANDS.items()}
    if asked not in commands:
        for plugin in plugins.installed().values():
            commands |= {name: command for name, command in plugin.commands.items() if name not in _COMMANDS}
    parser = argparse.ArgumentParser(
        prog="audit",
        description="Score the ocean below the surface against Argo. No number comes out unless every check passes.",
        epilog="Exit status: 0 passed, 1 refused, 2 could not run.",
    )
    if asked == "--version":
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=f"subsurf-audit {version('subsurf-audit')}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (summary, module) in commands.items():
        subparser = subparsers.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == asked:
            command = import_module(module)
            command.add_arguments(subparser)
            subparser.set_defaults(main=command.main)
    return parser
