"""``audit claims``: checks the numbers that documents quote against a run."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="DIR", help="the run's folder")
    parser.add_argument("files", metavar="FILE", nargs="*", help="Markdown or LaTeX documents")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--update", action="store_true", help="rewrite stale numbers, at the precision they have")
    action.add_argument("--list", action="store_true", help="list the short names that a marker may use, and stop")
    action.add_argument("--list-all", action="store_true", help="list every name, and stop")
    parser.epilog = (
        r"Mark a number as 0.68<!-- audit: j14 --> in Markdown. In LaTeX write \audit{j14}{0.68}, with "
        r"\newcommand{\audit}[2]{#2}, or end the line with 0.68 % audit: j14."
    )


def main(arguments: Namespace) -> int:
    from subsurf_audit.common.wording import counted
    from subsurf_audit.quoting import check_claims

    if arguments.list or arguments.list_all:
        return _list(arguments.run, every=arguments.list_all)
    check = check_claims(arguments.run, arguments.files, update=arguments.update)
    if check.ok:
        updated = f" ({len(check.updated):,} updated)" if check.updated else ""
        verdict = f"PASSED: {counted(check.checked, 'marked number')}{updated}"
        verdict += f" and {counted(len(check.supported), 'declared claim')} checked."
    else:
        verdict = f"FAILED: {counted(len(check.failures), 'problem')}."
    updates = [each._replace(message=f"updated: {each.message}") for each in check.updated]
    _print(*check.notices, *check.supported, *check.unmarked, *updates, *check.failures, verdict)
    return 0 if check.ok else 1


def _list(run: str, *, every: bool) -> int:
    from subsurf_audit.quoting import ResultNames, quotable_results

    results = quotable_results(run)
    names = ResultNames(results)
    listed = names.short | names.paths if every else names.short
    width = max(map(len, listed))
    values = {name: each.value if isinstance(each.value, int) else f"{each.value:.6f}" for name, each in listed.items()}
    _print(*results.notices, *(f"{name:<{width}}  {values[name]:>11} {listed[name].unit}".rstrip() for name in listed))
    return 0


def _print(*lines: object) -> None:
    from subsurf_audit.results.wording import one_line

    print("\n".join(map(one_line, lines)))
