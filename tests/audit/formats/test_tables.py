import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subsurf_audit.formats.tables import distinct_rows, float_ids, read_columns, read_header, reading
from subsurf_contracts.errors import InputError

KINDS = {"id": "text", "when": "time", "x": "number"}
CLEAN = "id,when,x\na,2023-01-31 12:30:00,1234.5\nb,2023-02-01 00:00:00,\n"


def read(folder, content, name="table.csv"):
    path = folder / name
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    header = read_header(path, lambda columns: sum(column.name in KINDS for column in columns))
    wanted = {column.name: (column, KINDS[column.name]) for column in header.columns if column.name in KINDS}
    return {name: np.asarray(cells) for name, cells in read_columns(header, wanted).items()}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace("1234.5", "1.234,5"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace("00,\n", "00,#N/A\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("x\n", "x\n,UTC,m\n"),
        CLEAN.replace("id,when,x", '"ID",When (UTC), X '),
        CLEAN.replace("\nb", "\n\n,,\n   \n# checked\nb") + ",,\nExported by hand\n",
        CLEAN.replace("\nb", "\nid,when,x\nb"),
        CLEAN.replace("\nb", '\n\ufeff"id","when","x"\r\nb'),
        CLEAN.replace("\nb", "\nid,when,x\nb").replace("x\n", "x\n,UTC,m\n"),
        "Made by run 3, again\n" + CLEAN.replace("\nb", "\nMade by run 3, again\nid,when,x\nb"),
        CLEAN.replace("\nb", "\n# checked twice, by eye, in 2023\nb") + "Exported on 12 Jan 2024 by run 3",
        CLEAN.removesuffix("\n"),
        CLEAN.replace("x\n", "x\n\n").replace("\nb", "\nid,when,x\nb"),
        "id,when,x,note\n" + 'a,2023-01-31 12:30:00,1234.5,"two lines,\nof 5"" text"\nb,2023-02-01,,a 5" pipe\n',
        CLEAN.replace("a,", "b'a   ',"),
        "# " + CLEAN.replace("00,\n", "00,nan\n").replace(" ", "T").replace(",", " "),
        "Table of x by id and when\nrun 3,,\n\n" + CLEAN,
        *(
            CLEAN.replace("2023-01-31 12:30:00", first).replace("2023-02-01 00:00:00", second)
            for first, second in [
                ("2023-01-31T18:00:00+05:30", "2023-02-01T00:00:00Z"),
                ("31/01/2023 12:30", "01/02/2023 00:00"),
                ("1/31/23 12:30 PM", "2/1/23"),
                ("31.01.2023 12:30", "01.02.2023"),
                ("2023/01/31 12:30", "2023/02/01"),
                ("31 Jan 2023 12:30", "1-Feb-2023"),
                ("20230131123000", "20230201"),
            ]
        ),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    expected = {"id": ["a", "b"], "when": np.array(["2023-01-31T12:30", "2023-02-01"], "M8[s]"), "x": [1234.5, np.nan]}
    np.testing.assert_equal(read(tmp_path, content), expected)


def test_parquet_types_read_as_their_text_would(tmp_path):
    when = pd.to_datetime(["2023-01-31T18:00+05:30", "2023-02-01T05:30+05:30"])
    table = pd.DataFrame({"id": pd.Categorical(["a", "b"]), "when": when, "x": np.float32([1234.5, np.nan])})
    table.set_index("id").to_parquet(tmp_path / "table.parquet")
    np.testing.assert_equal(read(tmp_path, None, "table.parquet"), read(tmp_path, CLEAN))


def test_the_decimal_mark_holds_from_block_to_block(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_BLOCK_BYTES", 64)
    assert read(tmp_path, "id;x\n" + "a;1,5\n" * 30 + "b;1.000\n" * 30)["x"].tolist() == [1.5] * 30 + [1000] * 30


@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_a_table_of_many_blocks_may_have_empty_cells_in_any_column(tmp_path, name):
    rows = 200_000
    few = {"id": ["a", None, "b"], "when": pd.to_datetime([None, "2023-01-31 12:30", "2023-02-01 06:00"]), "x": 0.1}
    table = pd.DataFrame(few).take(np.arange(rows) % 3)
    table.to_csv(tmp_path / name) if name.endswith("csv") else table.to_parquet(tmp_path / name)
    found = read(tmp_path, None, name)
    np.testing.assert_array_equal(found["id"], table["id"].fillna(""))
    np.testing.assert_array_equal(found["when"], table["when"].to_numpy())


def test_a_column_may_be_empty_throughout(tmp_path):
    pd.DataFrame({"id": [None] * 2, "when": None, "x": 1.0}).to_parquet(tmp_path / "table.parquet")
    for found in (read(tmp_path, "id,when,x\n,,1\n,,1\n"), read(tmp_path, None, "table.parquet")):
        assert (found["id"].tolist(), np.isnat(found["when"]).tolist()) == (["", ""], [True, True])


def test_a_dash_in_a_row_of_units_states_none(tmp_path):
    (tmp_path / "table.csv").write_text("id,x,y (m)\n(-),-,-\na,1,2\n")
    assert [column.units for column in read_header(tmp_path / "table.csv", len).columns] == [None, None, "m"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,when\na,01/02/2023\n", "'01/02/2023', where the day or the month may come first"),
        ("id,when\na,13/02/2023\nb,02/13/2023\n", "the day or the month"),
        ("id,when\na,44957\n", "'44957', a number with no epoch"),
        ("id,when\na,12:30\n", "'12:30', which is not a date"),
        ("id,when\na,2023-02\n", "'2023-02', which is not a date"),
        ("id,when\na,2023-02-30\n", "not a date"),
        ('id,x\na,5\nb,"1,000"\n', "'1,000', whose comma may mark decimals or thousands"),
        ("x,id,when\n#DIV/0!,1,2023-01-31\n2,3,2023-01-31\n", "'x' holds '#DIV/0!', which is not a number"),
        ("id,x\na,warm\n", "'x' holds 'warm', which is not a number"),
        ("id,when,x\na,2023-01-31,1\nb,2023-0", "Expected 3 columns, got 2"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"table.csv.*{cause}"):
        read(tmp_path, content)


def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_ROWS", 1)
    pd.DataFrame({"x": [1, 2]}).to_parquet(tmp_path / "table.parquet")
    for content, name in ((CLEAN, "table.csv"), (None, "table.parquet")):
        with pytest.raises(InputError, match="more than 1 rows"):
            read(tmp_path, content, name)


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(["1", "2", "nan"])), max_size=12))
def test_equal_rows_share_a_number(rows):
    number, first = distinct_rows([pd.Categorical([row[0] for row in rows]), np.array([float(row[1]) for row in rows])])
    distinct = list(dict.fromkeys(rows))
    assert number.tolist() == [distinct.index(row) for row in rows]
    assert first.tolist() == [rows.index(row) for row in distinct]


def long_table(rows=300, form="{:.4f}"):
    x = np.random.default_rng(0).uniform(4, 30, rows)
    lines = [f"f{row % 7},2023-01-{row % 28 + 1:02},ok,{form.format(x[row])}\n" for row in range(rows)]
    return ["id,when,note,x\n", *lines], np.array([float(form.format(each)) for each in x])


@pytest.fixture(params=[97, 1 << 20], ids=["many blocks", "one block"])
def _any_blocks(request, monkeypatch):
    monkeypatch.setattr(reading, "_BLOCK_BYTES", request.param)


@pytest.mark.usefixtures("_any_blocks")
@pytest.mark.parametrize("at", [3, 250])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("id,when,x,note", "differ from the header"),
        ("x,note,when,id", "differ from the header"),
        ("ID,When,Note,X", "differ from the header"),
        ("id,when,other,x", "differ from the header"),
        ("id,when,note,x (K)", "differ from the header"),
        ("buoy,day,remark,y", "differ from the header"),
        ("# id,when,x,note", "differ from the header"),
        ("# id when x note", "differ from the header"),
        ("id;when;x;note", "differ from the header"),
        ("id,when,x", "differ from the header"),
        ('f1,2023-01-31,"odd,3.5', "opens a quote"),
        ('f1,2023-01-31,ok,"3.5', "opens a quote"),
        ('"remark', "opens a quote"),
        ('f1,2023-01-31,"odd,3.5\nf2,2023-01-31,ok,4.5\nf3,2023-01-31,5",5.5', "opens a quote"),
        ("f1;2023-01-31;7;3.5", "Expected 4 columns, got 1"),
        ("f1 2023-01-31 7 3.5", "Expected 4 columns, got 1"),
        ("\0\0\0\0", "Expected 4 columns, got 1"),
        ("# 1,2023-01-31,ok,3.5", "holds a row of data"),
        ("# 1,2023-01-31,ok,3.5,4.5", "holds a row of data"),
    ],
)
def test_a_line_that_could_hide_or_rename_rows_is_named(tmp_path, line, cause, at):
    lines, _ = long_table()
    with pytest.raises(InputError, match=rf"table\.csv: line {at + 1} .*{cause}"):
        read(tmp_path, "".join([*lines[:at], line + "\n", *lines[at:]]))


@pytest.mark.parametrize(
    "above", ["id,x,y\n1,2,3\n", "id;x;y\n1;2;3\n", "made by hand\n7,2023-01-31,3.5\n"], ids=["fewer", "other", "none"]
)
def test_rows_above_the_header_are_not_taken_for_a_title(tmp_path, above):
    with pytest.raises(InputError, match="line 2 is a row of data, but the header is further down"):
        read(tmp_path, above + CLEAN)


@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_quote_that_the_last_line_opens_is_an_error(tmp_path, ending):
    with pytest.raises(InputError, match=r"line 3 .*opens a quote"):
        read(tmp_path, 'id,x,note\na,1,ok\nb,2,"odd' + ending)


@pytest.mark.usefixtures("_any_blocks")
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_notes_of_several_lines_and_repeated_headers_lose_no_row(tmp_path, line_break):
    lines, x = long_table()
    noted = "".join(
        line.replace("ok", '"seen twice,\nand ""fine"""') + lines[0] * (at % 9 == 1) for at, line in enumerate(lines)
    )
    np.testing.assert_array_equal(read(tmp_path, noted.replace("\n", line_break))["x"], x)


@pytest.mark.usefixtures("_any_blocks")
@pytest.mark.parametrize("rows", [6, 300])
def test_a_file_cut_within_its_last_line_is_an_error(tmp_path, rows):
    lines, x = long_table(rows)
    whole = "".join(lines)
    np.testing.assert_array_equal(read(tmp_path, whole[:-1])["x"], x)
    for lost in range(2 if rows > 20 else 3, len(lines[-1]) - (rows < 20)):  # six rows cannot show one lost digit
        with pytest.raises(InputError, match=rf"line {rows + 1} .*was cut short"):
            read(tmp_path, whole[:-lost])


@pytest.mark.parametrize("last", ["28", "28.5", "9.25", ""])
def test_a_table_typed_by_hand_needs_no_last_line_break(tmp_path, last):
    cells = ["28.41", "28.3", "27", "", "9.5"] * 8
    table = "id,x\n" + "\n".join(f"a,{cell}" for cell in [*cells, last])
    np.testing.assert_array_equal(read(tmp_path, table)["x"], [float(cell or "nan") for cell in [*cells, last]])


@pytest.mark.parametrize("lost", [1, 8, 200])
def test_a_cut_archive_is_an_error(tmp_path, lost):
    with pytest.raises(InputError, match=r"table\.csv\.gz.*Truncated"):
        read(tmp_path, gzip.compress("".join(long_table()[0]).encode())[:-lost], "table.csv.gz")


def test_a_title_and_a_row_of_units_must_agree(tmp_path):
    with pytest.raises(InputError, match=r"'x \(psu\)' has the unit 'degC' below it"):
        read(tmp_path, "id,x (psu)\n,degC\na,1\n")


@given(st.integers(1_000_000, 9_999_999), st.sampled_from(["{}", "{}.0", "{},00", "{:,}", "{:.6E}", "{:.18e}", "0{}"]))
def test_a_float_id_is_the_same_in_any_format_that_keeps_its_digits(wmo, spelling):
    assert float_ids([spelling.format(wmo)], Path("table.csv")).tolist() == [str(wmo)]


def test_a_float_id_that_was_rounded_as_text_is_an_error():
    with pytest.raises(InputError, match=r"table\.csv: the float id '2\.9022e\+06' has lost"):
        float_ids([f"{2902203:g}"], Path("table.csv"))
    assert float_ids(np.float32([2902200, 2902203])).tolist() == ["2902200", "2902203"]
