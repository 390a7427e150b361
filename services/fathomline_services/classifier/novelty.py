"""How far a clip lies from the sound that a model was trained on.

This reads the front end's features and not the network's hidden state, since a network learns
to ignore whatever does not separate its classes, such as a different sea or recorder.
"""

import torch
from torch import Tensor, nn

from fathomline_services.classifier.features import ASPECTS

_LEAST_VARIANCE = 1e-4


class Novelty(nn.Module):
    """Each aspect is judged alone, so that many ordinary ones cannot hide a strange one."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self._aspects = [_Gaussians(classes, size) for size in ASPECTS]
        self.aspects = nn.ModuleList(self._aspects)

    def fit(self, heard: Tensor, labels: Tensor) -> None:
        for aspect, values in zip(self._aspects, torch.split(heard, [*ASPECTS], -1), strict=True):
            aspect.fit(values, labels)

    def forward(self, heard: Tensor) -> Tensor:
        """Distances, shaped [clip, class, aspect]."""
        pairs = zip(self._aspects, torch.split(heard, [*ASPECTS], -1), strict=True)
        return torch.stack([aspect(values) for aspect, values in pairs], -1)


class _Gaussians(nn.Module):
    """One for each class."""

    means: Tensor
    whitening: Tensor

    def __init__(self, classes: int, size: int) -> None:
        super().__init__()
        self.register_buffer("means", torch.zeros(classes, size))
        self.register_buffer("whitening", torch.zeros(classes, size, size))

    def fit(self, values: Tensor, labels: Tensor) -> None:
        size = values.shape[1]
        for label in range(len(self.means)):
            own = values[labels == label].double()
            covariance = own.T.cov(correction=0)
            # With about as few clips as features, a covariance needs shrinking to be inverted.
            ridge = _LEAST_VARIANCE + covariance.diag().mean() * (size / len(own)) ** 2
            factor = torch.linalg.cholesky(covariance + ridge * torch.eye(size))
            self.means[label] = own.mean(0)
            self.whitening[label] = torch.linalg.inv(factor).T

    def forward(self, values: Tensor) -> Tensor:
        """RMS Mahalanobis distance, shaped [clip, class]."""
        whitened = (values - self.means[:, None]) @ self.whitening
        return whitened.square().mean(-1).sqrt().T
