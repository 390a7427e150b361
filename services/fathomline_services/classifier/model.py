"""A trained classifier: its card, and its verdict on a clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
import torch

from fathomline.clips import Samples
from fathomline.learning.cards import Card, load_weights
from fathomline.messages.chain import UNKNOWN
from fathomline_services.classifier.network import Size, VesselNetwork

_SILENT = 1e-8
"""Peak, as a fraction of full scale: less than one step of a 24-bit recorder."""
_UNFAMILIAR = (
    "unlike the sound that this model was trained on; "
    "`fathomline train vessel DATA` trains one on your own recordings"
)


class VesselCard(Card):
    model: Literal["vessel"] = "vessel"
    classes: list[str]
    size: Size
    temperature: float
    """Divides the logits, so that probabilities hold on unseen vessels."""
    novelty_limits: list[list[float]]
    """How far a clip may lie from a class and still be given it, by class and aspect."""


@dataclass(frozen=True)
class Verdict:
    label: str
    probabilities: dict[str, float]
    reason: str | None = None


@dataclass(frozen=True)
class VesselModel:
    card: VesselCard
    network: VesselNetwork

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Self:
        card = VesselCard.read(folder)
        network = VesselNetwork(card.size, len(card.classes))
        load_weights(folder, card, network)
        return cls(card, network.to(device))

    @torch.inference_mode()
    def classify(self, clips: Sequence[Samples]) -> list[Verdict]:
        batch = torch.from_numpy(np.stack(clips)).to(self.network.mean.device)
        peaks = batch.abs().amax(1)
        logits, novelty = self.network.score(batch.masked_fill(~peaks.isfinite()[:, None], 0))
        probabilities = torch.softmax(logits / self.card.temperature, -1)
        scores = zip(probabilities.tolist(), novelty.tolist(), peaks.tolist(), strict=True)
        return [self._verdict(*score) for score in scores]

    def _verdict(
        self, probabilities: list[float], novelty: list[list[float]], peak: float
    ) -> Verdict:
        classes = self.card.classes
        best = max(range(len(classes)), key=probabilities.__getitem__)
        if not np.isfinite(peak):
            reason = "some samples are not numbers"
        elif peak < _SILENT:
            reason = "the channel is silent"
        elif not np.less_equal(novelty[best], self.card.novelty_limits[best]).all():
            reason = _UNFAMILIAR
        else:
            return Verdict(classes[best], dict(zip(classes, probabilities, strict=True)))
        return Verdict(UNKNOWN, dict.fromkeys(classes, 1 / len(classes)), reason)
