"""``audit run``: the audit."""

from argparse import ArgumentParser, Namespace
from functools import partial

from subsurf_audit.cli import check


def add_arguments(parser: ArgumentParser) -> None:
    check.add_arguments(parser)
    parser.add_argument("--out", metavar="DIR", help="where the results and rows go (default: run, beside the study)")
    parser.add_argument(
        "--window", metavar="W", default="test", help="score this window; any but test is marked as not for publication"
    )
    parser.add_argument(
        "--report", metavar="FILE", action="append", default=[], help="also write this report, as `audit report` would"
    )


def main(arguments: Namespace) -> int:
    from subsurf_audit.harness.running import default_out, run

    out = arguments.out or default_out(arguments.study)
    job = partial(
        run, arguments.study, arguments.out, window=arguments.window, reports=arguments.report, keep_rows=False
    )
    return check.shown(arguments, job, written=[out, *arguments.report])
