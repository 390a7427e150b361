"""Trains a network on tracks that it simulates for itself, and calibrates its interval."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from fathomline.acoustics.interference import vertical_intensity
from fathomline.acoustics.modes import solve_modes
from fathomline.acoustics.waveguide import Waveguide
from fathomline.learning.cards import Provenance
from fathomline.learning.loop import fit
from fathomline.settings.depth import Uncertainty
from fathomline_services.depth.networks.architectures import ARCHITECTURES, Architecture, Shape
from fathomline_services.depth.networks.inputs import LEAST_COVERED, column_ranges_m, prepared
from fathomline_services.depth.networks.model import DepthCard
from fathomline_services.depth.simulated import SNAPSHOTS, SNRS_DB

Preset = Literal["compact", "paper"]

# The most rows, the columns and the hidden width; then the batch and the learning rate.
_PRESETS = {"compact": (Shape(25, 150, 64), 64, 3e-3), "paper": (Shape(200, 1500, 128), 16, 1e-3)}
_ERRORS = Uncertainty(range_error=0.15, frequency_error=0.02)
_FREQUENCIES = 9
_SHARE_CUT_SHORT = 0.15
_CALIBRATION_TRACKS = 400


@dataclass(frozen=True)
class Recipe:
    waveguide: Waveguide
    frequency_hz: float
    receiver_m: tuple[float, ...]
    method: Architecture
    preset: Preset
    tracks: int
    seed: int

    @property
    def shape(self) -> Shape:
        largest = _PRESETS[self.preset][0]
        return largest._replace(rows=min(largest.rows, len(self.receiver_m)))


class _Maps(Dataset[tuple[Tensor, Tensor]]):
    """Fresh maps and their depths, as a share of the water from its middle.

    The noise of each column is drawn at once, with the variance that its snapshots would give.
    """

    def __init__(self, recipe: Recipe, count: int, snr_db: float | None = None) -> None:
        self._recipe, self._count, self._snr_db = recipe, count, snr_db
        errors = _ERRORS.frequency_error * np.linspace(-1, 1, _FREQUENCIES)
        self._modes = [solve_modes(recipe.waveguide, recipe.frequency_hz * (1 + e)) for e in errors]
        gains = np.array([1, recipe.waveguide.water_impedance_pa_s_m])[:, None, None]
        self._responses = [
            (gains * modes.responses(sorted(recipe.receiver_m))[::2]).astype(np.complex64)
            for modes in self._modes
        ]

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        recipe, shape = self._recipe, self._recipe.shape
        stream = 0 if self._snr_db is None else 1 + SNRS_DB.index(self._snr_db)
        rng = np.random.default_rng([recipe.seed, stream, index])
        snr_db = (
            rng.uniform(min(SNRS_DB), max(SNRS_DB) + 5) if self._snr_db is None else self._snr_db
        )
        water_m, tone = recipe.waveguide.water_depth_m, rng.integers(_FREQUENCIES)
        depth_m, modes = rng.uniform(1, water_m), self._modes[tone]
        range_m = column_ranges_m(shape.columns) * (1 + _ERRORS.range_error * rng.uniform(-1, 1))
        amplitudes = modes.excitations(depth_m) * modes.spreading(range_m)
        amplitudes /= np.abs(amplitudes).max()
        pressure, down = self._responses[tone] @ amplitudes.T.astype(np.complex64)

        power = np.abs(pressure) ** 2
        noise = float(power.mean() * 10 ** (-snr_db / 10))
        variance = (
            noise * ((power + noise) / 3 + np.abs(down) ** 2) * (shape.columns / SNAPSHOTS / 8)
        )
        intensity = np.sqrt(variance) * rng.standard_normal(power.shape, np.float32)
        intensity += vertical_intensity(pressure, down).real
        if rng.uniform() < _SHARE_CUT_SHORT:
            missing = rng.integers(round((1 - LEAST_COVERED) * shape.columns))
            intensity[:, :: rng.choice([1, -1])][:, :missing] = 0
        return torch.from_numpy(prepared(intensity, shape)), torch.tensor(depth_m / water_m - 0.5)


class _Loss(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, intensity: Tensor, depth: Tensor) -> Tensor:
        # Where two depths fit, a squared error would settle between them.
        return functional.smooth_l1_loss(self.network(intensity), depth, beta=0.005)


def train(recipe: Recipe, command: str) -> tuple[DepthCard, nn.Module]:
    modes = solve_modes(recipe.waveguide, recipe.frequency_hz)
    torch.manual_seed(recipe.seed)
    network = ARCHITECTURES[recipe.method](recipe.shape)
    _, batch, learning_rate = _PRESETS[recipe.preset]
    tracks = max(recipe.tracks // batch, 1) * batch  # batch norm cannot learn from a lone track
    fit(_Loss(network), _Maps(recipe, tracks), epochs=1, learning_rate=learning_rate, batch=batch)
    water_m = recipe.waveguide.water_depth_m
    card = DepthCard(
        preset=recipe.preset,
        training=Provenance(
            data=f"{tracks:,} simulated tracks, from the waveguide's normal modes",
            credits="No outside data.",
            command=command,
        ),
        method=recipe.method,
        shape=recipe.shape,
        frequency_hz=recipe.frequency_hz,
        water_depth_m=water_m,
        k_real=modes.k.real.tolist(),
        k_imag=np.abs(modes.k.imag).tolist(),
        receiver_depth_m=sorted(recipe.receiver_m),
        errors=_ERRORS,
        snr_db=sorted(SNRS_DB),
        half_width_m=[water_m * _error_bound(network, recipe, snr) for snr in sorted(SNRS_DB)],
    )
    return card, network


def _error_bound(network: nn.Module, recipe: Recipe, snr_db: float) -> float:
    """A bound on 90% of errors, raised by one standard error of that quantile."""
    maps = _Maps(recipe, min(_CALIBRATION_TRACKS, recipe.tracks), snr_db)
    network.cpu()
    with torch.inference_mode():
        errors = torch.cat([network(inputs) - depth for inputs, depth in DataLoader(maps, 16)])
    return float(errors.abs().quantile(min(0.9 + 0.3 / len(maps) ** 0.5, 1.0)))
