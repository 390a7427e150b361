"""Measures what a fitted field leaves unexplained."""

import numpy as np

from fathomline.acoustics.arrays import Complex, Index

_SIGNIFICANCE = 4.0


def excess_chi2(samples: Complex, start: Index, field: Complex) -> float:
    """The χ² that model error adds, or 0 if noise could account for it.

    `samples` [snapshot, channel] and each bin's `field` are in units of the noise. A wrong model
    leaves residuals that change slowly along the track, and noise does not, so the products of
    neighbouring bins' residuals measure the one without the other.
    """
    count = np.diff(start, append=len(samples))
    snr = (np.abs(field) ** 2).sum(axis=1) + 1e-30
    direction = field / np.sqrt(snr)[:, None]
    along = (np.repeat(direction.conj(), count, axis=0) * samples).sum(axis=1)
    pulled = np.add.reduceat(samples * along.conj()[:, None], start)
    power = np.add.reduceat(np.abs(along) ** 2, start)

    swell = (power - count * (1 + snr)) / np.sqrt(count * (1 + 2 * snr))
    turn = (pulled - direction * power[:, None]) * np.sqrt(2 / (power + 1e-30))[:, None]
    # The field's overall phase is arbitrary, so each bin is first turned to face the next.
    facing = (direction[1:].conj() * direction[:-1]).sum(axis=1)
    products = swell[1:] * swell[:-1] + ((turn[:-1].conj() * turn[1:]).sum(axis=1) * facing).real
    excess, error = products.sum(), np.sqrt(len(products) * (2 * samples.shape[1] - 1))
    return float(excess) if excess > _SIGNIFICANCE * error else 0.0
