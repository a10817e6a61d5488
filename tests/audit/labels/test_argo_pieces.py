import numpy as np
import pytest
from support.argo import Profile, argopy_table, erddap_table, labels_in, labels_of, write_gdac, write_points

from subsurf_contracts.errors import InputError

WHOLE = erddap_table([Profile()])
WRITERS = {
    "csv": lambda path, table: table.to_csv(path),
    "parquet": lambda path, table: table.to_parquet(path),
    "nc": write_points,
}


@pytest.fixture
def read(tmp_path):
    def call(*tables, suffix="csv", **keys):
        for number, table in enumerate(tables):
            WRITERS[suffix](tmp_path / f"part{number}.{suffix}", table)
        return labels_in(tmp_path, "part*", **keys)

    return call


@pytest.fixture
def expected(tmp_path):
    return labels_of(tmp_path, Profile()).values


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(
    "pieces",
    [
        (WHOLE[:20], WHOLE[20:]),
        (WHOLE[:1], WHOLE[1:]),
        (WHOLE[:30], WHOLE[20:]),
        (WHOLE[::2], WHOLE[1::2]),
        (WHOLE[:20].drop(columns="cycle_number"), WHOLE[20:]),
        (WHOLE[:20].assign(date_update="20250101000000"), WHOLE[20:].assign(date_update="20240101000000")),
        (WHOLE[:20].assign(date_update="20250101000000"), WHOLE),
    ],
    ids=["by depth", "one row", "overlapping", "alternate", "no cycle", "two dates", "later part"],
)
def test_a_profile_in_pieces_is_refused(read, pieces, suffix):
    with pytest.raises(InputError, match=r"cycle 1 of float 2900001 is in pieces.*part\d.*part\d.*in one file"):
        read(*pieces, suffix=suffix)


def test_pieces_in_gdac_files_or_in_one_table_are_refused_too(read, tmp_path):
    for name, pressure in (("top.nc", Profile().pressure[:20]), ("deep.nc", Profile().pressure[20:])):
        write_gdac(tmp_path / name, [Profile(pressure=pressure)])
    with pytest.raises(InputError, match=r"2 to 154 dbar in \S*top\.nc \(levels: 20\)"):
        labels_in(tmp_path, ["top.nc", "deep.nc"])
    with pytest.raises(InputError, match=r"in pieces.*one time and position"):
        read(WHOLE.assign(latitude=np.where(WHOLE["pres"] < 100, 12, 12.001)))


def test_the_part_of_a_table_that_has_no_header_is_not_passed_over(tmp_path):
    lines = argopy_table([Profile()]).to_csv(index=False).splitlines(keepends=True)
    (tmp_path / "part0.csv").write_text("".join(lines[:20]))
    (tmp_path / "part1.csv").write_text("".join(lines[20:]))
    with pytest.raises(InputError, match=r"part1\.csv has rows like those of an Argo table, but no header"):
        labels_in(tmp_path, "part*")


@pytest.mark.parametrize(
    "others",
    [
        [WHOLE],
        [WHOLE[:20], WHOLE[20:]],
        [WHOLE.drop(index=range(40, 42))[::-1]],
        [WHOLE[:30].assign(pres_adjusted=WHOLE["pres_adjusted"] + 0.04)],
        [WHOLE[:30].assign(pres_adjusted=WHOLE["pres_adjusted"] + 1.5)],
        [erddap_table([Profile(mode="R", pressure=[1, 3, 1500])])],
        [WHOLE.assign(pres_adjusted=WHOLE["pres_adjusted"] + 2000, temp_adjusted_qc="4")],
    ],
    ids=["copy", "its pieces", "thinned", "rounded", "adjusted anew", "real time", "bad levels"],
)
def test_a_whole_copy_counts_whatever_lies_beside_it(read, expected, others):
    np.testing.assert_array_equal(read(*others, WHOLE, truth={"modes": ["D", "R"]}).values, expected)


def test_a_later_version_may_blank_the_levels_that_it_found_bad(read):
    later = WHOLE.assign(date_update="20250101000000", pres_adjusted=WHOLE["pres_adjusted"].where(WHOLE["pres"] < 200))
    assert read(WHOLE.assign(date_update="20240101000000"), later).rows()["depth"].max() == 150


@pytest.mark.parametrize("seed", range(12))
def test_any_two_selections_of_rows_give_the_labels_of_their_union_or_none(read, seed):
    rng = np.random.default_rng(seed)
    first = rng.random(len(WHOLE)) < 0.8
    second = (rng.random(len(WHOLE)) < 0.8) & (first if seed % 2 else True)
    if (first & ~second).any() and (second & ~first).any():
        with pytest.raises(InputError, match="in pieces"):
            read(WHOLE[second], WHOLE[first])
    else:
        union = read(WHOLE[first | second]).values
        np.testing.assert_array_equal(read(WHOLE[second], WHOLE[first]).values, union)


def test_the_free_text_of_a_sampling_scheme_does_not_divide_a_profile(read, expected):
    scheme = np.where(WHOLE["pres"] < 100, "Primary sampling: averaged", "Primary  sampling: averaged [2 dbar]")
    np.testing.assert_array_equal(read(WHOLE.assign(vertical_sampling_scheme=scheme)).values, expected)
