import math

import pytest
import torch

from vitalnotes.networks.cnm import Cnm
from vitalnotes.networks.ptsm import Ptsm, dense_interpolation, sinusoidal_positions
from vitalnotes.settings import NetworkSettings


def test_dense_interpolation_worked_out_by_hand():
    # L = 4 and I = 2, so e = 0.5, 1, 1.5, 2, and r = (1 - |e - i| / 2) ** 2:
    # for i = 1: 9/16, 1, 9/16, 1/4; for i = 2: 1/16, 1/4, 9/16, 1.
    states = torch.tensor([[[16.0], [32], [48], [64]]])
    assert dense_interpolation(states, torch.tensor([4]), 2).flatten().tolist() == [84, 100]


def test_dense_interpolation_ignores_padding():
    # L = 2 and I = 2: for i = 1 the weights are 1 and 1/4; for i = 2, 1/4 and 1.
    states = torch.tensor([[[4.0], [8], [999]]])
    assert dense_interpolation(states, torch.tensor([2]), 2).flatten().tolist() == [6, 9]


def test_positions_are_the_transformers_sines_and_cosines():
    expected = [math.sin(2), math.cos(2), math.sin(0.02), math.cos(0.02)]
    assert sinusoidal_positions(3, 4)[2].tolist() == pytest.approx(expected)


def test_ptsm_has_n_layers_of_eight_heads_and_ignores_a_longer_neighbour():
    torch.manual_seed(0)
    network = Ptsm(5, NetworkSettings(layers=3)).eval()
    assert [layer.self_attn.num_heads for layer in network.layers] == [8, 8, 8]
    values = torch.randn(2, 9, 5)
    alone = network(values[:1, :4], torch.tensor([4]))
    assert torch.allclose(network(values, torch.tensor([4, 9]))[:1], alone, atol=1e-5)


def test_cnm_pools_each_stays_own_chunks_and_needs_none():
    torch.manual_seed(0)
    network, vectors = Cnm(6, NetworkSettings()).eval(), torch.randn(5, 6)
    together = network(vectors, torch.tensor([2, 0, 3]))
    assert torch.allclose(together[2], network(vectors[2:], torch.tensor([3]))[0], atol=1e-6)
    assert torch.allclose(together[1], network(vectors[:0], torch.tensor([0]))[0], atol=1e-6)
    assert not torch.allclose(together[0], together[2])
