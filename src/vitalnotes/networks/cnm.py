"""The clinical notes model of the sepsis paper's section 4.1, over all of a stay's chunks."""

import torch
from torch import Tensor, nn

from vitalnotes.networks.ptsm import ACTIVATIONS
from vitalnotes.settings import NetworkSettings


class Cnm(nn.Module):
    """An FNN on each chunk's `[CLS]` vector, pooled by mean and by maximum.

    The paper encodes only the first 512 tokens of the joined notes. The maximum lets one chunk
    be heard among hundreds, wherever it stands.
    """

    def __init__(self, encoder_width: int, settings: NetworkSettings) -> None:
        super().__init__()
        width, activation = settings.width, ACTIVATIONS[settings.activation]
        self.centre = nn.Buffer(torch.zeros(encoder_width))
        self.spread = nn.Buffer(torch.ones(encoder_width))
        self.chunk = nn.Sequential(nn.Linear(encoder_width, width), activation())
        self.output = nn.Sequential(
            nn.Dropout(settings.dropout), nn.Linear(2 * width, width), activation()
        )

    def forward(self, vectors: Tensor, counts: Tensor, lines: Tensor | None = None) -> Tensor:
        """`[chunks, encoder width]`, stay after stay, and `[stays]` to `[stays, width]`.

        With `lines`, chunk `i` has the vector `lines[i]`. A stay with no chunks pools to zeros.
        """
        chunks = self.chunk((vectors - self.centre) / self.spread)
        chunks = chunks if lines is None else chunks.index_select(0, lines)
        owner = torch.repeat_interleave(counts)[:, None].expand_as(chunks)
        empty = chunks.new_zeros(len(counts), chunks.shape[1])
        pooled = [
            empty.scatter_reduce(0, owner, chunks, how, include_self=False)
            for how in ("mean", "amax")
        ]
        return self.output(torch.cat(pooled, dim=1))


class TunedCnm(nn.Module):
    """The paper's own form: the encoder learns too, and a stay's joined notes are one chunk."""

    def __init__(self, encoder: nn.Module, cnm: nn.Module) -> None:
        super().__init__()
        self.encoder, self.cnm = encoder, cnm

    def forward(self, pieces: Tensor, lengths: Tensor) -> Tensor:
        """`[stays, longest]` word pieces and `[stays]` to `[stays, width]`."""
        noted = lengths > 0
        return self.cnm(self.encoder(pieces[noted], lengths[noted]), noted.long())
