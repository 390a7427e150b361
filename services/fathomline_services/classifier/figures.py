"""Pictures of a classifier's answers."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve

from fathomline_services.classifier.scores import Answers


def save_figure(path: Path, title: str, answers: Mapping[str, Answers]) -> None:
    """Each method's confusion matrix, then calibration and accuracy against the share answered."""
    figure = Figure(figsize=(4.4 * (len(answers) + 2), 4.4), layout="constrained")
    figure.suptitle(title, parse_math=False)
    *matrices, reliability, coverage = figure.subplots(1, len(answers) + 2)
    reliability.plot([0, 1], [0, 1], ":", color="grey")
    for axes, (method, given) in zip(matrices, answers.items(), strict=True):
        _confusion(axes, method, given)
        confidence = given.probabilities.max(1).clip(0, 1)
        accuracy, said = calibration_curve(given.right, confidence, n_bins=10, strategy="quantile")
        reliability.plot(said, accuracy, "o-", label=method)
        coverage.plot(*given.accuracy_by_share(), label=method)
    reliability.set(title="Calibration", xlabel="Probability given", ylabel="Share right")
    coverage.set(title="Answering the surest first", xlabel="Share answered", ylabel="Accuracy")
    coverage.legend()
    figure.savefig(path, dpi=90)


def _confusion(axes: Axes, method: str, answers: Answers) -> None:
    counts = answers.confusion()
    shares = counts / counts.sum(1, keepdims=True).clip(min=1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (true, said), count in np.ndenumerate(counts):
        colour = "white" if shares[true, said] > 0.6 else "black"
        axes.text(said, true, f"{count:,}", ha="center", va="center", color=colour)
    ticks = range(len(answers.classes))
    axes.set_xticks(ticks, answers.classes, rotation=35, ha="right", parse_math=False)
    axes.set_yticks(ticks, answers.classes, parse_math=False)
    axes.set(title=method, xlabel="Answer", ylabel="Truth")
