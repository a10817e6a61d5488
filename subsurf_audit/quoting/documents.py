"""Reads a Markdown or LaTeX document, finds its markers, and writes updated numbers back."""

import re
import shutil
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from subsurf_audit.quoting.numbers import MEASURE
from subsurf_contracts.errors import InputError
from subsurf_manifests.atomic import replacing

_MARKDOWN, _LATEX = (".md", ".markdown", ".qmd", ".rmd"), (".tex", ".ltx")
_MAX_BYTES = 20_000_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LOOK_BACK = 80

# One pass from left to right, so that whichever of code, a comment and a marker opens first holds the others.
_MARKDOWN_SPANS = re.compile(
    r"(?P<escape>\\[`<\\])|(?<!`)(?P<ticks>`+)(?!`)(?:(?!\n[ \t\r]*(?:[\n|#]|[-*+] |\d+\. )).)+?(?<!`)(?P=ticks)(?!`)"
    r"|<!--\s*audit\s*:\s*(?P<name>.*?)\s*-->|<!--.*?-->|<(?P<tag>pre|code)\b.*?</(?P=tag)>",
    re.DOTALL | re.IGNORECASE,
)
_LATEX_SPANS = re.compile(
    r"\\begin\{(?P<block>[vV]erbatim\*?|lstlisting|minted|comment)\}.*?\\end\{(?P=block)\}"
    r"|\\(?:verb\*?|lstinline)(?P<edge>[^\sa-zA-Z{\[])[^\r\n]*?(?P=edge)"
    r"|\\audit\s*\{\s*(?P<macro>[^{}]*?)\s*\}\s*\{(?P<number>(?:[^{}]|\{[^{}]*\})*)\}"
    r"|(?P<escape>\\[%\\])|%+[ \t]*(?i:audit)[ \t]*:[ \t]*(?P<name>[^\r\n]*?)[ \t]*(?![^\r\n])|%[^\r\n]*",
    re.DOTALL,
)

_NOT_PROSE = re.compile(r"https?://\S+|doi:\S+|arXiv:\S+|\]\([^)\s]*\)|<[a-z][^<>]*>|\d+(?:\.\d+){2,}", re.IGNORECASE)
_SCORE = re.compile(r"\.\d+[ ~\u00a0]?(?:°C|K\b)|\.\d{2,}(?![\w./]\w|[\w/]| ?°[^C]| ?(?:pt|cm|em|in)\b|\\[a-z]*width)")


class Marker(NamedTuple):
    """A marker, with the stretch of the document in which its number is the last thing."""

    name: str
    start: int
    end: int
    previous_end: int
    """Where the text that no earlier marker has claimed begins."""
    is_macro: bool = False
    r"""The stretch is the second argument of ``\audit``."""


class Document:
    """A Markdown or LaTeX file.

    ``text`` keeps every byte, whatever the encoding. ``prose`` is as long, with NUL in place of code and comments.
    """

    def __init__(self, file: Path) -> None:
        self.file, self.is_latex = file, file.suffix.lower() in _LATEX
        self.text = _read(file)
        self.markers: list[Marker] = []
        self._line_starts = [line.start() for line in _LINE.finditer(self.text)]
        if self.is_latex:
            self.prose = _LATEX_SPANS.sub(self._record_and_blank, self.text)
        else:
            self.prose = _MARKDOWN_SPANS.sub(self._record_and_blank, _without_code_blocks(self.text))

    def line(self, position: int) -> int:
        """The line, counted from 1, that holds a position in the text."""
        return bisect_right(self._line_starts, position)

    def unmarked(self) -> Iterator[re.Match[str]]:
        """The numbers that look like scores and have no marker."""
        prose = list(_NOT_PROSE.sub(lambda found: _blank(found[0]), self.prose))
        for marker in self.markers:
            for last in [*MEASURE.finditer(self.prose, marker.start, marker.end)][-1:]:
                prose[last.start() : last.end()] = _blank(last[0])
        text = "".join(prose)
        return (
            found for found in MEASURE.finditer(text) if found["point"] and _SCORE.match(text, found.start("point"))
        )

    def rewrite(self, changes: Mapping[tuple[int, int], str]) -> None:
        """Replace spans of the text, and leave the file's other bytes and its permissions as they are."""
        text = self.text
        for (start, end), new in sorted(changes.items(), reverse=True):
            text = text[:start] + new + text[end:]
        with replacing(self.file) as partial:
            partial.write_bytes(text.encode(errors="surrogateescape"))
            shutil.copymode(self.file, partial)

    def _record_and_blank(self, found: re.Match[str]) -> str:
        parts, text = found.groupdict(), found.string
        previous_end = self.markers[-1].end if self.markers else 0
        if parts.get("macro") is not None:
            name, (start, end) = re.sub(r"\\(?=\W|_)", "", found["macro"]), found.span("number")
            self.markers.append(Marker(name, start, end, start, is_macro=True))
            return f"{_blank(text[found.start() : found.start('number')])}{found['number']} "
        if parts["name"] is not None:
            earliest = max(found.start() - _LOOK_BACK, previous_end)
            start = max(earliest, *(text.rfind(end, earliest, found.start()) for end in "\r\n"))
            self.markers.append(Marker(found["name"], start, found.start(), previous_end))
        return parts["escape"] or _blank(found[0])


def _read(file: Path) -> str:
    if file.suffix.lower() not in _MARKDOWN + _LATEX:
        raise InputError(f"{file} is not Markdown or LaTeX: its suffix is not one of {', '.join(_MARKDOWN + _LATEX)}.")
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise InputError(f"{file} is over {_MAX_BYTES // 10**6} MB, which is too large for a document. Split it.")
        content = file.read_bytes()
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from error
    if b"\0" in content:
        raise InputError(f"{file} is UTF-16, or is not text. Save it as UTF-8.")
    return content.decode(errors="surrogateescape")


def _without_code_blocks(text: str) -> str:
    from markdown_it import MarkdownIt

    lines = _LINE.findall(text)
    for token in MarkdownIt().disable("inline").parse(text.removeprefix("\ufeff")):
        if token.type in ("fence", "code_block") and token.map:
            lines[slice(*token.map)] = map(_blank, lines[slice(*token.map)])
    return "".join(lines)


def _blank(text: str) -> str:
    """``text`` with NUL for every character but its line ends, so that positions and line numbers stay the same."""
    return re.sub(r"[^\r\n]", "\0", text)
