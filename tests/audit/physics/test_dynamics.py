import gsw
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from subsurf_audit.physics import dynamics, sphere, teos, vertical
from subsurf_contracts.errors import InputError

R, OMEGA = 6_371_000, 7.2921e-5
DEPTHS = np.array([0, 5, 10, 20, 30, 50, 75, 100, 125, 150, 200, 300, 500, 700, 1000.0])


def grid(lat=None, lon=None):
    """Latitude and longitude in radians, as fields."""
    lat = np.arange(6, 30.1, 0.5) if lat is None else lat
    lon = np.arange(45, 60.1, 0.5) if lon is None else lon
    return xr.broadcast(xr.DataArray(np.radians(lat), {"lat": lat}), xr.DataArray(np.radians(lon), {"lon": lon}))


def assert_inside(found, expected, **tolerance):
    np.testing.assert_allclose(found[1:-1, 1:-1], expected[1:-1, 1:-1], **({"rtol": 1e-3} | tolerance))


@pytest.mark.parametrize(
    "axes",
    [
        {},
        {"lat": np.arange(40, 5, -0.5)},
        {"lon": (np.arange(170, 190) + 180) % 360 - 180},
        {"lon": np.arange(9, 0, -1)},
    ],
)
def test_solid_body_rotation_about_a_tilted_axis_has_twice_its_local_spin_and_no_divergence(axes):
    phi, lam = grid(**axes)
    spin, tilt = 1e-6, 0.05
    u = spin * R * (np.cos(phi) * np.cos(tilt) + np.sin(phi) * np.cos(lam) * np.sin(tilt))
    v = -spin * R * np.sin(lam) * np.sin(tilt) + 0 * phi
    expected = 2 * spin * (np.sin(phi) * np.cos(tilt) - np.cos(phi) * np.cos(lam) * np.sin(tilt))
    assert_inside(dynamics.vorticity(u, v), expected)
    assert_inside(dynamics.divergence(u, v), 0 * phi, atol=1e-10)


def test_a_uniform_northward_flow_converges_with_the_meridians():
    phi, _ = grid()
    assert_inside(dynamics.divergence(0 * phi, 0 * phi + 1), -np.tan(phi) / R)


@pytest.mark.parametrize(("speed", "drag"), [(5, 1.2e-3), (10.99, 1.2e-3), (11, 1.205e-3), (20, 1.79e-3)])
def test_stress_follows_large_and_pond(speed, drag):
    east, north = dynamics.wind_stress(xr.DataArray([0.6 * speed, 0]), xr.DataArray([-0.8 * speed, speed]))
    assert [float(east[0]), float(north[1])] == pytest.approx(1.22 * drag * speed**2 * np.array([0.6, 1]))


def test_ekman_pumping_keeps_f_inside_the_derivative():
    phi, _ = grid(lat=np.arange(8, 30, 0.1))
    stress = 1.22 * 1.2e-3 * 8**2
    expected = stress / (1026 * 2 * OMEGA * R * np.cos(phi) * np.sin(phi) ** 2)  # with f outside, sin² φ times this
    assert_inside(dynamics.ekman_pumping(0 * phi + 8, 0 * phi), expected)


def test_geostrophic_flow_keeps_high_water_on_its_right_in_the_north():
    phi, lam = grid()
    u, v = dynamics.geostrophic_current((100 * (phi + 2 * lam)).assign_attrs(units="cm"))
    g_over_f = 9.81 / (2 * OMEGA * np.sin(phi))
    assert_inside(u, -g_over_f / R)
    assert_inside(v, 2 * g_over_f / (R * np.cos(phi)))


def test_ekman_pumping_and_geostrophy_are_missing_near_the_equator():
    phi, lam = grid(lat=np.arange(-10, 10.1, 0.5))
    for found in (dynamics.ekman_pumping(0 * phi + 8, lam), *dynamics.geostrophic_current(phi + lam)):
        assert found.sel(lat=slice(-4.5, 4.5)).isnull().all()
        assert found.sel(lat=[-5.5, 5.5], lon=50).notnull().all()


def test_a_front_is_measured_in_physical_distance():
    phi, lam = grid()
    front = dynamics.sst_front((290 + 3 * phi + 4 * lam).assign_attrs(units="kelvin", standard_name="sst"))
    assert_inside(front, np.hypot(3, 4 / np.cos(phi)) / R)
    assert front.attrs == {"long_name": "magnitude of the SST gradient", "units": "K m-1"}


def test_land_spoils_its_own_stencil_and_no_other():
    u = np.ones((2, 7, 7), dtype=np.float32)
    u[1, 3, 3] = np.nan
    found = sphere.curl(u, u, np.arange(7), np.arange(7))
    assert found.dtype == np.float32
    assert np.isnan(found[0]).sum() == 24
    assert np.argwhere(np.isnan(found[1]) & ~np.isnan(found[0])).tolist() == [[2, 3], [3, 2], [3, 3], [3, 4], [4, 3]]


def test_a_global_grid_has_no_seam():
    phi, lam = grid(np.arange(-90, 91), np.arange(360))
    np.testing.assert_allclose(
        dynamics.curl(0 * phi, np.sin(lam))[1:-1], (np.cos(lam) / np.cos(phi) / R)[1:-1], 1e-3, 1e-18
    )


def test_dimension_order_names_and_chunks_change_nothing():
    pytest.importorskip("dask")
    phi, lam = (field.expand_dims(time=2) for field in grid())

    def odd(field):
        return field.rename(lat="Latitude").transpose("lon", "time", "Latitude").chunk(lon=7)

    xr.testing.assert_allclose(
        dynamics.ekman_pumping(odd(lam), odd(phi)), odd(dynamics.ekman_pumping(lam, phi)), atol=0
    )
    xr.testing.assert_allclose(dynamics.sst_front(odd(lam)), odd(dynamics.sst_front(lam)), atol=0)


def test_components_on_different_or_shuffled_grids_are_refused():
    phi, _ = grid()
    with pytest.raises(InputError, match="one grid"):
        dynamics.wind_stress(phi, phi.assign_coords(lat=phi.lat + 1e-6))
    with pytest.raises(InputError, match="in order"):
        dynamics.sst_front(phi.isel(lat=[0, 2, 1, 3]))


def profile(values):
    return xr.DataArray(values, {"depth": DEPTHS}).assign_coords(lat=15.0, lon=88.0)


@given(st.integers(-16, 16))
def test_a_linear_profile_has_its_slope_and_exactly_no_curvature(steps):
    column = profile(25 + steps / 1024 * DEPTHS)
    assert vertical.vertical_gradient(column).values.tolist() == [steps / 1024] * 14
    assert vertical.vertical_curvature(column).values.tolist() == [0] * 13


def test_a_parabola_has_exact_derivatives_on_unequal_levels_in_either_order():
    column = profile(1e-5 * DEPTHS**2)
    for stored in (column, column.assign_coords(depth=-DEPTHS)[::-1]):
        slope, curvature = vertical.vertical_gradient(stored), vertical.vertical_curvature(stored)
        np.testing.assert_allclose(slope, 1e-5 * (DEPTHS[1:] + DEPTHS[:-1]))
        np.testing.assert_allclose(slope, 2e-5 * slope.depth)
        np.testing.assert_allclose(curvature.sel(depth=DEPTHS[1:-1]), 2e-5)


def test_a_degree_too_warm_across_a_tenth_of_a_degree_a_metre_is_ten_metres_down():
    background = profile(np.interp(DEPTHS, [0, 30, 200, 1000], [29, 29, 12, 6]))
    shift = vertical.implied_displacement(background + 1, background)
    np.testing.assert_allclose(shift.sel(depth=slice(50, 150)), 10)
    assert shift.sel(depth=[0, 10, 700]).isnull().all()


def test_compressibility_is_not_read_as_stratification():
    place = {"depth": DEPTHS, "lat": 15, "lon": 88}
    salinity = gsw.SP_from_SA(35, teos.pressure_from_depth(DEPTHS, 15), 88, 15)
    in_situ = teos.to_in_situ(np.full(15, 10.0), "conservative", salinity=salinity, **place)
    found = vertical.buoyancy_frequency_squared(profile(in_situ), profile(salinity), kind="in_situ")
    np.testing.assert_allclose(found, np.zeros(14), atol=1e-12)


def test_a_fresh_cap_makes_an_inversion_stable_and_no_salinity_gives_no_answer():
    inverted = profile(np.where(DEPTHS < 20, 25, 27.0)).drop_vars("lat").expand_dims(lat=[15, 16], axis=1)
    salinity = xr.DataArray(np.where(DEPTHS < 20, 31, 34.0), {"depth": DEPTHS}).where(DEPTHS < 500)
    found = vertical.buoyancy_frequency_squared(inverted, salinity, kind="potential")
    by_hand = 9.78 * (7.3e-4 * 3 - 3e-4 * 2) / 10  # g (β ΔS − α ΔT) / Δd
    np.testing.assert_allclose(found.sel(depth=15), by_hand, rtol=0.03)
    assert found.sel(depth=slice(400, None)).isnull().all()
    assert vertical.buoyancy_frequency_squared(inverted, salinity * 0 + 34, kind="potential").sel(depth=15).max() < 0
