import numpy as np
import pytest

from fathomline import seawater
from fathomline.readers.cnv import read_cnv


def test_salinity_is_35_at_the_defining_point_of_pss78():
    assert seawater.salinity_psu(4.2914, 15 / 1.00024, 0) == pytest.approx(35, abs=1e-4)


def test_sound_speed_is_the_textbook_value_at_zero_degrees():
    assert seawater.sound_speed_m_s(35, 0, 0) == pytest.approx(1449.1, abs=0.2)


def test_salinity_agrees_with_sea_birds_own(shared_data):
    path = shared_data / "ctd/seabird/SBE37SM-RS232_03716125_2017_11_16.cnv"
    read = read_cnv(path).readings
    solved = seawater.salinity_psu(
        read["conductivity_s_m"], read["temperature_c"], read["pressure_dbar"]
    )
    assert np.median(np.abs(solved - read["salinity_psu"])) < 1e-4
