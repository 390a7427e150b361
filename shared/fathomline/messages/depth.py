"""The chain from a tone's track to the depth of its source."""

from fathomline.messages.arrays import Complex64, Float64
from fathomline.messages.base import Message, Time


class Track(Message):
    """A tone's one-second snapshots, from the start of the track up to now.

    A snapshot X stands for the signal Re(X·exp(+iωt)).
    """

    kind = "track"

    end_time: Time
    frequency_hz: float
    """The mean frequency at which the tone was received."""
    receiver_depth_m: Float64
    """Shaped [receiver]."""
    elapsed_s: Float64
    """Start of each snapshot after `time`, shaped [snapshot]."""
    range_m: Float64 | None
    """Reported range, shaped [snapshot]. Null without a navigation feed."""
    pressure: Complex64
    """Pa, shaped [snapshot, receiver]."""
    velocity: Complex64 | None
    """m/s east, north and down, shaped [snapshot, receiver, 3]."""


class DepthResult(Message):
    """How deep a source is, from its track so far."""

    kind = "result.depth"

    depth_m: float | None
    interval_m: tuple[float, float] | None
    """Holds the truth 90% of the time."""
    bearing_deg: float | None
    """To the source, clockwise from true north."""
    method: str
    snapshots: int
    snr_db: float | None
    reason: str | None = None
    """Why there is no depth."""


class MfpResult(Message):
    """The matched field processors' depths for the same track."""

    kind = "result.mfp"

    depth_m: float | None
    range_m: float | None = None
