"""Sets real recordings beside the simulator's, and lists them as a data set to evaluate on.

    python benchmarks/real_ships.py RECORDINGS OUT
    fathomline evaluate vessel OUT

The recordings are named type_VESSEL_time.wav. OUT gets metadata.csv and spectra.png.
"""

import csv
import sys
from pathlib import Path

import numpy as np
import soundfile
from matplotlib.figure import Figure
from scipy.signal import welch

from fathomline.readers.times import time_in_name
from fathomline_simulator.encounters import RATE_HZ, Encounter
from fathomline_simulator.ships import draw_vessel

SHOWN = 4


def write_metadata(paths: list[Path], out: Path) -> None:
    numbers: dict[str, int] = {}
    with (out / "metadata.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["label", "path", "date", "MMSI"])
        for path in paths:
            label, vessel, _ = path.stem.split("_")
            number = numbers.setdefault(vessel, len(numbers) + 1)
            writer.writerow([label, path.resolve(), time_in_name(path.stem, None).date(), number])


def draw_spectra(paths: list[Path], out: Path) -> None:
    labels = sorted({path.stem.split("_")[0] for path in paths})
    figure = Figure(figsize=(11, 3.2 * len(labels)), layout="constrained")
    grid = figure.subplots(len(labels), 2, sharex=True, sharey=True, squeeze=False)
    rng = np.random.default_rng(0)
    for label, row in zip(labels, grid, strict=True):
        real = [soundfile.read(path) for path in paths if path.stem.startswith(label)][:SHOWN]
        encounters = [Encounter.draw(draw_vessel(label, rng), 0, rng) for _ in range(SHOWN)]
        made = [(np.concatenate([e.sound(s) for s in range(15)]), RATE_HZ) for e in encounters]
        for axes, name, sounds in zip(row, ("Real", "Simulated"), (real, made), strict=True):
            for samples, rate_hz in sounds:
                hz, density = (
                    values[8:8000] for values in welch(samples, rate_hz, nperseg=rate_hz)
                )
                level_db = 10 * np.log10(density)
                axes.semilogx(hz, level_db - np.median(level_db[hz < 1000]), linewidth=0.6)
            axes.set(title=f"{name}: {label}", xlabel="Hz", ylabel="dB re the median below 1 kHz")
            axes.label_outer()
    figure.savefig(out / "spectra.png", dpi=80)


if __name__ == "__main__":
    recordings, out = map(Path, sys.argv[1:])
    out.mkdir(parents=True)
    write_metadata(sorted(recordings.glob("*.wav")), out)
    draw_spectra(sorted(recordings.glob("*.wav")), out)
