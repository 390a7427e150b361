"""Chooses each value from the best evidence that there is for it."""

from collections.abc import Callable, Mapping
from math import hypot
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fathomline import seawater
from fathomline.messages.chain import Basis, Estimate, Reading, Target
from fathomline.messages.raw import Quantity

_Z90 = 1.645
_OLDEST_S = 30 * 86_400
_WIDEST: dict[Quantity, float] = {
    "temperature_c": 4,
    "conductivity_s_m": 0.4,
    "pressure_dbar": 200,
    "salinity_psu": 4,
    "sound_speed_m_s": 16,
}
"""An old reading whose interval has grown past this says too little to give."""
_STRONGEST_FIRST: list[Basis] = ["measured", "equation", "last_reading", "network"]


def best_estimates(
    readings: Mapping[Quantity, Reading], network: Mapping[Target, Estimate]
) -> dict[str, Estimate | None]:
    """Measured if it can be; otherwise the narrowest of equation, last reading and network."""
    current = seawater.healthy(readings)
    known = {
        quantity: estimate
        for quantity, reading in readings.items()
        if (estimate := _from_reading(quantity, reading, quantity in current))
    }
    pressure = known.get("pressure_dbar")
    temperature = _best(known.get("temperature_c"), network.get("temperature_c"))
    solved = _solve(seawater.salinity_psu, known.get("conductivity_s_m"), temperature, pressure)
    salinity = _best(known.get("salinity_psu"), solved, network.get("salinity_psu"))
    solved = _solve(seawater.sound_speed_m_s, salinity, temperature, pressure)
    return {
        "temperature_c": temperature,
        "salinity_psu": salinity,
        "sound_speed_m_s": _best(known.get("sound_speed_m_s"), solved),
    }


def _from_reading(quantity: Quantity, reading: Reading, current: bool) -> Estimate | None:
    half_width = _Z90 * hypot(seawater.SENSOR_ERROR[quantity], reading.drift)
    if not current and (reading.age_s > _OLDEST_S or 2 * half_width > _WIDEST[quantity]):
        return None
    basis: Basis = "measured" if current else "last_reading"
    return Estimate.around(reading.value, half_width, basis, reading.age_s)


def _best(*candidates: Estimate | None) -> Estimate | None:
    return min(
        filter(None, candidates),
        key=lambda estimate: (estimate.basis != "measured", estimate.half_width),
        default=None,
    )


def _solve(equation: Callable[..., NDArray[Any]], *arguments: Estimate | None) -> Estimate | None:
    """The equation's value, with its arguments' errors added, since they may move together.

    It is no surer than its weakest argument, and takes that basis.
    """
    given = [argument for argument in arguments if argument]
    if len(given) < len(arguments):
        return None
    nudges = np.diag([argument.half_width for argument in given])
    points = np.array([argument.value for argument in given]) + np.vstack([0 * nudges[0], nudges])
    value, *nudged = equation(*points.T).tolist()
    half_width = sum(abs(other - value) for other in nudged)
    if not np.isfinite(half_width):
        return None
    bases: list[Basis] = ["equation", *(argument.basis for argument in given)]
    ages_s = [argument.reading_age_s for argument in given if argument.reading_age_s is not None]
    basis = max(bases, key=_STRONGEST_FIRST.index)
    return Estimate.around(value, half_width, basis, max(ages_s, default=None))
