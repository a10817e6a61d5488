from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.argo import Profile, labels_in, labels_of, write_copernicus

from subsurf_audit.matchup_tables import inspect_table, is_table, read_matchups
from subsurf_contracts.errors import InputError
from subsurf_contracts.sources import Product
from subsurf_contracts.units import UnitError

PROFILES = [
    Profile(cycle=1, direction="D", time="2023-03-14T01:00:00"),
    Profile(cycle=1, time="2023-03-17T06:07:08", warmer_by=1),
    Profile(cycle=2, time="2023-03-27T06:07:08", lat=12.3456, warmer_by=2),
    Profile(wmo="2900002", cycle=2, time="2023-03-27T06:30:00", lon=70, warmer_by=3),
    Profile(wmo="2900003", cycle=7, time="2023-03-27T06:30:00", lon=70.005, mode="R"),
]
BY_CYCLE = ["wmo", "cycle", "direction"]


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return labels_of(tmp_path_factory.mktemp("argo"), *PROFILES)


@pytest.fixture
def rows(labels):
    return labels.rows().assign(pred=lambda rows: rows["label"] + 0.25)


@pytest.fixture
def read(tmp_path, labels):
    def call(*tables, suffix="csv", against=labels, **keys):
        files = [tmp_path / f"table{number}.{suffix}" for number in range(len(tables))]
        for table, file in zip(tables, files, strict=True):
            table.to_csv(file) if suffix == "csv" else table.to_parquet(file)
        product = Product(path="table", role="candidate", temperature="in_situ", time="daily", **keys)
        return read_matchups(product, files, against, key="products.mine")

    return call


def widen(rows, **patterns):
    tables = [
        rows.pivot(index=BY_CYCLE, columns="depth", values=name).rename(columns=pattern.format)
        for name, pattern in patterns.items()
    ]
    return pd.concat(tables, axis=1).reset_index()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    "keys", [BY_CYCLE, ["wmo", "cycle", "time"], ["wmo", "time"], ["time", "lat", "lon"], ["wmo", "time", "lat", "lon"]]
)
def test_a_long_table_lands_on_its_labels_by_any_keys(read, rows, labels, keys, suffix):
    table = read(rows[[*keys, "depth", "pred"]].sample(frac=1, random_state=0), suffix=suffix)
    np.testing.assert_array_equal(table.values, labels.values + 0.25)
    assert (table.rows, table.unmatched, table.truth, table.units, table.claimed) == (56, 0, None, None, None)


@pytest.mark.parametrize(
    ("patterns", "variable", "truth"),
    [
        ({"pred": "pred_{:g}m", "label": "true_{:g}m"}, None, "true"),
        ({"pred": "glorys12_{:g}m", "label": "glorys2_{:g}m"}, "glorys12_", "glorys2_{depth}m"),
        ({"pred": "NET2_T{:g}", "label": "T{:g}"}, "NET2", "T"),
        ({"pred": "T{:g}_v2", "label": "T{:g}_argo"}, "t*_v2", "T_argo"),
        ({"pred": "{:.1f}", "label": "Obs ({:g} m)"}, None, "obs"),
    ],
)
def test_a_wide_table_has_its_depths_in_its_header(read, rows, labels, patterns, variable, truth):
    table = read(widen(rows, **patterns), variable=variable, truth_column=truth)
    np.testing.assert_array_equal(table.values, labels.values + 0.25)
    np.testing.assert_array_equal(table.truth, labels.values)
    assert table.units is None


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("spelling", ["{:,}", "{:,.1f}", "{:.6E}", "{:.3f}", " {} "])
def test_ids_may_be_spelt_as_numbers_and_remarks_are_not_values(read, rows, labels, spelling, suffix):
    table = rows[[*BY_CYCLE, "depth", "pred"]].assign(wmo=rows["wmo"].astype(int).map(spelling.format), Remarks="ok")
    np.testing.assert_array_equal(read(table, suffix=suffix).values, labels.values + 0.25)


def test_keys_are_recognised_or_declared(read, rows, labels):
    names = {"wmo": "WMO Float ID", "cycle": "Dive", "depth": "Depth [cm]", "pred": "T (°C)", "label": "obs_temp"}
    table = rows[[*BY_CYCLE, "depth", "pred", "label"]].astype({"wmo": float}).assign(depth=-100 * rows["depth"])
    table = table.rename(columns=names)
    with pytest.raises(InputError, match=r"does not say which profile.*'Dive'"):
        read(table)
    found = read(table, columns={"cycle": "dive"})
    np.testing.assert_array_equal(found.values, labels.values + 0.25)
    assert (found.variable, found.units) == ("T (°C)", "°C")
    assert found.keys == {"wmo": "WMO Float ID", "cycle": "Dive", "direction": "direction", "depth": "Depth [cm]"}


@pytest.mark.parametrize(
    ("change", "matched"),
    [
        (lambda rows: {"time": rows["time"].dt.floor("D")}, True),
        (lambda rows: {"time": rows["time"] + pd.Timedelta(minutes=59)}, True),
        (lambda rows: {"time": rows["time"] + pd.Timedelta(minutes=61)}, False),
        (lambda rows: {"time": rows["time"].dt.floor("D") + pd.Timedelta(days=1)}, False),
        (lambda rows: {"lat": rows["lat"].round(2), "lon": rows["lon"] - 360}, True),
        (lambda rows: {"lat": rows["lat"] + 0.011}, False),
    ],
)
def test_time_and_position_match_within_the_stated_tolerance(read, rows, change, matched):
    rows = rows[["time", "lat", "lon", "depth", "pred", "profile"]]
    moved = rows[rows["profile"] == 2]
    table = read(moved.assign(**change(moved)), rows[rows["profile"] == 0])
    assert (np.isfinite(table.values[2]).sum(), table.unmatched) == ((14, 0) if matched else (0, 14))


def test_the_rows_of_a_dropped_profile_are_not_given_to_its_neighbour(read, rows):
    table = read(rows[["time", "lat", "lon", "depth", "pred"]].replace({"lon": {70: 70.005}}))
    assert (np.isfinite(table.values[3]).sum(), table.unmatched) == (0, 14)


@pytest.mark.parametrize("lat", [np.nan, 12.25])
def test_a_float_and_a_time_need_no_exact_position(read, rows, labels, lat):
    table = read(rows[["wmo", "time", "lat", "lon", "depth", "pred"]].assign(lat=lat))
    np.testing.assert_array_equal(table.values, labels.values + 0.25)


def test_a_cycle_that_its_time_contradicts_is_refused(read, rows):
    table = rows.loc[rows["profile"] == 2, ["wmo", "cycle", "direction", "time", "lat", "lon", "depth", "pred"]]
    with pytest.raises(InputError, match=r"cycle 1.*time 2023-03-27.*Argo dates 2023-03-17.*CYCLE_NUMBER"):
        read(table.assign(cycle=1))
    assert read(table.assign(time="2023-03-01")).unmatched == 0  # the product's own stamp, at the profile's position


def test_a_descent_that_argo_lacks_is_not_given_to_the_ascent(read, rows, tmp_path):
    ascents = labels_of(tmp_path, *PROFILES[1:])
    table = read(rows[["wmo", "cycle", "time", "depth", "pred"]], against=ascents)
    np.testing.assert_array_equal(table.values, ascents.values + 0.25)
    assert table.unmatched == 14


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: {"time": rows["time"] + pd.Timedelta(hours=5.5)},
        lambda rows: {"lat": rows["lon"], "lon": rows["lat"]},
        lambda rows: {"lon": rows["lon"] + 0.125},
    ],
)
def test_a_table_that_joins_nothing_is_told_how_rows_are_joined(read, rows, change):
    with pytest.raises(InputError, match=r"56 of 56 rows belong to no profile.*time 2023-03.*UTC time.*0\.01°"):
        read(rows[["time", "lat", "lon", "depth", "pred"]].assign(**change(rows)))


def test_an_hour_beside_a_date_is_not_taken_for_values(read, rows, labels):
    table = rows[["wmo", "depth", "pred"]].assign(date=rows["time"].dt.date, time=rows["time"].dt.time)
    np.testing.assert_array_equal(read(table).values, labels.values + 0.25)


def test_a_row_that_fits_two_profiles_is_never_guessed(read, rows):
    with pytest.raises(InputError, match=r"wmo 2900001, cycle 1 fit more than one profile.*direction A.*direction D"):
        read(rows.loc[rows["direction"] == "A", ["wmo", "cycle", "depth", "pred"]])


def test_a_repeated_row_must_repeat_its_value(read, rows, labels):
    table = rows[[*BY_CYCLE, "depth", "pred"]]
    np.testing.assert_array_equal(read(table[:30], pd.concat([table[20:]] * 2)).values, labels.values + 0.25)
    other = table[:1].assign(pred=3.0)
    for tables in ([table, other], [pd.concat([other, table])]):
        with pytest.raises(InputError, match="two different values at 5 m for wmo 2900001, cycle 1, direction A"):
            read(*tables)


def test_rows_without_labels_are_counted_and_stay_in_the_claim(read, rows):
    table = rows[[*BY_CYCLE, "depth", "pred", "label"]]
    found = read(pd.concat([table, table[:3].assign(cycle=99), table[:1].assign(depth=902)]), truth_column="label")
    assert (found.rows, found.unmatched, found.other_depths, len(found.claimed)) == (60, 3, (902,), 60)
    np.testing.assert_allclose(found.claimed["value"] - found.claimed["truth"], 0.25)


def test_only_declared_fill_values_are_masked(read, rows):
    table = rows[[*BY_CYCLE, "depth", "pred"]]
    table.loc[:1, "pred"] = [float(np.float32(9.96921e36)), -999]
    np.testing.assert_array_equal(read(table, fill_values=[9.96921e36]).values[0, 1:3], [np.nan, -999])


def test_labels_without_cycles_are_joined_by_time(read, rows, labels, tmp_path):
    write_copernicus(tmp_path / "GL.nc", PROFILES[:3])
    uncycled = labels_in(tmp_path, "GL.nc")
    table = read(rows[[*BY_CYCLE, "time", "depth", "pred"]], against=uncycled)
    np.testing.assert_allclose(table.values, uncycled.values + 0.25, atol=1e-3)
    with pytest.raises(InputError, match="the Argo files give none"):
        read(rows[[*BY_CYCLE, "depth", "pred"]], against=uncycled)


@pytest.mark.parametrize(
    ("change", "keys", "cause"),
    [
        (lambda table: table.assign(glorys=1), {}, "variable is needed.*'pred', 'glorys'"),
        (lambda table: table.rename(columns={"pred": "obs_temp"}), {}, "variable is needed"),
        (lambda table: table, {"variable": "thetao"}, "has no 'thetao'.*'pred'"),
        (lambda table: table, {"variable": "pred", "truth_column": "pred"}, "are both 'pred'"),
        (lambda table: table, {"columns": {"boat": "wmo"}}, "columns.boat is not a key"),
        (lambda table: table, {"columns": {"lat": "y"}}, "no column 'y'"),
        (lambda table: table.assign(float_id=1), {}, "both 'wmo' and 'float_id'"),
        (lambda table: table.assign(direction="up"), {}, "'up' is neither"),
        (lambda table: table.assign(depth=table["depth"] + 0.5), {}, "no row at any of the study's depths.*5.5"),
        (lambda table: table.rename(columns={"depth": "pres"}), {}, "needs a depth column in metres"),
        (lambda table: table[:0], {}, "a header and no rows"),
        (lambda table: table.assign(note="fine")[:0], {}, "a header and no rows"),
    ],
)
def test_an_unusable_table_is_told_why(read, rows, change, keys, cause):
    with pytest.raises(InputError, match=cause):
        read(change(rows[[*BY_CYCLE, "depth", "pred"]]), **keys)


def test_units_in_the_header_must_agree_and_depth_is_no_pressure(read, rows):
    table = rows[[*BY_CYCLE, "depth", "pred"]]
    with pytest.raises(UnitError, match="different units"):
        read(table.rename(columns={"pred": "pred (K)"}), table.rename(columns={"pred": "pred (degC)"}))
    with pytest.raises(InputError, match=r"must be a depth, but 'dbar' is a pressure.*depths in metres"):
        read(table.rename(columns={"depth": "depth (dbar)"}))


def test_a_header_alone_shows_the_layout(tmp_path):
    (tmp_path / "a.csv").write_text("platform_number,date,pred_5m,pred_10m,glorys_5m,true_5m,err_5m\n")
    table = inspect_table(tmp_path / "a.csv")
    assert (table.layout, list(table.keys)) == ("wide", ["wmo", "time"])
    assert (table.values, table.truths) == (("pred", "glorys"), ("true",))


def test_tables_are_told_from_grids_by_name():
    assert is_table([Path("a.CSV"), Path("b.parquet")])
    assert not is_table([Path("a.nc")])


def named(rows, layout, estimate, *others):
    """A table whose ``estimate`` is right and whose other columns are not."""
    rows = rows.assign(**{estimate: rows["pred"]}, **dict.fromkeys(others, rows["label"]))
    if layout == "long":
        return rows[[*BY_CYCLE, "depth", estimate, *others]]
    return widen(rows, **{name: name + "_{:g}m" for name in (estimate, *others)})


AWKWARD = ["pred_bias_corrected", "pred_day_1", "no_salinity", "temp_fold_3", "residual", "sigma", "model_id"]


@pytest.mark.parametrize("layout", ["long", "wide"])
@pytest.mark.parametrize("rival", ["clim", "TEMP"])
@pytest.mark.parametrize("name", [*AWKWARD, "with_argo", "obs_assimilated", "target_model"])
def test_no_word_in_a_name_hands_the_scoring_to_another_column(read, rows, labels, name, rival, layout):
    table = named(rows, layout, name, "obs", rival)
    with pytest.raises(InputError, match=f"variable is needed.*'{name}', '{rival}'"):
        read(table)
    found = read(table, variable=name)
    np.testing.assert_array_equal(found.values, labels.values + 0.25)
    assert found.variable == name


@pytest.mark.parametrize("layout", ["long", "wide"])
@pytest.mark.parametrize("name", AWKWARD)
def test_the_only_possible_column_needs_no_naming(read, rows, labels, name, layout):
    found = read(named(rows, layout, name, "y_true", "Obs Temp", "error", "salinity").assign(note="run 3.5", year=2023))
    np.testing.assert_array_equal(found.values, labels.values + 0.25)
    assert found.variable == name


@pytest.mark.parametrize("layout", ["long", "wide"])
@pytest.mark.parametrize("name", ["obs", "Tobs", "ytrue", "ArgoTemp", "TEMP_ADJUSTED", "obs_smoothed", "gt"])
def test_a_column_named_as_observed_is_never_scored_unasked(read, rows, name, layout):
    with pytest.raises(InputError, match=f"variable is needed.*like an observation.*'{name}'"):
        read(named(rows, layout, name))


@pytest.mark.parametrize(("layout", "name"), [("long", "T (obs)"), ("wide", "T_argo")])
def test_a_short_variable_does_not_reach_an_observation(read, rows, layout, name):
    with pytest.raises(InputError, match="named as observed"):
        read(named(rows, layout, name), variable="T")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("form", ["tensor({})", "[{}]", "np.float32({})", "{} °C"])
def test_wrapped_numbers_are_named_and_not_passed_over(read, rows, form, suffix):
    table = rows[[*BY_CYCLE, "depth"]].assign(pred=rows["pred"].round(1).map(form.format))
    with pytest.raises(InputError, match=r"'pred' holds '.*29\.2.*', which is not a number"):
        read(table, suffix=suffix)
    with pytest.raises(InputError, match=r"variable is needed.*'pred', 'clim'"):
        read(table.assign(clim=20.0), suffix=suffix)


@pytest.mark.parametrize(
    ("layout", "names", "variable"),
    [("long", ("pred", "clim"), None), ("wide", ("net_a", "net_b"), "net"), ("wide", ("pred", "pred_std"), "pred")],
)
def test_every_file_of_a_product_gives_the_same_column(read, rows, layout, names, variable):
    halves = (rows[rows["profile"] < 2], rows[rows["profile"] >= 2])
    with pytest.raises(InputError, match=rf"'{names[0]}' in .*table0\.csv, but '{names[1]}' in .*table1\.csv"):
        read(*(named(half, layout, name) for half, name in zip(halves, names, strict=True)), variable=variable)


def test_files_may_spell_one_column_in_their_own_ways(read, rows, labels):
    table = rows[[*BY_CYCLE, "depth", "pred"]]
    found = read(table[:20], table[20:].rename(columns={"pred": "Pred (degC)", "wmo": "float_id"}))
    np.testing.assert_array_equal(found.values, labels.values + 0.25)
    assert (found.variable, found.units, found.keys["wmo"]) == ("pred", "degC", "wmo, float_id")


@pytest.mark.parametrize("units", ["psu", "normalised", "1e-3"])
def test_unknown_units_are_not_absent_units(read, rows, units):
    long = rows[[*BY_CYCLE, "depth", "pred"]]
    odd, celsius = (long.rename(columns={"pred": f"pred ({each})"}) for each in (units, "degC"))
    for tables in ((odd, celsius), (celsius, odd)):
        with pytest.raises(UnitError, match=f"different units.*'{units}'"):
            read(*tables)
    assert read(odd.assign(**{"obs (degC)": 20.0}), truth_column="obs").units == units
    for pattern in (f"pred_{{:g}}m ({units})", f"pred ({{:g}} m, {units})"):
        assert read(widen(rows, pred=pattern)).units == units


@pytest.mark.parametrize("content", ["SECRET\n", "user,SECRET\nme,1\n", "the date SECRET\nis not told\n"])
@pytest.mark.parametrize("columns", [{}, {"wmo": "the", "cycle": "date"}])
def test_a_file_that_is_no_table_is_not_quoted(tmp_path, content, columns):
    (tmp_path / "a.txt").write_text(content)
    with pytest.raises(InputError, match="has no header") as error:
        inspect_table(tmp_path / "a.txt", columns)
    assert "SECRET" not in str(error.value)
