"""How far a clip lies from the sound that a model was trained on."""

import torch
from torch import Tensor, nn

_SHRINKAGE = 1e-3


class Novelty(nn.Module):
    """Mahalanobis distance to the nearest class, on the front end's features.

    It reads the features and not the network's hidden state, since a network learns to ignore
    whatever does not separate its classes, such as a different sea or recorder.
    """

    means: Tensor
    whitening: Tensor

    def __init__(self, classes: int, features: int) -> None:
        super().__init__()
        size = 2 * features
        self.register_buffer("means", torch.zeros(classes, size))
        self.register_buffer("whitening", torch.zeros(classes, size, size))

    @staticmethod
    def summarise(features: Tensor) -> Tensor:
        """Each feature's mean and spread over a clip's frames."""
        return torch.cat([features.mean(1), features.std(1)], -1)

    def fit(self, summaries: Tensor, labels: Tensor) -> None:
        size = summaries.shape[1]
        for label in range(len(self.means)):
            own = summaries[labels == label].double()
            # With fewer clips than features, the covariance rests mostly on this ridge.
            ridge = (_SHRINKAGE + 0.1 * size / len(own)) * torch.eye(size)
            factor = torch.linalg.cholesky(own.T.cov(correction=0) + ridge)
            self.means[label] = own.mean(0)
            self.whitening[label] = torch.linalg.inv(factor).T

    def forward(self, summaries: Tensor) -> Tensor:
        """RMS distance in standard deviations, shaped [clip, class]."""
        whitened = (summaries - self.means[:, None]) @ self.whitening
        return whitened.square().mean(-1).sqrt().T
