"""Trains the inverter with inputs masked, then calibrates and scores it on unseen dates."""

import math
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
import torch
from torch import Tensor

from fathomline.causes import CausalChoice
from fathomline.learning.examples import Examples
from fathomline.learning.loop import fit
from fathomline.learning.runs import Run
from fathomline.learning.splits import Split, split_by
from fathomline.messages.chain import TARGETS, UNKNOWN, Target
from fathomline.messages.raw import QUANTITIES, Quantity
from fathomline.readers.vtuad import Row
from fathomline_services.inverter.model import (
    Evidence,
    SeawaterCard,
    SeawaterModel,
    Span,
    evidence_name,
)
from fathomline_services.inverter.network import COMPACT, FusionNetwork

_EPOCHS = 3
_READING_LOST = 0.35
_VESSEL_LOST = 0.2
_SPAN_MARGIN = 0.05
_HELD_OUT_CLIPS = 4000


def split_by_date(rows: Sequence[Row], seed: int) -> Split[Row]:
    complete = [row for row in rows if row.water.keys() >= set(TARGETS)]
    return split_by(complete, lambda row: row.date, lambda _: "dates with CTD readings", seed)


def train_seawater(split: Split[Row], causes: CausalChoice, run: Run) -> SeawaterModel:
    card = SeawaterCard(
        preset="compact",
        training=run.provenance,
        classes=sorted({row.label for row in split.train}),
        size=COMPACT,
        causes=causes,
        spans={
            name: _span(split.train, name) for name in QUANTITIES if name not in causes.left_out
        },
        widths={target: {} for target in TARGETS},
    )
    torch.manual_seed(run.seed)
    network = FusionNetwork(COMPACT, len(card.classes))
    fit(
        network,
        Examples(split.train, partial(_masked, card)),
        epochs=run.epochs_for(len(split.train), _EPOCHS),
        learning_rate=2e-3,
        checkpoints=run.checkpoints,
    )

    for (target, name), errors in _errors(network, card, split.validation).items():
        card.widths[target][name] = float(np.quantile(errors.in_spreads, 0.9, method="higher"))
    for (target, name), errors in _errors(network, card, split.test).items():
        if width := card.widths[target].get(name):
            card.scores[f"{target} from {name}: rmse"] = math.sqrt(np.square(errors.plain).mean())
            held = np.less_equal(errors.in_spreads, width).mean()
            card.scores[f"{target} from {name}: interval holds"] = float(held)
    for target in TARGETS:
        mean = np.mean([row.water[target] for row in split.train])
        squares = [(row.water[target] - mean) ** 2 for row in split.test]
        card.scores[f"{target} from the training mean: rmse"] = math.sqrt(np.mean(squares))
    return SeawaterModel(card, network)


def _span(rows: Sequence[Row], quantity: Quantity) -> Span:
    values = [row.water[quantity] for row in rows if quantity in row.water]
    margin = _SPAN_MARGIN * (max(values) - min(values))
    return Span(low=min(values) - margin, high=max(values) + margin)


def _evidence(card: SeawaterCard, row: Row, working: Container[Quantity]) -> Evidence:
    water = {name: value for name, value in row.water.items() if name in working}
    return {t: {name: water[name] for name in card.causes.choose(t, water)} for t in TARGETS}


def _masked(card: SeawaterCard, row: Row) -> tuple[Tensor, ...]:
    """A row with some inputs lost at random, so that one model serves whichever remain."""
    vessel_draw, *draws = torch.rand(1 + len(QUANTITIES)).tolist()
    working = [name for name, draw in zip(QUANTITIES, draws, strict=True) if draw > _READING_LOST]
    bins = [card.spans[target].share(row.water[target]) * card.size.bins for target in TARGETS]
    return (
        torch.tensor(card.vessel_index(row.label if vessel_draw > _VESSEL_LOST else UNKNOWN)),
        torch.tensor(card.standardise(_evidence(card, row, working))),
        torch.tensor(bins),
    )


@dataclass
class _Errors:
    plain: list[float]
    in_spreads: list[float]


@torch.no_grad()
def _errors(
    network: FusionNetwork, card: SeawaterCard, rows: Sequence[Row]
) -> dict[tuple[Target, str], _Errors]:
    """Absolute errors for each target, from each set of readings that could be chosen for it."""
    examples = Examples(rows, lambda row: (torch.tensor(card.vessel_index(row.label)),))
    examples = examples.sample(_HELD_OUT_CLIPS)
    sets = [chosen for k in range(card.causes.top_k + 1) for chosen in combinations(card.spans, k)]
    errors: dict[tuple[Target, str], _Errors] = defaultdict(lambda: _Errors([], []))
    remaining = iter(examples.rows)
    for clips, vessels in examples.batches(network.positions.device):
        audio, batch = network.hear(clips), [next(remaining) for _ in clips]
        for working in sets:
            evidence = [_evidence(card, row, working) for row in batch]
            readings = torch.tensor(list(map(card.standardise, evidence)), device=audio.device)
            means, spreads = card.moments(network.fuse(audio, vessels, readings))
            cases = zip(batch, evidence, means.tolist(), spreads.tolist(), strict=True)
            for row, given, mean, spread in cases:
                for n, target in enumerate(TARGETS):
                    if len(given[target]) == len(working):
                        found = errors[target, evidence_name(working)]
                        found.plain.append(abs(mean[n] - row.water[target]))
                        found.in_spreads.append(found.plain[-1] / spread[n])
    return errors
