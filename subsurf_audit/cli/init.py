"""``audit init``: draft a study from data files."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subsurf_audit.drafting import Question

_MOST_UNUSED = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="products, Argo, bathymetry and surface fields: files or folders"
    )
    parser.add_argument("--out", metavar="STUDY", default="study.toml", help="a new file (default: study.toml)")
    parser.add_argument("--no-input", action="store_true", help="ask nothing, and mark what the files cannot tell")
    parser.add_argument(
        "--train",
        action=BooleanOptionalAction,
        help="also draft a model's inputs, target and members (default: if there are files of surface fields)",
    )


def main(arguments: Namespace) -> int:
    from subsurf_audit.drafting import draft_study

    on_terminal = not arguments.no_input and sys.stdin.isatty() and sys.stdout.isatty()
    draft = draft_study(arguments.files, arguments.out, ask=_ask if on_terminal else None, train=arguments.train)
    for reason in list(draft.unused.values())[:_MOST_UNUSED]:
        print(f"Not used: {reason}")
    if len(draft.unused) > _MOST_UNUSED:
        print(f"Not used: {len(draft.unused) - _MOST_UNUSED:,} more files.")
    for path, columns in draft.unused_columns.items():
        print(f"Not used in {path.name}: {', '.join(map(repr, columns))}. To score one, make it a product's variable.")
    print(f"Wrote {draft.path}.")
    if draft.unanswered:
        print("It will not load until you fill in the keys marked TODO:", *draft.unanswered, sep="\n  ")
    if draft.guessed:
        tables = dict.fromkeys(key.partition(".")[0] for key in draft.guessed)
        print(f"It trains a model. Check the values marked GUESS, in: {', '.join(tables)}.")
    print(f"Next: audit train {draft.path} --trial" if draft.guessed else f"Next: audit check {draft.path}")
    return 0


def _ask(question: "Question") -> str:
    print(question.problem or f"\n{question.text}")
    choices = f" ({', '.join(question.choices)})" if question.choices else ""
    try:
        return input(f"{question.key}{choices}, or Enter to leave it: ")
    except EOFError:
        return ""
