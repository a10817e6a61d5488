from itertools import pairwise

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from subsurf_audit.physics.columns import column_indicators
from subsurf_audit.physics.hazards import hazard_indicators
from subsurf_contracts.errors import ContractError, InputError
from subsurf_contracts.protocol import Gap

NAN = np.nan
DEPTHS = np.array([0, 5, 10, 20, 30, 50, 75, 100, 125, 150, 200, 300, 500, 700, 1000.0])
KJ = 1026 * 3985 / 1e7  # per cm², for each °C·m
SLAB = np.interp(DEPTHS, [0, 30, 200, 1000], [29, 29, 12, 6])  # mixed to 30 m, then 0.1 °C/m
OF_SLAB = {"d26": 60, "d20": 120, "heat_potential": KJ * (3 * 30 + 3 * 30 / 2), "isothermal_layer": 32}


def indicators(celsius, depth, **options):
    return {name: float(value) for name, value in column_indicators(celsius, depth, **options).items()}


def near(expected):
    return pytest.approx(expected, nan_ok=True)


def test_a_mixed_layer_over_a_linear_thermocline():
    assert indicators(SLAB, DEPTHS) == near(OF_SLAB)
    assert indicators(SLAB, DEPTHS, rule="incois")["isothermal_layer"] == near(38)


def test_a_smooth_profile_at_a_floats_resolution_gives_the_closed_form():
    depth = np.arange(0.0, 600)
    found = indicators(10 + 20 * np.exp(-depth / 200), depth)
    d26 = 200 * np.log(20 / 16)
    assert [found["d26"], found["d20"]] == pytest.approx([d26, 200 * np.log(2)], abs=1e-3)
    assert found["heat_potential"] == pytest.approx(KJ * (800 - 16 * d26), rel=1e-4)


def test_the_default_rule_starts_under_a_warm_skin_and_the_incois_rule_in_it():
    column = [30, 29, 29, 28], [0, 8, 40, 50]
    assert indicators(*column)["isothermal_layer"] == near(42)
    assert indicators(*column, rule="incois")["isothermal_layer"] == near(6.4)


def test_an_inversion_under_a_cool_surface_has_a_d26_but_no_heat_potential():
    found = indicators([25, 25, 27, 27, 23, 19], [0, 10, 30, 50, 90, 130])
    assert found == near({"d26": 60, "d20": 120, "heat_potential": 0, "isothermal_layer": 72})


def test_the_shallowest_of_several_crossings_counts():
    found = indicators([28, 24, 28, 24], [0, 20, 40, 60])
    assert [found["d26"], found["heat_potential"]] == near([10, KJ * 10])


def test_touching_an_isotherm_is_not_crossing_it():
    assert indicators([28, 26, 27, 25], [0, 20, 40, 60])["d26"] == near(50)


@pytest.mark.parametrize(("column", "heat"), [([29, 29, 28.9, NAN], NAN), ([18, 18, 18, NAN], 0), ([NAN] * 4, NAN)])
def test_a_shallow_sea_that_never_crosses_has_no_depths(column, heat):
    assert indicators(column, [0, 10, 20, 30]) == near(dict.fromkeys(OF_SLAB, NAN) | {"heat_potential": heat})


@pytest.mark.parametrize("top", [-0.1, 0.494, 5])
def test_a_top_level_within_5_m_stands_for_the_surface(top):
    assert indicators(SLAB[1:], [top, *DEPTHS[2:]]) == near(OF_SLAB)


def test_a_deeper_top_level_gives_nothing_that_starts_above_it():
    assert indicators(SLAB[1:], [5.1, *DEPTHS[2:]]) == near(OF_SLAB | {"heat_potential": NAN})
    assert np.isnan(indicators(SLAB[2:], DEPTHS[2:], rule="incois")["isothermal_layer"])
    assert np.isnan(indicators(SLAB[3:], DEPTHS[3:])["isothermal_layer"])


@pytest.mark.parametrize(
    ("hole", "lost"),
    [((50, 100), {"d26", "d20", "heat_potential"}), ((100, 150), set()), ((100, 200), {"d20"}), ((-1, 50), OF_SLAB)],
)
def test_nothing_is_found_in_or_under_a_hole(hole, lost):
    holed = np.where((hole[0] < DEPTHS) & (hole[1] > DEPTHS), NAN, SLAB)
    gaps = (Gap(under=100), Gap(under=50, down_to=100))
    assert indicators(holed, DEPTHS, max_gap=gaps) == near(OF_SLAB | dict.fromkeys(lost, NAN))
    assert indicators(holed, DEPTHS)["d20"] == near(120)


def test_a_span_equal_to_the_gap_limit_is_a_hole():
    assert np.isnan(indicators(SLAB, DEPTHS, max_gap=25)["d26"])
    assert indicators(SLAB, DEPTHS, max_gap=25.1) == near(OF_SLAB)


@given(st.dictionaries(st.integers(1, 300), st.integers(150, 320), max_size=12), st.randoms())
def test_any_order_and_padding_agrees_with_a_level_by_level_walk(levels, random):
    column = [(0, 29.0), *((depth, tenths / 10) for depth, tenths in sorted(levels.items()))]
    d26, heat = NAN, 0
    for (z0, t0), (z1, t1) in pairwise(column):
        if t1 < 26:
            d26 = z0 + (z1 - z0) * (t0 - 26) / (t0 - t1)
            heat += (t0 - 26) * (d26 - z0) / 2
            break
        heat += (t0 + t1 - 52) / 2 * (z1 - z0)
    padded = [*column, (NAN, 30), (7, NAN), (NAN, NAN)]
    random.shuffle(padded)
    depth, celsius = np.transpose(padded)
    found = indicators(celsius, depth)
    assert [found["d26"], found["heat_potential"]] == near([d26, NAN if np.isnan(d26) else KJ * heat])


def test_each_of_many_columns_keeps_its_own_depths():
    stretch = np.linspace(1, 2, 30_000).reshape(3, -1)
    found = column_indicators(np.broadcast_to(SLAB, (*stretch.shape, 15)), stretch[..., None] * DEPTHS)
    np.testing.assert_allclose(found["heat_potential"], OF_SLAB["heat_potential"] * stretch)


@pytest.mark.parametrize("shape", [(0, 5), (2, 0), (2, 1)])
def test_columns_with_too_few_levels_give_missing_values(shape):
    np.testing.assert_array_equal(column_indicators(np.full(shape, 28), np.ones(shape))["d26"], [NAN] * shape[0])


def field(values=SLAB, depth=DEPTHS, **attrs):
    return xr.DataArray(values, {"depth": depth}, name="thetao", attrs=attrs).expand_dims(lat=[10, 11], axis=1)


@pytest.mark.parametrize(
    "layout",
    [
        field,
        lambda: field(SLAB + 273.15, units="K"),
        lambda: field(SLAB[::-1], -DEPTHS[::-1]).rename(depth="Depth"),
        lambda: field(depth=("depth", DEPTHS * 100, {"units": "cm"})),
    ],
)
def test_the_same_field_gives_the_same_maps_in_any_layout(layout):
    maps = hazard_indicators(layout())
    assert {name: float(maps[name].sel(lat=11)) for name in maps} == near(OF_SLAB)
    assert maps["heat_potential"].attrs["units"] == "kJ cm-2"


def test_a_chunked_field_stays_lazy():
    pytest.importorskip("dask")
    lazy = hazard_indicators(field(units="degC").chunk(depth=4, lat=1), ["d20"])
    assert lazy["d20"].chunks
    xr.testing.assert_identical(lazy.compute(), hazard_indicators(field(), ["d20"]))


def test_unusable_input_is_refused_with_its_cause():
    with pytest.raises(ContractError, match="kelvin"):
        hazard_indicators(field(SLAB + 273.15))
    with pytest.raises(ContractError, match="'m/s'"):
        hazard_indicators(field(units="m/s"))
    with pytest.raises(InputError, match="no depth coordinate"):
        hazard_indicators(field().rename(depth="level"))
    with pytest.raises(InputError, match="default, incois"):
        hazard_indicators(field(), rule="mixed")
    with pytest.raises(InputError, match="d26, d20"):
        hazard_indicators(field(), ["d28"])
