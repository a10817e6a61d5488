"""Held-out floats, later fit days, unknown training, no seabed, rounded positions. All data here is simulated."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subsurf_audit import ContractError, InputError, Refused, load_study, read_labels, read_positions, run
from subsurf_audit.labels import FloatSplit, build_labels
from subsurf_contracts.split import Split

QUICK = {"statistics.resamples": 200, "hazards.score": [], "products.reanalysis": None}
BY_FLOATS = {"split": {"by": "floats", "test": 0.4, "stop": 0.2}, "products.model.fitted_floats": "fit"}


@pytest.fixture
def study(small):
    return load_study(small.set(QUICK))


def departures(results):
    return [each.key for each in results.protocol.departures if each.key not in QUICK]


def failures(study, **options):
    with pytest.raises(Refused) as refusal:
        run(study, **options)
    return {each.id: each for each in refusal.value.results.failures}


def test_each_float_belongs_to_one_window_and_only_the_tests_are_looks(study):
    everyone = read_positions(study)
    study = study.replace(BY_FLOATS)
    sides = {name: read_labels(study, name) for name in ("fit", "stop")} | {"test": read_positions(study)}
    floats = [set(rows["wmo"]) for rows in sides.values()]
    assert sum(map(len, floats)) == len(set.union(*floats)) == everyone["wmo"].nunique()
    assert sum(map(len, sides.values())) == len(everyone)
    assert run(study, window="stop").history.looks == 0
    results = run(study)
    assert (results.history.looks, results.labels.floats, results.protocol.split) == (1, len(floats[2]), "floats")
    assert any("Whole floats are held out" in notice for notice in results.notices)
    assert results.contrasts["climatology"].wins == ["j14"]


def test_drawing_other_test_floats_does_not_reset_the_looks(study):
    read_labels(study.replace(BY_FLOATS), "fit")
    assert run(study.replace({**BY_FLOATS, "split.seed": 1})).history.looks == 2


@given(st.lists(st.integers(10_000, 9_999_999), max_size=30), st.floats(0.05, 0.45), st.integers(0, 9))
def test_a_share_for_stopping_moves_no_test_float(ids, share, seed):
    plain, more = (Split(by="floats", test=0.3, seed=seed, stop=stop) for stop in (None, share))
    assert [plain.drawn_for(str(each)) == "test" for each in ids] == [
        more.drawn_for(str(each)) == "test" for each in ids
    ]


def test_shares_are_met_and_never_change():
    split = Split(by="floats", test=0.2, stop=0.1)
    drawn = [split.drawn_for(str(wmo)) for wmo in range(2_900_000, 2_905_000)]
    assert [drawn.count(name) / 5000 for name in ("test", "stop", "fit")] == pytest.approx([0.2, 0.1, 0.7], abs=0.02)
    assert [number for number, name in enumerate(drawn[:40]) if name == "test"] == [9, 13, 16, 20, 24, 30, 34]


@pytest.mark.parametrize(
    "text",
    [
        "2902203\n2902204\n",
        "\ufeff2902203, 2902204",
        "# held out\r\n2902203.0  # the first\r\n\r\n2902204.0\r\n",
        '["2902203", "2902204"]',
        "Floats for the test\n\nid;Platform Number;cycles\n0;2902203;12345\n1;2902204;67890\n",
        ",wmo\n0,2902203\n1,2902204\n",
        "0\n2902203\n2902204\n",
        "2.902203000000000000e+06\n2.902204000000000000e+06\n",
        "wmo,side\n2902203,Test\n2902205,train\n2902206,val\n2902204,test\n",
        "WMO #,# of profiles,split\n2902203,12,test\n2902205,9,fit\n2902204,7,test # late, again\n",
        "2902203 # an old one, float\n#\tchecked\n2902204\n",
        'wmo\n"2,902,203"\n2.902204E+06\n',
    ],
)
def test_a_file_of_ids_is_read_as_people_write_it(small, study, text):
    (small / "test.txt").write_text(text, encoding="utf-8")
    split = FloatSplit.of(study.replace({"split": {"by": "floats", "test": "test.txt"}}))
    assert split.listed == {"test": {"2902203", "2902204"}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lists no float"),
        ("wmo,is_test\n2902203,1\n2902204,0\n", "seems to divide"),
        ("2902203\n2.9022E+06\n", "'2.9022E\\+06' where"),
        ("wmo\n2902203\n#N/A\n#REF!\n", "'#N/A', '#REF!' where"),
        ("2902203\n\uff12902204\n", "902204' where"),
        ("wmo,split\n2902203,\n2902204,\n", "empty column 'split'"),
    ],
)
def test_a_file_of_ids_that_would_hold_out_too_little_is_an_error(small, study, text, cause):
    (small / "test.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_positions(study.replace({"split": {"by": "floats", "test": "test.txt"}}))


def test_a_file_of_ids_is_locked_and_an_absent_float_is_named(small, study):
    ids = sorted(set(read_positions(study)["wmo"]))[:20]
    (small / "test.txt").write_text("\n".join([*ids, "1234567"]))
    study = study.replace({**BY_FLOATS, "split.test": "test.txt"})
    assert "split.test lists 1 float without a label: 1234567." in run(study).notices
    (small / "test.txt").write_text("\n".join(ids[1:]))
    assert "test.txt has changed" in failures(study, locked=True)["provenance.lock"].message


def test_a_float_on_both_sides_is_refused(study):
    ids = sorted(set(read_positions(study)["wmo"]))
    study = study.replace({**BY_FLOATS, "split.test": ids[:20]})
    assert run(study.replace({"products.model.fitted_floats": ids[20:]})).passed
    leaky = failures(study.replace({"products.model.fitted_floats": ids[19:]}))["isolation.fitted_floats[model]"]
    assert (ids[19] in leaky.message, leaky.counts["floats"]) == (True, 1)
    twice = study.replace({"split.stop": ids[19:30]})
    assert ids[19] in failures(twice)["isolation.floats"].message
    with pytest.raises(ContractError, match=ids[19]):
        read_labels(twice, "stop")


def test_held_out_floats_do_not_excuse_a_product_that_names_no_floats(study):
    during = {"products.model.fitted_floats": None, "products.model.fitted_on": ["2024-01-01", "2024-01-30"]}
    assert "fitted_floats" in failures(study.replace(BY_FLOATS | during))["isolation.fitted_before_test[model]"].remedy
    with pytest.raises(InputError, match="days alone name no window"):
        build_labels(study.replace(BY_FLOATS), study.windows.test)


@pytest.mark.parametrize(
    "keys",
    [
        {"products.model.fitted_on": ["2024-01-31", "2025-12-31"], "windows.fit": ["2024-01-31", "2025-12-31"]},
        {"products.model.fitted_on": [["2014-01-01", "2023-12-31"], ["2024-01-31", "2025-12-31"]]},
    ],
)
def test_days_after_the_test_window_are_a_listed_departure(study, keys):
    results = run(study.replace(keys))
    assert departures(results) == ["products.model.fitted_on"]
    assert "j14" in results.contrasts["climatology"].wins
    assert not results.products["model"].fitted_on_scored_days


def test_one_shared_day_is_still_refused(study):
    overlapping = study.replace({"products.model.fitted_on": ["2024-01-30", "2025-12-31"]})
    assert list(failures(overlapping)) == ["isolation.fitted_before_test[model]"]


def test_unknown_training_gives_scores_and_losses_but_no_wins(small, audit):
    known = run(small.set({"statistics.resamples": 200})).contrasts
    done = audit("run", small.set({"products.model.fitted_on": "Unknown", "claims.win.beats": "climatology"}))
    results = small.results
    assert (done.code, results["for_publication"], results["claims"][0]["supported"]) == (0, False, False)
    assert known["climatology"].wins
    assert known["reanalysis"].losses
    for name, contrast in results["contrasts"].items():
        assert (contrast["wins"], contrast["losses"]) == ([], known[name].losses)
        assert all(not each.get("wins") for each in results["robustness"][name]["protocols"].values())
    assert all(
        each["verdict"] != "win" for hazard in results["hazards"].values() for each in hazard["contrasts"].values()
    )
    assert "? isolation" in done.text
    assert done.out.splitlines()[-1].endswith("isolation is unknown, and 1 claim is NOT SUPPORTED: win.")


@pytest.mark.parametrize("key", ["fitted_on", "fitted_floats"])
def test_unknown_training_counts_for_more_than_a_default(study, key):
    keys = {"split": BY_FLOATS["split"], "defaults.fitted_floats": "fit", f"products.model.{key}": "unknown"}
    results = run(study.replace(keys))
    assert (results.for_publication, results.contrasts["climatology"].wins) == (False, [])
    assert results.products["model"].shaped_by == "unknown"


def test_a_stated_number_is_held_to_its_own_decimals_and_shown_beside_the_true_one(small, study, audit):
    scores = run(study).scores["model"]
    right, wrong = f"{scores.pooled_rmse:.2f}", f"{scores.pooled_rmse:.2f}00"
    claims = f"""
[claims.right]
pooled_rmse = {right}
rmse = {{ 100 = {scores.rmse["100"]:.1f} }}
[claims.too_precise]
pooled_rmse = {wrong}
[claims.atlas]
product = "climatology"
j14 = 0.1
"""
    small.study.write_text(small.study.read_text() + claims)
    done = audit("run", small.study)
    assert [each["supported"] for each in small.results["claims"]] == [True, False, False]
    assert f"The measured pooled RMSE is {scores.pooled_rmse:.5f}, not {wrong}." in done.text
    assert done.out.splitlines()[-1].endswith("2 claims are NOT SUPPORTED: too_precise, atlas.")


def test_without_a_bathymetry_the_run_says_so_and_keeps_every_label(small, study):
    with_seabed, frame = run(study), read_labels(study, "test")
    gappy = frame.assign(pred=frame.pop("label") + np.random.default_rng(0).normal(0, 0.2, len(frame))).sample(
        frac=0.99, random_state=0
    )
    table = {"data": gappy, "variable": "pred", "units": "degC"}
    results = run(study.replace({"truth.bathymetry": None}), products={"model": table}, reports=[small / "report.html"])
    assert departures(results) == ["truth.bathymetry"]
    assert results.labels.rows >= with_seabed.labels.rows
    assert "j14" in results.contrasts["climatology"].wins
    assert "truth.bathymetry" in (small / "report.html").read_text()


def test_a_table_with_rounded_positions_declares_how_near_counts(study):
    rows = read_labels(study, "test")
    exact = rows[["time", "lat", "lon", "depth"]].assign(pred=rows["label"] + 0.25)
    rounded = exact.assign(lat=(exact["lat"] * 4).round() / 4, lon=(exact["lon"] * 4).round() / 4)
    table = {"data": rounded.assign(time=exact["time"].dt.round("6h")), "variable": "pred", "units": "degC"}
    with pytest.raises(InputError, match="match_within"):
        run(study, products={"model": table})
    results = run(study, products={"model": {**table, "match_within": {"degrees": 0.125, "hours": 3}}})
    assert results.scores["model"].j14 == pytest.approx(0.25)
    assert sum(results.scores["model"].rows_by_depth.values()) == len(rows)
    assert len(departures(results)) == 2


@pytest.mark.parametrize(
    ("keys", "requirement", "reason"),
    [
        ({"depths": [5, 100, 2500]}, "support.enough_rows[climatology]", "no_level_below"),
        ({"truth.gaps": [{"under": 0.05}]}, "support.enough_rows[climatology]", "no_label"),
        ({"windows.test": ["2024-01-01", "2024-01-01"]}, "support.enough_rows[climatology]", "outside_window"),
        ({"truth.modes": ["R"]}, "support.enough_rows[climatology]", "mode"),
        ({"region.north": 5.01, "windows.test": ["2024-01-01", "2024-01-05"]}, "support.labels", "outside_region"),
    ],
)
def test_with_too_few_rows_the_remedy_names_the_commonest_reason(study, keys, requirement, reason):
    assert f"({reason}: " in failures(study.replace(keys))[requirement].remedy
