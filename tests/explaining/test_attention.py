from collections import defaultdict
from dataclasses import replace
from itertools import chain
from types import SimpleNamespace

import numpy as np
import pytest

from tests.explaining.by_hand import chart, saved_rule
from tests.tiny_encoder import WIDTH, write_tiny_encoder
from vitalnotes.charts import Rows
from vitalnotes.explaining.passages import Passages, Word
from vitalnotes.explaining.rescoring import Scorer
from vitalnotes.explaining.rollouts import chunks_read, roll_out
from vitalnotes.models import find_model
from vitalnotes.models.model import Examples
from vitalnotes.scoring.saved_model import model_context
from vitalnotes.settings import make_settings
from vitalnotes.text.attention import AttentionReader, by_word, rollout
from vitalnotes.text.encoder import Encoder, load_encoder


def test_rollout_equals_a_case_worked_out_by_hand():
    # With the residual, layer 1 is [[.5, .25, .25], [0, .5, .5], [0, 0, 1]] and layer 2's first
    # row is [.5, .5, 0], so [CLS] ends with half of each of layer 1's first two rows.
    first = [[[0, 1, 0], [0, 0, 1], [0, 0, 1]], [[0, 0, 1], [0, 0, 1], [0, 0, 1]]]
    second = [[[0, 1, 0], [1, 0, 0], [1, 0, 0]]] * 2
    assert rollout(np.array([first, second], float)).tolist() == [0.25, 0.375, 0.375]


def test_pieces_are_joined_into_words():
    attention = np.full((1, 1, 5, 5), 0.2)
    attention[0, 0, 1] = 0, 0, 0, 1, 0
    assert by_word(attention, [2, 1])[0, 0, 1] == pytest.approx([0.1, 0.2, 0.6, 0.1])


def test_a_sentence_has_the_same_heads_among_others_and_a_long_one_is_cut(tmp_path):
    reader = AttentionReader(load_encoder(str(write_tiny_encoder(tmp_path)), cache=None))
    words = ["fever", "xyz", "rigors"]
    [(_, alone)] = reader.heads([words])
    found = dict(reader.heads([["pain"] * 5, words, ["q" * 90] * 7]))
    assert alone.shape == (2, 4, 5, 5)
    assert alone.sum(axis=-1) == pytest.approx(1, abs=1e-5)
    assert found[1] == pytest.approx(alone, abs=1e-5)
    assert found[2][0, 0, 0, -2] == 0 < found[2][0, 0, 0, 1]


def test_our_pass_through_bert_has_the_attention_that_transformers_finds(tmp_path, monkeypatch):
    encoder = load_encoder(str(write_tiny_encoder(tmp_path)), cache=None)
    sentences = [["fever", "xyz"], ["no", "pain", "q", "r"], ["skin"] * 150]
    ours = dict(AttentionReader(encoder).heads(sentences))
    monkeypatch.setattr("vitalnotes.text.bert.is_plain_bert", lambda config: False)
    for place, theirs in AttentionReader(encoder).heads(sentences):
        assert np.allclose(ours[place], theirs, atol=1e-5)


def test_a_word_is_the_sum_of_its_pieces_and_the_chunks_average_word_is_one():
    reader = SimpleNamespace(rollouts=lambda chunks: [(0, np.array([0.1, 0.5, 0.15, 0.2]))])
    long, short = (0, Word(0, 4, "xy")), (0, Word(9, 11, "no"))
    chunk = [(7, long), (8, long), (9, None), (10, short)]
    assert roll_out(reader, [chunk]) == pytest.approx({long: 1.5, short: 0.5})


@pytest.mark.parametrize(
    ("model", "network"),
    [
        ("cnm", {"clean_text": False}),
        ("cnm", {"chunk_tokens": 8}),
        ("cnm", {"sequence_length": 24}),
        ("crossmodal", {"sequence_length": 8}),
        ("crossmodal", {"clean_text": False, "chunk_tokens": 8}),
    ],
)
def test_rollout_is_over_the_pieces_that_the_model_encodes(monkeypatch, model, network):
    notes = ["The Fever is worse, xyz! Likely sepsis. No cough. Doesn't wake.", "Skin warm. " * 9]
    charts, folder = chart(notes), str(write_tiny_encoder("encoder"))
    network = network | {"epochs": 1, "width": 8}
    settings = make_settings(
        {"task": "sepsis", "model": model, "encoder": folder} | {"network": network}
    )
    encoded = set()
    monkeypatch.setattr(
        Encoder,
        "encode",
        lambda _, chunks: encoded.update(map(tuple, chunks)) or np.ones((len(chunks), WIDTH), "f4"),
    )
    stay = Examples(Rows(np.zeros(1, int), np.full(1, 2)), np.zeros(1, int), np.ones((1, 1)), None)
    fitted = find_model(model).fit(charts, stay, stay, model_context(settings, None))
    scorer = Scorer(replace(saved_rule(None, charts), settings=settings, model=fitted), charts)

    chunks = chunks_read(scorer, Passages(scorer), [0, 1])
    assert {tuple(piece for piece, _ in chunk) for chunk in chunks} == encoded
    pieces = defaultdict(list)
    for piece, word in chain(*chunks):
        pieces[word and (word[0], notes[word[0]][word[1].start : word[1].end])].append(piece)
    assert [pieces[0, "Fever"], pieces[0, "xyz"]] == scorer.encoder.pieces(["fever", "xyz"])
    assert (0, "sepsis") not in pieces
