"""Tracks from the closed form of Pekeris's waveguide, which owes nothing to our solver."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from fathomline.messages import Track
from fathomline.messages.base import utc

ENVIRONMENT = Path(__file__).parents[2] / "configs/waveguides/pekeris.env"
LEAVING_M = np.linspace(2000, 8000, 1500)
FOUR = (40, 90, 130, 175)
SPEED, DENSITY, SEABED_SPEED, DENSITY_RATIO = 1480, 1026, 1550, 1.026 / 1.769


@cache
def modes(hz, water_m):
    """Horizontal and vertical wavenumbers, and amplitudes."""
    water, seabed = 2 * np.pi * hz / SPEED, 2 * np.pi * hz / SEABED_SPEED
    widest = np.sqrt(water**2 - seabed**2)

    def decay(vertical):
        return np.sqrt(np.maximum(widest**2 - vertical**2, 0))

    def phase(vertical, order):
        return (
            water_m * vertical
            + np.arctan2(vertical, DENSITY_RATIO * decay(vertical))
            - order * np.pi
        )

    orders = range(1, int(water_m * widest / np.pi + 0.5) + 1)
    vertical = np.array([brentq(phase, 1e-9, widest, (order,)) for order in orders])
    norm = water_m / 2 - np.sin(2 * vertical * water_m) / (4 * vertical)
    norm += DENSITY_RATIO * np.sin(vertical * water_m) ** 2 / (2 * decay(vertical))
    return np.sqrt(water**2 - vertical**2), vertical, norm**-0.5


def field(source_m, receiver_m, range_m, bearing_deg=0, hz=40, water_m=200, slope_m_km=0):
    """Pressure, then velocity east, north and down: [range, receiver, 4]. A slope must deepen."""
    k, vertical, amplitude = modes(hz, water_m)
    path_m = np.linspace(0, range_m.max(), 100 if slope_m_km else 2)
    local = np.array(
        [np.array(modes(hz, water_m + slope_m_km * r / 1000))[:, : len(k)] for r in path_m]
    )
    phases = np.cumsum((local[1:, 0] + local[:-1, 0]) / 2 * path_m[1], axis=0)
    phase, excitation = (
        np.transpose([np.interp(range_m, path_m, mode) for mode in table.T])
        for table in (np.vstack([0 * k, phases]), local[:, 2] * np.sin(local[:, 1] * source_m))
    )
    waves = excitation * amplitude * np.exp(-1j * phase) / np.sqrt(phase)
    angle, inertia = np.outer(vertical, receiver_m), 2 * np.pi * hz * DENSITY
    outward = waves * k @ np.sin(angle) / inertia
    down = 1j * waves * vertical @ np.cos(angle) / inertia
    bearing = np.radians(np.reshape(bearing_deg, (-1, 1)))
    return np.stack(
        [waves @ np.sin(angle), -outward * np.sin(bearing), -outward * np.cos(bearing), down], -1
    )


def noise_sizes(clean, snr_db):
    """The noise's amplitude in each of the four channels."""
    size = np.sqrt(np.mean(np.abs(clean[..., 0]) ** 2)) * 10 ** (-snr_db / 20)
    return size * np.array([1, *[1 / (np.sqrt(3) * DENSITY * SPEED)] * 3])


def track(
    source_m,
    receiver_m=(130,),
    range_m=LEAVING_M,
    *,
    snr_db=5,
    scale=1.06,
    level_db=0,
    seed=0,
    **sea,
):
    """`range_m` is what is reported, and `scale` times that is the truth."""
    rng, count = np.random.default_rng(seed), len(range_m)
    source = 10 ** (level_db / 20) * np.exp(2j * np.pi * rng.uniform(size=count))
    clean = source[:, None, None] * field(source_m, receiver_m, scale * range_m, **sea)
    white = (rng.normal(size=clean.shape) + 1j * rng.normal(size=clean.shape)) / np.sqrt(2)
    heard = clean + noise_sizes(clean, snr_db) * white
    return Track(
        station="demo-shelf",
        time=utc(0),
        end_time=utc(count),
        frequency_hz=40,
        receiver_depth_m=receiver_m,
        elapsed_s=np.arange(count),
        range_m=range_m,
        pressure=heard[..., 0],
        velocity=heard[..., 1:],
    )


def changed(original, **fields):
    return original.model_copy(update=fields)


def part(whole, snapshots):
    names = ("elapsed_s", "range_m", "pressure", "velocity")
    return changed(whole, **{name: getattr(whole, name)[snapshots] for name in names})


def save(path, whole, **changes):
    names = ("frequency_hz", "receiver_depth_m", "range_m", "pressure", "velocity")
    arrays = {name: getattr(whole, name) for name in names} | changes
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    return path
