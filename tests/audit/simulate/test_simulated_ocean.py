from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subsurf_audit.simulate import Ocean, Places, seabed
from subsurf_contracts.errors import InputError

DAY = np.timedelta64(1, "D")
DEPTHS = [0, 10, 50, 100, 200, 500, 1000]
FROZEN = [[25.802, 21.662, 6.76], [28.186, 23.958, 7.906]]


def scattered(count=4000):
    random = np.random.default_rng(0)
    time = np.datetime64("2015-01-01T00:00:00") + random.integers(0, 3650 * 86400, count)
    return Places.points(time, random.uniform(6, 22, count), random.uniform(52, 95, count))


def correlation(a, b):
    return np.corrcoef(np.ravel(a), np.ravel(b))[0, 1]


@given(st.integers(0, 2**40), st.integers(-20_000, 20_000), st.floats(5, 30), st.floats(45, 105))
def test_a_value_does_not_depend_on_what_else_is_asked_for(seed, day, lat, lon):
    ocean, time = Ocean(seed), np.datetime64("2000-01-01") + day * DAY
    point = Places.points(time, lat, lon)
    grid = Places.grid([time - 400 * DAY, time - DAY, time], [7, lat], [lon, 60, 90])
    for field in (ocean.temperature, ocean.salinity):
        np.testing.assert_allclose(field(grid, DEPTHS)[2, :, 1, 0], field(point, DEPTHS)[0], atol=1e-3)
    for field in (ocean.wind, ocean.current, ocean.sea_level):
        np.testing.assert_allclose(field(grid)[..., 2, 0, 1, 0], field(point)[..., 0, 0], atol=1e-3)


def test_the_ocean_is_frozen():
    """Models are judged on this ocean. A change to it voids every published simulated figure."""
    places = Places.points(["2024-01-15", "2019-07-20"], [19, 12], [89, 58])
    np.testing.assert_allclose(Ocean(0).temperature(places, [0, 100, 1000]), FROZEN, atol=2e-3)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_values_are_possible_and_anomalies_have_realistic_sizes(seed):
    places = scattered()
    ocean, other = (Ocean(each).temperature(places, DEPTHS) for each in (seed, seed + 100))
    spread = dict(zip(DEPTHS, (ocean - other).std(axis=0) / np.sqrt(2), strict=True))
    assert 0.4 < spread[10] < 0.8
    assert 1.5 < spread[100] < 2
    assert 0.2 < spread[1000] < 0.3
    assert 4 < ocean.min() < ocean.max() < 34
    salinity = Ocean(seed).salinity(places, DEPTHS)
    assert 27 < salinity.min() < salinity.max() < 38


def test_sea_level_shows_the_thermocline_and_no_surface_field_shows_the_hidden_part():
    ocean, places = Ocean(3), scattered()
    seen = ocean.temperature(places, 125, hidden=False)
    hidden = ocean.temperature(places, 125) - seen
    other = Ocean(4)
    anomaly = seen - other.temperature(places, 125, hidden=False)
    assert correlation(anomaly, ocean.sea_level(places) - other.sea_level(places)) > 0.85
    assert hidden.std() > 0.5
    surface = [field(places, 0, hidden=False) for field in (ocean.temperature, ocean.salinity)]
    for field in (*surface, ocean.sea_level(places), *ocean.wind(places), *ocean.current(places)):
        assert abs(correlation(hidden, field)) < 0.08


def test_the_last_26_days_of_wind_curl_fix_the_pumping_and_today_alone_does_not():
    ocean = Ocean(5)
    places = Places.points(np.datetime64("2020-01-01") + np.arange(700) * DAY, 14, 63)

    def curl(lag):
        then = replace(places, day=places.day - lag)
        zonal = ocean.wind(then.moved(east=20))[1] - ocean.wind(then.moved(east=-20))[1]
        return zonal - ocean.wind(then.moved(north=20))[0] + ocean.wind(then.moved(north=-20))[0]

    history = np.hstack([curl(lag) for lag in range(26)]).astype(float)
    pumping = ocean.column(places, hidden="none").pumping[:, 0]
    assert (pumping - history @ np.linalg.lstsq(history, pumping)[0]).std() < 0.01 * pumping.std()
    by_lag = [correlation(pumping, each) for each in history.T]
    assert 3 <= np.argmin(by_lag) <= 12
    assert min(by_lag) < -0.6 < by_lag[0]


def test_thermocline_anomalies_drift_west():
    ocean, places = Ocean(6), scattered()
    later = replace(places, day=places.day + 30)
    now, west, east = (
        ocean.column(each, hidden="none").heave for each in (places, later.moved(east=-170), later.moved(east=170))
    )
    assert correlation(now, west) > correlation(now, east) + 0.2


def test_the_monsoon_reverses_and_only_the_winter_bay_has_inversions():
    def years(day, lat, lon):
        return Places.points([f"{year}-{day}" for year in range(2000, 2030)], lat, lon)

    def inversion(places):
        celsius = Ocean().temperature(places, np.arange(0, 80, 5))
        return np.median(celsius.max(axis=1) - celsius[:, 0])

    assert (Ocean().wind(years("07-15", 12, 56)).mean(axis=(1, 2)) > 5).all()
    assert (Ocean().wind(years("01-10", 12, 56)).mean(axis=(1, 2)) < -3).all()
    assert inversion(years("01-15", 19.5, 89)) > 1
    assert inversion(years("07-15", 19.5, 89)) < 0.1
    assert inversion(years("01-15", 19.5, 64)) < 0.1


def test_there_are_coasts_shelves_and_deep_basins():
    assert (seabed([20, 22, 7.5, 7], [78, 50, 80.7, 46]) < 0).all()
    assert 0 < seabed(27, 51.5) < 100
    assert (seabed([14, 13], [63, 87]) > 3000).all()


@pytest.mark.parametrize("seed", [-1, 1.5, "7"])
def test_an_unusable_seed_is_named(seed):
    with pytest.raises(InputError, match="seed"):
        Ocean(seed)
