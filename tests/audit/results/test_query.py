import shutil

import pytest

import subsurf_audit
from subsurf_audit.simulate import write_audit_study


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    study = write_audit_study(tmp_path_factory.mktemp("query") / "it's [odd]*", size="small")
    subsurf_audit.run(study)
    return study.parent / "run"


def test_sql_on_the_rows_gives_the_reported_score(run, audit):
    sql = "SELECT sqrt(avg(error * error)) AS rmse FROM rows WHERE product = 'model' AND depth = 100"
    done = audit("query", run, sql)
    assert float(done.out.split()[1]) == pytest.approx(subsurf_audit.read_results(run).scores["model"].rmse["100"])
    assert "Simulated" in done.err


def test_every_depth_of_every_kept_profile_has_a_label_or_a_reason(run):
    counts = subsurf_audit.query(run, "SELECT (SELECT count(*) FROM labels) + (SELECT count(reason) FROM dropped_rows)")
    assert counts[0][0].as_py() == 15 * subsurf_audit.read_results(run).labels.profiles


def test_a_run_can_be_moved(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "copy")
    assert subsurf_audit.query(copy, "FROM rows").equals(subsurf_audit.query(run, "FROM rows"))


@pytest.mark.parametrize(
    "sql",
    [
        "COPY rows TO '{out}'",
        "EXPLAIN ANALYZE COPY rows TO '{out}'",
        "SELECT 1; COPY rows TO '{out}'",
        "ATTACH '{out}'",
        "SET enable_external_access = true",
        "DROP VIEW rows",
        "FROM read_csv('{secret}')",
        "FROM '{secret}'",
        "FROM glob('{secret}')",
        "",
    ],
)
def test_a_query_neither_writes_nor_reads_outside_the_run(run, audit, tmp_path, sql):
    (tmp_path / "secret.csv").write_text("a\nhidden\n")
    done = audit("query", run, sql.format(out=tmp_path / "out.csv", secret=tmp_path / "secret.csv"))
    assert (done.code, done.out) == (2, "")
    assert not (tmp_path / "out.csv").exists()


def test_text_stays_text_in_csv(run, audit):
    assert audit("query", run, "SELECT '=1+1' AS a, -1 AS b").out == "a,b\n'=1+1,-1\n"


def test_a_refused_run_says_what_was_finite_and_nothing_more(small, audit):
    audit("run", small.study)
    audit("run", small.set({"products.model.ingests_truth": True}))
    finite = subsurf_audit.query(small / "run", "SELECT count_if(finite)::INT FROM rows WHERE product = 'model'")
    assert finite[0][0].as_py() > 1000
    done = audit("query", small / "run", "SELECT value FROM rows")
    assert done.code == 2
    assert "refused" in done.err


def test_a_store_that_lacks_a_file_is_named(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "copy")
    (copy / "store/rows.parquet").unlink()
    with pytest.raises(subsurf_audit.InputError, match=r"lacks rows\.parquet"):
        subsurf_audit.query(copy, "FROM rows")


@pytest.mark.parametrize("value", ["'infinity'::TIMESTAMP", "DATE '999999-01-01'"])
def test_an_answer_that_cannot_be_printed_says_what_to_do(run, audit, value):
    assert "Cast that column to TEXT" in audit("query", run, f"SELECT {value}").err
