"""The demo's two stations. What each sends depends only on the seed and the second."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from fathomline.acoustics.envfile import read_env
from fathomline.messages import (
    AisPosition,
    AudioBlock,
    Block,
    CtdBlock,
    RangeFix,
    SeawaterTruth,
    SourceTruth,
    VectorBlock,
    VesselTruth,
)
from fathomline.messages.base import utc
from fathomline.messages.chain import BACKGROUND
from fathomline.settings.depth import SourceSettings
from fathomline_simulator.encounters import RATE_HZ, Encounter, Transit
from fathomline_simulator.ships import LABELS, draw_vessel
from fathomline_simulator.tonal_source import RUN_S, SENSOR_DEPTH_M, Run
from fathomline_simulator.water import measure, true_water, with_outages

_ENCOUNTER_S, _QUIET_S = 300, 40
_AIS_EVERY_S = 10
_SITE_DEG = (49.0809, -123.3387)
_DEGREE_M = 111_200


def _stamp(station: str, stream: str, second: int) -> dict[str, Any]:
    return {"station": station, "stream": stream, "position": second, "time": utc(second)}


def strait(second: int, seed: int) -> Iterator[Block]:
    """A hydrophone, a CTD and AIS, beside a lane where each class passes in turn."""
    water = true_water(second, seed)
    readings = with_outages(measure(water, np.random.default_rng([seed, 3, second])), second)
    yield CtdBlock(
        **_stamp("demo-strait", "ctd", second),
        unix_s=np.array([second], float),
        readings={quantity: np.array([value]) for quantity, value in readings.items()},
        interval_s=1,
    )
    yield SeawaterTruth(
        **_stamp("demo-strait", "true-seawater", second),
        temperature_c=water["temperature_c"],
        salinity_psu=water["salinity_psu"],
        sound_speed_m_s=water["sound_speed_m_s"],
    )
    encounter = _encounter(second // _ENCOUNTER_S, seed)
    truth = VesselTruth(**_stamp("demo-strait", "true-vessel", second), label=BACKGROUND, mmsi=None)
    if transit := encounter.heard(second):
        truth.label = transit.vessel.label
        truth.mmsi, truth.speed_kn = transit.vessel.mmsi, transit.speed_kn
        truth.range_m = transit.range_m(second)
        truth.blade_rate_hz = transit.vessel.blade_rate_hz(transit.speed_kn)
        if second % _AIS_EVERY_S == 0:
            yield _ais(transit, second)
    yield truth
    yield AudioBlock(
        **_stamp("demo-strait", "hydrophone", second),
        rate_hz=RATE_HZ,
        samples=encounter.sound(second),
    )


def shelf(second: int, seed: int, source: SourceSettings) -> Iterator[Block]:
    """A vector sensor and a navigation feed, following one run after another."""
    number, elapsed_s = divmod(second, RUN_S)
    run, name = _run(number, seed, source), f"run-{number}"
    yield RangeFix(
        **_stamp("demo-shelf", "navigation", second),
        source=name,
        range_m=run.reported_range_m(elapsed_s),
    )
    yield SourceTruth(
        **_stamp("demo-shelf", "true-source", second),
        source=name,
        depth_m=run.depth_m,
        range_m=run.range_m(elapsed_s),
        bearing_deg=run.bearing_deg,
        frequency_hz=run.tone_hz,
    )
    yield VectorBlock(
        **_stamp("demo-shelf", "vector-sensor", second),
        rate_hz=run.rate_hz,
        samples=run.sound(elapsed_s),
        receiver_depth_m=[SENSOR_DEPTH_M],
    )


@lru_cache(maxsize=1)
def _encounter(number: int, seed: int) -> Encounter:
    cycle, turn = divmod(number, len(LABELS))
    label = LABELS[np.random.default_rng([seed, 4, cycle]).permutation(len(LABELS))[turn]]
    rng = np.random.default_rng([seed, 5, number])
    vessel = None if label == BACKGROUND else draw_vessel(label, rng)
    encounter = Encounter.draw(vessel, (number + 0.5) * _ENCOUNTER_S, rng)
    return replace(encounter, heard_s=(_ENCOUNTER_S - _QUIET_S) / 2)


@lru_cache(maxsize=1)
def _run(number: int, seed: int, source: SourceSettings) -> Run:
    waveguide = read_env(source.environment).waveguide
    rng = np.random.default_rng([seed, 6, number])
    return Run.draw(waveguide, source.tone_hz, source.range_error, rng)


def _ais(transit: Transit, second: int) -> AisPosition:
    vessel, (latitude_deg, longitude_deg) = transit.vessel, _SITE_DEG
    east_m, north_m = transit.east_north_m(second)
    return AisPosition(
        **_stamp("demo-strait", "ais", second),
        mmsi=vessel.mmsi,
        name=f"SIM {vessel.label.upper()} {vessel.mmsi % 100}",
        ship_type=vessel.design.ais_type,
        length_m=round(vessel.length_m),
        latitude_deg=latitude_deg + north_m / _DEGREE_M,
        longitude_deg=longitude_deg + east_m / (_DEGREE_M * np.cos(np.radians(latitude_deg))),
        speed_kn=round(transit.speed_kn, 1),
        course_deg=round(transit.course_deg, 1),
    )
