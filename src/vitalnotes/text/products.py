"""Linear layers in each precision. A row's result never depends on the other rows of its batch."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Step = Callable[[Tensor], Tensor]

# For very few rows oneDNN adds in another order, and a chunk would differ when encoded alone.
FEWEST_ROWS = 16

_USUAL_ROWS = 512
_ZERO = 128
_PLAIN_OUTPUT: tuple = None, 1.0, 0, torch.bfloat16, "none", [], ""  # no bias, scale or activation
# How much of the inputs' unevenness moves into the weights: alpha in Xiao et al.'s SmoothQuant.
_SMOOTHING = 0.7


def float_linear(weight: Tensor, bias: Tensor) -> Step:
    if weight.dtype != torch.bfloat16:
        return lambda inputs: functional.linear(inputs.to(bias.dtype), weight, bias)
    # PyTorch would otherwise lay the weights out anew for each batch.
    laid_out = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)

    def linear(inputs: Tensor) -> Tensor:
        rows = len(inputs)
        if rows < FEWEST_ROWS:
            inputs = functional.pad(inputs, (0, 0, 0, FEWEST_ROWS - rows))
        product = torch.ops.mkldnn._linear_pointwise
        return product(inputs.bfloat16(), laid_out, bias, "none", [], "")[:rows]

    return linear


class Int8Linear:
    """Multiplies in int8, with a scale for each token and each output, and answers in bfloat16.

    A few of BERT's channels are far larger than the rest, and would take all 256 levels. So each
    channel is centred and shrunk first, by what the first call's inputs show: that call must be
    the same every time.
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._weight, self._bias = weight, bias
        self._centre: Tensor | None = None

    def __call__(self, inputs: Tensor) -> Tensor:
        if self._centre is None:
            self._centre = self._calibrate(inputs.double())
        even = (inputs - self._centre).mul_(self._shrink)
        step = even.abs().amax(dim=1, keepdim=True).clamp_(min=1e-6).div_(127)
        levels = even.div_(step).add_(_ZERO + 0.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _ZERO, self._weight, *self._scales, *_PLAIN_OUTPUT
        )
        return torch.addcmul(self._bias, product, step.bfloat16(), out=product)

    def _calibrate(self, inputs: Tensor) -> Tensor:
        # Rounding to bfloat16 removes the last digits, which vary with the number of threads.
        centre = inputs.mean(dim=0).bfloat16().float()
        weight = self._weight.float()
        reach = (inputs - centre).abs().amax(dim=0).clamp(min=1e-3)
        largest = weight.abs().amax(dim=0).double().clamp(min=1e-6)
        spread = (reach**_SMOOTHING / largest ** (1 - _SMOOTHING)).bfloat16().float()
        self._shrink = 1 / spread
        self._bias = (self._bias + (weight * centre).sum(dim=1, dtype=torch.float64)).bfloat16()
        weight *= spread
        scales = weight.abs().amax(dim=1).clamp(min=1e-12) / 127
        levels = weight.div_(scales[:, None]).round_().to(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(levels, [_USUAL_ROWS, len(centre)])
        self._scales = scales, torch.zeros(len(scales), dtype=torch.long)
        return centre
