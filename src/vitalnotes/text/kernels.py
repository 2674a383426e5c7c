"""What lies between two int8 products, each step in one pass over memory. Numba compiles it.

Every kernel works row by row, so a row's result never depends on its batch. NumPy has no
bfloat16: such arrays come as uint16, the upper half of a float32's bits.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import overload
from numpy import float32, int32, uint32
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Stored = NDArray[np.float32] | NDArray[np.uint16]

_kernel = njit(nogil=True, fastmath=True, error_model="numpy")

# Beyond this the normal distribution's tail holds under 0.00004.
_GELU_REACH = float32(4)
LOWEST_GELU = -0.171


def _fit_gelu() -> tuple[float32, ...]:
    """`GELU(x) - x / 2` is even: its terms from x^14 down to x^2, fitted at Chebyshev's nodes."""
    points = np.cos(np.linspace(0, np.pi / 2, 100)) * _GELU_REACH
    even_part = [x * math.erf(x / math.sqrt(2)) / 2 for x in points]
    return tuple(np.linalg.lstsq(points[:, None] ** np.arange(14, 0, -2), even_part)[0].astype("f"))


_GELU_TERMS = _fit_gelu()


def _read(stored: Any) -> Any:
    """An element as a float32."""


def _written(value: Any, array: Stored) -> Any:
    """A float32 as an element of this array."""


@overload(_read, strict=False)
def _read_by_type(stored: Any) -> Callable:
    if stored == types.float32:
        return lambda stored: stored
    return lambda stored: uint32(uint32(stored) << 16).view(float32)


@overload(_written, strict=False)
def _written_by_type(value: Any, array: Any) -> Callable:
    if array.dtype == types.float32:
        return lambda value, array: value
    return lambda value, array: np.uint16((float32(value).view(uint32) + uint32(0x8000)) >> 16)


@_kernel
def _gelu(x: float32) -> float32:
    """Within 0.001. Unlike `erf`, a polynomial runs on whole vectors."""
    x = max(x, -_GELU_REACH)
    near = min(x, _GELU_REACH)
    series = float32(0)
    for term in _GELU_TERMS:
        series = series * (near * near) + term
    return x * (series * near + float32(0.5))


@_kernel
def _exp(x: float32) -> float32:
    """For x <= 0, within 0.00001: the 32nd power of a short series for `exp(x / 32)`."""
    small = max(x, float32(-24)) * float32(1 / 32)
    power = float32(1) + small * (float32(1) + small * (float32(1 / 2) + small * float32(1 / 6)))
    for _ in range(5):
        power *= power
    return power


@_kernel
def quantise(
    values: Stored,
    scale: Floats,
    bias: Floats,
    gelu: bool,
    shrink: Floats,
    zero: int,
    least_step: float,
    row: Floats,
    levels: NDArray[np.uint8],
    steps: Floats,
) -> None:
    """Writes `(levels - zero) * steps` near to `(values * scale + bias) * shrink`.

    `values` and `levels` are [tokens, width]; `scale` and `steps` are [tokens]; the other arrays
    are [width], and `row` is scratch. With `gelu`, that is applied before `shrink`.
    """
    for token in range(len(values)):
        factor, top = scale[token], int32(0)
        for i in range(len(row)):
            value = _read(values[token, i]) * factor + bias[i]
            value = (_gelu(value) if gelu else value) * shrink[i]
            row[i] = value
            # Sizes compare as their bits do, and a maximum of integers runs on whole vectors.
            top = max(top, int32(float32(value).view(int32) & 0x7FFFFFFF))
        step = max(int32(top).view(float32) / float32(255 - zero), float32(least_step))
        steps[token], per_step, middle = step, float32(1) / step, float32(zero + 0.5)
        for i in range(len(row)):
            levels[token, i] = int32(row[i] * per_step + middle)


@_kernel
def add_and_norm(
    values: Stored,
    scale: Floats,
    bias: Floats,
    states: Floats,
    gain: Floats,
    shift: Floats,
    epsilon: float,
) -> None:
    """Makes `states`, [tokens, width], the layer norm of `states + values * scale + bias`."""
    tokens, width = states.shape
    for token in range(tokens):
        row, factor, total, squares = states[token], scale[token], float32(0), float32(0)
        for i in range(width):
            row[i] += _read(values[token, i]) * factor + bias[i]
            total += row[i]
        mean = total / float32(width)
        for i in range(width):
            squares += (row[i] - mean) * (row[i] - mean)
        per_deviation = float32(1) / np.sqrt(squares / float32(width) + float32(epsilon))
        for i in range(width):
            row[i] = (row[i] - mean) * per_deviation * gain[i] + shift[i]


@_kernel
def split_heads(values: Stored, scale: Floats, bias: Floats, heads: Stored) -> None:
    """Lays `values * scale + bias` out as `heads`: [3, chunks, heads, length, width / heads].

    `values` is [chunks * length, 3, heads, width / heads], and `bias` is one such row.
    """
    parts, _, count, length, size = heads.shape
    for token in range(len(values)):
        factor, chunk, place = scale[token], token // length, token % length
        for part in range(parts):
            for head in range(count):
                for i in range(size):
                    value = _read(values[token, part, head, i]) * factor + bias[part, head, i]
                    heads[part, chunk, head, place, i] = _written(value, heads)


@_kernel
def softmax(scores: Stored, row: Floats) -> None:
    """In place, on [rows, length]. `row` is scratch, [length]."""
    for query in range(len(scores)):
        # Any shift near the largest score will do.
        top, total = int32(-(2**31)), float32(0)
        for i in range(len(row)):
            top = max(top, int32(_read(scores[query, i])))
        shift = float32(top) + float32(1)
        for i in range(len(row)):
            row[i] = _exp(_read(scores[query, i]) - shift)
            total += row[i]
        share = float32(1) / total
        for i in range(len(row)):
            scores[query, i] = _written(row[i] * share, scores)
