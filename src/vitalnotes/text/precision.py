"""The kinds of arithmetic that a device offers an encoder, and how their damage is measured."""

import os
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from vitalnotes.errors import InputError
from vitalnotes.text.bert import is_plain_bert
from vitalnotes.text.products import int8_saturates

# A narrower encoder is quick enough, and seldom repays the compiling of the integer kernels.
_LEAST_WIDTH_FOR_INTEGERS = 768
# It is not installed on macOS.
_HAS_NUMBA = find_spec("numba") is not None
PRECISION_VARIABLE = "VITALNOTES_PRECISION"


def fidelity(vectors: NDArray[np.float32], exact: NDArray[np.float32]) -> float:
    """The mean cosine to the exact vectors, once their mean is taken from both.

    All `[CLS]` vectors point much the same way, so a plain cosine hides damage.
    """
    centre = exact.mean(axis=0)
    pair = torch.from_numpy(vectors - centre), torch.from_numpy(exact - centre)
    return float(torch.cosine_similarity(*pair).mean())


def fast_precisions(device: torch.device, width: int) -> list[str]:
    """What the device has instructions for, fastest first. Emulation is slower than float32."""
    if device.type != "cpu":
        return ["float16"]
    has = torch.cpu.get_capabilities().get
    halves = has("avx512_bf16") and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    floats = ["bfloat16"] if halves else []
    if has("avx2") and width >= _LEAST_WIDTH_FOR_INTEGERS and _HAS_NUMBA:
        integers = "int7" if int8_saturates() else "int8"
        return [f"{integers}+{'bfloat16' if halves else 'float32'}", *floats]
    return floats


def precisions_to_try(device: torch.device, config: dict[str, Any]) -> list[str]:
    """Those faster than float32, from the one that the user names."""
    # Transformers' own kernels in low precision give a vector that depends on its batch.
    offered = is_plain_bert(config) or device.type != "cpu"
    fast = fast_precisions(device, config.get("hidden_size", 0)) if offered else []
    choices = [*fast, "float32"]
    named = os.environ.get(PRECISION_VARIABLE) or choices[0]
    if named not in choices:
        cause = f"this encoder has no precision '{named}' on this device"
        raise InputError(PRECISION_VARIABLE, cause, f"Unset it, or choose: {', '.join(choices)}")
    return fast[choices.index(named) :]
