"""Recognises the numbers in a document that are not results: citations, figure numbers, dates, parts of names."""

import re
from collections.abc import Iterator

from subsurf_audit.quoting.units import SPACING

_ABBREVIATED_LABELS = r"fig|tab|tbl|sect?|subsec|eqn?|chap|ch|app|ref|pp?|no|vol|ver|v|alg|thm|exp|see|cf"
_LABELS = (
    r"figure|table|(?:sub)?section|paragraph|equation|formula|chapter|appendix|annex|supplement|reference|page|volume"
    r"|(?:foot|end)?note|line|item|step|part|panel|box|listing|algorithm|theorem|lemma|version|release|edition"
    r"|experiment|phase|stage|fold|epoch|cycle|wmo|[vh]skip|kern|penalty"
)
_LABEL = rf"(?:(?<![A-Za-z])(?:(?:{_ABBREVIATED_LABELS})(?P<plural>s)?\.?|(?:{_LABELS})(?P<plurals>s)?)|§§?|¶|&sect;)"
_NUMBERING = r"[ (\[]*[A-Z]?\d[\d.]*[a-z]?[)\] ]*"
_AFTER_LABEL = re.compile(rf"{_LABEL}[ (\[]*\Z", re.IGNORECASE)
# "Figs. 2, 3" goes on numbering. "In Fig. 2, 0.57" does not.
_AFTER_LABELLED_LIST = re.compile(
    rf"{_LABEL}(?:{_NUMBERING}(?:,? ?(?:and|or|to|&|[-–]+)|(?(plural),|(?(plurals),|(?!))))){{1,9}}[ (\[]*\Z",
    re.IGNORECASE,
)
MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:r?uary|ch|il|e|y|ust|t|tember|ober|ember)?"
_IN_DATE = re.compile(rf"\b{MONTH}\.? (?:\d\d?,? )?\Z")
_P_VALUE = re.compile(r"(?<![A-Za-z])[pP](?:-value)? ?(?:[<=>≤]|leq?|&lt;) ?\Z")
_IN_LINK = re.compile(r"(?:://|\bwww\.|\b(?:doi|arxiv): ?)[^\s{}|]*\Z|\]\([^\s)]*\Z|<a [^<>]*>\W*\Z", re.IGNORECASE)
_RAISED_OR_LOWERED = re.compile(r"(?:\^[{\[(]?|_\{|<su[pb]>|\\text(?:super|sub)script\{)[\d,–-]*\Z")
_END_OF_NAME = re.compile(r"(?:[A-Za-zÀ-ω][\w.]*(?:[-‐‑–/]|\\_)|[À-ω]|[#@][\w:.-]*)\Z")
_END_OF_NUMBER = re.compile(r"(?:\d[,'’·]|(?<![\w$*-])[-−–][*_${]+)\Z")
_END_OF_RANGE_OR_DATE = re.compile(r"\d(?:[-–/:]|--)\Z")

_LATEX_BRACKETS = re.compile(r"\\.|[{}\[\]]", re.DOTALL)
_COMMAND = re.compile(
    r"\\(?P<name>[A-Za-z]+)\*? ?(?:\(\w+\))?(?P<earlier>(?:\{(?:[^{}]|\{[^{}]*\})*\}|\[[^\[\]]*\])*)\Z"
)
_TYPESET_ARGUMENT = {
    **dict.fromkeys(("emph", "underline", "uline", "bm", "boldsymbol", "bf", "bfseries", "mbox", "ensuremath"), 0),
    **dict.fromkeys(("text", "textbf", "textit", "textrm", "textsf", "texttt", "textsl", "textnormal"), 0),
    **dict.fromkeys(("mathbf", "mathit", "mathrm", "mathsf", "SI", "qty", "num", "tablenum"), 0),
    **dict.fromkeys(("caption", "makecell", "shortstack", "boxed", "fbox", "hl"), 0),
    **dict.fromkeys(("textcolor", "color", "colorbox", "cellcolor", "newcommand", "providecommand"), 1),
    **dict.fromkeys(("multicolumn", "multirow"), 2),
}
"""For each LaTeX command that prints an argument as it stands, how many arguments in braces come before that one."""
_POINTS_ELSEWHERE = re.compile(r"cite|ref\Z|label|url|note|thanks|marginpar|todo", re.IGNORECASE)
_SETTING = re.compile(
    r"\{[^{}=]*\b(?:width|height|scale)=\Z|\\(?:tolerance|looseness|[a-z]*(?:penalty|badness)) ?= ?\Z"
)
_DEFINITION = re.compile(r"\\(?:def|newcommand\*?)\\(?![A-Za-z]*stretch)[A-Za-z]+\Z")


def other_meaning(before: str, number: str, gap: str, *, has_unit: bool) -> str | None:
    """What a number is, if its surroundings show that it is not a result.

    ``before`` is the text that leads up to it, and ``gap`` the text between it and its marker. ``has_unit`` says that
    the result's own unit or noun follows it.
    """
    near = before[-120:]
    words = SPACING.sub(" ", near.replace("\\S", "§"))
    is_whole = not re.search(r"\.|\A\W*0\W*,", number)  # "1,2" may be two citations, but "0,68" cannot
    # A figure's panel looks like a unit, as in "Figure 2C", and "Table 3 floats" counts nothing.
    is_measurement = has_unit and not re.match(r"[CK]|\W*[A-Za-z]{3}", gap)
    if _IN_LINK.search(near):
        return "part of a link"
    if _RAISED_OR_LOWERED.search(near):
        return "a footnote, a citation, a power or a subscript"
    if _END_OF_NUMBER.search(near):
        return "the end of a longer number"
    if (_AFTER_LABEL.search(words) and not is_measurement) or (_AFTER_LABELLED_LIST.search(words) and not has_unit):
        return "the number of a figure, table, section, equation or the like"
    if _END_OF_NAME.search(near) and not is_measurement:
        return "part of a name"
    if is_whole and not has_unit and (_IN_DATE.search(words) or _END_OF_RANGE_OR_DATE.search(near)):
        return "part of a date, a range or a fraction"
    if _SETTING.search(near) and not has_unit:
        return "a setting of the layout"
    if _P_VALUE.search(words):
        return "a p-value"
    if is_whole and (re.match(r"\\?\]", gap) or (not has_unit and re.search(r"(?<!\\)\[[\d ,;–-]*\Z", near))):
        return "a citation"
    return next(filter(None, (_as_argument(text, has_unit) for text in _openings_closed_by(before, gap))), None)


def _openings_closed_by(before: str, gap: str) -> Iterator[str]:
    """For each brace or square bracket that closes in ``gap``, the text up to and including the one that it matches."""
    open_at = []
    for bracket in _LATEX_BRACKETS.finditer(before + gap):
        if bracket[0] in ("{", "["):
            open_at.append(bracket.end())
        elif bracket[0] in ("}", "]") and open_at:
            end = open_at.pop()
            if end <= len(before) <= bracket.start():
                yield before[:end]


def _as_argument(opening: str, has_unit: bool) -> str | None:
    """What a number is, if the group that ``opening`` ends by opening does not just typeset it."""
    lead, bracket = opening[-300:-1], opening[-1]
    if lead.endswith("^"):
        return "in a footnote or a superscript"
    command = _COMMAND.search(lead)
    if command is None or _DEFINITION.search(lead):
        return "a citation or a link" if bracket == "[" and not has_unit else None
    name, position = command["name"], len(re.findall(r"\{(?:[^{}]|\{[^{}]*\})*\}", command["earlier"]))
    is_typeset = bracket == "{" and _TYPESET_ARGUMENT.get(name) == position
    if is_typeset or (has_unit and not _POINTS_ELSEWHERE.search(name)):
        return None
    return f"an argument of \\{name}"
