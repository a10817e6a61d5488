"""Results on a terminal. All text goes through ``Text``, so that nothing a user typed is read as markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from subsurf_audit.cli import harmless
from subsurf_audit.results import wording
from subsurf_audit.results.model import Outcome, Results
from subsurf_audit.results.scores import Contrast, Scores

_PROSE_WIDTH = 10
"""A header, or a column of words, may be wrapped to this many characters."""


class _Unbroken(Table):
    """A table that never folds a number. Where its columns cannot fit, each row becomes a paragraph."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room = options.max_width - 2 * len(self.columns)
        headers = [cell_len(str(column.header)) for column in self.columns]
        cells = [max((cell_len(str(cell)) for cell in column.cells), default=0) for column in self.columns]
        least = [
            max(min(header, _PROSE_WIDTH), min(cell, _PROSE_WIDTH) if column.justify == "left" else cell)
            for column, header, cell in zip(self.columns, headers, cells, strict=True)
        ]
        if sum(least) > room:
            for row in zip(*(column.cells for column in self.columns), strict=True):
                named = zip(self.columns, map(str, row), strict=True)
                yield Text(", ".join(f"{column.header}: {cell}" for column, cell in named if cell) + "\n")
            return
        tight = sum(map(max, headers, cells)) > room
        for column, width in zip(self.columns, least, strict=True):
            column.width = width if tight and column.justify == "right" else None
        yield from super().__rich_console__(console, options)


def plain(text: object, style: str = "") -> Text:
    """``text`` as it stands, with control characters made harmless."""
    return Text(harmless(text), style=style)


def console() -> Console:
    """Standard output. A log gets room for whole lines."""
    screen = Console()
    return screen if screen.is_terminal else Console(width=max(screen.width, 120))


def say(screen: Console, text: object, style: str = "", *, indent: int = 0) -> None:
    """Print a paragraph: wrapped on a terminal, and as one searchable line in a log."""
    if screen.is_terminal:
        screen.print(Padding(plain(text, style), (0, 0, 0, indent), expand=False))
    else:
        screen.print(plain(" " * indent + str(text), style), soft_wrap=True)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, left: Sequence[int] = ()) -> Table:
    """A plain table. Columns are right-aligned, but for those in ``left``."""
    made = _Unbroken(box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        made.add_column(plain(header), justify="left" if index in left else "right", overflow="fold")
    for row in rows:
        made.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return made


def show_gates(screen: Console, outcomes: Sequence[Outcome], *, verbose: bool = False) -> None:
    """A line for each gate, then each cause of refusal once."""
    tick, cross = "+x" if screen.options.ascii_only else "✓✗"
    for gate, passed, counts in wording.gate_counts(outcomes):
        say(screen, f"{tick if passed else cross} {gate:<11} {counts}", "green" if passed else "bold red")
        for outcome in outcomes:
            if verbose and outcome.gate == gate and outcome.status == "passed":
                say(screen, f"{outcome.id} ({outcome.evidence}): {outcome.message}", "dim", indent=4)
    for group in wording.failures_by_cause(outcomes):
        status, names = group[0].status, ", ".join(outcome.id for outcome in group)
        screen.print()
        say(screen, f"{status}: {names}", "bold red" if status == "failed" else "yellow")
        say(screen, group[0].message, "" if status == "failed" else "dim", indent=4)
        if verbose and group[0].stack:
            screen.print(plain(group[0].stack, "dim"), soft_wrap=True)


def show(results: Results, *, verbose: bool = False) -> None:
    """The gates, then the scores if there are any, then the verdict."""
    screen = console()
    say(screen, results.name, "bold")
    say(screen, wording.scope_line(results))
    for line in [*results.notices, *wording.departure_lines(results)]:
        say(screen, line, "yellow")
    for line in wording.reading_lines(results):
        say(screen, line, "dim")
    screen.print()
    show_gates(screen, results.requirements, verbose=verbose)
    screen.print()
    if results.contrasts:
        say(screen, f"{wording.headline_line(results)} {wording.win_rule(results)}\n")
        for name, contrast in results.contrasts.items():
            _show_contrast(screen, results, name, contrast)
    elif results.scores:
        say(screen, f"{wording.headline_line(results)}\n")
        _show_alone(screen, results, results.scores[results.candidate])
    _show_beside_scores(screen, results)
    if results.history:
        say(screen, results.history, "dim")
    say(screen, wording.verdict_line(results), "bold green" if results.passed else "bold red")


def verdict(words: str) -> Text:
    """A verdict, coloured."""
    styles = {"win": "bold green", "behind": "red", "win withheld": "yellow"}
    return plain(words, styles.get(words.partition(":")[0], "dim"))


def signed(value: float | None) -> str:
    """A difference, or nothing."""
    return "" if value is None else f"{value:+.4f}"


def _show_contrast(screen: Console, results: Results, name: str, contrast: Contrast) -> None:
    ours, theirs = contrast.candidate, contrast.comparator
    scored = [(f"{key} m", key, contrast.rows_by_depth[key], rmse, theirs.rmse[key]) for key, rmse in ours.rmse.items()]
    rows = [
        (
            *(title, f"{count:,}", f"{candidate:.4f}", f"{comparator:.4f}"),
            *(signed(contrast.difference.get(member)), signed(contrast.lower_bound.get(member))),
            verdict(contrast.verdict(member)),
        )
        for title, member, count, candidate, comparator in [
            *scored,
            (wording.headline(results), "j14", contrast.rows, ours.j14, theirs.j14),
        ]
    ]
    label = wording.product_label(results, name)
    say(screen, f"{results.candidate} against {label}: RMSE in °C on identical rows", "bold")
    made = table(("depth", "rows", results.candidate, name, "margin", "lower bound", "verdict"), rows, left=[6])
    made.rows[-1].style = "bold"
    screen.print(made)
    screen.print()


def _show_alone(screen: Console, results: Results, scores: Scores) -> None:
    rows = [
        (
            f"{key} m",
            f"{scores.rows_by_depth[key]:,}",
            f"{rmse:.4f}",
            signed(scores.bias[key]),
            signed(scores.correlation.get(key)),
        )
        for key, rmse in scores.rmse.items()
    ]
    rows.append((wording.headline(results), f"{scores.rows:,}", f"{scores.j14:.4f}", "", ""))
    say(screen, f"{wording.product_label(results, results.candidate)}: errors in °C", "bold")
    screen.print(table(("depth", "rows", "RMSE", "bias", "correlation"), rows))
    screen.print()


def _show_beside_scores(screen: Console, results: Results) -> None:
    lines = [(wording.claim_line(claim), "green" if claim.supported else "bold red") for claim in results.claims or ()]
    lines += [(line, "") for line in [*wording.window_lines(results), *wording.robustness_lines(results)]]
    lines += [(str(results.revision), "")] if results.revision else []
    lines += [(wording.finding_line(finding), "yellow") for finding in results.findings]
    for text, style in lines:
        say(screen, text, style)
    if lines:
        screen.print()
