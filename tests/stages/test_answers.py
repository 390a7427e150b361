import pytest

from fathomline.messages.chain import Estimate, Reading
from fathomline_services.inverter.answers import best_estimates

# PSS-78's defining point, and the speed of sound there.
WATER = {
    "temperature_c": 14.9964,
    "conductivity_s_m": 4.2914,
    "pressure_dbar": 0,
    "salinity_psu": 35,
    "sound_speed_m_s": 1506.7,
}


def readings(absent=(), **stale_s):
    return {
        name: Reading(
            value=value,
            age_s=stale_s.get(name, 0),
            current=name not in stale_s,
            drift=1e-4 * stale_s.get(name, 0) ** 0.5,
        )
        for name, value in WATER.items()
        if name not in absent
    }


def bases(estimates):
    return [estimate and estimate.basis for estimate in estimates.values()]


def test_healthy_readings_are_given_as_measured_whatever_the_network_says():
    network = {"temperature_c": Estimate.around(10, 1e-6, "network", 0)}
    estimates = best_estimates(readings(), network)
    assert bases(estimates) == ["measured"] * 3
    assert estimates["temperature_c"].value == WATER["temperature_c"]


def test_the_equation_gives_what_the_ctd_does_not():
    estimates = best_estimates(readings(absent=["salinity_psu", "sound_speed_m_s"]), {})
    assert bases(estimates) == ["measured", "equation", "equation"]
    assert estimates["salinity_psu"].value == pytest.approx(35, abs=1e-3)
    assert estimates["sound_speed_m_s"].value == pytest.approx(1506.7, abs=0.1)


def test_what_a_ctd_derives_from_a_failed_sensor_is_not_measured():
    assert bases(best_estimates(readings(temperature_c=600), {})) == ["last_reading"] * 3


def test_an_interval_widens_with_age_until_there_is_no_answer():
    hour, week, year = (
        best_estimates(readings(temperature_c=age_s), {})["temperature_c"]
        for age_s in (3600, 7 * 86_400, 365 * 86_400)
    )
    assert hour.half_width < week.half_width
    assert week.reading_age_s == 7 * 86_400
    assert year is None


def test_the_network_answers_once_it_is_surer_than_the_last_reading():
    network = {"temperature_c": Estimate.around(15, 0.05, "network", 0)}
    assert bases(best_estimates(readings(temperature_c=60), network))[0] == "last_reading"
    assert bases(best_estimates(readings(temperature_c=1e6), network))[0] == "network"


def test_no_evidence_gives_no_answer():
    assert bases(best_estimates({}, {})) == [None] * 3
