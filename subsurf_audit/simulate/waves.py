"""Seeded random fields that are smooth in space and time, as sums of plane waves."""

import zlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.simulate.places import KM_EAST, KM_NORTH, Field, Places

_WAVES = 96


def stream(seed: int, name: str) -> np.random.Generator:
    """Random numbers that depend on the seed and the name alone, so that no draw disturbs another."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


@dataclass(frozen=True)
class Waves:
    """Re Σ amplitude · exp(i(east·x + north·y − frequency·t)), with x and y in km and t in days."""

    east: FloatArray
    north: FloatArray
    frequency: FloatArray
    amplitude: NDArray[np.complex128]

    @classmethod
    def random(
        cls, seed: int, name: str, *, km: tuple[float, float], days: tuple[float, float], westward: bool = False
    ) -> Self:
        """A field of unit variance, with wavelengths and periods spread evenly in the logarithm over their ranges."""
        random = stream(seed, name)
        # One wave in each band keeps the spectrum, and so the size of every derived field, alike between seeds.
        bands = (np.arange(_WAVES) + random.random((2, _WAVES))) / _WAVES
        wavenumber = 2 * np.pi / (km[0] * (km[1] / km[0]) ** bands[0])
        frequency = 2 * np.pi / (days[0] * (days[1] / days[0]) ** random.permutation(bands[1]))
        heading, phase = random.uniform(0, 2 * np.pi, (2, _WAVES))
        east = wavenumber * np.cos(heading)
        amplitude = np.sqrt(2 / _WAVES) * np.exp(1j * phase)
        return cls(-np.abs(east) if westward else east, wavenumber * np.sin(heading), frequency, amplitude)

    def times(self, factor: ArrayLike) -> Self:
        """Each wave multiplied by a complex factor: a derivative, a delay or any other linear filter."""
        return replace(self, amplitude=self.amplitude * np.asarray(factor))

    def __call__(self, places: Places) -> Field:
        # Time's phase is reduced in double precision. After that single precision is ample, and much faster.
        start = ((np.angle(self.amplitude) - self.frequency * places.day[..., None]) % (2 * np.pi)).astype(np.float32)
        by_lat = start + (self.north * KM_NORTH).astype(np.float32) * places.lat[..., None]
        by_lon = (self.east * KM_EAST).astype(np.float32) * places.lon[..., None]
        size = np.abs(self.amplitude).astype(np.float32)
        if not places.is_grid:
            return np.cos(by_lat + by_lon) @ size
        cosines = places.sum_of_products(np.cos(by_lat), size * np.cos(by_lon))
        return cosines - places.sum_of_products(np.sin(by_lat), size * np.sin(by_lon))
