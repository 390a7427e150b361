"""Runs depth methods on the same simulated tracks, and scores them."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fathomline.acoustics.arrays import Real
from fathomline.acoustics.envfile import read_env
from fathomline.messages.depth import NEAR_M, Track
from fathomline_services.depth.simulated import Scenario, simulate
from fathomline_services.depth.stage import Estimator, locate

Answer = tuple[float | None, tuple[float, float] | None]
"""A depth and its interval. Either may be missing."""
Method = Callable[[Track], Answer]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One method's answers for many tracks, with NaN where it gave none."""

    truth_m: Real
    depth_m: Real
    low_m: Real
    high_m: Real

    @property
    def error_m(self) -> Real:
        return self.depth_m - self.truth_m

    def scores(self) -> dict[str, float]:
        """Shares are of all tracks, so a refusal is neither near the truth nor holds it."""
        answered, bounded = np.isfinite(self.depth_m), np.isfinite(self.low_m)
        holds = (self.low_m <= self.truth_m) & (self.truth_m <= self.high_m)
        scores = {"within_5_m": np.mean(np.abs(self.error_m) < NEAR_M), "answered": answered.mean()}
        if answered.any():
            scores["rmse_m"] = np.sqrt(np.mean(self.error_m[answered] ** 2))
        if bounded.any():
            scores["interval_holds"] = holds.mean()
            scores["interval_misses"] = np.mean(bounded & ~holds)
            scores["median_width_m"] = np.median((self.high_m - self.low_m)[bounded])
        return {name: float(value) for name, value in scores.items()}


def scenario_for(environment: Path | None) -> Scenario:
    """The paper's protocol, in its own waveguide or another, with one sensor."""
    if environment is None:
        return Scenario()
    env = read_env(environment)
    return Scenario(env.waveguide, env.frequency_hz, (0.65 * env.waveguide.water_depth_m,))


def with_estimator(estimator: Estimator) -> Method:
    def answer(track: Track) -> Answer:
        result = locate(track, estimator)
        return result.depth_m, result.interval_m

    return answer


def trial(
    scenario: Scenario,
    methods: Mapping[str, Method],
    tracks: int,
    seed: int,
    advance: Callable[[], object] = lambda: None,
) -> dict[str, Outcome]:
    """Each scenario has tracks of its own, and every method gets the same ones."""
    rows: dict[str, list[list[float | None]]] = {name: [] for name in methods}
    stream = zlib.crc32(repr(scenario).encode())
    for index in range(tracks):
        track, truth_m, _ = simulate(scenario, np.random.default_rng([seed, stream, index]))
        for name, method in methods.items():
            depth_m, interval_m = method(track)
            rows[name].append([truth_m, depth_m, *(interval_m or (None, None))])
        advance()
    return {name: Outcome(*np.array(table, np.float64).T) for name, table in rows.items()}
