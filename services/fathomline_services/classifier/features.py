"""A front end for ships. Paraformer's own, made for speech, blurs the low lines that matter."""

import torch
from torch import Tensor, nn

from fathomline.messages.chain import CLIP_RATE_HZ

_WINDOW, _HOP = 4096, 1488
_LINE_BINS = slice(2, 130)
"""8 to 504 Hz, at the window's full resolution of 3.9 Hz."""
_BANDS, _TOP_HZ = 64, 7000
_ENVELOPE_BINS = 48
_ENVELOPE_STEP = 64

PARTS = (_LINE_BINS.stop - _LINE_BINS.start, _BANDS, _ENVELOPE_BINS)
"""The sizes of the low spectrum, the bands above it, and the envelope spectrum."""
SIZE = sum(PARTS)


class FrontEnd(nn.Module):
    """Clips [clip, sample] to features [clip, frame, SIZE] that do not depend on gain.

    Each frame holds a log spectrum, then the whole clip's envelope spectrum from 1 to 48 Hz,
    where a propeller's blade rate shows.
    """

    window: Tensor
    bands: Tensor

    def __init__(self) -> None:
        super().__init__()
        top_bin = _TOP_HZ * _WINDOW / CLIP_RATE_HZ
        edges = _LINE_BINS.stop * (top_bin / _LINE_BINS.stop) ** torch.linspace(0, 1, _BANDS + 1)
        bins = torch.arange(_WINDOW // 2 + 1)[:, None]
        inside = ((bins >= edges[:-1]) & (bins < edges[1:])).float()
        self.register_buffer("bands", inside / inside.sum(0), persistent=False)
        self.register_buffer("window", torch.hann_window(_WINDOW), persistent=False)

    def forward(self, clips: Tensor) -> Tensor:
        clips = clips / clips.abs().amax(1, keepdim=True).clamp(min=1e-20)
        spectra = torch.fft.rfft(clips.unfold(1, _WINDOW, _HOP) * self.window)
        power = spectra.real**2 + spectra.imag**2
        levels = torch.log10(torch.cat([power[..., _LINE_BINS], power @ self.bands], -1) + 1e-12)
        levels = levels - levels.mean((1, 2), keepdim=True)

        # Differencing twice leaves the cavitation hiss, without the lines below it.
        hiss = torch.diff(clips, n=2, prepend=clips[:, :2]).square()
        envelope = hiss.reshape(len(clips), -1, _ENVELOPE_STEP).mean(-1)[:, 1:]
        beats = torch.fft.rfft(envelope, CLIP_RATE_HZ // _ENVELOPE_STEP).abs()
        depth = (beats[:, 1 : _ENVELOPE_BINS + 1] / (beats[:, :1] + 1e-20)).sqrt()
        return torch.cat([levels, depth[:, None].expand(-1, levels.shape[1], -1)], -1)
