"""The joint head of the sepsis paper's section 4.3, over either half or both."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from vitalnotes.networks.cnm import TunedCnm
from vitalnotes.networks.ptsm import ACTIVATIONS
from vitalnotes.settings import NetworkSettings


class Fusion(nn.Module):
    """The halves' outputs, concatenated, through an FNN.

    One logit a target is the difference of the two that the paper's softmax takes.
    """

    def __init__(self, halves: Mapping[str, nn.Module], targets: int, settings: NetworkSettings):
        super().__init__()
        self.halves = nn.ModuleDict(halves)
        self._encoder_rate = settings.learning_rate * settings.encoder_rate_share
        self.head = nn.Sequential(
            nn.Dropout(settings.dropout),
            nn.Linear(len(halves) * settings.width, settings.width),
            ACTIVATIONS[settings.activation](),
            nn.Linear(settings.width, targets),
        )

    def forward(self, inputs: Mapping[str, Sequence[Tensor]]) -> Tensor:
        """Each half's arguments, by its name, to `[stays, targets]`."""
        return self.head(torch.cat([half(*inputs[n]) for n, half in self.halves.items()], dim=1))

    def parameter_groups(self) -> list[dict[str, Any]]:
        """A pretrained encoder forgets what it knew at the rate that suits new layers."""
        encoders = [half.encoder for half in self.halves.values() if isinstance(half, TunedCnm)]
        slow = [weight for encoder in encoders for weight in encoder.parameters()]
        pretrained = set(slow)
        new = [weight for weight in self.parameters() if weight not in pretrained]
        return [{"params": new}, *([{"params": slow, "lr": self._encoder_rate}] if slow else [])]
