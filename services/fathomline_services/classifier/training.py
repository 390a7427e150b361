"""Trains the classifier, calibrates it, and scores it on vessels that it never heard."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch.nn.functional import cross_entropy

from fathomline.errors import InputError
from fathomline.learning.cards import Provenance, save_model
from fathomline.learning.examples import Examples
from fathomline.learning.loop import fit
from fathomline.learning.splits import split_by
from fathomline.messages.chain import UNKNOWN
from fathomline.readers.vtuad import Row
from fathomline_services.classifier import features
from fathomline_services.classifier.model import VesselCard, VesselModel
from fathomline_services.classifier.network import COMPACT, VesselNetwork
from fathomline_services.classifier.novelty import summarise

_FAMILIAR_SHARE = 0.99
"""Of a class's clips from unseen vessels, the share that each aspect of novelty lets through."""
_STATISTICS_CLIPS = 30_000


def train_vessel(
    rows: Sequence[Row], out: Path, provenance: Provenance, epochs: int, seed: int
) -> VesselCard:
    classes = sorted({row.label for row in rows})
    if len(classes) < 2 or UNKNOWN in classes:
        raise InputError(f"Training needs two classes or more, none named {UNKNOWN}: {classes}")
    split = split_by(
        rows,
        group=lambda row: (row.label, row.mmsi or row.date),
        stratum=lambda row: f"vessels (or dates without a vessel) labelled {row.label}",
        seed=seed,
    )
    train, validation, test = (
        Examples(part, lambda row: (torch.tensor(classes.index(row.label)),))
        for part in (split.train, split.validation, split.test)
    )
    torch.manual_seed(seed)
    network = VesselNetwork(COMPACT, len(classes))
    _fit_statistics(network, train.sample(_STATISTICS_CLIPS))
    fit(network, train, epochs=epochs, learning_rate=1e-3)

    logits, novelty, labels = validation.gather(
        lambda clips, labels: (*network.score(clips), labels), network.mean.device
    )
    fitted = minimize_scalar(
        lambda temperature: cross_entropy(logits / temperature, labels).item(), bounds=(0.3, 10)
    )
    card = VesselCard(
        preset="compact",
        training=provenance,
        classes=classes,
        size=COMPACT,
        temperature=fitted.x,
        novelty_limits=[
            novelty[labels == label, label].quantile(_FAMILIAR_SHARE, dim=0).tolist()
            for label in range(len(classes))
        ],
    )
    card.scores = _scores(VesselModel(card, network), test)
    save_model(out, card, network)
    return card


@torch.no_grad()
def _fit_statistics(network: VesselNetwork, examples: Examples) -> None:
    """Standardise the features, and learn where each class lies among them."""
    summaries, labels = examples.gather(
        lambda clips, labels: (summarise(network.front_end(clips)), labels), torch.device("cpu")
    )
    spread, network.mean = torch.std_mean(summaries[:, : features.SIZE], 0)
    network.spread = spread.clamp(min=1e-3)
    network.novelty.fit(summaries, labels)


def _scores(model: VesselModel, test: Examples) -> dict[str, float]:
    verdicts = [
        verdict
        for clips, _ in test.batches(torch.device("cpu"))
        for verdict in model.classify(list(clips.numpy()))
    ]
    answered = [(v, row) for v, row in zip(verdicts, test.rows, strict=True) if v.label != UNKNOWN]
    scores = {
        "test_clips": len(verdicts),
        "test_vessels": len({row.mmsi for row in test.rows} - {0}),
        "share_answered": len(answered) / len(verdicts),
    }
    if answered:
        scores["accuracy_when_answered"] = np.mean([v.label == r.label for v, r in answered]).item()
        scores["mean_confidence"] = np.mean([v.probabilities[v.label] for v, _ in answered]).item()
    return scores
