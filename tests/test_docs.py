import ast
import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from support.training import days, grid, write_study

import subsurf_audit

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The Python blocks by page and number, as "grids.md-2". Blank lines come first, so errors name the page's line.
BLOCKS = {
    f"{page.name}-{number}": ast.parse("\n" * found.string.count("\n", 0, found.start(1)) + found[1])
    for page in PAGES
    for number, found in enumerate(re.finditer(r"^```python\n(.*?)^```", page.read_text(), flags=re.M | re.S), 1)
}
IMPORTS_ONLY = {
    "fetch.md-1": "needs a network",
    "grids.md-2": "needs a cluster",
    "pipeline.md-1": "is run with the pipeline's tests",
}


def test_the_readme_s_figures_are_the_demo_s(audit, tmp_path):
    demo = audit("demo", tmp_path)
    assert demo.code == 0
    assert "Simulated data" in demo.out
    assert "Simulated data" in (tmp_path / "run/report.html").read_text()
    checked = audit("claims", tmp_path / "run", ROOT / "README.md")
    assert checked.code == 0, checked.text


def test_the_pages_that_come_from_the_code_are_current():
    for name, make in runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"].items():
        assert (ROOT / "docs" / name).read_text() == make(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / (target or page.name)
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), flags=re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in anchors or anchors.count(anchor.removesuffix("-1")) > 1


def test_every_public_name_is_there_and_documented():
    assert [name for name in subsurf_audit.__all__ if not getattr(subsurf_audit, name).__doc__] == []


def with_a_run(small):
    subsurf_audit.run(small.study)
    (small / "README.md").write_text("The candidate's J14 is 9.99 °C<!-- audit: climatology.j14 -->.\n", "utf-8")


def with_a_bundle(small):
    (small / "products").rename(small / "bundle")


def with_files_but_no_study(small):
    small.study.unlink()
    (small / "products").rename(small / "predictions")
    (small / "bathymetry.nc").rename(small / "gebco.nc")


def with_another_name(small):
    small.study.rename(small / "atlas.toml")


def with_a_grid(small):
    axes = {"time": days("2023-05-31", "2023-06-02"), "depth": [0, 200], "lat": [12, 13], "lon": [88, 89]}
    field = xr.DataArray(np.full((3, 2, 2, 2), 30.0), axes, name="temperature")
    (field - field["depth"] / 10).rename("temperature").to_netcdf(small / "mine.nc")


def with_a_table(small):
    (small / "predictions.csv").write_text(
        "wmo,cycle,pred_5m,pred_10m,true_5m,true_10m\n9900001,1,28.4,28.3,28.2,28.1\n"
    )


def with_training_data(small):
    time, depth = days("2019-12-01", "2020-03-31"), np.array([0.0, 50, 100])
    level = np.random.default_rng(0).normal(0, 0.1, (len(time), 1, 1))
    windows = {
        "fit": ["2020-01-01", "2020-01-31"],
        "stop": ["2020-02-01", "2020-02-29"],
        "test": ["2020-03-01", "2020-03-31"],
    }
    shutil.rmtree(small.study.parent)
    small.study.parent.mkdir()
    target = grid(20 + level[:, None] * depth[:, None, None] / 10, time, depth=depth)
    write_study(small.study.parent, {"windows": windows}, sea_level=grid(level, time, units="m"), target=target)


def with_a_warm_week(small):
    sst = xr.DataArray(np.full(len(time := days("1993-01-01", "2023-12-31")), 28.0), {"time": time})
    sst.loc["2023-06-01":"2023-06-07"] = 30
    return {"sst": sst}


# What a block takes for granted, beyond the small simulated study. A function may return the variables that it needs.
SETTINGS = {
    "bundles.md-1": with_a_bundle,
    "drafting.md-1": with_files_but_no_study,
    "claims.md-1": with_a_run,
    "findings.md-1": with_another_name,
    "grids.md-1": with_a_grid,
    "matchup-tables.md-1": with_a_table,
    "own-model.md-1": with_training_data,
    "physics.md-2": with_a_warm_week,
    "reports.md-1": with_a_run,
}
# What must then be true of its variables, where it could run to its end and still do nothing.
EXPECTED = {
    "bundles.md-1": lambda names: names["result"].ok,
    "drafting.md-1": lambda names: "windows.test" in names["draft"].unanswered,
    "claims.md-1": lambda names: len(names["check"].failures) == 1,
    "grids.md-1": lambda names: np.allclose(names["found"].values, [[29.5, 20]]),
    "matchup-tables.md-1": lambda names: (names["table"].layout, names["table"].values) == ("wide", ("pred",)),
    "physics.md-2": lambda names: (names["events"]["category"] > 0).sum() == 7,
    "python.md-1": lambda names: "j14" in names["results"].all_contrasts["trees"]["climatology"].upper_bound,
    "python.md-2": lambda names: names["results"].history.locked_before_first_look,
    "runs.md-1": lambda names: set(names["rows"]["depth"]) == {100},
}


def test_the_lists_name_only_blocks_that_exist():
    assert {*IMPORTS_ONLY, *SETTINGS, *EXPECTED} <= set(BLOCKS)


@pytest.mark.parametrize("block", [block for block in BLOCKS if block not in IMPORTS_ONLY])
def test_the_python_in_the_manual_runs(block, small, monkeypatch):
    names = (SETTINGS[block](small) if block in SETTINGS else None) or {}
    monkeypatch.chdir(small.study.parent)
    exec(compile(BLOCKS[block], block, "exec"), names)
    if block in EXPECTED:
        assert EXPECTED[block](names)


@pytest.mark.parametrize("block", IMPORTS_ONLY)
def test_the_python_that_cannot_run_here_imports_what_exists(block):
    imports = [each for each in BLOCKS[block].body if isinstance(each, ast.Import | ast.ImportFrom)]
    assert imports
    if "import torch" in map(ast.unparse, imports):
        pytest.importorskip("torch")
    compile(BLOCKS[block], block, "exec")
    exec(compile(ast.Module(imports, []), block, "exec"), {})
