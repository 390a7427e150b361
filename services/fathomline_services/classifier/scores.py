"""How good a classifier's answers are, with intervals that treat each vessel as one draw."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from fathomline.learning.examples import Examples
from fathomline.readers.vtuad import Row
from fathomline_services.classifier.model import VesselModel

Floats = NDArray[np.float64]
Score = tuple[float, float, float]
"""A value, and the ends of its 95% interval."""

_RESAMPLES = 300
_CALIBRATION_BINS = 10


def vessel_of(row: Row) -> Hashable:
    """Sound with no vessel is grouped by its date."""
    return row.label, row.mmsi or row.date


@dataclass(frozen=True)
class Answers:
    classes: list[str]
    rows: Sequence[Row]
    probabilities: Floats
    """Shaped [row, class], given even where the model would say `unknown`."""
    answered: NDArray[np.bool_]

    @classmethod
    def of(cls, model: VesselModel, rows: Sequence[Row]) -> Self:
        examples = Examples(rows, lambda _: ())
        probabilities, familiar = examples.gather(model.predict, model.network.mean.device)
        return cls(model.card.classes, rows, probabilities.double().numpy(), familiar.numpy())

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            parts[0].classes,
            [row for part in parts for row in part.rows],
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.answered for part in parts]),
        )

    @property
    def truth(self) -> NDArray[np.intp]:
        return np.array([self.classes.index(row.label) for row in self.rows])

    @property
    def right(self) -> NDArray[np.bool_]:
        right: NDArray[np.bool_] = self.probabilities.argmax(1) == self.truth
        return right

    def confusion(self) -> NDArray[np.intp]:
        """Clips, shaped [true class, answer]."""
        labels = range(len(self.classes))
        counts: NDArray[np.intp] = metrics.confusion_matrix(
            self.truth, self.probabilities.argmax(1), labels=labels
        )
        return counts

    def accuracy_by_share(self) -> tuple[Floats, Floats]:
        """Each share of the clips, most confident first, and the accuracy on it."""
        right = self.right[np.argsort(-self.probabilities.max(1), kind="stable")]
        counts = np.arange(1.0, len(right) + 1)
        return counts / len(right), right.cumsum() / counts

    def scores(self, baseline: Self | None = None) -> dict[str, Score]:
        """Every clip must be answered, but for the scores that say `answered`."""
        truth, right = self.truth, self.right
        passage_right = self._passages_right(truth)
        rival_right = baseline.right if baseline else None

        def weighted(weights: Floats) -> dict[str, float]:
            found = _clip_scores(truth, self.probabilities, weights)
            found["accuracy per passage"] = _ratio(
                weights @ passage_right[0], weights @ passage_right[1]
            )
            answered = weights * self.answered
            found["share answered"] = _ratio(answered.sum(), weights.sum())
            found["accuracy when answered"] = _ratio(answered @ right, answered.sum())
            if rival_right is not None:
                ratio = _ratio(weights @ ~right, weights @ ~rival_right)
                found["fewer errors than the baseline"] = 1 - ratio
            return found

        vessels = _numbered([vessel_of(row) for row in self.rows])
        count = vessels.max() + 1
        draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES)
        resampled = [weighted(draw[vessels].astype(float)) for draw in draws]
        return {
            name: (value, *_interval([scores[name] for scores in resampled]))
            for name, value in weighted(np.ones(len(truth))).items()
            if np.isfinite(value)
        }

    def _passages_right(self, truth: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """Each clip's share of its passage: where the pooled answer is right, and in any case."""
        passages = _numbered([(vessel_of(row), row.date) for row in self.rows])
        pooled = np.zeros((passages.max() + 1, len(self.classes)))
        np.add.at(pooled, passages, self.probabilities)
        share = 1 / np.bincount(passages)[passages]
        return share * (pooled.argmax(1)[passages] == truth), share


def _clip_scores(
    truth: NDArray[np.intp], probabilities: Floats, weights: Floats
) -> dict[str, float]:
    said, confidence = probabilities.argmax(1), probabilities.max(1)
    present = np.unique(truth[weights > 0])
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, said, labels=present, average="macro", sample_weight=weights, zero_division=0
    )
    aucs = [
        metrics.roc_auc_score(truth == label, probabilities[:, label], sample_weight=weights)
        for label in (present if len(present) > 1 else ())
    ]
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    gaps = np.bincount(bins, weights * ((said == truth) - confidence))
    return {
        "accuracy": _ratio(weights @ (said == truth), weights.sum()),
        "macro F1": f1,
        "precision": precision,
        "recall": recall,
        "AUC": _ratio(sum(aucs), len(aucs)),
        "calibration error": _ratio(np.abs(gaps).sum(), weights.sum()),
    }


def _ratio(part: Any, whole: Any) -> float:
    return float(part / whole) if whole else np.nan


def _interval(values: list[float]) -> tuple[float, float]:
    low, high = np.nanquantile(values, [0.025, 0.975]).tolist()
    return low, high


def _numbered(keys: list[Hashable]) -> NDArray[np.intp]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
