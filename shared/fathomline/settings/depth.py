"""Settings for finding the depth of a tonal source."""

from typing import Literal, Self

from pydantic import Field, model_validator

from fathomline.settings.base import ConfigPath, Section


class Uncertainty(Section):
    """How well the track and the waveguide are known. Each error is a bound, plus or minus."""

    range_error: float = Field(default=0.1, ge=0, lt=1)
    """Of the reported range, as a fraction."""
    frequency_error: float = Field(default=0.0, ge=0, le=0.5)
    """Of the reported frequency, as a fraction."""
    water_depth_error_m: float = Field(default=0.0, ge=0)
    """Of the waveguide's water depth."""
    sound_speed_error_m_s: float = Field(default=0.0, ge=0, le=200)
    """Of the sound speed in the water, as one shift of the whole profile."""
    seabed_speed_error_m_s: float = Field(default=0.0, ge=0, le=500)
    """Of the sound speed in the seabed, as one shift of all its layers."""
    slope_m_km: float = Field(default=0.0, ge=-100, le=100)
    """How fast the water deepens from the sensor toward the source. Negative if it shoals."""


class DepthSettings(Uncertainty):
    """How to turn a track into a depth."""

    environment: ConfigPath
    """The waveguide at the sensor, as a KRAKEN `.env` file."""
    method: Literal["modal", "pb-rblnet", "lstm", "resnet1d"] = "modal"
    """The modal likelihood, or one of the paper's networks."""
    model: ConfigPath | None = None
    """For a network, a folder that `fathomline train depth` wrote. Else the shipped weights."""

    @model_validator(mode="after")
    def _has_weights_only_for_a_network(self) -> Self:
        if self.model and self.method == "modal":
            raise ValueError("the modal method takes no model: name the network as the method")
        return self


class SourceSettings(DepthSettings):
    """The tonal source that a station's vector sensors follow."""

    tone_hz: float = Field(gt=0)
    """Where to look for the tone. Ingest follows it within ±10% of this."""
