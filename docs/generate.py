"""Writes the pages that come from the code. ``make docs`` runs it, and a test fails when one is stale."""

import inspect
import json
import re
import textwrap
from operator import attrgetter
from pathlib import Path

import subsurf_audit
import subsurf_pipeline
from subsurf_audit.harness.gates import built_in
from subsurf_audit.results.model import GATES
from subsurf_contracts.study import Study

INTRODUCTION = """\
# Requirements

<!-- Written by `make docs` from the code. -->

A run gives a score only if every requirement that applies to its [study](study.md) has passed. The requirements come in
five groups, called *gates*, with a section each below. The [glossary](glossary.md) explains their terms.

Which of them apply follows from the study alone, and never from what a run finds. Many are checked once for each
product, and are then named as in `physics.units[model]`. Each ends as `passed`, `failed` or `missing`, which means that
it did not run or crashed. Those marked "declared" cannot be measured, and are taken on the study's word.

A *fault* is a known mistake. `audit drill` plants each one in a small simulated study, and shows that its requirement
refuses it, while the same study without it passes. A study can also
[add requirements of its own](study.md#requirements-of-your-own).
"""

API_INTRODUCTION = """\
# Python reference

<!-- Written by `make docs` from the docstrings. -->

The names from `blend` on are imported from `subsurf_pipeline`, and the others from `subsurf_audit`. `help()` shows the
same text. The examples run in the folder of a simulated study with a finished run, such as `audit demo DIR` leaves.
The [glossary](glossary.md) explains the terms, and [your own model](own-model.md) shows `open_data`
and `probe_model` at work.
"""
COMMANDS = {"check_claims": "claims", "draft_study": "init", "write_labels": "labels"}
COMMANDS |= {"Run.statistics": "stats", "probe_embedding": "probe", "trial": "train --trial"}
COMMANDS |= {name: name for name in ("check", "demo", "drill", "fetch", "monitor", "query", "report", "run", "seal")}
COMMANDS |= {name: name for name in ("verify", "prepare", "train", "blend", "predict")}
COLUMNS = {
    "Parameters": ("parameter", "type", "meaning"),
    "Attributes": ("attribute", "type", "meaning"),
    "Returns": ("returns", "meaning"),
    "Raises": ("raises", "when"),
}

# A protocol preset, a catalogue entry or the enclosing product can supply these, so a file need not have them.
SUPPLIED = {
    "Study": {"region", "depths"},
    "Region": {"south", "north", "west", "east"},
    "Source": {"path", "time"},
    "Input": {"time"},
    "Product": {"time", "temperature"},
    "TemperatureSource": {"time", "temperature"},
}


METHODS = ("Run.table", "Run.statistics", "Run.figure", "Study.replace")
PUBLIC = {
    name: attrgetter(name)(subsurf_audit) for name in sorted([*subsurf_audit.__all__, *METHODS], key=str.swapcase)
}
PUBLIC |= {name: getattr(subsurf_pipeline, name) for name in subsurf_pipeline.__all__}


def requirements():
    lines = [INTRODUCTION]
    for gate in GATES:
        lines += [f"## {gate.capitalize()}\n", "| id | holds that | faults that it refuses |", "|---|---|---|"]
        for each in (each for each in built_in() if each.gate == gate):
            declared = " (declared)" if each.evidence == "declared" else ""
            faults = "<br>".join(fault.title for fault in each.faults)
            lines.append(f"| `{each.id}`{declared} | {each.statement} | {faults} |")
        lines.append("")
    return "\n".join(lines)


def schema():
    whole = Study.model_json_schema()
    whole["description"] = summary(Study)  # the rest of the docstring is about Python, not about the file
    for name, table in {"Study": whole, **whole["$defs"]}.items():
        if name in SUPPLIED:
            table["required"] = [key for key in table["required"] if key not in SUPPLIED[name]]
    return json.dumps(whole, indent=1, ensure_ascii=False) + "\n"


def summary(thing):
    return inspect.getdoc(thing).partition("\n")[0]


def markdown(text):
    """A docstring's inline markup as Markdown, with its references as links."""
    return re.sub(r":(?:func|class|meth):`(?:~[\w.]*\.)?(\w+)`", lambda found: link(found[1]), text).replace("``", "`")


def link(name):
    """GitHub numbers a repeated anchor, and the class ``Run`` comes after the function ``run``."""
    if name not in PUBLIC:
        return f"`{name}`"
    is_repeat = name != name.lower() and name.lower() in PUBLIC
    return f"[`{name}`](#{name.lower().replace('.', '')}{'-1' if is_repeat else ''})"


def call(name, function):
    """A function's signature without its annotations, which the table of parameters gives in words."""
    given = (each for each in inspect.signature(function).parameters.values() if each.name != "self")
    parameters = [
        each.replace(annotation=each.empty, default=... if inspect.isfunction(each.default) else each.default)
        for each in given
    ]
    return textwrap.fill(
        f"{name}{inspect.Signature(parameters)}".replace("Ellipsis", "..."), 116, subsequent_indent="    "
    )


def section(title, body):
    """One section of a numpydoc docstring, as a table or a block of code."""
    if title == "Examples":
        return f"```pycon\n{body.strip().replace('  # doctest: +SKIP', '')}\n```"
    rows = [COLUMNS[title], ["---"] * len(COLUMNS[title])]
    for head, meaning in re.findall(r"^(\S.*)\n((?: +.*\n?)+)", body, flags=re.MULTILINE):
        names, *kind = head.split(" : ")
        shown = ", ".join(
            link(name) if name in subsurf_audit.__all__ and not kind else f"`{name}`" for name in names.split(", ")
        )
        rows.append([shown, *(kind or [""] * (len(rows[0]) - 2)), markdown(" ".join(meaning.split()))])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def api():
    index, blocks = ["| name | command | summary |", "| --- | --- | --- |"], []
    for name, thing in PUBLIC.items():
        command = f"`audit {COMMANDS[name]}`" if name in COMMANDS else ""
        index.append(f"| {link(name)} | {command} | {markdown(summary(thing))} |")
        prose, *sections = re.split(r"^(\w+)\n-{3,}\n", inspect.getdoc(thing), flags=re.MULTILINE)
        blocks.append(f"## {name}")
        if inspect.isfunction(thing):
            blocks.append(f"```text\n{call(name, thing)}\n```")
        blocks += [markdown(prose.strip()), *map(section, sections[::2], sections[1::2])]
    return "\n\n".join([API_INTRODUCTION.strip(), "\n".join(index), *blocks]) + "\n"


PAGES = {"api.md": api, "requirements.md": requirements, "study.schema.json": schema}

if __name__ == "__main__":
    for name, make in PAGES.items():
        Path(__file__).with_name(name).write_text(make(), encoding="utf-8")
