"""The direction to a source, from the flow of acoustic energy past vector sensors."""

import numpy as np

from fathomline.acoustics.arrays import Complex, Real

# A window's mean flow points somewhere once it is this many standard errors long.
_DETECTED = 4.0
# Two windows agree if their bearings overlap within this many standard errors of each.
_AGREEMENT = 2.0
# A faint source that turned this far within its latest window is no longer at the mean bearing.
_MOST_SWING_RAD = 0.5


def follow_bearing(
    pressure: Complex, velocity: Complex, elapsed_s: Real
) -> tuple[Real, float | None]:
    """The bearing in radians at each snapshot, and at the latest if it stands out from the noise.

    Each snapshot takes the longest window around it that agrees with every shorter one, so a
    steady bearing is averaged over the whole track and a passing source is still followed.
    """
    flow = (pressure.conj()[:, None] @ velocity[..., :2])[:, 0]
    toward = -(flow[:, 1].real + 1j * flow[:, 0].real)  # north + i east
    # The reactive flow holds little of a distant source, and as much noise as the active.
    noise = (flow.imag**2).mean(axis=1)
    totals, variances = (np.concatenate([[0], np.cumsum(series)]) for series in (toward, noise))

    count = len(toward)
    index = np.arange(count)
    bearing, found = np.full(count, np.angle(totals[-1])), np.zeros(count, dtype=bool)
    low, high = np.full(count, -np.inf), np.full(count, np.inf)
    latest_window, latest_error = 0, np.inf
    for half in 8 * 2 ** np.arange(max(count - 1, 8).bit_length() - 2):
        start, end = np.maximum(index - half, 0), np.minimum(index + half + 1, count)
        total = totals[end] - totals[start]
        error = np.sqrt(np.abs(variances[end] - variances[start])) / (np.abs(total) + 1e-300)
        usable = (error < 1 / _DETECTED) & (total != 0)
        angle = bearing + (np.angle(total) - bearing + np.pi) % (2 * np.pi) - np.pi
        reach = np.where(usable, _AGREEMENT * error, np.inf)
        low, high = np.maximum(low, angle - reach), np.minimum(high, angle + reach)
        agrees = (low <= high) & (usable | ~found)
        bearing, found = np.where(agrees, angle, bearing), found | usable
        if agrees[-1]:
            latest_window, latest_error = start[-1], error[-1]
    recent = slice(latest_window, None)
    swing = np.abs(np.angle(np.exp(1j * (bearing[recent] - bearing[-1]))))
    if not found[-1] or np.quantile(swing, 0.9) > _MOST_SWING_RAD:
        return bearing, None
    lag = _lag(toward[recent] * np.exp(-1j * bearing[-1]), elapsed_s[recent])
    # A line's end is less sure than its middle by about √3.
    turning = low[-1] > high[-1] or abs(lag) > 3 * 3**0.5 * latest_error
    return bearing, float(bearing[-1]) + (lag if turning else 0.0)


def _lag(toward: Complex, elapsed_s: Real) -> float:
    """How far a turning source has got beyond its mean bearing, which is zero, by a line's fit."""
    line = np.vander(elapsed_s - elapsed_s[-1], 2)
    (_, angle), *_ = np.linalg.lstsq(line.T * toward.real @ line, line.T @ toward.imag)
    return float(angle)
