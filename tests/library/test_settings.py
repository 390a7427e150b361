from pathlib import Path

import pytest

from fathomline.errors import InputError
from fathomline.settings import load_settings


def load(tmp_path, text):
    path = tmp_path / "site.toml"
    path.write_text(text)
    return load_settings(path)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[hub]\nwork_prot = 1", "hub.work_prot: no such setting. Did you mean work_port?"),
        ("[clasifier]", "clasifier: no such setting. Did you mean classifier?"),
        ("[hub]\njournal_limit_mb = 5", "hub.journal_limit_mb: no such setting. Did you mean"),
        ('[hub]\njournal_limit_gb = "500 MB"', "hub.journal_limit_gb: '500 MB' is not a number"),
        ("[stations.a]\nkeep_results_h = -1", "stations.a.keep_results_h: Input should be greater"),
        ("[stations.a]\nkeep_results_h = true", "stations.a.keep_results_h: true is not a number"),
        ('[stations.a]\ntimezone = "Pacific"', "stations.a.timezone"),
        ('[stations."a b"]', "stations.a b"),
        ("[simulator]\nspeed = 5", "simulator: speed needs replay"),
        ("[hub", "not valid TOML"),
    ],
)
def test_an_error_names_the_file_and_the_key(tmp_path, text, says):
    with pytest.raises(InputError) as error:
        load(tmp_path, text)
    assert f"site.toml: {says}" in str(error.value)


def test_paths_start_at_the_config(tmp_path):
    settings = load(tmp_path, '[stations.a]\npaths = ["sound", "/srv/ctd"]')
    assert settings.stations["a"].paths == (tmp_path / "sound", Path("/srv/ctd"))


def test_simulated_data_never_joins_real_stations_unasked(tmp_path):
    assert load(tmp_path, '[stations.a]\npaths = ["x"]').simulator is None


def test_only_the_demos_own_results_expire_by_default():
    settings = load_settings()
    assert settings.station("demo-strait").keep_results_h == 24
    assert settings.station("mooring").keep_results_h is None
    assert all(name.startswith("demo-") for name in settings.stations)


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("configs/*.toml")))
def test_each_example_config_brings_data(path):
    settings = load_settings(path)
    assert settings.simulator or all(station.paths for station in settings.stations.values())
