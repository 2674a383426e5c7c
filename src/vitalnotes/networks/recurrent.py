"""The series halves of the sepsis paper's first three baselines (its section 6.2)."""

import torch
from torch import Tensor, nn

from vitalnotes.networks.ptsm import ACTIVATIONS
from vitalnotes.settings import NetworkSettings


class Recurrent(nn.Module):
    """Stacked LSTM or GRU layers, and an FNN on the state with which each direction ends."""

    def __init__(
        self,
        columns: int,
        settings: NetworkSettings,
        cell: type[nn.LSTM] | type[nn.GRU],
        directions: int = 1,
    ) -> None:
        super().__init__()
        units = settings.hidden_units
        widths = [columns] + [directions * units] * (settings.recurrent_layers - 1)
        self.dropout = nn.Dropout(settings.dropout)
        # A module for each direction: packed sequences would lose the processor's fused kernel.
        self.forwards, self.backwards = (
            nn.ModuleList(cell(width, units, batch_first=True) for width in some)
            for some in (widths, widths if directions == 2 else [])
        )
        self.output = nn.Sequential(
            nn.Dropout(settings.dropout),
            nn.Linear(directions * units, settings.width),
            ACTIVATIONS[settings.activation](),
        )

    def forward(self, values: Tensor, lengths: Tensor) -> Tensor:
        """`[stays, hours, columns]` and `[stays]` to `[stays, width]`."""
        return self.output(self.last_states(values, lengths))

    def last_states(self, states: Tensor, lengths: Tensor) -> Tensor:
        """`[stays, directions * units]`. Padding follows a stay's hours in either direction."""
        stay = torch.arange(len(states), device=states.device)
        hours = torch.arange(states.shape[1], device=states.device)
        reversed_hours = stay[:, None], (lengths[:, None] - 1 - hours) % len(hours)
        for depth, layer in enumerate(self.forwards):
            inputs = self.dropout(states)
            states = layer(inputs)[0]
            last = [states[stay, lengths - 1]]
            if self.backwards:
                backward = self.backwards[depth](inputs[reversed_hours])[0]
                last.append(backward[stay, lengths - 1])
                states = torch.cat([states, backward[reversed_hours]], dim=2)
        return torch.cat(last, dim=1)
