"""A frozen linear layer in each precision."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

_TINY = 1e-6


def linear_layer(weight: Tensor, bias: Tensor, precision: str) -> Callable[[Tensor], Tensor]:
    """The function from [tokens, inputs] to [tokens, outputs]."""
    if precision == "int8":
        return _Int8Linear(weight, bias)
    dtype = getattr(torch, precision)
    weight, bias = weight.to(dtype), bias.to(dtype)
    return lambda inputs: functional.linear(inputs.to(dtype), weight, bias)


class _Int8Linear:
    """Integer sums are exact and each token has its own scale, so no token affects another.

    A few of BERT's channels are far larger than the rest, and would use up the 8 bits. So each is
    centred, and part of its spread is moved into the weights (SmoothQuant, Xiao et al. 2023).
    The first batch fixes both.
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._weight, self._bias = weight, bias

    def __call__(self, inputs: Tensor) -> Tensor:
        if self._weight.is_floating_point():
            self._calibrate(inputs)
        levels, steps = _quantise((inputs - self._centre).mul_(self._smoothing))
        sums = torch._int_mm(levels, self._weight)
        outputs = sums.view(torch.float32).copy_(sums)
        return outputs.mul_(steps).mul_(self._weight_steps).add_(self._bias)

    def _calibrate(self, inputs: Tensor) -> None:
        # NumPy adds in one order whatever the number of threads.
        seen, weight = inputs.numpy(), self._weight.numpy()
        centre = seen.mean(axis=0)
        spread = np.abs(seen - centre).max(axis=0)
        spread += spread.mean() / 4 + _TINY
        reach = self._weight.abs().amax(dim=0).numpy() + _TINY
        self._centre = torch.from_numpy(centre)
        self._smoothing = torch.from_numpy(np.sqrt(reach / spread))
        self._bias = self._bias + torch.from_numpy(np.einsum("oi,i->o", weight, centre))
        levels, steps = _quantise(self._weight / self._smoothing)
        self._weight, self._weight_steps = levels.T.contiguous(), steps.flatten()


def _quantise(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each row as whole numbers from -127 to 127, and the size of its step. `rows` is spoilt."""
    largest = torch.maximum(rows.amax(dim=1, keepdim=True), -rows.amin(dim=1, keepdim=True))
    steps = largest.clamp_(min=_TINY) / 127
    return rows.mul_(1 / steps).round_().to(torch.int8), steps
