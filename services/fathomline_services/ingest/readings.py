"""Keeps enough of each CTD reading's past to say what was known at any clip's start."""

import numpy as np
from pydantic import Field

from fathomline.messages import CtdBlock
from fathomline.messages.arrays import Float64
from fathomline.messages.base import Record
from fathomline.messages.chain import Reading
from fathomline.messages.raw import MAX_BLOCK_S, Quantity
from fathomline.seawater import PLAUSIBLE
from fathomline_services.ingest.drift import Drift

_KEPT_S = 2 * MAX_BLOCK_S
"""Sound arrives at its block's end, so it can trail the readings by this much at most."""
_GRACE_S, _LONGEST_CURRENT_S = 5, 2 * 3600


class Series(Record):
    rows: Float64 = Field(default_factory=lambda: np.empty((3, 0)))
    """Time, value (NaN for a failure), and the time at which the next row is overdue."""
    drift: Drift = Field(default_factory=Drift)

    def add(self, block: CtdBlock, quantity: Quantity, waiting_s: float | None) -> None:
        """Take the block's rows, and forget those that no clip can need.

        `waiting_s` is the start of a clip that is not yet whole, however long it has waited.
        """
        low, high = PLAUSIBLE[quantity]
        values = block.readings[quantity]
        good = (values >= low) & (values <= high)
        self.drift.learn(block.unix_s[good], values[good])

        horizon_s = block.unix_s[0] - _KEPT_S
        keep = self.rows[0] > horizon_s
        for time_s in (horizon_s, waiting_s or horizon_s):
            keep[list(self._newest(time_s))] = True
        due_s = block.unix_s + min(1.5 * block.interval_s + _GRACE_S, _LONGEST_CURRENT_S)
        new = [block.unix_s, np.where(good, values, np.nan), due_s]
        rows = np.concatenate([self.rows[:, keep], new], axis=1)
        self.rows = rows[:, rows[0].argsort(kind="stable")]

    def at(self, time_s: float, quantity: Quantity) -> Reading | None:
        newest = self._newest(time_s)
        if len(newest) < 2:
            return None
        row, good_row = newest
        stamp_s, value, due_s = self.rows[:, good_row].tolist()
        age_s = round(time_s - stamp_s, 6)
        return Reading(
            value=value,
            age_s=age_s,
            current=row == good_row and time_s <= due_s,
            drift=self.drift.after(age_s, quantity),
        )

    def _newest(self, time_s: float) -> tuple[int, ...]:
        """The last row at or before `time_s`, then the last good one, as far as they exist."""
        row = int(self.rows[0].searchsorted(time_s, "right")) - 1
        if row < 0:
            return ()
        return row, *np.isfinite(self.rows[1, : row + 1]).nonzero()[0][-1:].tolist()
