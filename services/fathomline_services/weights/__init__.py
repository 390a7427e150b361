"""The `compact` weights that ship in the package, one folder for each model."""

from pathlib import Path


def shipped(model: str) -> Path:
    return Path(__file__).with_name(f"{model}-compact")
