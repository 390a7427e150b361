"""Seawater by TEOS-10, and what a CTD's readings are worth."""

from collections.abc import Mapping
from typing import Any

import gsw
import numpy as np
from numpy.typing import ArrayLike, NDArray

from fathomline.messages.chain import Reading
from fathomline.messages.raw import Quantity

PLAUSIBLE: dict[Quantity, tuple[float, float]] = {
    "temperature_c": (-2.5, 40),
    "conductivity_s_m": (0, 9),
    "pressure_dbar": (-5, 11_500),
    "salinity_psu": (0, 45),
    "sound_speed_m_s": (1390, 1700),
}
"""Outside these, a reading is a sensor's failure and not the sea."""

SENSOR_ERROR: dict[Quantity, float] = {
    "temperature_c": 0.003,
    "conductivity_s_m": 0.0003,
    "pressure_dbar": 0.3,
    "salinity_psu": 0.005,
    "sound_speed_m_s": 0.1,
}
"""Standard errors assumed of a calibrated, unfouled moored CTD."""

_SENSORS: tuple[Quantity, ...] = ("temperature_c", "conductivity_s_m", "pressure_dbar")


def salinity_psu(
    conductivity_s_m: ArrayLike, temperature_c: ArrayLike, pressure_dbar: ArrayLike
) -> NDArray[Any]:
    ms_cm = np.multiply(conductivity_s_m, 10)
    salinity: NDArray[Any] = gsw.SP_from_C(ms_cm, temperature_c, pressure_dbar)
    return salinity


def conductivity_s_m(
    salinity_psu: ArrayLike, temperature_c: ArrayLike, pressure_dbar: ArrayLike
) -> NDArray[Any]:
    conductivity: NDArray[Any] = gsw.C_from_SP(salinity_psu, temperature_c, pressure_dbar) / 10
    return conductivity


def sound_speed_m_s(
    salinity_psu: ArrayLike, temperature_c: ArrayLike, pressure_dbar: ArrayLike
) -> NDArray[Any]:
    """For seawater of reference composition, since a CTD alone cannot tell any other."""
    absolute_g_kg = gsw.SR_from_SP(salinity_psu)
    speed: NDArray[Any] = gsw.sound_speed_t_exact(absolute_g_kg, temperature_c, pressure_dbar)
    return speed


def healthy(readings: Mapping[Quantity, Reading]) -> dict[Quantity, Reading]:
    """The readings that are evidence about the water now.

    A CTD computes salinity and sound speed from its three sensors, so both fail with any one.
    """
    intact = all(readings[sensor].current for sensor in _SENSORS if sensor in readings)
    return {
        quantity: reading
        for quantity, reading in readings.items()
        if reading.current and (intact or quantity in _SENSORS)
    }
