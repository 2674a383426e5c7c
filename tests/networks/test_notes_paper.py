"""Each network of the notes paper against its equations, on cases small enough to do by hand."""

import math

import numpy as np
import pytest
import torch
from scipy.special import expit, softmax

from vitalnotes.networks import attention
from vitalnotes.networks.attention import Attention
from vitalnotes.networks.crossmodal import Crossmodal
from vitalnotes.networks.embeddings import CausalConvolution, InputDropout, MeanOfChunks
from vitalnotes.networks.hourly_lstm import HourlyLstm, notes_so_far
from vitalnotes.networks.mixed_batches import MixedBatches
from vitalnotes.networks.timelines import NoteInputs, Stays, Timeline, length_buckets
from vitalnotes.settings import NetworkSettings

WIDTH = 8
SETTINGS = NetworkSettings(width=WIDTH, layers=1, note_pooling="mean", kernel_hours=1)
SERIES = np.array([[1.0, 0], [-1, 2], [0.5, 1]], np.float32)
CHUNKS = np.array([[1.0, 2, 3], [3, 0, 1], [-1, 1, 0]], np.float32)
# Chunks 0 and 1 make a note of hour 2, and chunk 2 one of hour 3. The last feature is the time.
NOTES = np.array([[2, 1, 2, math.log(2 / 24)], [-1, 1, 0, math.log(3 / 24)]])
HALVES = [(True, True), (True, False), (False, True)]


def timeline(counts, hours=None):
    """The first stay has a bucket to itself."""
    buckets = [1, len(counts) - 1] if len(counts) > 1 else [1]
    return Timeline.of(torch.tensor(counts), buckets, hours and torch.tensor(hours))


def column(*values):
    return torch.tensor(values).float()[:, None]


def filled(module, **weights):
    state = {name: torch.zeros_like(one) for name, one in module.state_dict().items()}
    for name, value in weights.items():
        state[f"{name}.weight"].fill_(value)
    module.load_state_dict(state)
    return module.requires_grad_(False)


def the_stay(series, notes, rows=(1, 2, 3)):
    chunks = NoteInputs(timeline([2], [2, 3]), torch.tensor(CHUNKS), torch.tensor([2, 1]))
    values = torch.tensor(SERIES) if series else None
    return Stays(timeline([3]), timeline([len(rows)], rows), values, chunks if notes else None)


def built(kind, series, notes):
    """The network, its weights by name, and its linear maps by name."""
    torch.manual_seed(0)
    network = kind(2 if series else None, 3 if notes else None, 2, SETTINGS)
    weights = {name: one.double().numpy() for name, one in network.state_dict().items()}

    def linear(name, x):
        return weights[f"{name}.weight"] @ x + weights.get(f"{name}.bias", 0)

    return network.eval().requires_grad_(False), weights, linear


def position(place):
    angles = [place / 10_000 ** (i / WIDTH) for i in range(0, WIDTH, 2)]
    return np.array([wave(angle) for angle in angles for wave in (math.sin, math.cos)])


def norm(x):
    return (x - x.mean()) / math.sqrt(x.var() + 1e-5)


def test_the_convolution_reads_earlier_hours_of_its_own_stay_alone():
    convolution = filled(CausalConvolution(1, 1, span=2), now=1, **{"earlier.0": 10})
    assert convolution(column(1, 2, 3, 4), timeline([2, 2])).ravel().tolist() == [1, 12, 3, 34]


def test_an_input_is_hidden_for_all_of_a_stay_or_none_of_it_and_the_time_never():
    torch.manual_seed(0)
    first, second, other = InputDropout(0.5)(torch.ones(3, 40), timeline([2, 1])).tolist()
    assert first == second != other
    assert (set(first[:-1]), first[-1]) == ({0, 2}, 1)


def test_stays_within_a_factor_of_two_are_padded_together():
    assert length_buckets(torch.tensor([1, 32, 33, 50, 64, 9000])) == [2, 3, 1]


def test_a_batch_mixes_short_and_long_stays_up_to_a_bound_on_its_hours():
    lengths = np.array([10, 200] * 50 + [20_000] * 12)
    batches = list(MixedBatches(None, lengths).shuffled(16, np.random.default_rng(0)))
    assert sorted(np.concatenate(batches)) == list(range(112))
    assert all({10, 200} <= set(lengths[batch]) for batch in batches if len(batch) > 8)
    assert max(lengths[batch].sum() for batch in batches) < 2**16


def test_a_note_is_the_mean_of_its_chunks():
    assert MeanOfChunks(1)(column(1, 3, 7), torch.tensor([2, 1])).ravel().tolist() == [2, 7]


def test_an_hour_attends_to_the_notes_available_by_then_and_to_nothing_before_the_first():
    head = filled(Attention(1), query=1, key=math.log(3), value=4, output=1)
    # At hour 3 the scores are log 3 and 2 log 3, so the weights are 1/4 and 3/4.
    arguments = column(1, 1, 1), timeline([3]), column(1, 2), timeline([2], [2, 3])
    assert head(*arguments).ravel().tolist() == pytest.approx([0, 4, 7])
    assert head.weights(*arguments).ravel().tolist() == pytest.approx([0, 0, 1, 0, 0.25, 0.75])


def test_attention_in_blocks_has_the_same_answers_and_gradients(monkeypatch):
    torch.manual_seed(0)
    head, states, notes = Attention(4), torch.randn(12, 4), torch.randn(3, 4, requires_grad=True)

    def answers():
        read = head(states, timeline([7, 2, 3]), notes, timeline([2, 0, 1], [2, 5, 3]))
        return read, *torch.autograd.grad(read.square().sum(), notes)

    whole = answers()
    monkeypatch.setattr(attention, "MOST_PAIRS", 12)
    torch.testing.assert_close(answers(), whole)


@pytest.mark.parametrize(("series", "notes"), HALVES)
def test_the_transformer_follows_its_equations_hour_by_hour(series, notes):
    network, _, linear = built(Crossmodal, series, notes)

    def attend(name, state, sources):
        query = linear(f"{name}.query", norm(state))
        scores = [query @ linear(f"{name}.key", one) / math.sqrt(WIDTH) for one in sources]
        shares = softmax(scores) if sources else []
        values = (s * linear(f"{name}.value", one) for s, one in zip(shares, sources, strict=True))
        return linear(f"{name}.output", sum(values, np.zeros(WIDTH))), shares

    hours = [position(i) + (linear("series.now", x) if series else 0) for i, x in enumerate(SERIES)]
    for index, state in enumerate(hours):
        if series:
            so_far = [norm(one) for one in hours[: index + 1]]
            state = state + attend("layers.0.over_hours", state, so_far)[0]
        if notes:
            keys = [norm(linear("notes.linear", NOTES[i]) + position(i)) for i in range(index)]
            read, shares = attend("layers.0.over_notes", state, keys)
            state = state + read
            found = network.note_weights(the_stay(series, notes))[index]
            assert found.tolist() == pytest.approx([*shares, 0, 0][:2], abs=1e-5)
        state = state + linear("layers.0.fnn.2", linear("layers.0.fnn.0", norm(state)).clip(0))
        expected = pytest.approx(linear("head", norm(state)), abs=1e-5)
        assert network(the_stay(series, notes))[index].tolist() == expected
        assert network(the_stay(series, notes, rows=[index + 1]))[0].tolist() == expected


def test_the_lstm_is_given_the_mean_of_the_notes_so_far_and_the_latest():
    found = notes_so_far(column(2, 4, 9, 5), timeline([3, 0, 1], [2, 2, 3, 1]), timeline([3, 1, 1]))
    assert found.tolist() == [[0, 0], [3, 4], [5, 9], [0, 0], [5, 5]]


@pytest.mark.parametrize(("series", "notes"), HALVES)
def test_the_lstm_follows_its_equations_hour_by_hour(series, notes):
    network, weights, linear = built(HourlyLstm, series, notes)
    state = cell = np.zeros(WIDTH)
    for index, found in enumerate(network(the_stay(series, notes))):
        read = [SERIES[index]] if series else []
        if notes:
            so_far = [linear("notes.linear", one) for one in NOTES[:index]] or [np.zeros(WIDTH)]
            read += [np.mean(so_far, axis=0), so_far[-1]]
        gates = weights["lstm.weight_ih_l0"] @ np.concatenate(read) + weights["lstm.bias_ih_l0"]
        gates += weights["lstm.weight_hh_l0"] @ state + weights["lstm.bias_hh_l0"]
        admit, keep, new, show = np.split(gates, 4)
        cell = expit(keep) * cell + expit(admit) * np.tanh(new)
        state = expit(show) * np.tanh(cell)
        assert found.tolist() == pytest.approx(linear("head", state), abs=1e-5)
