"""A run in a few lines, as text or HTML, for a prompt or a notebook. Its length does not grow with the study."""

from collections.abc import Iterator
from dataclasses import replace
from html import escape

from subsurf_audit.common.wording import counted, listed
from subsurf_audit.reports.tables.ranking import groups, short_ladder
from subsurf_audit.reports.tables.table import Table
from subsurf_audit.reports.verdicts import opening_lines, overall, verdict_lines
from subsurf_audit.results import wording
from subsurf_audit.results.model import Results

MOST_CHARACTERS = 1900
_LONGEST_LINE, _LONGEST_CELL = 400, 32
_TEXT_COLUMNS = ("rank", "product", "j14", "j14_interval", "as_good_as_best")
_MOST_TEXT_ROWS, _MOST_HTML_ROWS, _MOST_HTML_LINES = 7, 12, 12


def as_text(results: Results) -> str:
    """The verdict, the ranked table, and as many of the other lines as fit."""
    lines = [_clipped(results.name, 80), _clipped(wording.verdict_line(results), 200)]
    lines += [_clipped(notice, _LONGEST_LINE) for notice in results.notices[:2]]
    if table := short_ladder(results, _MOST_TEXT_ROWS):
        lines += ["", wording.headline_line(results), _clipped(table.title, 100), *_aligned(table), ""]
    rest = [*_remarks(results), *results.notices[2:], *map(_group_line, groups(results))]
    rest = [_clipped(line, _LONGEST_LINE) for line in rest if line]
    while rest and len("\n".join([*lines, rest[0]])) <= MOST_CHARACTERS:
        lines.append(rest.pop(0))
    if rest:
        lines.append(f"({counted(len(rest), 'more line')}: see the tables or the report.)")
    return "\n".join(lines).strip()


def as_html(results: Results) -> str:
    """The same, with the groups as a table. It takes the notebook's own font and colours."""
    colour = {"good": "#0f8a5f", "warn": "#b36b00", "bad": "#d0453b"}[overall(results)]
    parts = [f"<b>{_text(results.name)}</b>", f'<b style="color:{colour}">{_text(wording.verdict_line(results))}</b>']
    parts += _first([f'<span style="color:#b36b00">{_text(notice)}</span>' for notice in results.notices])
    parts += [wording.headline_line(results)] if results.scores else []
    tables = filter(None, [short_ladder(results, _MOST_HTML_ROWS), *groups(results)])
    remarks = "".join(f"<li>{line}</li>" for line in _first([*map(_text, _remarks(results))]))
    return (
        f'<div style="max-width:60em;border-left:4px solid {colour};padding-left:1em"><p>{"<br>".join(parts)}</p>'
        f"{''.join(map(_html_table, tables))}<ul>{remarks}</ul></div>"
    )


def _remarks(results: Results) -> Iterator[str]:
    """What there is to say beside the table, with the most important first."""
    yield from wording.refusal_lines(results)
    yield from (wording.claim_line(claim) for claim in results.claims or () if not claim.supported)
    verdicts = verdict_lines(results)
    yield from verdicts[:2]
    yield wording.scope_line(results)
    if results.scores:
        yield " ".join(opening_lines(results))
    if results.findings:
        yield f"Findings: {listed((f'{each.kind} in {each.product}' for each in results.findings), 3)}."
    if results.history and results.window == "test":
        yield str(results.history)
    yield from wording.departure_lines(results)
    yield from verdicts[2:]


def _group_line(table: Table) -> str:
    means = (f"{name} {mean}{f' ± {spread}' if spread else ''}" for name, _, mean, spread in table.shown())
    return f"Groups, mean ± spread: {listed(means, 5)}." if table else ""


def _aligned(table: Table) -> Iterator[str]:
    columns = table.shown_columns
    rows = [[column.title for column in columns], *table.shown()]
    cells = [
        [_clipped(row[k], _LONGEST_CELL) for row in rows] for k, each in enumerate(columns) if each.key in _TEXT_COLUMNS
    ]
    for row in zip(*([cell.ljust(max(map(len, column))) for cell in column] for column in cells), strict=True):
        yield "  ".join(row).rstrip()


def _html_table(table: Table) -> str:
    def line(tag: str, cells: list[str]) -> str:
        sides = ("right" if column.spec else "left" for column in columns)
        pairs = zip(sides, map(_text, cells), strict=True)
        return "".join(["<tr>", *(f'<{tag} style="text-align:{side}">{cell}</{tag}>' for side, cell in pairs), "</tr>"])

    columns = table.shown_columns
    body = "".join(line("td", row) for row in replace(table, rows=table.rows[:_MOST_HTML_ROWS]).shown())
    head = line("th", [column.title for column in columns])
    return (
        f"<p><b>{_text(table.title)}</b></p><table><thead>{head}</thead><tbody>{body}</tbody></table>"
        f"<p><small>{_text(table.note)}</small></p>"
    )


def _first(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_HTML_LINES
    return [*lines[:_MOST_HTML_LINES], f"… and {more} more."] if more > 0 else lines


def _text(text: str) -> str:
    """A notebook sets the text between two dollar signs as a formula, unless they lie in elements of their own."""
    return escape(wording.one_line(text)).replace("$", "<span>$</span>")


def _clipped(text: str, most: int) -> str:
    text = wording.one_line(text)
    return text if len(text) <= most else f"{text[: most - 1]}…"
