"""FunASR's Paraformer, which "transcribes" a clip as one token: the vessel's class."""

import contextlib
import io
import logging

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from fathomline_services.classifier import features
from fathomline_services.classifier.novelty import Novelty, summarise

with contextlib.redirect_stdout(io.StringIO()):  # FunASR advertises ffmpeg as it imports
    from funasr.models.paraformer.model import Paraformer
logging.getLogger().setLevel(logging.WARNING)

_FIRST_CLASS = 3
"""After Paraformer's blank, start and end tokens."""
_TOKENS = 2.001
"""The class and the end token. A hair over two, so that rounding cannot stop CIF firing both."""


class Size(BaseModel):
    width: int
    heads: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int


COMPACT = Size(width=128, heads=4, feed_forward=256, encoder_layers=3, decoder_layers=1)


class VesselNetwork(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, size: Size, classes: int) -> None:
        super().__init__()
        self.front_end = features.FrontEnd()
        self.register_buffer("mean", torch.zeros(features.SIZE))
        self.register_buffer("spread", torch.ones(features.SIZE))
        self.novelty = Novelty(classes)
        self._input_scale = size.width**-0.5  # undoes the encoder's own
        layer = {"attention_heads": size.heads, "linear_units": size.feed_forward, "kernel_size": 5}
        self.paraformer = Paraformer(
            input_size=features.SIZE,
            vocab_size=_FIRST_CLASS + classes,
            encoder="SANMEncoder",
            encoder_conf={
                **layer,
                "output_size": size.width,
                "num_blocks": size.encoder_layers,
                "input_layer": "pe",
            },
            predictor="CifPredictorV2",
            predictor_conf={"idim": size.width, "l_order": 1, "r_order": 1},
            decoder="ParaformerSANMDecoder",
            decoder_conf={
                **layer,
                "num_blocks": size.decoder_layers,
                "att_layer_num": size.decoder_layers,
            },
            ctc_weight=0.3,
            sampling_ratio=0.75,
            lsm_weight=0.1,
            # Without these two, CIF may fire no token for a one-token label.
            predictor_bias=1,
            predictor_weight=1.0,
        )

    def forward(self, clips: Tensor, labels: Tensor) -> Tensor:
        """The joint CTC, cross-entropy and token-count loss, with the glancing sampler."""
        speech, frames = self._speech(self.front_end(clips))
        text = labels[:, None] + _FIRST_CLASS
        loss: Tensor = self.paraformer(speech, frames, text, torch.ones_like(labels))[0]
        return loss.sum()

    def score(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [clip, class] and novelty [clip, class, aspect]."""
        heard = self.front_end(clips)
        encoded, frames = self.paraformer.encode(*self._speech(heard))
        embeddings, *_ = self.paraformer.predictor(
            encoded,
            mask=torch.ones_like(encoded[:, None, :, 0]),
            target_label_length=torch.full_like(encoded[:, 0, :1], _TOKENS),
        )
        logits, _ = self.paraformer.decoder(encoded, frames, embeddings, torch.full_like(frames, 2))
        return logits[:, 0, _FIRST_CLASS:], self.novelty(summarise(heard))

    def _speech(self, heard: Tensor) -> tuple[Tensor, Tensor]:
        clips, frames, _ = heard.shape
        lengths = torch.full((clips,), frames, device=heard.device)
        return (heard - self.mean) * (self._input_scale / self.spread), lengths
