"""Simulated floats: where they drift, what they measure, and the defects of real Argo data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from subsurf_audit.common.arrays import BoolArray, FloatArray, TimeArray
from subsurf_audit.physics.teos import depth_from_pressure
from subsurf_audit.simulate.basin import seabed
from subsurf_audit.simulate.ocean import Ocean
from subsurf_audit.simulate.places import KM_EAST, KM_NORTH, Places, in_order
from subsurf_audit.simulate.waves import stream
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError

FIRST_ID = 9_900_001
"""A real float's WMO id starts with its region, 1 to 7. None starts with 9."""
MAX_FLOATS = 10_000
_CYCLE_DAYS = 10
_DEEP_WATER = 2100
_PRESSURES = np.r_[3, 6:20:3, 20:200:5, 200:400:10, 400:1100:25, 1100:2001:100].astype(float)

Flags = NDArray[np.bytes_]


@dataclass(frozen=True)
class Fleet:
    """Profiles as a data centre holds them. Level arrays are (profile, level), with NaN for no value."""

    seed: int
    profiles: pd.DataFrame
    """wmo, cycle, direction, mode, time, lat, lon, position_flag; and defect, which names what was done to it."""
    raw: dict[str, FloatArray]
    """PRES in dbar, TEMP in °C and PSAL."""
    adjusted: dict[str, FloatArray]
    flags: dict[str, Flags]
    pressure_error: FloatArray


def launch(ocean: Ocean, days: Days, floats: int, *, defects: bool = True) -> Fleet:
    """``floats`` floats that each profile every ten days during ``days``."""
    if not 1 <= floats <= MAX_FLOATS:
        raise InputError(f"Cannot simulate {floats} floats. Give 1 to {MAX_FLOATS:,}.")
    random = stream(ocean.seed, "floats")
    profiles = _tracks(ocean, in_order(days), floats, random)
    if profiles.empty:
        raise InputError(f"No float surfaces during {days}. Give more days or more floats.")
    pressure = _PRESSURES + random.uniform(-1.2, 1.2, (len(profiles), _PRESSURES.size))
    pressure[random.random(len(profiles)) < 0.04, 0] = 0  # few real profiles reach the surface
    pressure = pressure.round(1)
    celsius, salinity = _measure(ocean, profiles, pressure)
    adjusted = {
        "PRES": pressure,
        "TEMP": random.normal(celsius, 0.002).round(3),
        "PSAL": random.normal(salinity, 0.003).round(3),
    }
    flags = {name: np.full(pressure.shape, b"1") for name in adjusted}
    raw = {name: values.copy() for name, values in adjusted.items()}
    fleet = Fleet(ocean.seed, profiles, raw, adjusted, flags, np.full(pressure.shape, 2.4))
    if defects:
        _spoil(fleet, random)
    return fleet


def _tracks(ocean: Ocean, days: Days, floats: int, random: np.random.Generator) -> pd.DataFrame:
    lat, lon = random.uniform((6, 50), (24, 97), (8 * floats + 64, 2)).T
    deep = np.flatnonzero(seabed(lat, lon) > _DEEP_WATER)[:floats]
    lat, lon = lat[deep], lon[deep]
    cycle = np.timedelta64(_CYCLE_DAYS * 86400, "s")
    time: TimeArray = np.datetime64(days.first, "s") + random.random(floats) * cycle
    wmo, cycles = FIRST_ID + np.arange(floats), []
    for number in range(1, (days.last - days.first).days // _CYCLE_DAYS + 2):
        cycles.append((wmo, np.full(floats, number), time, lat, lon))
        # At its parking depth a float feels a small part of the surface current, and deep flow that is left to chance.
        speed = 0.12 * ocean.current(Places.points(time, lat, lon))[..., 0] + random.normal(0, 0.025, (2, floats))
        east, north = speed * _CYCLE_DAYS * 86.4
        to_lat, to_lon = lat + north / KM_NORTH, lon + east / KM_EAST
        afloat = (seabed(to_lat, to_lon) > _DEEP_WATER) & (to_lat > 4.8)
        time, lat, lon = time + cycle, np.where(afloat, to_lat, lat), np.where(afloat, to_lon, lon)
    columns = (np.stack(column, axis=1).ravel() for column in zip(*cycles, strict=True))
    profiles = pd.DataFrame(dict(zip(("wmo", "cycle", "time", "lat", "lon"), columns, strict=True)))
    profiles = profiles[profiles["time"] < np.datetime64(days.end)].reset_index(drop=True)
    profiles = profiles.round({"lat": 3, "lon": 3}).astype({"wmo": str})
    return profiles.assign(direction="A", mode="D", position_flag="1", defect="")


def _measure(ocean: Ocean, profiles: pd.DataFrame, pressure: FloatArray) -> tuple[FloatArray, FloatArray]:
    time, lat, lon = (profiles[name].to_numpy() for name in ("time", "lat", "lon"))
    celsius, salinity = np.empty((2, *pressure.shape))
    for rows in np.array_split(np.argsort(time), len(time) // 2000 + 1):
        places = Places.points(time[rows], lat[rows], lon[rows])
        column = ocean.column(places, hidden="all")
        depth = places.levels(np.abs(depth_from_pressure(pressure[rows], lat[rows, None])))
        celsius[rows], salinity[rows] = column.temperature(depth), column.salinity(depth)
    return celsius, salinity


_DEFECT_RATES = {
    "spike": 0.05,
    "gap": 0.03,
    "short": 0.04,
    "real_time": 0.04,
    "bad_salinity": 0.03,
    "probably_good": 0.03,
    "descending": 0.015,
    "no_position": 0.01,
    "pressure_error": 0.01,
    "adjusted_fill": 0.01,
}


def _spoil(fleet: Fleet, random: np.random.Generator) -> None:
    """Give each defect to its share of the profiles, and to at least one where there are enough."""
    profiles, raw, adjusted, flags = fleet.profiles, fleet.raw, fleet.adjusted, fleet.flags
    count, pressure = len(profiles), adjusted["PRES"].copy()
    names = np.repeat(list(_DEFECT_RATES), [int(np.ceil(rate * count)) for rate in _DEFECT_RATES.values()])
    defect = random.permutation(np.r_[names, [""] * count][:count])
    profiles["defect"] = defect

    def having(name: str) -> BoolArray:
        return np.asarray(defect == name)

    # Delayed-mode control removes each sensor's offset, so raw values differ from adjusted ones.
    owner, _ = pd.factorize(profiles["wmo"])
    for name, size, decimals in (("PRES", 1.5, 1), ("TEMP", 0.01, 3), ("PSAL", 0.03, 3)):
        raw[name] += random.normal(0, size, owner.max() + 1).round(decimals)[owner, None]

    spike = having("spike")[:, None] & (np.arange(_PRESSURES.size) == random.integers(1, 90, (count, 1)))
    raw["TEMP"][spike] += random.choice([-6.0, -4.0, 4.0, 6.0], spike.sum())
    adjusted["TEMP"][spike], flags["TEMP"][spike] = raw["TEMP"][spike], b"4"
    raw["PSAL"][having("bad_salinity")] -= 1.5
    adjusted["PSAL"][having("bad_salinity")], flags["PSAL"][having("bad_salinity")] = np.nan, b"4"
    flags["TEMP"][having("probably_good")] = b"2"
    fleet.pressure_error[having("pressure_error")], flags["PRES"][having("pressure_error")] = 20, b"2"

    top, bottom = random.uniform(30, 400, (count, 1)), random.uniform(400, 990, (count, 1))
    lost = having("gap")[:, None] & (pressure > top) & (pressure < top + 160)
    lost |= having("short")[:, None] & (pressure > bottom)
    unadjusted = lost | (having("real_time") | having("adjusted_fill"))[:, None]
    for name in raw:
        raw[name][lost], adjusted[name][unadjusted], flags[name][lost] = np.nan, np.nan, b" "
    fleet.pressure_error[unadjusted] = np.nan

    profiles.loc[having("real_time"), "mode"] = "R"
    profiles.loc[having("no_position"), ["lat", "lon"]] = np.nan
    profiles.loc[having("no_position"), "position_flag"] = "9"
    # A descending profile shares its cycle number with the ascending one that follows it.
    profiles.loc[having("descending"), "direction"] = "D"
    profiles["cycle"] += having("descending")
