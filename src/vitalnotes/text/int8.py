"""A layer of BERT whose four linear products are in 8-bit integers."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vitalnotes.text import kernels
from vitalnotes.text.kernels import Floats, Stored
from vitalnotes.text.products import (
    Affine,
    LayerWeights,
    alike_chunks,
    attention,
    integer_linear,
    weight_levels,
)

# The level that stands for 0. GELU is never far below it, and leaves most levels to its upper side.
_ZERO, _ZERO_AFTER_GELU = 128, 16
# How much of the inputs' unevenness moves into the weights: alpha in Xiao et al.'s SmoothQuant.
_SMOOTHING = 0.6
# Added to each channel's size, in medians. A neuron that is silent on the probe fires elsewhere.
_UNSEEN, _UNSEEN_AFTER_GELU = 0.02, 2.0


class _Rows(NamedTuple):
    """`values * scale + bias`: [tokens, width], [tokens], [width]. The next kernel works it out."""

    values: Stored
    scale: Floats
    bias: Floats


class Int8Layer:
    """Products answer in `dtype`, and attention is computed in it.

    The first call sets the layer's channel scales, so it must be the same every time.
    """

    def __init__(self, weights: LayerWeights, dtype: torch.dtype, integers: str) -> None:
        self._query_key_value, self._mix, self._expand, self._shrink = (
            _Linear(linear, dtype, integers)
            for linear in (weights.query_key_value, weights.mix, weights.expand, weights.shrink)
        )
        self._mix_norm, self._shrink_norm = (
            (norm.weight.numpy(), norm.bias.numpy(), weights.epsilon)
            for norm in (weights.mix_norm, weights.shrink_norm)
        )
        self._heads, self._dtype = weights.heads, dtype

    def __call__(self, states: Tensor, lengths: list[int]) -> Tensor:
        """Changes `states`, [tokens, width], in place."""
        attended = self._attend(self._query_key_value(states), lengths)
        kernels.add_and_norm(*self._mix(attended), states.numpy(), *self._mix_norm)
        fed = self._shrink.after_gelu(self._expand(states))
        kernels.add_and_norm(*fed, states.numpy(), *self._shrink_norm)
        return states

    def _attend(self, projected: _Rows, lengths: list[int]) -> Tensor:
        bias = projected.bias.reshape(3, self._heads, -1)
        values, size = projected.values.reshape(-1, *bias.shape), bias.shape[2]
        attended = torch.empty(len(values), self._heads, size, dtype=self._dtype)
        for tokens, count, length in alike_chunks(lengths):
            heads = attended.new_empty(3, count, self._heads, length, size)
            kernels.split_heads(values[tokens], projected.scale[tokens], bias, _stored(heads))
            found = attention(heads[0], heads[1], heads[2], _softmax).transpose(1, 2)
            attended[tokens].view_as(found).copy_(found)
        return attended.flatten(1)


class _Linear:
    """Has a scale for each token and each output.

    A few of BERT's channels are far larger than the rest, and would take all 256 levels. So each
    channel is shrunk first, and its weights grow to match.
    """

    def __init__(self, parameters: Affine, dtype: torch.dtype, integers: str) -> None:
        self._parameters: Affine | None = parameters
        self._dtype, self._integers = dtype, integers

    def __call__(self, inputs: Tensor) -> _Rows:
        if self._parameters:
            self._calibrate(self._parameters, inputs, centred=True)
        rows = _Rows(_stored(inputs), np.ones(len(inputs), np.float32), self._offset)
        return self._multiply(rows, 1e-9, gelu=False)

    def after_gelu(self, rows: _Rows) -> _Rows:
        if self._parameters:
            values, scale, bias = map(torch.from_numpy, rows)
            inputs = values.view(self._dtype).double() * scale[:, None] + bias
            self._calibrate(self._parameters, functional.gelu(inputs), centred=False)
        least_step = -kernels.LOWEST_GELU * float(self._shrink.max()) / _ZERO_AFTER_GELU
        return self._multiply(rows, least_step, gelu=True)

    def _multiply(self, rows: _Rows, least_step: float, *, gelu: bool) -> _Rows:
        levels, steps = torch.empty(rows.values.shape, dtype=torch.uint8), np.empty_like(rows.scale)
        scratch = np.empty_like(rows.bias)
        kernels.quantise(
            *rows, gelu, self._shrink, self._zero, least_step, scratch, levels.numpy(), steps
        )
        return _Rows(_stored(self._product(levels)), steps, self._bias)

    def _calibrate(self, parameters: Affine, inputs: Tensor, *, centred: bool) -> None:
        weight, bias = parameters
        # NumPy's sums, unlike PyTorch's, are the same for any number of threads.
        seen = inputs.float().numpy()
        mean = seen.mean(axis=0)
        centre = mean if centred else np.zeros_like(mean)
        # The fourth power heeds rare large values, yet is steadier than a maximum.
        size = np.square(np.square(seen - centre)).mean(axis=0) ** 0.25
        size += (_UNSEEN if centred else _UNSEEN_AFTER_GELU) * np.median(size) + 1e-6
        pull = np.sqrt(np.square(weight.numpy()).mean(axis=0)) + 1e-9
        self._shrink = pull ** (1 - _SMOOTHING) / size**_SMOOTHING
        self._offset, self._zero = -centre, _ZERO if centred else _ZERO_AFTER_GELU
        levels, scales = weight_levels(weight / torch.from_numpy(self._shrink), self._integers)
        # The bias makes the product exact at the mean input, whatever rounding did to the weights.
        rounded = np.einsum("oi,i", levels.numpy(), (mean - centre) * self._shrink) * scales.numpy()
        self._bias = bias.numpy() + np.einsum("oi,i", weight.numpy(), mean) - rounded
        self._product = integer_linear(levels.to(torch.int8), scales, self._zero, self._dtype)
        self._parameters = None


def _softmax(scores: Tensor) -> Tensor:
    kernels.softmax(_stored(scores.flatten(0, 2)), np.empty(scores.shape[3], np.float32))
    return scores


def _stored(tensor: Tensor) -> Stored:
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()
