import json
import shutil
from datetime import date

import pytest

import subsurf_audit


def test_locked_refuses_without_a_lock_and_never_writes_one(small, audit):
    assert audit("run", small.study, "--locked").code == 1
    assert "absent" in small.failed()["provenance.lock"]
    assert not (small / "study.lock").exists()


def test_a_lock_ignores_comments_layout_and_location(small, audit, tmp_path):
    audit("check", small.study)
    small.study.write_text("# a comment\n" + small.set({}).read_text().replace(" = ", "   =   "))
    moved = shutil.move(small.study.parent, tmp_path / "moved")
    assert audit("run", moved / "study.toml", "--locked").code == 0


def test_drift_says_what_changed(small, audit):
    audit("check", small.study)
    lock = (small / "study.lock").read_bytes()
    small.edit("retouch")
    gone = sorted((small / "argo").iterdir())[0]
    gone.unlink()
    audit("run", small.set({"statistics.seed": 1}), "--locked")
    message = small.failed()["provenance.lock"]
    assert "statistics.seed was the default and is 1" in message
    assert "products/model.nc has changed" in message
    assert f"argo/{gone.name} is gone" in message
    assert (small / "study.lock").read_bytes() == lock


def test_a_zarr_store_is_locked_chunk_by_chunk(small, audit):
    small.load("products/model.nc").drop_encoding().to_zarr(small / "model.zarr", zarr_format=2)
    assert audit("check", small.set({"products.model.path": "model.zarr"})).code == 0
    (small / "model.zarr/temperature/0.0.0.0").unlink()
    assert "model.zarr has changed" in audit("check", small.study, "--locked").text


def test_the_ledger_counts_looks_versions_and_refusals(small, audit):
    audit("check", small.study)
    first = subsurf_audit.run(small.study).history
    assert (first.looks, first.study_versions, first.locked_before_first_look) == (1, 1, True)
    written = (small / "study.ledger.jsonl").read_text()

    assert audit("run", small.set({"require.min_rows": 9999})).code == 1
    moved = small.set({"require": None, "windows.test": [date(2024, 1, 2), date(2024, 1, 30)]})
    last = subsurf_audit.run(moved).history
    assert (last.runs, last.looks, last.study_versions, last.locked_before_first_look) == (3, 2, 2, False)
    ledger = (small / "study.ledger.jsonl").read_text()
    assert ledger.startswith(written)
    assert [json.loads(line)["status"] for line in ledger.splitlines()] == ["passed", "refused", "passed"]


def test_a_lock_written_by_the_first_look_does_not_count_as_before_it(small):
    subsurf_audit.run(small.study)
    assert not subsurf_audit.run(small.study, locked=True).history.locked_before_first_look


def test_a_torn_ledger_line_loses_no_other(small):
    subsurf_audit.run(small.study)
    with (small / "study.ledger.jsonl").open("a") as ledger:
        ledger.write('{"format":1,"ti')
    history = subsurf_audit.run(small.study).history
    assert (history.looks, history.unreadable_lines) == (3, {"study.ledger.jsonl": 1})


def test_a_revision_is_scored_only_after_the_headline_is_reproduced(small, audit):
    shipped = small.load("products/model.nc")
    shipped["temperature"] += 1.5
    shipped.to_netcdf(small / "shipped.nc")
    table = {"role": "comparator", "path": "shipped.nc", "temperature": "in_situ", "time": "daily"}
    scores = subsurf_audit.run(small.set({"products.shipped": table})).scores

    published = {"product": "shipped", "j14": round(scores["shipped"].j14, 4)}
    revision = subsurf_audit.run(small.set({"published": published})).revision
    assert revision.j14_change == pytest.approx(scores["model"].j14 - scores["shipped"].j14)
    assert sum(revision.change_by_depth.values()) / 14 == pytest.approx(revision.j14_change)
    assert revision.flips["climatology"]["j14"] == "gained"

    done = audit("run", small.set({"published.j14": round(published["j14"] + 0.0002, 4)}))
    assert list(small.failed()) == ["provenance.published"]
    assert f"{scores['shipped'].j14:.3f}" not in done.text


def test_an_unsupported_claim_is_marked_and_the_scores_stay(small, audit):
    claims = {"modest": {"beats": "climatology"}, "bold": {"beats": "reanalysis", "min_depths": 10}}
    done = audit("run", small.set({"claims": claims}))
    assert done.code == 0
    assert "NOT SUPPORTED (bold): Beats reanalysis at 10 depths or more" in done.text
    assert {each["name"]: each["supported"] for each in small.results["claims"]} == {"modest": True, "bold": False}
    assert "contrasts" in small.results


@pytest.mark.parametrize(("zeros", "code"), [("", 0), ("00", 1)])
def test_a_headline_is_held_to_its_written_precision_trailing_zeros_included(small, audit, zeros, code):
    j14 = subsurf_audit.run(small.study).scores["model"].j14
    assert f"{j14:.4f}" != f"{j14:.2f}00"
    small.study.write_text(small.study.read_text() + f'[published]\nproduct = "model"\nj14 = {j14:.2f}{zeros}\n')
    assert audit("run", small.study).code == code


def test_a_headline_copied_from_a_contrast_is_refused_with_the_key_that_says_so(small, audit):
    j14 = subsurf_audit.run(small.study).contrasts["climatology"].candidate.j14
    audit("run", small.set({"published": {"product": "model", "j14": round(j14, 6)}}))
    assert "published.against" in small.failed()["provenance.published"]
    assert audit("run", small.set({"published.against": "climatology"})).code == 0


def test_a_claim_at_a_depth_that_is_not_scored_spends_no_look(small, audit):
    done = audit("run", small.set({"claims.typo": {"beats": "climatology", "depths": [100, 55]}}))
    assert done.code == 2
    assert "claims.typo.depths has 55 m" in done.err
