import gsw
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.argo import FILL, RAW_WARMER_BY, Profile, labels_in, labels_of, lapse, study_of, write_gdac

from subsurf_audit.labels import Casts, bracket, build_labels, interpolate, scanning, valid_levels
from subsurf_contracts import schemas
from subsurf_contracts.loading import load_study


def at(labels, depth):
    return labels.values[0, labels.depths.tolist().index(depth)]


def reason_at(labels, depth):
    return labels.dropped_rows().set_index("depth")["reason"].get(depth)


def test_a_label_is_linear_in_depth_between_adjusted_levels(tmp_path):
    rows = labels_of(tmp_path, Profile()).rows()
    assert len(rows) == 14
    np.testing.assert_allclose(rows["label"], lapse(rows["depth"]), atol=1e-5)
    bracket_at_100 = rows.set_index("depth").loc[100, ["depth_above", "depth_below"]]
    np.testing.assert_allclose(bracket_at_100.tolist(), -gsw.z_from_p([98, 106], 12))


def test_levels_at_6_8_and_838_2_dbar_give_no_label_at_125_m(tmp_path):
    labels = labels_of(tmp_path, Profile(pressure=[3, 6.8, 838.2]))
    assert np.isnan(at(labels, 125))
    assert labels.rows()["depth"].tolist() == [5]
    assert [reason_at(labels, depth) for depth in (0, 125, 1000)] == ["no_level_above", "gap", "no_level_below"]
    assert labels.dropped_row_counts()["no_level_below"] == {"1000": 1}


@pytest.mark.parametrize(
    ("depth", "span", "labelled"), [(100, 49.9, True), (100, 50, False), (125, 99.9, True), (125, 100, False)]
)
def test_a_bracket_must_span_less_than_its_limit(tmp_path, depth, span, labelled):
    metres = np.array([90.0, 90 + span])
    casts = Casts(1, np.zeros(2, dtype=int), metres, metres, lapse(metres))
    assert np.isfinite(interpolate(casts, [depth], study_of(tmp_path).truth)).item() == labelled


def test_a_level_exactly_at_a_depth_is_its_label_whatever_the_gap(tmp_path):
    labels = labels_of(tmp_path, Profile(pressure=[0, 900], temperature=[29.5, 7]))
    assert labels.rows()[["depth", "label", "depth_above", "depth_below"]].to_numpy().tolist() == [[0, 29.5, 0, 0]]


def test_a_good_negative_pressure_brackets_the_surface(tmp_path):
    assert at(labels_of(tmp_path, Profile(pressure=[-0.1, 4])), 0) == pytest.approx(28)


def test_levels_are_sorted_and_repeats_are_averaged(tmp_path):
    messy = Profile(pressure=[12, 4, 12, 8, 4], temperature=[20, 30, 22, 25, 28])
    tidy = Profile(cycle=2, pressure=[4, 8, 12], temperature=[29, 25, 21])
    values = labels_of(tmp_path, messy, tidy).values
    assert np.isfinite(values[0]).sum() == 2
    np.testing.assert_array_equal(values[0], values[1])


@pytest.mark.parametrize(
    "fault",
    [
        *({name: f"1{flag}1"} for name in ("pressure_flags", "temperature_flags") for flag in "034589 "),
        {"error": [2.4, 20, 2.4]},
        {"temperature": [20, FILL, 20]},
        {"temperature": [20, np.nan, 20]},
    ],
)
def test_an_invalid_level_is_no_part_of_a_bracket(tmp_path, fault):
    assert at(labels_of(tmp_path, Profile(**{"pressure": [4, 9, 14], "temperature": [20, 5, 20], **fault})), 10) == 20


@pytest.mark.parametrize("allowed", [{"temperature_flags": "2"}, {"error": FILL}, {"error": 19.9}])
def test_flag_2_and_an_absent_pressure_error_are_valid(tmp_path, allowed):
    assert len(labels_of(tmp_path, Profile(**allowed)).rows()) == 14


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"mode": "A"}, "mode"),
        ({"mode": "R"}, "mode"),
        ({"scheme": "Secondary sampling: discrete"}, "not_primary"),
        ({"scheme": "Near-surface sampling: averaged"}, "not_primary"),
        ({"scheme": "Bounce sampling: discrete"}, "not_primary"),
        ({"time": "2022-12-31T23:59:59"}, "outside_window"),
        ({"time": "2024-01-01T00:00:00"}, "outside_window"),
        ({"time": "NaT"}, "no_time"),
        ({"lat": 4.999}, "outside_region"),
        ({"lat": -99.999}, "no_position"),
        ({"lon": FILL}, "no_position"),
        ({"time_flag": "8"}, "time_flag"),
        ({"position_flag": " "}, "position_flag"),
        ({"temperature": [FILL] * 54}, "no_valid_levels"),
        ({"lat": 29}, "seabed_unknown"),
        ({"pressure": [1200, 1210]}, "no_label"),
    ],
)
def test_a_dropped_profile_keeps_its_reason(tmp_path, change, reason):
    labels = labels_of(tmp_path, Profile(cycle=1), Profile(cycle=2, **change))
    assert labels.profiles["cycle"].tolist() == [1]
    assert labels.dropped_profiles[["cycle", "file", "reason"]].to_numpy().tolist() == [[2, "prof.nc", reason]]


def test_edges_of_the_window_and_region_and_descending_profiles_count(tmp_path):
    edges = [Profile(time="2023-12-31T23:59:59", lon=105, direction="D"), Profile(time="2023-01-01", lat=5, scheme="")]
    assert labels_of(tmp_path, *edges).profiles["direction"].tolist() == ["A", "D"]


def test_a_region_may_cross_the_date_line(tmp_path):
    profiles = [Profile(cycle=cycle, lon=lon) for cycle, lon in enumerate([175, -175, 0])]
    labels = labels_of(tmp_path, *profiles, region={"west": 170, "east": -170})
    assert labels.profiles["lon"].tolist() == [175, -175]


def test_no_label_lies_below_the_seabed(tmp_path):
    labels = labels_of(tmp_path, Profile(), seabed=250)
    assert labels.rows()["depth"].max() == 200
    assert labels.dropped_row_counts()["below_seabed"] == dict.fromkeys(["300", "500", "700", "1000"], 1)


def test_admitted_modes_use_raw_values_in_real_time_alone(tmp_path):
    profiles = [Profile(cycle=cycle, mode=mode) for cycle, mode in enumerate("DAR")]
    labels = labels_of(tmp_path, *profiles, truth={"modes": ["D", "A", "R"]})
    assert labels.profiles["mode"].tolist() == list("DAR")
    np.testing.assert_allclose(labels.values[:, 1:], [lapse(labels.depths[1:])] * 3, atol=1e-5)


def test_no_labels_is_an_empty_table(tmp_path):
    labels = labels_of(tmp_path, Profile(mode="R"))
    assert labels.values.shape == (0, 15)
    assert (len(labels.rows()), len(labels.dropped_rows()), labels.dropped_row_counts()) == (0, 0, {})
    schemas.validate(schemas.PROFILES, labels.profiles)


def test_profiles_without_a_float_id_are_kept_apart(tmp_path):
    labels = labels_of(tmp_path, Profile(wmo="", time="2023-01-05"), Profile(wmo="", time="2023-01-06"))
    assert labels.profiles["wmo"].tolist() == ["", ""]
    schemas.validate(schemas.PROFILES, labels.profiles)


@pytest.mark.parametrize("batch", [10, 1 << 18])
def test_extras_see_raw_levels_and_stay_with_their_profiles(tmp_path, monkeypatch, batch):
    monkeypatch.setattr(scanning, "BATCH_LEVELS", batch)
    for name, cycles in {"a.nc": [5, 2, 9], "b.nc": [7, 2, 1]}.items():
        write_gdac(tmp_path / name, [Profile(cycle=n, warmer_by=n, mode="R" if n == 9 else "D") for n in cycles])
    truth = study_of(tmp_path).truth
    extras = {"raw": lambda levels: interpolate(valid_levels(levels, truth, raw=True), [100], truth)}
    labels = labels_in(tmp_path, "?.nc", extras=extras)
    np.testing.assert_allclose(labels.values[:, 7] - lapse(100), [1, 2, 5, 7], atol=1e-5)
    np.testing.assert_allclose(labels.extras["raw"][:, 0] - labels.values[:, 7], RAW_WARMER_BY, atol=1e-5)
    pd.testing.assert_frame_equal(
        pd.concat([labels.rows(slice(0, 1)), labels.rows(slice(1, None))], ignore_index=True), labels.rows()
    )


@given(st.lists(st.sets(st.integers(-2, 40), max_size=8), max_size=5))
def test_brackets_agree_with_a_search_of_each_profile(profiles):
    depths, casts = [0, 5, 10, 30], [np.array(sorted(levels), dtype=float) for levels in profiles]
    metres = np.concatenate([np.empty(0), *casts])
    number = np.repeat(np.arange(len(casts)), [len(cast) for cast in casts] or 0)
    found = bracket(Casts(len(casts), number, metres, metres, np.sin(metres)), depths)
    assert found.value.shape == (len(casts), 4)
    for row, cast in enumerate(casts):
        expected = np.interp(depths, cast, np.sin(cast), np.nan, np.nan) if len(cast) else np.nan
        np.testing.assert_allclose(found.value[row], expected, atol=1e-12)
        np.testing.assert_array_equal(found.above[row], [max(cast[cast <= each], default=np.nan) for each in depths])
        np.testing.assert_array_equal(found.below[row], [min(cast[cast >= each], default=np.nan) for each in depths])


def test_the_real_daily_files_give_the_known_labels(real):
    study = load_study(real / "atlas.toml")
    labels = build_labels(study, study.windows.test)
    rows = labels.rows()
    assert (labels.profiles["wmo"].nunique(), len(labels.profiles), len(rows)) == (86, 1278, 17396)
    assert rows["depth"].value_counts()[[0, 5, 100, 1000]].tolist() == [51, 1241, 1268, 943]
    assert len(rows) + len(labels.dropped_rows()) == labels.values.size
    schemas.validate(schemas.PROFILES, labels.profiles)
    schemas.validate(schemas.ROWS, rows)
