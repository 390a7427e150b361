"""The commands that make data sets and train on them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from fathomline_services.cli.options import Json
from fathomline_services.cli.output import print_table

if TYPE_CHECKING:
    from fathomline.learning.cards import Card

_POSITIVE = validators.Number(gte=1)
Data = Annotated[
    Path | None, Parameter(help="A folder in VTUAD's layout. Simulated afresh if not given.")
]
Out = Annotated[Path, Parameter(help="A new folder for the weights and their card.")]
Epochs = Annotated[int, Parameter(validator=_POSITIVE, help="Passes over the training clips.")]
Seed = Annotated[int, Parameter(validator=validators.Number(gte=0), help="Fixes every draw.")]


def simulate(
    folder: Path,
    /,
    *,
    clips: Annotated[int, Parameter(validator=_POSITIVE)] = 1000,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Write a synthetic data set in VTUAD's layout.

    Args:
        folder: A new or empty folder.
        clips: How many one-second clips to write. Each takes 96 kB.
    """
    from json import dumps

    from fathomline_services.workflows import training

    training.simulate(folder, clips, seed)
    summary = {"folder": str(folder), "clips": clips, "seed": seed}
    print(dumps(summary) if json else f"Wrote {clips:,} simulated clips to {folder}")


def vessel(
    data: Data = None,
    /,
    *,
    out: Out = Path("models/vessel"),
    epochs: Epochs = 6,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Train the classifier, and score it on vessels that it has not heard."""
    from fathomline_services.workflows.training import train_vessel

    _report(train_vessel(data, out, epochs, seed), out, "classifier", json)


def seawater(
    data: Data = None,
    /,
    *,
    out: Out = Path("models/seawater"),
    epochs: Epochs = 3,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Make the embedder's causal choice, train the inverter, and score it on unseen dates."""
    from fathomline_services.workflows.training import train_seawater

    _report(train_seawater(data, out, epochs, seed), out, "inverter", json)


def _report(card: "Card", out: Path, stage: str, json: bool) -> None:
    from json import dumps

    if json:
        print(card.model_dump_json())
        return
    print(f"Trained on {card.training.data}\n")
    print_table(["Score", "Held-out data"], [(k, f"{v:.4g}") for k, v in card.scores.items()])
    folder = dumps(str(out.resolve()), ensure_ascii=False)
    print(f"\nTo use it, put this in your config:\n\n[{stage}]\nmodel = {folder}")
