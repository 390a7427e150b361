"""Settings for finding the depth of a tonal source."""

from pydantic import Field

from fathomline.settings.base import ConfigPath, Section


class SourceSettings(Section):
    """The tonal source that a station's vector sensors follow."""

    tone_hz: float = Field(gt=0)
    """Where to look for the tone. Ingest follows it within ±10% of this."""
    environment: ConfigPath
    """The waveguide, as a KRAKEN `.env` file."""
    range_error: float = Field(default=0.1, ge=0, lt=1)
    """Bound on the error of the reported range, as a fraction."""
