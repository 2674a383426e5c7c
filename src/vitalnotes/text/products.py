"""Products of matrices. A chunk's result never depends on the other chunks of its batch."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

Step = Callable[[Tensor], Tensor]

# For very few rows oneDNN adds in another order, and a chunk would differ when encoded alone.
_FEWEST_ROWS = 16
_USUAL_ROWS = 512


class Affine(NamedTuple):
    """The parameters of a linear layer or a layer norm."""

    weight: Tensor
    bias: Tensor


class LayerWeights(NamedTuple):
    """One layer of BERT. The queries are already divided by the root of a head's width."""

    query_key_value: Affine
    mix: Affine
    mix_norm: Affine
    expand: Affine
    shrink: Affine
    shrink_norm: Affine
    heads: int
    epsilon: float


def float_linear(weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Step:
    weight, bias = weight.to(dtype).contiguous(), bias.to(dtype)
    if dtype != torch.bfloat16:
        return lambda inputs: functional.linear(inputs.to(dtype), weight, bias)
    # PyTorch would otherwise lay the weights out anew for each batch.
    laid_out = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)

    def linear(inputs: Tensor) -> Tensor:
        rows = len(inputs)
        if rows < _FEWEST_ROWS:
            inputs = functional.pad(inputs, (0, 0, 0, _FEWEST_ROWS - rows))
        product = torch.ops.mkldnn._linear_pointwise
        return product(inputs.bfloat16(), laid_out, bias, "none", [], "")[:rows]

    return linear


def weight_levels(weight: Tensor, integers: str) -> tuple[Tensor, Tensor]:
    """Whole numbers, [outputs, inputs], and each output's scale. `weight` is used up.

    Without VNNI, the products of neighbouring inputs are added in 16 bits. So in "int7" each pair
    of weights shares the range of one.
    """
    reach = weight.abs().amax(dim=1)
    if integers == "int7":
        reach = reach.maximum((weight[:, :-1:2] + weight[:, 1::2]).abs().amax(dim=1))
    scales = reach.clamp(min=1e-12) / 127
    return weight.div_(scales[:, None]).round_(), scales


def integer_linear(levels: Tensor, scales: Tensor, zero: int, dtype: torch.dtype) -> Step:
    """`(inputs - zero) @ (levels * scales[:, None]).T`, for inputs in uint8 and levels in int8."""
    laid_out = torch.ops.onednn.qlinear_prepack(levels, [_USUAL_ROWS, levels.shape[1]])
    weights = laid_out, scales, torch.zeros(len(scales), dtype=torch.long)
    plain: tuple = None, 1.0, 0, dtype, "none", [], ""  # no bias, scale or activation
    return lambda inputs: torch.ops.onednn.qlinear_pointwise(inputs, 1.0, zero, *weights, *plain)


def int8_saturates() -> bool:
    """The processor's flags do not say, since oneDNN can be told to shun VNNI."""
    levels = torch.full((64, 64), 127, dtype=torch.int8)
    product = integer_linear(levels, torch.ones(64), 0, torch.float32)
    return bool((product(torch.full((64, 64), 255, dtype=torch.uint8)) != 64 * 127 * 255).any())


def alike_chunks(lengths: list[int]) -> Iterator[tuple[slice, int, int]]:
    """Neighbours of one length attend together, with no mask: their tokens, count and length."""
    start = 0
    for length, alike in groupby(lengths):
        count = len(list(alike))
        yield slice(start, start + count * length), count, length
        start += count * length


def attention(
    query: Tensor, key: Tensor, value: Tensor, softmax: Step = lambda scores: scores.softmax(dim=-1)
) -> Tensor:
    """All are [chunks, heads, length, width / heads]. The queries come scaled."""
    if query.dtype == torch.bfloat16:
        # On a processor and at these lengths, plain products beat the fused kernel.
        return softmax(query @ key.transpose(2, 3)) @ value
    return fused_attention(query, key, value)


def fused_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    return functional.scaled_dot_product_attention(query, key, value, scale=1.0)
