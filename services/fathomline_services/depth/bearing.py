"""The direction to a source, from the flow of acoustic energy past vector sensors."""

import numpy as np

from fathomline.acoustics.arrays import Complex, Real

# A window's mean flow points somewhere once it is this many standard errors long.
_DETECTED = 4.0
_AGREEMENT = 2.0


def follow_bearing(pressure: Complex, velocity: Complex) -> tuple[Real, bool]:
    """The bearing at each snapshot in radians, and whether the flow stands out from the noise.

    Each snapshot takes the longest window around it that agrees with every shorter one, so a
    steady bearing is averaged over the whole track and a passing source is still followed.
    """
    flow = np.einsum("sr,sra->sa", pressure.conj(), velocity[..., :2])
    toward = -(flow[:, 1].real + 1j * flow[:, 0].real)  # north + i east
    # The reactive flow holds no signal from a distant source, and as much noise as the active.
    noise = (flow.imag**2).mean(axis=1)
    totals, variances = (np.concatenate([[0], np.cumsum(series)]) for series in (toward, noise))

    count = len(toward)
    index = np.arange(count)
    bearing, found = np.full(count, np.angle(totals[-1])), np.zeros(count, dtype=bool)
    low, high = np.full(count, -np.inf), np.full(count, np.inf)
    for half in 8 * 2 ** np.arange(max(count - 1, 8).bit_length() - 2):
        start, end = np.maximum(index - half, 0), np.minimum(index + half + 1, count)
        total = totals[end] - totals[start]
        error = np.sqrt(np.abs(variances[end] - variances[start])) / (np.abs(total) + 1e-300)
        usable = (error < 1 / _DETECTED) & (total != 0)
        angle = bearing + (np.angle(total) - bearing + np.pi) % (2 * np.pi) - np.pi
        reach = np.where(usable, _AGREEMENT * error, np.inf)
        low, high = np.maximum(low, angle - reach), np.minimum(high, angle + reach)
        bearing = np.where((low <= high) & (usable | ~found), angle, bearing)
        found |= usable
    return bearing, bool(found[-1])
