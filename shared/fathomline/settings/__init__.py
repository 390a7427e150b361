"""Validated settings, read from one TOML file."""

from fathomline.settings.loading import load_settings
from fathomline.settings.observatory import (
    HubSettings,
    ModelSettings,
    Settings,
    SimulatorSettings,
    StationSettings,
)

__all__ = [
    "HubSettings",
    "ModelSettings",
    "Settings",
    "SimulatorSettings",
    "StationSettings",
    "load_settings",
]
