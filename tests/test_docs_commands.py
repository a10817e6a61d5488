"""The manual's commands and studies work as they are written. All data here is simulated."""

import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from subsurf_audit import cli, drafting, load_study
from subsurf_contracts.base import merge

ROOT = Path(__file__).parent.parent
PAGES = {page.name: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], flags=re.M | re.S)


def commands(block):
    """Its lines, with those that continue a command joined to it."""
    return re.sub(r"\\?\n +", " ", block).splitlines()


def words(command):
    """What follows ``audit``, up to any other command on the line."""
    return shlex.split(re.split(r" (?:&&|\|\|?|>) ", command)[0], comments=True)[1:]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")])
def test_every_command_has_options_that_exist(page):
    for command in (line for block in blocks(page, "sh") for line in commands(block) if line.startswith("audit ")):
        assert cli._parser(words(command)[0]).parse_args(words(command)).main, command


def test_the_tutorial_leads_from_files_to_a_true_number(small, audit, monkeypatch):
    (mine := small / "mine").mkdir()
    for name in ("argo", "bathymetry.nc", "products/model.nc", "products/climatology.nc"):
        shutil.move(small / name, mine)
    monkeypatch.chdir(mine)
    answers = dict(re.findall(r"^\| `(\S+)` \|.*\| `(.*)` \|$", PAGES["tutorial.md"], flags=re.M))
    answers["windows.test"] = "[2024-01-01, 2024-01-30]"  # this study is shorter than the demo's
    asked = []

    def ask(question):
        asked.append(question.key)
        return answers[question.key]

    _, init, *others = blocks("tutorial.md", "sh")
    drafting.draft_study(words(init)[1:], "study.toml", ask=ask)
    assert asked == list(answers)
    for command in commands("".join(others)):
        if command.startswith("audit "):
            assert (done := audit(*words(command))).code == 0, done.text
        else:
            subprocess.run(command, shell=True, check=True)
    j14 = re.search(r"J14 is (\S+) °C", (mine / "abstract.md").read_text(encoding="utf-8"))[1]
    assert 0.3 < float(j14) < 0.9


@pytest.mark.parametrize("page", ["argo.md", "runs.md", "statistics.md"])
def test_the_commands_of_a_page_run(page, small, audit, monkeypatch):
    monkeypatch.chdir(small.study.parent)
    days = {"windows.stop": ["2024-01-01", "2024-01-10"], "windows.test": ["2024-01-11", "2024-01-30"]}
    small.set(days | {"statistics.resamples": 200, "products.reanalysis": None})
    if page == "statistics.md":
        audit("run", "study.toml")
    for command in commands("".join(blocks(page, "sh"))):
        assert (done := audit(*words(command))).code == 0, done.text


NOT_STUDIES = ("plugins.md", "production.md")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml") and page not in NOT_STUDIES])
def test_every_part_of_a_study_is_valid(page, tmp_path):
    """Each is laid over the whole study that opens study.md, with what it takes for granted."""
    whole = tomllib.loads(blocks("study.md", "toml")[0])
    usual = {"role": "comparator", "path": "a.nc", "temperature": "in_situ", "time": "daily"}
    for part in map(tomllib.loads, blocks(page, "toml")):
        named = {*part.get("products", ()), "shipped"} - {*whole["products"], "persistence"}
        granted = {"products": dict.fromkeys(named, usual)}
        if "profiles" in part.get("truth", ()):
            granted["truth"] = {"argo": None}
        assert load_study(merge(merge(whole, granted), part), folder=tmp_path).products
