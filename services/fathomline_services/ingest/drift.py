"""Learns from a station's own readings how far one of them goes stale with age."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from fathomline.messages.base import Record
from fathomline.messages.raw import Quantity

Floats = NDArray[np.float64]

_LAGS_S = 4.0 ** np.arange(1, 12)
"""From 4 s to 49 days."""
_FEWEST, _MEMORY = 3, 200
_LIVELY_DRIFT: dict[Quantity, float] = {
    "temperature_c": 0.3,
    "conductivity_s_m": 0.04,
    "pressure_dbar": 0.6,
    "salinity_psu": 0.2,
    "sound_speed_m_s": 1.2,
}
"""RMS change in an hour that is assumed, on the high side, until there is a history."""


class Lag(Record):
    """How much a reading changes over one length of time."""

    anchor: tuple[float, float] | None = None
    """The time and value that the next change is measured from."""
    mean_square: float = 0
    count: int = 0

    def learn(self, lag_s: float, unix_s: Floats, values: Floats) -> None:
        while True:
            row = unix_s.searchsorted(self.anchor[0] + lag_s) if self.anchor else 0
            if row == len(unix_s):
                return
            time, value = unix_s.item(row), values.item(row)
            if self.anchor and (took_s := time - self.anchor[0]) < 4 * lag_s:
                self.count = min(self.count + 1, _MEMORY)
                square = (value - self.anchor[1]) ** 2 * lag_s / took_s
                self.mean_square += (square - self.mean_square) / self.count
            self.anchor = (time, value)


class Drift(Record):
    """A structure function: the RMS change of a reading against the time between two."""

    lags: list[Lag] = Field(default_factory=lambda: [Lag() for _ in _LAGS_S])

    def learn(self, unix_s: Floats, values: Floats) -> None:
        if len(unix_s):
            newest_s = unix_s.item(-1)
            for lag_s, lag in zip(_LAGS_S.tolist(), self.lags, strict=True):
                if not lag.anchor or newest_s >= lag.anchor[0] + lag_s:
                    lag.learn(lag_s, unix_s, values)

    def after(self, age_s: float, quantity: Quantity) -> float:
        """Squared drift is linear in age between the lags that are known, as in a random walk."""
        if age_s == 0:
            return 0
        assumed: float = _LIVELY_DRIFT[quantity] * (age_s / 3600) ** 0.5
        before_s = before = 0.0
        for lag_s, lag in zip(_LAGS_S.tolist(), self.lags, strict=True):
            if lag.count >= _FEWEST:
                # A few changes are a poor guide, as in Student's t.
                square = max(before, lag.mean_square * (1 + 3 / lag.count))
                if age_s <= lag_s:
                    share = (age_s - before_s) / (lag_s - before_s)
                    return float((before + share * (square - before)) ** 0.5)
                before_s, before = lag_s, square
        if not before:
            return assumed
        # Beyond its history, take the water to keep changing the same way.
        longest: float = before**0.5
        return max(longest, min(assumed, longest * age_s / before_s))
