import math

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence

from vitalnotes.networks.elmo import (
    CharacterCnn,
    Highway,
    LanguageModel,
    LayerMix,
    NeighbourLoss,
    spell,
)
from vitalnotes.networks.recurrent import Recurrent
from vitalnotes.settings import NetworkSettings

LN_2, LN_3 = math.log(2), math.log(3)  # tanh(ln 2) = 3/5, and sigmoid(ln 3) = 3/4


def one_unit(cell, gates, directions=1):
    """Only the candidate reads the input, and nothing reads the previous output."""
    network = Recurrent(1, NetworkSettings(hidden_units=1), cell, directions).eval()
    network.requires_grad_(False)
    for layer in (*network.forwards, *network.backwards):
        for weight in layer.parameters():
            weight.zero_()
        layer.weight_ih_l0[2] = 1
        layer.bias_ih_l0[:] = torch.tensor(gates)
    return network


def test_an_lstm_and_a_bilstm_worked_out_by_hand():
    # Input gate 1/2, forget gate 3/4, output gate 1/2; the candidates are 3/5 and then 0.
    # Forward the cell holds 0.3 and then 0.225; backward, 0 and then 0.3.
    hours, lengths = torch.tensor([[[LN_2], [0], [999]]]), torch.tensor([2])
    expected = [math.tanh(0.225) / 2, math.tanh(0.3) / 2]
    for directions in (1, 2):
        states = one_unit(nn.LSTM, [0, LN_3, 0, 0], directions).last_states(hours, lengths)
        assert states[0].tolist() == pytest.approx(expected[:directions])


def test_a_gru_worked_out_by_hand():
    # The update gate keeps 3/4: the state is 0.6 / 4 = 0.15, and then 0.15 * 3/4 - 0.6 / 4.
    hours = torch.tensor([[[LN_2], [-LN_2], [999]]])
    state = one_unit(nn.GRU, [0, LN_3, 0]).last_states(hours, torch.tensor([2]))
    assert state.item() == pytest.approx(-0.0375, abs=1e-6)


def test_a_stacked_bilstm_equals_pytorchs_on_packed_stays():
    torch.manual_seed(0)
    ours = Recurrent(3, NetworkSettings(hidden_units=4, recurrent_layers=2), nn.LSTM, 2).eval()
    theirs = nn.LSTM(3, 4, 2, batch_first=True, bidirectional=True)
    theirs.load_state_dict(
        {
            name.replace("l0", f"l{depth}{suffix}"): weight
            for suffix, layers in (("", ours.forwards), ("_reverse", ours.backwards))
            for depth, layer in enumerate(layers)
            for name, weight in layer.state_dict().items()
        }
    )
    values, lengths = torch.randn(3, 6, 3), torch.tensor([6, 4, 1])
    _, (last, _) = theirs(pack_padded_sequence(values, lengths, batch_first=True))
    assert torch.allclose(ours.last_states(values, lengths), torch.cat([*last[-2:]], 1), atol=1e-6)


@torch.no_grad()
def test_a_character_filter_keeps_its_best_match_anywhere_in_the_word():
    network = CharacterCnn(4)
    network.output = nn.Identity()
    for weight in network.parameters():
        weight.zero_()
    network.characters.weight[[ord("i"), ord("a")], [0, 1]] = 1
    network.convolutions[1].weight[0, :2] = torch.eye(2)  # a point for "i", and one for "a" next
    found = network(spell(["pneumonia", "dialysis", "pain", "no"]))
    assert found.sum(dim=1).tolist() == [2, 2, 1, 0]


@torch.no_grad()
def test_a_highway_worked_out_by_hand():
    highway = Highway(1)
    highway.linear.weight[:], highway.linear.bias[:] = 0, torch.tensor([8, LN_3])
    assert highway(torch.tensor([4.0])).item() == pytest.approx(4 / 4 + 8 * 3 / 4)


def test_each_direction_of_the_language_model_sees_only_its_own_side():
    torch.manual_seed(0)
    network, words = LanguageModel(4, bidirectional=True), torch.randn(1, 5, 4)
    edited = words.clone()
    edited[0, 2] += 1
    changed = (network(words) != network(edited)).any(dim=4)[0].int().permute(1, 2, 0)
    assert changed.tolist() == [[[0, 0, 1, 0, 0]] * 2] + [[[0, 0, 1, 1, 1], [1, 1, 1, 0, 0]]] * 2
    assert LanguageModel(4, bidirectional=False)(words).shape == (1, 5, 3, 1, 4)


@torch.no_grad()
def test_the_language_models_loss_worked_out_by_hand():
    # The words' vectors are 1, -1 and 0, and the sentence is words 0 and 1. Forward, the state
    # -ln 3 gives word 1 odds of 3 to 1 against word 2, and word 1 as a negative does not count.
    # Backward, the state ln 2 gives words 0, 1 and 2 the weights 2, 1/2 and 1.
    loss = NeighbourLoss(torch.ones(3), 1)
    loss.words.weight[:, 0] = torch.tensor([1, -1, 0])
    states = torch.full((1, 2, 3, 2, 1), 99.0)
    states[0, 0, 2, 0], states[0, 1, 2, 1] = -LN_3, LN_2
    found = loss(states, torch.tensor([[0, 1]]), torch.tensor([1, 2]))
    assert found.item() == pytest.approx(-math.log(3 / 4) - math.log(2 / 3.5))


def test_elmos_mix_worked_out_by_hand_and_learnt():
    # Shares of 1/6, 2/6 and 3/6, and a gamma of 2.
    mix = LayerMix()
    mix.load_state_dict({"weights": torch.tensor([0, LN_2, LN_3]), "gamma": torch.tensor(2)})
    mixed = mix(torch.tensor([[6.0, 0, 12, 6, 18, 0]]))
    assert mixed[0].tolist() == pytest.approx([28, 4])
    mixed.sum().backward()
    assert all(weight.grad.all() for weight in mix.parameters())
