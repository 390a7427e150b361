"""Draws ambiguity surfaces."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fathomline.errors import reading
from fathomline_services.mfp.search import Ambiguity


def save_picture(ambiguity: Ambiguity, title: str, path: Path) -> None:
    """A panel for each processor, at the water depth that suits it best, with its peak ringed."""
    columns = 2 if len(ambiguity.surfaces) > 2 else 1
    rows = math.ceil(len(ambiguity.surfaces) / columns)
    figure = Figure(figsize=(9, 0.5 + 2.6 * rows), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for panel, (name, surface) in enumerate(ambiguity.surfaces.items(), start=1):
        peak = ambiguity.peak(name)
        layer = surface[np.abs(ambiguity.water_depth_m - peak.water_depth_m).argmin()]
        near_km, far_km = ambiguity.range_m[[0, -1]] / 1000 + [-1e-3, 1e-3]
        axes = figure.add_subplot(rows, columns, panel, xlabel="Range (km)", ylabel="Depth (m)")
        image = axes.imshow(
            layer.T, aspect="auto", extent=(near_km, far_km, ambiguity.depth_m[-1], 0)
        )
        axes.plot(peak.range_m / 1000, peak.depth_m, "o", ms=14, mfc="none", mec="red")
        axes.set_title(f"{name}, in {peak.water_depth_m:.1f} m of water")
        figure.colorbar(image, label="Match")
    with reading(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=100)
