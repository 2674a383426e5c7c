import numpy as np
import pytest

from tests.tiny_encoder import write_tiny_encoder
from vitalnotes.text.attention import AttentionReader, by_word, rollout
from vitalnotes.text.encoder import load_encoder


def test_rollout_equals_a_case_worked_out_by_hand():
    # With the residual, layer 1 is [[.5, .25, .25], [0, .5, .5], [0, 0, 1]] and layer 2's first
    # row is [.5, .5, 0], so [CLS] ends with half of each of layer 1's first two rows.
    first = [[[0, 1, 0], [0, 0, 1], [0, 0, 1]], [[0, 0, 1], [0, 0, 1], [0, 0, 1]]]
    second = [[[0, 1, 0], [1, 0, 0], [1, 0, 0]]] * 2
    assert rollout(np.array([first, second], float)).tolist() == [0.25, 0.375, 0.375]


def test_pieces_are_joined_into_words_and_the_average_word_is_one():
    attention = np.full((1, 1, 5, 5), 0.2)
    attention[0, 0, 0] = 0, 0.1, 0.5, 0.2, 0.2
    attention[0, 0, 1] = 0, 0, 0, 1, 0
    found = by_word(attention, [2, 1])
    assert found.rollout == pytest.approx([1.5, 0.5])
    assert found.heads[0, 0, 1] == pytest.approx([0.1, 0.2, 0.6, 0.1])


def test_a_chunk_has_the_same_attention_among_others_and_a_long_one_is_cut(tmp_path):
    reader = AttentionReader(load_encoder(str(write_tiny_encoder(tmp_path)), cache=None))
    chunk = ["fever", "xyz", "rigors"]
    [(_, alone)] = reader.read([chunk])
    found = dict(reader.read([["pain"] * 5, chunk, ["q" * 90] * 7]))
    assert alone.heads.shape == (2, 4, 5, 5)
    assert alone.heads.sum(axis=-1) == pytest.approx(1, abs=1e-5)
    assert found[1].rollout == pytest.approx(alone.rollout, abs=1e-5)
    assert found[2].rollout[-1] == 0 < found[2].rollout[0]
