"""Gaussian eddies that are born, drift west and fade."""

from functools import lru_cache

import numpy as np

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.simulate.basin import bell
from subsurf_audit.simulate.places import KM_EAST, KM_NORTH, Field, Places
from subsurf_audit.simulate.waves import stream

_SPELL_DAYS = 30
_BIRTHS = 32
_LONGEST_LIFE = 180


@lru_cache(maxsize=1024)
def _born(seed: int, spell: int) -> FloatArray:
    """The eddies born in one 30-day spell. Each spell has its own stream, so any day is reached without a spin-up."""
    random = stream(seed, f"eddies {spell}")
    limits = [(0, _SPELL_DAYS), (60, _LONGEST_LIFE), (2, 28), (44, 110), (75, 140), (16, 42), (-1, 1), (0.7, 1.3)]
    offset, life, lat, lon, radius, size, northward, pace = (random.uniform(*each, _BIRTHS) for each in limits)
    western_boundaries = 0.85 + 0.5 * np.exp(-(((lon - 55) / 7) ** 2)) + 0.3 * np.exp(-(((lon - 85) / 4) ** 2))
    heave = size * western_boundaries * (-1) ** np.arange(_BIRTHS)
    westward = pace * (2.5 + 11 * np.exp(-(lat - 5) / 7))  # km a day; Rossby waves are faster near the equator
    return np.stack([spell * _SPELL_DAYS + offset, life, lat, lon, radius, heave, northward, westward])


def eddy_heave(seed: int, places: Places) -> Field:
    """Metres by which eddies push the thermocline down."""
    total = np.zeros(places.shape, np.float32)
    spells = (places.day.ravel() // _SPELL_DAYS).astype(int)
    for spell in np.unique(spells):
        rows = np.flatnonzero(spells == spell)
        recent = range(spell - _LONGEST_LIFE // _SPELL_DAYS, spell + 1)
        total[rows] = _heave(np.hstack([_born(seed, each) for each in recent]), places.take(rows))
    return total


def _heave(eddies: FloatArray, places: Places) -> Field:
    born, *rest = eddies[:, eddies[0] + eddies[1] > places.day.min()]
    life, lat, lon, radius, heave, northward, westward = (each.astype(np.float32) for each in rest)
    age = (places.day[..., None] - born).astype(np.float32)
    north = ((places.lat[..., None] - lat) * KM_NORTH - northward * age) / radius
    east = ((places.lon[..., None] - lon) * KM_EAST + westward * age) / radius
    strength = heave * np.where((age > 0) & (age < life), np.sin(np.pi * age / life), 0)
    return places.sum_of_products(strength * bell(north / 2**0.5), bell(east / 2**0.5))
