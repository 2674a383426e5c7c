import numpy as np
import pytest
import torch
from torch.nn import functional

kernels = pytest.importorskip("vitalnotes.text.kernels")


def quantised(values, *, gelu, zero, least_step=1e-9):
    values = np.array(values, np.float32)
    tokens, width = values.shape
    levels, steps = np.empty(values.shape, np.uint8), np.empty(tokens, np.float32)
    scale, (bias, shrink, row) = np.ones_like(steps), np.ones((3, width), np.float32)
    kernels.quantise(values, scale, bias * 0, gelu, shrink, zero, least_step, row, levels, steps)
    return levels, steps


def test_each_token_has_its_own_step_and_rounds_to_the_nearest_level():
    levels, steps = quantised([[-127, 0.6, 3.4], [0, 254, -3.2], [0, 0, 0]], gelu=False, zero=128)
    assert levels.tolist() == [[1, 129, 131], [128, 255, 126], [128, 128, 128]]
    assert steps == pytest.approx([1, 2, 1e-9])


def test_gelu_is_within_a_thousandth_and_never_under_its_stated_floor():
    inputs = np.append(np.linspace(-6, 6, 1201), -1000)[:, None]
    levels, steps = quantised(inputs, gelu=True, zero=128)
    found = (levels[:, 0] - 128.0) * steps
    np.testing.assert_allclose(found, functional.gelu(torch.tensor(inputs[:, 0])), atol=1e-3)
    assert found.min() > kernels.LOWEST_GELU


def test_softmax_bears_scores_far_from_zero():
    scores = np.random.default_rng(0).normal(
        [[0], [-500], [500], [0]], [[1], [3], [3], [90]], (4, 37)
    )
    scores = scores.astype(np.float32)
    expected = torch.tensor(scores).softmax(dim=1)
    kernels.softmax(scores, np.empty(37, np.float32))
    np.testing.assert_allclose(scores, expected, atol=1e-4)
