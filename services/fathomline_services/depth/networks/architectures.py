"""PB-RBLNet and its two baselines. Each takes [batch, depth, range] and gives [batch]."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

Architecture = Literal["pb-rblnet", "lstm", "resnet1d"]


class Shape(NamedTuple):
    rows: int
    columns: int
    hidden: int
    """Of one direction of a BiLSTM. Every other width is a multiple of it."""


def _convolution(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv1d(inputs, outputs, kernel, padding="same"), nn.BatchNorm1d(outputs)
    )


def _head(inputs: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, 1), nn.Flatten(0))


class _Residual(nn.Module):
    def __init__(self, channels: int, kernel: int) -> None:
        super().__init__()
        self.first = _convolution(channels, channels, kernel)
        self.second = _convolution(channels, channels, kernel)

    def forward(self, signal: Tensor) -> Tensor:
        return functional.relu(signal + self.second(functional.relu(self.first(signal))))


class PbRblNet(nn.Module):
    """A BiLSTM down the array with attention, and one along range, fused by a ResNet1D."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        rows, columns, hidden = shape
        self.vertical = nn.LSTM(columns, hidden, batch_first=True, bidirectional=True)
        self.query_key_value = nn.Linear(2 * hidden, 6 * hidden)
        self.horizontal = nn.LSTM(rows, hidden, batch_first=True, bidirectional=True)
        # The fused vector has a length of one, so a wider kernel would see only padding.
        self.resnet = nn.Sequential(_Residual(4 * hidden, 1), _Residual(4 * hidden, 1))
        self.head = _head(4 * hidden, 2 * hidden)

    def forward(self, intensity: Tensor) -> Tensor:
        query, key, value = self.query_key_value(self.vertical(intensity)[0]).chunk(3, dim=-1)
        by_depth = functional.scaled_dot_product_attention(query, key, value).mean(1)
        by_range = self.horizontal(intensity.mT)[0].mean(1)
        fused = torch.cat([by_depth, by_range], dim=1)
        depth: Tensor = self.head(self.resnet(fused[..., None])[..., 0])
        return depth


class Lstm(nn.Module):
    """One LSTM down the array."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.lstm = nn.LSTM(shape.columns, 2 * shape.hidden, batch_first=True)
        self.head = _head(2 * shape.hidden, 2 * shape.hidden)

    def forward(self, intensity: Tensor) -> Tensor:
        depth: Tensor = self.head(self.lstm(intensity)[0].mean(1))
        return depth


class ResNet1d(nn.Module):
    """Four convolutions down the array, with the ranges as channels."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, kernel = 2 * shape.hidden, 3 if shape.rows > 1 else 1
        self.layers = nn.Sequential(
            *(_convolution(shape.columns, width, kernel), nn.ReLU()),
            _Residual(width, kernel),
            *(_convolution(width, width, kernel), nn.ReLU()),
        )
        self.head = _head(width, width)

    def forward(self, intensity: Tensor) -> Tensor:
        depth: Tensor = self.head(self.layers(intensity.mT).mean(2))
        return depth


ARCHITECTURES: dict[Architecture, type[PbRblNet | Lstm | ResNet1d]] = {
    "pb-rblnet": PbRblNet,
    "lstm": Lstm,
    "resnet1d": ResNet1d,
}
