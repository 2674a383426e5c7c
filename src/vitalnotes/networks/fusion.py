"""The joint head of the sepsis paper's section 4.3, over either half or both."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from vitalnotes.networks.ptsm import ACTIVATIONS
from vitalnotes.settings import NetworkSettings


class Fusion(nn.Module):
    """The halves' outputs, concatenated, through an FNN.

    One logit a target is the difference of the two that the paper's softmax takes.
    """

    def __init__(self, halves: Mapping[str, nn.Module], targets: int, settings: NetworkSettings):
        super().__init__()
        self.halves = nn.ModuleDict(halves)
        self.head = nn.Sequential(
            nn.Dropout(settings.dropout),
            nn.Linear(len(halves) * settings.width, settings.width),
            ACTIVATIONS[settings.activation](),
            nn.Linear(settings.width, targets),
        )

    def forward(self, inputs: Mapping[str, Sequence[Tensor]]) -> Tensor:
        """Each half's arguments, by its name, to `[stays, targets]`."""
        return self.head(torch.cat([half(*inputs[n]) for n, half in self.halves.items()], dim=1))
