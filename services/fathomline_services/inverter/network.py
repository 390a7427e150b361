"""The paper's fusion Transformer, over wav2vec 2.0's features, the vessel type and readings."""

import math
from typing import Any

import torch
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, layer_norm
from transformers import Wav2Vec2Config, Wav2Vec2Model

from fathomline.messages.chain import TARGETS
from fathomline.messages.raw import QUANTITIES

_HEADS, _LAYERS, _VESSEL_WIDTH = 8, 4, 64
_MOST_TOKENS = 64
_LABEL_SPREAD_BINS = 1.0


class Size(BaseModel):
    wav2vec2: dict[str, Any]
    """Arguments of transformers' `Wav2Vec2Config`."""
    width: int
    feed_forward: int
    bins: int


COMPACT = Size(
    wav2vec2={
        "conv_dim": [16, 16, 32, 32, 48],
        "conv_kernel": [20, 8, 4, 4, 4],
        "conv_stride": [10, 4, 4, 2, 4],
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_conv_pos_embeddings": 4,
        "num_conv_pos_embedding_groups": 4,
        "mask_time_prob": 0,
        "layerdrop": 0,
    },
    width=64,
    feed_forward=128,
    bins=100,
)


class FusionNetwork(nn.Module):
    """One network serves both targets, so the audio features are computed once.

    Readings are shaped [clip, target, quantity], standardised, and NaN where masked. A vessel is
    its class's index, or the number of classes where masked.
    """

    positions: Tensor

    def __init__(self, size: Size, classes: int) -> None:
        super().__init__()
        width = size.width
        self.wav2vec2 = Wav2Vec2Model(Wav2Vec2Config(**size.wav2vec2))
        self.audio = nn.Linear(self.wav2vec2.config.hidden_size, width)
        self.vessel = nn.Sequential(
            nn.Embedding(classes + 1, _VESSEL_WIDTH), nn.Linear(_VESSEL_WIDTH, width)
        )
        self.causes = nn.ModuleList(nn.Linear(2 * len(QUANTITIES), width) for _ in TARGETS)
        self.attention = nn.MultiheadAttention(width, _HEADS, batch_first=True)
        self.register_buffer("positions", _positional_encoding(width), persistent=False)
        layer = nn.TransformerEncoderLayer(width, _HEADS, size.feed_forward, 0.1, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, _LAYERS, enable_nested_tensor=False)
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Dropout(0.3), nn.Linear(width, size.bins)) for _ in TARGETS
        )

    def hear(self, clips: Tensor) -> Tensor:
        """Audio tokens, shaped [clip, token, width]. They do not depend on gain."""
        scaled = clips / clips.abs().amax(1, keepdim=True).clamp(min=1e-20)
        normalised = layer_norm(scaled, scaled.shape[1:])
        tokens: Tensor = self.audio(self.wav2vec2(normalised).last_hidden_state)
        return tokens

    def fuse(self, audio: Tensor, vessels: Tensor, readings: Tensor) -> Tensor:
        """Logits, shaped [clip, target, bin]."""
        masked = torch.cat([readings.nan_to_num(), readings.isfinite().to(readings.dtype)], -1)
        shared = torch.cat([audio, self.vessel(vessels)[:, None]], 1)
        tokens = torch.cat(
            [
                torch.cat([shared, project(masked[:, target, None])], 1)
                for target, project in enumerate(self.causes)
            ]
        )
        # The paper has no residual here. Without one, an untrained layer would dilute the
        # readings in the last token with all the others.
        attended = tokens + self.attention(tokens, tokens, tokens, need_weights=False)[0]
        last = self.encoder(attended + self.positions[: tokens.shape[1]])[:, -1]
        by_target = zip(self.heads, last.chunk(len(TARGETS)), strict=True)
        return torch.stack([head(token) for head, token in by_target], 1)

    def forward(self, clips: Tensor, vessels: Tensor, readings: Tensor, bins: Tensor) -> Tensor:
        """Cross-entropy against `bins` [clip, target], spread a little onto their neighbours."""
        logits = self.fuse(self.hear(clips), vessels, readings).flatten(0, 1)
        distance = torch.arange(logits.shape[-1], device=bins.device) + 0.5 - bins.view(-1, 1)
        return cross_entropy(logits, torch.softmax(-0.5 * (distance / _LABEL_SPREAD_BINS) ** 2, -1))


def _positional_encoding(width: int) -> Tensor:
    rates = torch.exp(-math.log(10_000) * torch.arange(0, width, 2) / width)
    angles = torch.arange(_MOST_TOKENS)[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)
