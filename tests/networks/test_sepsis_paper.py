import json
import math

import pytest
import torch
from safetensors.torch import load_file
from torch import nn

from tests.tiny_encoder import write_tiny_encoder
from vitalnotes.networks.cnm import Cnm, TunedCnm
from vitalnotes.networks.fusion import Fusion
from vitalnotes.networks.ptsm import SHORT_WINDOW, Ptsm, dense_interpolation, sinusoidal_positions
from vitalnotes.settings import NetworkSettings
from vitalnotes.text.encoder import load_encoder
from vitalnotes.text.tuning import TunableEncoder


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


def test_a_long_window_goes_through_the_same_layers_as_a_short_one():
    torch.manual_seed(0)
    network = Ptsm(5, NetworkSettings()).eval()
    values = torch.randn(2, SHORT_WINDOW + 1, 5)
    alone = network(values[:1, :20], torch.tensor([20]))
    together = network(values, torch.tensor([20, SHORT_WINDOW + 1]))
    assert torch.allclose(together[:1], alone, atol=1e-5)


def test_cnm_pools_each_stays_own_chunks_and_needs_none():
    torch.manual_seed(0)
    network, vectors = Cnm(6, NetworkSettings()).eval(), torch.randn(5, 6)
    together = network(vectors, torch.tensor([2, 0, 3]))
    assert torch.allclose(together[2], network(vectors[2:], torch.tensor([3]))[0], atol=1e-6)
    assert torch.allclose(together[1], network(vectors[:0], torch.tensor([0]))[0], atol=1e-6)
    assert not torch.allclose(together[0], together[2])


@torch.no_grad()
def test_an_encoder_layer_is_the_papers_attention_and_fnn_with_residuals():
    torch.manual_seed(0)
    [layer] = Ptsm(5, NetworkSettings(layers=1, width=16)).eval().layers
    hours, attention = torch.randn(3, 16), layer.self_attn
    projected = layer.norm1(hours) @ attention.in_proj_weight.T + attention.in_proj_bias
    queries, keys, values = (part.split(2, dim=1) for part in projected.split(16, dim=1))
    heads = [
        (q @ k.T / math.sqrt(2)).softmax(dim=1) @ v
        for q, k, v in zip(queries, keys, values, strict=True)
    ]
    attended = hours + attention.out_proj(torch.cat(heads, dim=1))
    expected = attended + layer.linear2(layer.linear1(layer.norm2(attended)).relu())
    assert torch.allclose(layer(hours[None])[0], expected, atol=1e-5)


@torch.no_grad()
def test_the_joint_head_worked_out_by_hand():
    # The halves give eight 1s and eight 2s. Each hidden unit takes 2 * 8 * 2 - 8 * 1 = 24, but for
    # one whose bias leaves it below zero.
    network = Fusion({"a": nn.Identity(), "b": nn.Identity()}, 1, NetworkSettings(width=8)).eval()
    _, hidden, _, output = network.head
    hidden.weight[:, :8], hidden.weight[:, 8:], hidden.bias[:], hidden.bias[0] = -1, 2, 0, -30
    output.weight[:], output.bias[:] = 0.5, 1
    assert network({"b": [torch.full((1, 8), 2.0)], "a": [torch.ones(1, 8)]}).item() == 7 * 12 + 1


def test_a_tunable_encoder_starts_as_the_frozen_one_and_learns_more_slowly():
    frozen = load_encoder(str(write_tiny_encoder("encoder")), cache=None)
    tunable = TunableEncoder(frozen).eval()
    found = tunable(torch.tensor([[120, 130, 140], [150, 99, 99]]), torch.tensor([3, 1])).detach()
    assert found.numpy() == pytest.approx(frozen.encode([[120, 130, 140], [150]]), abs=0.05)

    settings = NetworkSettings(learning_rate=1e-3, encoder_rate_share=0.5)
    network = Fusion({"cnm": TunedCnm(tunable, Cnm(frozen.width, settings))}, 1, settings)
    new, pretrained = network.parameter_groups()
    assert (set(pretrained["params"]), pretrained["lr"]) == (set(tunable.parameters()), 5e-4)
    assert set(new["params"]) == set(network.parameters()) - set(tunable.parameters())


def test_an_old_cased_checkpoint_is_written_back_as_the_same_encoder(tmp_path):
    old = write_tiny_encoder(tmp_path / "old")
    weights, config = (
        load_file(old / "model.safetensors"),
        json.loads((old / "config.json").read_bytes()),
    )
    renamed = {f"bert.{k.replace('Norm.weight', 'Norm.gamma')}": v for k, v in weights.items()}
    torch.save(renamed, old / "pytorch_model.bin")
    (old / "model.safetensors").unlink()
    del config["model_type"]
    (old / "config.json").write_text(json.dumps(config))
    (old / "vocab.txt").write_text((old / "vocab.txt").read_text().replace("fever", "Fever"))

    before = load_encoder(str(old), cache=None)
    TunableEncoder(before).write(tmp_path)
    after = load_encoder(str(tmp_path), cache=None)
    pieces = before.pieces(["Fever", "fever"])
    assert after.pieces(["Fever", "fever"]) == pieces
    assert after.encode(pieces) == pytest.approx(before.encode(pieces))
