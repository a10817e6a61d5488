"""Only what we wrote, and nobody has edited, is ever replaced; and nothing is written through a link."""

import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest
from PIL import Image

import subsurf_audit
from subsurf_audit.results.store import reading

REPORTS = ["r.html", "r.md", "r.xml", "r.tex", "r.csv", "r.png", "r.svg", "r.pdf"]


def test_our_reports_are_replaced_even_without_their_run_and_edited_ones_are_not(small, audit):
    files = [small / name for name in REPORTS]
    subsurf_audit.run(small.study, reports=files)
    shutil.rmtree(small / "run")
    subsurf_audit.run(small.set({"name": "Renamed"}), reports=files)
    assert "Renamed" in (small / "r.md").read_text()
    Image.open(small / "r.png").verify()
    for file in files:
        file.write_bytes(edited := b" " + file.read_bytes())
        done = audit("report", small / "run", "--to", file)
        assert (done.code, file.read_bytes()) == (2, edited)
        assert "left alone" in done.err


def test_a_pattern_leaves_the_authors_own_files_alone(small, audit):
    subsurf_audit.run(small.study)
    (small / "revision.tex").write_text("prose")
    assert audit("report", small / "run", "--to", small / "{name}.tex").code == 0
    (small / "contrasts.tex").write_text("prose")
    assert audit("report", small / "run", "--to", small / "{name}.tex").code == 2
    assert {(small / name).read_text() for name in ("revision.tex", "contrasts.tex")} == {"prose"}


@pytest.mark.parametrize(
    "name", ["study.ledger.jsonl", "study.lock", "run", "run/r.md", "run/results.json", "run/.previous", "run/store"]
)
def test_nothing_is_written_through_a_link(small, audit, tmp_path, name):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "file").write_text("precious")
    (small / name).parent.mkdir(exist_ok=True)
    (small / name).symlink_to(outside / "file" if (small / name).suffix else outside)
    done = audit("run", small.study, "--report", small / "run/r.md")
    assert (done.code, "is a link" in done.err) == (2, True)
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("file", "precious")]


def test_another_programs_lock_and_notes_among_the_previous_run_are_kept(small, audit):
    for _ in range(2):
        subsurf_audit.run(small.study, reports=[small / "run/r.md"])
    notes = [small / "run/.previous" / name for name in ("notes.txt", "r.md")]
    for file in notes:
        file.write_text("mine")
    subsurf_audit.run(small.study, reports=[small / "run/r.md"])
    (small / "study.lock").write_text("mine")
    assert audit("check", small.study).code == 2
    assert {file.read_text() for file in [*notes, small / "study.lock"]} == {"mine"}


def test_labels_replace_only_labels(small, audit):
    out = small / "labels.parquet"
    assert [audit("labels", small.study, "--out", out).code for _ in range(2)] == [0, 0]
    pq.write_table(pq.read_table(out).slice(5), out)
    assert audit("labels", small.study, "--out", out).code == 2
    pd.read_parquet(out).assign(mine=1).to_parquet(out)
    assert audit("labels", small.study, "--out", out).code == 2
    assert "mine" in pd.read_parquet(out)


@pytest.mark.parametrize(
    ("limit", "value", "sql"),
    [
        ("BASE_MEGABYTES", 30, "SELECT count(DISTINCT (a.value, b.value)) > 0 FROM rows a, rows b"),
        ("BASE_SECONDS", 1, "SELECT sum(hash(range)) > 0 FROM range(100000000000)"),
    ],
)
def test_sql_stops_at_its_limits(small, audit, monkeypatch, limit, value, sql):
    subsurf_audit.run(small.study)
    monkeypatch.setattr(reading, limit, value)
    with pytest.raises(subsurf_audit.InputError, match=f"limit of {value} "):
        subsurf_audit.query(small / "run", sql)
    audit("run", small.set({"require.sql.big": sql}))
    assert f"limit of {value} " in small.failed()["support.sql.big"]


def test_an_answer_too_large_to_hold_is_refused(small, monkeypatch):
    subsurf_audit.run(small.study)
    monkeypatch.setattr(reading, "BASE_MEGABYTES", 50)
    with pytest.raises(subsurf_audit.InputError, match="limit of 50 MB"):
        subsurf_audit.query(small / "run", "FROM range(1000000000)")
