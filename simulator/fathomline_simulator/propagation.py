"""How a ship's sound reaches the hydrophone: normal modes to 300 Hz, a smooth law above."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fathomline.acoustics.envfile import read_env
from fathomline.acoustics.modes import solve_modes
from fathomline.acoustics.waveguide import Waveguide
from fathomline_simulator.ships import Floats

HYDROPHONE_DEPTH_M = 147.0
_MODAL_HZ = np.arange(2.0, 301)
FREQUENCY_HZ = np.concatenate([_MODAL_HZ, np.geomspace(305, 16_000, 80)])

_MODAL_SHARE = np.clip((300 - _MODAL_HZ) / 30, 0, 0.99)
"""Fades into the smooth law. The rest stands for the steep paths that trapped modes omit."""
_SPHERICAL_M = 100
_LAYER_END_M, _LAYER_WIDTH_M = 15, 7


class Channel:
    """A waveguide's modes at each hertz, solved once."""

    def __init__(self, waveguide: Waveguide) -> None:
        self._modes = [solve_modes(waveguide, hz) for hz in _MODAL_HZ.tolist()]
        self._k = np.concatenate([modes.k for modes in self._modes])
        self._bin = np.repeat(np.arange(len(_MODAL_HZ)), [len(modes.k) for modes in self._modes])
        self._weights = cache(self._weights_at)

    def gain(self, source_m: float, range_m: float) -> Floats:
        """Received over radiated power at each of `FREQUENCY_HZ`, re 1 m."""
        terms = self._weights(round(source_m, 1)) * np.exp(-1j * self._k * range_m)
        real, imag = (np.bincount(self._bin, part) for part in (terms.real, terms.imag))
        gain = _smooth_gain(source_m, range_m)
        modal = gain[: len(_MODAL_HZ)]
        modal += _MODAL_SHARE * ((real**2 + imag**2) / range_m - modal)
        return gain

    def _weights_at(self, source_m: float) -> NDArray[np.complex128]:
        return np.concatenate(
            [m.excitations(source_m) * m.shapes(HYDROPHONE_DEPTH_M) for m in self._modes]
        )


@cache
def strait(surface_m_s: float) -> Channel:
    """The strait, under a surface layer that is this much faster than the water below it."""
    waveguide = read_env(Path(__file__).with_name("strait.env")).waveguide
    water, *seabed = waveguide.layers
    layer = (1 - np.tanh((np.array(water.depth_m) - _LAYER_END_M) / _LAYER_WIDTH_M)) / 2
    water = replace(water, speed_m_s=tuple((water.speed_m_s + surface_m_s * layer).tolist()))
    return Channel(replace(waveguide, layers=(water, *seabed)))


def _smooth_gain(source_m: float, range_m: float) -> Floats:
    """Spherical then 15 log r spreading, Thorp's absorption, and the surface's dipole loss."""
    slant_m = np.hypot(range_m, HYDROPHONE_DEPTH_M)
    spreading = _SPHERICAL_M**-2 * (slant_m / _SPHERICAL_M) ** -1.5
    khz2 = (FREQUENCY_HZ / 1000) ** 2
    absorption_db_km = 0.11 * khz2 / (1 + khz2) + 44 * khz2 / (4100 + khz2) + 2.75e-4 * khz2
    image = (2 * np.pi * FREQUENCY_HZ / 1490 * source_m * np.sin(np.radians(20))) ** 2
    gain: Floats = spreading * image / (1 + image) * 10 ** (-absorption_db_km * slant_m / 1e4)
    return gain
