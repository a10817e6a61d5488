import re
import sys

import pytest

import subsurf_audit


@pytest.mark.parametrize(
    ("sql", "status"),
    [
        ("value BETWEEN -2 AND 36", "passed"),
        ("depth < 700", "failed"),
        ("SELECT * FROM rows WHERE abs(error) > 20", "passed"),
        ("SELECT wmo FROM labels GROUP BY wmo HAVING count(*) > 5", "failed"),
        ("SELECT count(DISTINCT wmo) >= 50 FROM labels", "passed"),
        ("SELECT count(DISTINCT wmo) >= 500 FROM labels", "failed"),
        ("NULL::BOOLEAN", "failed"),
        ("depth + 1", "missing"),
        ("no_such_column > 0", "missing"),
        ("DROP VIEW rows", "missing"),
        ("SELECT * FROM read_text('study.toml')", "missing"),
    ],
)
def test_a_sql_assertion_passes_only_if_it_ran_and_held(small, audit, sql, status):
    done = audit("run", small.set({"require.sql.mine": sql}))
    assert [each["status"] for each in small.results["requirements"] if "mine" in each["id"]] == [status]
    assert done.code == (status != "passed")


def test_a_study_runs_no_code_unless_it_is_allowed_to(small, audit):
    (small / "checks.py").write_text(
        "from pathlib import Path\nPath(__file__).with_name('ran').touch()\n"
        "def warm(rows):\n    return rows.label > 0\n"
    )
    study = small.set({"require.python.warm": "checks.py:warm"})
    assert audit("run", study).code == 1
    assert "--allow-python" in small.missing()["support.python.warm"]
    assert not (small / "ran").exists()
    assert audit("run", study, "--allow-python").code == 0
    assert "checks.py" in small.results["provenance"]["inputs"]


def boast(rows):
    raise ValueError(f"RMSE is {(rows.error**2).mean() ** 0.5}")


@pytest.mark.parametrize(
    ("check", "status"),
    [
        (lambda rows: rows.depth < 700, "failed"),
        (lambda rows: False, "failed"),
        (lambda rows: rows[rows.depth > 9000].label > 0, "failed"),
        (lambda rows: None, "missing"),
        (lambda rows: sys.exit(0), "missing"),
        (boast, "missing"),
    ],
)
def test_a_python_check_that_fails_crashes_or_says_nothing_refuses_without_a_score(small, check, status):
    with pytest.raises(subsurf_audit.Refused) as refusal:
        subsurf_audit.run(small.study, checks={"mine": check})
    (outcome,) = refusal.value.results.failures
    assert (outcome.id, outcome.status) == ("support.check.mine", status)
    assert not re.search(r"\d\.\d", outcome.message)
