"""Trains the classifier, calibrates it, and scores it on vessels that it never heard."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn.functional import cross_entropy

from fathomline.errors import InputError
from fathomline.learning.cards import Provenance, save_model
from fathomline.learning.examples import Examples
from fathomline.learning.loop import fit
from fathomline.learning.splits import split_by
from fathomline.messages.chain import UNKNOWN
from fathomline.readers.vtuad import Row
from fathomline_services.classifier.model import VesselCard, VesselModel
from fathomline_services.classifier.network import COMPACT, VesselNetwork
from fathomline_services.classifier.novelty import Novelty

_FAMILIAR_SHARE = 0.97
"""Of each class's clips from unseen vessels, the share that novelty lets through."""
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

    logits, novelty, labels = map(torch.cat, zip(*_scored(network, validation), strict=True))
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
            novelty[labels == label, label].quantile(_FAMILIAR_SHARE).item()
            for label in range(len(classes))
        ],
    )
    card.scores = _scores(VesselModel(card, network), test)
    save_model(out, card, network)
    return card


@torch.no_grad()
def _fit_statistics(network: VesselNetwork, examples: Examples) -> None:
    """Standardise the features, and learn where each class lies among them."""
    batches = [
        (Novelty.summarise(network.front_end(clips)), labels)
        for clips, labels in examples.batches(torch.device("cpu"))
    ]
    summaries, labels = map(torch.cat, zip(*batches, strict=True))
    means, spreads = summaries.chunk(2, -1)
    network.mean = means.mean(0)
    network.spread = (means.var(0) + spreads.square().mean(0)).sqrt().clamp(min=1e-3)
    standardised = torch.cat([means - network.mean, spreads], -1) / network.spread.repeat(2)
    network.novelty.fit(standardised, labels)


@torch.no_grad()
def _scored(network: VesselNetwork, examples: Examples) -> Iterator[tuple[Tensor, ...]]:
    for clips, labels in examples.batches(network.mean.device):
        yield *network.score(clips), labels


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
