from datetime import date

import numpy as np
import pytest

from fathomline.readers.vtuad import Row
from fathomline_services.embedder.analysis import analyse


def test_effects_are_recovered_past_a_confounder_and_whatever_the_units():
    rng = np.random.default_rng(0)
    tug = rng.integers(2, size=4000)
    conductivity, salinity, speed = rng.normal(size=(3, 4000)) + 3 * tug * [[0], [0], [1]]
    # Sound speed has no effect, but follows the vessel's type as temperature does.
    temperature = 0.8 * conductivity + 0.4 * salinity + 2 * tug + rng.normal(0, 0.1, 4000)
    columns = np.array([temperature, conductivity * 1000, 0 * speed, salinity / 1000, speed])
    rows = [
        Row(date(2017, 7, 1), 1, 0, ("cargo", "tug")[kind], tuple(readings), "", 0)
        for kind, readings in zip(tug, columns.T.tolist(), strict=True)
    ]
    choice = analyse(rows, seed=0)

    effects = {
        name: e.size * temperature.std() for name, e in choice.effects["temperature_c"].items()
    }
    expected = {"conductivity_s_m": 0.8, "salinity_psu": 0.4, "sound_speed_m_s": 0}
    assert effects == pytest.approx(expected, abs=0.06)
    assert choice.left_out == {"pressure_dbar": "constant"}
    assert choice.choose("temperature_c", expected) == ["conductivity_s_m", "salinity_psu"]
    assert choice.choose("temperature_c", ["sound_speed_m_s"]) == ["sound_speed_m_s"]
