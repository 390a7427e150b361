"""Trains the classifier, and the embedder with the inverter, from a data set or the simulator."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import structlog
from rich.console import Console
from rich.progress import track

from fathomline.errors import InputError, require_unused
from fathomline.learning.cards import Card, Provenance
from fathomline.logs import configure_logs
from fathomline.readers.vtuad import Row, read_data_set
from fathomline_simulator.data_set import NOTICE, write_data_set

SIMULATED_CLIPS = 60_000


def simulate(folder: Path, clips: int, seed: int) -> None:
    require_unused(folder)
    written = write_data_set(folder, clips, seed)
    for _ in track(written, "Simulating", total=clips, console=Console(stderr=True)):
        pass


def train_vessel(data: Path | None, out: Path, epochs: int, seed: int) -> Card:
    from fathomline_services.classifier import training

    with _prepared("vessel", data, out, epochs, seed) as (rows, provenance):
        return training.train_vessel(rows, out, provenance, epochs, seed)


def train_seawater(data: Path | None, out: Path, epochs: int, seed: int) -> Card:
    from fathomline_services.embedder.analysis import analyse
    from fathomline_services.inverter import training

    with _prepared("seawater", data, out, epochs, seed) as (rows, provenance):
        split = training.split_by_date(rows, seed)
        causes = analyse(split.train, seed)
        return training.train_seawater(split, causes, out, provenance, epochs, seed)


@contextmanager
def _prepared(
    model: str, data: Path | None, out: Path, epochs: int, seed: int
) -> Iterator[tuple[list[Row], Provenance]]:
    require_unused(out)
    configure_logs("train")
    with TemporaryDirectory(prefix="fathomline-") as scratch:
        folder = data or Path(scratch)
        if data is None:
            simulate(folder, SIMULATED_CLIPS, seed)
        rows = _readable_rows(folder)
        notice = folder / NOTICE
        if notice.exists():
            source = f"simulated clips, from `{notice.read_text().strip()}`"
            credits = "Ship spectra after JOMOPANS-ECHO (MacGillivray and de Jong, 2021)"
        else:
            source, credits = f"clips in {folder.resolve().name}", "Those of that data set"
        options = f"{'DATA ' if data else ''}--epochs {epochs} --seed {seed}"
        command = f"fathomline train {model} {options}"
        yield rows, Provenance(data=f"{len(rows):,} {source}", credits=credits, command=command)


def _readable_rows(folder: Path) -> list[Row]:
    """Found now, a corrupt clip costs one row and not the whole run."""
    data = read_data_set(folder)
    rows = []
    for row in track(data.rows, "Checking", console=Console(stderr=True)):
        try:
            if not np.isfinite(row.read()[0]).all():
                raise InputError(f"{row.path}: some samples are not numbers.")
            rows.append(row)
        except InputError as error:
            data.problems.append(str(error))
    for problem in data.problems:
        structlog.get_logger().warning("row left out", cause=problem)
    structlog.get_logger().info("data set read", clips=len(rows), left_out=len(data.problems))
    return rows
