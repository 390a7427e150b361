"""The waveguides that the stated errors allow, as a few anchors and their derivatives.

The prior over each uncertain quantity is a row of Gaussian kernels. A `Sea` is the centre of one
kernel, and its modes are taken to change linearly within it.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product

import numpy as np

from fathomline.acoustics.arrays import Complex, Real
from fathomline.acoustics.interference import audible_shares, beat_rad_m
from fathomline.acoustics.modes import solve_modes
from fathomline.acoustics.tracks import CannotTell
from fathomline.acoustics.transect import Transect, node_count, solve_transect
from fathomline.acoustics.waveguide import Waveguide
from fathomline.settings.depth import Uncertainty

TABLE_ROWS_PER_CELL = 4
KERNEL_WIDTH = 0.6
"""A kernel's standard deviation, as a share of the spacing between kernels."""

# What an untidy sea may have without saying so, as standard deviations.
_UNSTATED_SLOPE_M_KM = 2.5
_UNSTATED_TILT_RAD = math.radians(4)

_STEEP_SLOPES_M_KM = (-25.0, -20.0, -15.0, -10.0, -5.0, 5.0, 10.0, 15.0, 20.0, 25.0, 30.0)

_MIN_CELLS = 48
_MAX_ANCHORS = 48
_DIFFERENCE_STEP = 0.02  # in standard deviations


@dataclass(frozen=True, eq=False)
class Sea:
    """One anchor. Each change is the derivative for one standard deviation of a parameter."""

    centre: Transect
    changes: tuple[Transect, ...]
    slope_m_km: float

    @cached_property
    def tables(self) -> tuple[Complex, Complex, Complex, Complex]:
        """k, phases, excitations and responses: the centre's, then each change's."""
        parts = (self.centre, *self.changes)
        return (
            np.stack([part.k for part in parts]),
            np.stack([part.node_phases for part in parts]),
            np.stack([part.excitations for part in parts]),
            np.stack([part.responses for part in parts]),
        )


@dataclass(frozen=True)
class Survey:
    """All that the tables depend on. Similar tracks share one, and so share the tables."""

    waveguide: Waveguide
    uncertainty: Uncertainty
    frequency_hz: float
    receiver_m: tuple[float, ...]
    nearest_m: float
    farthest_m: float

    @property
    def reach_m(self) -> float:
        return self.farthest_m * (1.05 + self.uncertainty.range_error)


def survey_of(
    waveguide: Waveguide,
    uncertainty: Uncertainty,
    frequency_hz: float,
    receiver_m: Real,
    range_m: Real,
) -> Survey:
    """Rounds the frequency to a part in two thousand, and the ranges outward."""
    return Survey(
        waveguide,
        uncertainty,
        frequency_hz=40 * 1.0005 ** round(math.log(frequency_hz / 40, 1.0005)),
        receiver_m=tuple(receiver_m.tolist()),
        nearest_m=1.25 ** math.floor(math.log(range_m.min(), 1.25)),
        farthest_m=1.1 ** math.ceil(math.log(range_m.max(), 1.1)),
    )


def deepest_source_m(
    waveguide: Waveguide, known: Uncertainty, slope_m_km: float, range_m: Real
) -> float:
    """A source is in the water all along its track."""
    ends_m = np.outer(
        [1 - known.range_error, 1 + known.range_error], [range_m.min(), range_m.max()]
    )
    deepening_m = float((slope_m_km * ends_m / 1000).min(axis=1).max())
    return waveguide.water_depth_m + known.water_depth_error_m + deepening_m


class Atlas:
    """The seas of one survey, and the resolution that its modes call for."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        known = survey.uncertainty
        if known.water_depth_error_m >= survey.waveguide.water_depth_m / 2:
            raise CannotTell("the stated error of the water depth is half of that depth or more")
        self._bounds = np.array(
            [
                known.frequency_error,
                known.water_depth_error_m,
                known.sound_speed_error_m_s,
                known.seabed_speed_error_m_s,
                0.0,  # slope, whose own error is never stated
            ]
        )
        self._lay_out_depths()
        self._lay_out_anchors()

    def _lay_out_depths(self) -> None:
        survey, guide = self.survey, self.survey.waveguide
        modes = solve_modes(guide, survey.frequency_hz)
        self._weights = audible_shares(modes, survey.nearest_m)
        self._k = modes.k.real[: len(self._weights)]
        # While the last mode is audible, so may be one that a small error brings into being.
        self._mode_limit = len(self._k) if len(self._k) < len(modes.k) else None
        self.beat_rad_m = beat_rad_m(modes, self._weights)

        omega = 2 * math.pi * survey.frequency_hz
        slowest = min(min(layer.speed_m_s) for layer in guide.water)
        vertical = math.sqrt(abs((omega / slowest) ** 2 - self._weights @ self._k**2))
        self.cell_m = guide.water_depth_m / max(
            _MIN_CELLS, math.ceil(guide.water_depth_m * vertical / 0.35)
        )
        """The spacing of the kernels in source depth."""

    def _lay_out_anchors(self) -> None:
        """Space the anchors by how far each error bends the modes' phases.

        Most of an error only stretches the interference pattern, as a range error does. That
        part needs no anchors: it widens the search over range.
        """
        counts, stretches = np.ones(len(self._bounds)), np.zeros(len(self._bounds))
        stated = np.zeros_like(self._bounds)
        centre = self._solve(stated, stated)
        for axis in np.flatnonzero(self._bounds).tolist():
            change = self._change(centre, stated, axis, self._bounds[axis])
            shift = change.k[0, : len(self._k)].real
            stretch, offset = np.polyfit(self._k, shift, 1, w=np.sqrt(self._weights))
            bend = math.sqrt(self._weights @ (shift - stretch * self._k - offset) ** 2)
            reshaping = np.linalg.norm(change.excitations) / np.linalg.norm(centre.excitations)
            counts[axis] = math.ceil(max(bend * self.survey.farthest_m / 0.15, reshaping / 0.04))
            stretches[axis] = abs(stretch)
        # A mode grows abruptly from its cut-off, so anchors must be close if one can cross it.
        most = self._bounds * [1, 1, -1, 1, 0]
        if most.any() and self._solve(stated, most).k.shape != self._solve(stated, -most).k.shape:
            counts[self._bounds > 0] *= 3
        while counts.prod() > _MAX_ANCHORS:
            counts[counts.argmax()] -= 1
        counts = np.maximum(counts, 1)
        self.stretch = float((stretches / counts).sum())
        """How far the errors within one kernel can stretch the pattern, as a fraction."""
        self._widths = self._bounds / counts * np.where(counts > 1, 2 * KERNEL_WIDTH, 0.7)
        rows = ((2 * np.arange(count) + 1) / count - 1 for count in counts)
        self._anchors = np.array(list(product(*rows))) * self._bounds

    @cached_property
    def tidy(self) -> list[Sea]:
        """The seas that were stated."""
        return [self._sea(anchor, self._widths) for anchor in self._anchors]

    @cached_property
    def untidy(self) -> list[Sea]:
        """The same seas, each with a gentle unknown slope and tilted sensors."""
        return [self._loosened(*pair) for pair in zip(self.tidy, self._anchors, strict=True)]

    @cached_property
    def steep(self) -> list[Sea]:
        """Untidy seas whose slope is far from the stated one."""
        anchors = np.outer(_STEEP_SLOPES_M_KM, [0, 0, 0, 0, 1])
        return [self._loosened(self._sea(anchor, 0.7 * self._bounds), anchor) for anchor in anchors]

    def _sea(self, anchor: Real, widths: Real) -> Sea:
        centre = self._solve(anchor, anchor)
        changes = (
            self._change(centre, anchor, axis, widths[axis])
            for axis in np.flatnonzero(widths).tolist()
        )
        return Sea(centre, tuple(changes), self.survey.uncertainty.slope_m_km + anchor[-1])

    def _loosened(self, sea: Sea, anchor: Real) -> Sea:
        slope = self._change(sea.centre, anchor, -1, _UNSTATED_SLOPE_M_KM)
        pressure, radial, down = sea.centre.responses
        turned = _UNSTATED_TILT_RAD * np.stack([0 * pressure, -down, radial])
        tilt = Transect(slope.spacing_m, 0 * slope.k, 0 * slope.excitations, turned)
        return replace(sea, changes=(*sea.changes, slope, tilt))

    def _solve(self, anchor: Real, errors: Real) -> Transect:
        """The sea with these errors, on the anchor's grid of range and depth."""
        survey, known = self.survey, self.survey.uncertainty
        anchor_m_km = known.slope_m_km + anchor[-1]
        deepest_m = deepest_source_m(
            survey.waveguide, known, anchor_m_km, np.array([1.25 * survey.nearest_m])
        )
        rows = (
            math.ceil(
                max(deepest_m, survey.waveguide.water_depth_m + known.water_depth_error_m)
                / self.cell_m
            )
            + 1
        ) * TABLE_ROWS_PER_CELL + 1
        frequency, deeper_m, water_m_s, seabed_m_s, slope_m_km = errors.tolist()
        full = solve_transect(
            survey.waveguide.perturbed(deeper_m, water_m_s, seabed_m_s),
            survey.frequency_hz * (1 + frequency),
            # The surface itself excites nothing.
            np.maximum(np.arange(rows) * self.cell_m / TABLE_ROWS_PER_CELL, 1e-3),
            survey.receiver_m,
            survey.reach_m,
            known.slope_m_km + slope_m_km,
            node_count(survey.frequency_hz, anchor_m_km, survey.reach_m),
        )
        kept = slice(self._mode_limit)
        # The source's level is unknown, so each depth may as well be equally loud.
        excitations = full.excitations[..., kept]
        loudness = np.linalg.norm(excitations[0], axis=-1)
        loudness = np.maximum(loudness, np.linalg.norm(excitations[-1], axis=-1)) + 1e-300
        return replace(
            full,
            k=full.k[:, kept],
            excitations=excitations / loudness[:, None],
            responses=full.responses[..., kept],
        )

    def _change(self, centre: Transect, anchor: Real, axis: int, width: float) -> Transect:
        errors = anchor.copy()
        errors[axis] += _DIFFERENCE_STEP * width
        moved = self._solve(anchor, errors)
        shared = min(centre.k.shape[1], moved.k.shape[1])

        def slope(before: Complex, after: Complex) -> Complex:
            change = np.zeros_like(before)
            change[..., :shared] = (after[..., :shared] - before[..., :shared]) / _DIFFERENCE_STEP
            return change

        # A mode that appears or vanishes within the step has no derivative.
        lasts = np.zeros_like(centre.k, dtype=bool)
        lasts[:, :shared] = (
            centre.excitations[:, 0, :shared] * moved.excitations[:, 0, :shared] != 0
        )
        return Transect(
            centre.spacing_m,
            slope(centre.k, moved.k) * lasts,
            slope(centre.excitations, moved.excitations) * lasts[:, None],
            slope(centre.responses, moved.responses),
        )


atlas_of = lru_cache(maxsize=16)(Atlas)
