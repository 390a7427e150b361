"""Faults of the recorder, which show only in samples as they were recorded."""

import numpy as np

from fathomline.clips import Samples
from fathomline.messages.chain import Flaw

_STUCK_SHARE, _CLIPPED_SHARE = 0.99, 0.002
_FINE_RANGE = 2.0**-8
"""Of full scale. Below it, a 16-bit recorder's steps alone can make flat tops."""


def flaw_of(samples: Samples) -> Flaw | None:
    low, high = samples.min(), samples.max()
    if not np.isfinite([low, high]).all():
        return "not_numbers"
    for stuck in (low, high):
        if np.count_nonzero(samples == stuck) > _STUCK_SHARE * len(samples):
            return "dead" if stuck else "silent"
    # An amplifier may saturate short of full scale, so look for flat tops at any level.
    extreme = (samples == low) | (samples == high)
    flat = np.count_nonzero(extreme[1:] & (samples[1:] == samples[:-1]))
    return "clipped" if high - low > _FINE_RANGE and flat > _CLIPPED_SHARE * len(samples) else None
