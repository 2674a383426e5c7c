"""The physiological time series model of the sepsis paper's section 4.2."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, scaled_dot_product_attention

from vitalnotes.settings import NetworkSettings

HEADS = 8
# Up to this many hours the attention weights are few enough to hold, and so get their own dropout.
SHORT_WINDOW = 48
ACTIVATIONS = {"relu": nn.ReLU, "selu": nn.SELU, "gelu": nn.GELU}


def sinusoidal_positions(hours: int, width: int) -> Tensor:
    """`[hours, width]`: sines in the even columns and cosines in the odd, as in Vaswani et al."""
    angles = torch.arange(hours)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)


def dense_interpolation(states: Tensor, lengths: Tensor, coefficient: int) -> Tensor:
    """Algorithm 1: `[stays, hours, width]` to `[stays, coefficient, width]`.

    Hours past a stay's length are padding, and add nothing.
    """
    hours = torch.arange(1, states.shape[1] + 1, device=states.device)
    places = torch.arange(1, coefficient + 1, device=states.device)[:, None]
    relative = (coefficient * hours / lengths[:, None])[:, None]
    weights = (1 - (relative - places).abs() / coefficient) ** 2
    return (weights * (hours <= lengths[:, None, None])) @ states


def over_many_hours(layer: nn.TransformerEncoderLayer, states: Tensor, padding: Tensor) -> Tensor:
    """The layer on `[stays, hours, width]`, by the kernel that never holds the attention weights.

    The layer's own `forward` does hold them: to drop some in training, and for a mask in scoring.
    """
    attention = layer.self_attn
    projected = linear(layer.norm1(states), attention.in_proj_weight, attention.in_proj_bias)
    queries, keys, values = projected.unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
    mask = ~padding[:, None, None] if padding.any() else None
    mixed = scaled_dot_product_attention(queries, keys, values, mask).transpose(1, 2).flatten(2)
    states = states + layer.dropout1(attention.out_proj(mixed))
    hidden = layer.dropout(layer.linear1(layer.norm2(states)).relu())
    return states + layer.dropout2(layer.linear2(hidden))


class Ptsm(nn.Module):
    """Convolutional embedding, positions, N encoder layers, dense interpolation and an FNN."""

    def __init__(self, columns: int, settings: NetworkSettings) -> None:
        super().__init__()
        width, self.coefficient = settings.width, settings.interpolation
        self.embedding = nn.Conv1d(columns, width, kernel_size=1)
        self.dropout = nn.Dropout(settings.dropout)
        # A layer's two linear maps are the paper's two convolutions of kernel size 1.
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, HEADS, 2 * width, settings.dropout, batch_first=True, norm_first=True
            )
            for _ in range(settings.layers)
        )
        self.output = nn.Sequential(
            nn.Dropout(settings.dropout),
            nn.Linear(self.coefficient * width, width),
            ACTIVATIONS[settings.activation](),
        )

    def forward(self, values: Tensor, lengths: Tensor) -> Tensor:
        """`[stays, hours, columns]` and `[stays]` to `[stays, width]`."""
        states = self.embedding(self.dropout(values).transpose(1, 2)).transpose(1, 2)
        states = states + sinusoidal_positions(*states.shape[1:]).to(states)
        padding = torch.arange(values.shape[1], device=values.device) >= lengths[:, None]
        for layer in self.layers:
            if values.shape[1] > SHORT_WINDOW:
                states = over_many_hours(cast(nn.TransformerEncoderLayer, layer), states, padding)
            else:
                states = layer(states, src_key_padding_mask=padding if padding.any() else None)
        # The algorithm sums over hours; dividing keeps its scale the same for any window.
        summary = dense_interpolation(states, lengths, self.coefficient) / lengths[:, None, None]
        return self.output(summary.flatten(1))
