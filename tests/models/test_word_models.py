import numpy as np
import pytest
import torch
from gensim.models.fasttext import FastTextKeyedVectors

from tests.models.test_inputs import charts, examples
from vitalnotes.models.fusion.elmo import train_elmo
from vitalnotes.models.fusion.sentences import RARE, Corpus, training_corpus
from vitalnotes.models.fusion.word_vectors import WordVectors, train_word_vectors
from vitalnotes.models.model import Context
from vitalnotes.settings import Settings

SIGNS, DRUGS = ["fever", "rigors", "cough"], ["heparin", "insulin", "aspirin"]
PLACES = [(SIGNS, "reports", ["overnight", "today"]), (DRUGS, "given", ["dose", "drip"])]
SENTENCES = [[verb, word, end] for words, verb, ends in PLACES for word in words for end in ends]
CORPUS = Corpus(SENTENCES * 20, sorted({word for words in SENTENCES for word in words}))


def context(**network):
    return Context(Settings(task="sepsis", network={"word_width": 16} | network), (), None)


def test_the_corpus_has_only_what_five_training_patients_had_in_time():
    notes = [(stay, 1, "Fever rigors. Likely sepsis.") for stay in range(5)]
    notes += [(stay, 4, "Mottled.") for stay in range(7)]
    notes += [(5, 1, "Fever."), (6, 1, "Rigors.")]
    train = examples([0] * 6)._replace(patients=np.array([0, 0, 1, 2, 3, 4]))
    corpus = training_corpus(charts(notes=sorted(notes), stays=7), train, ("sepsis",))
    assert corpus == ([["fever"], ["fever", RARE]], ["fever"])


def test_a_sentence_is_the_mean_of_the_words_that_word2vec_knows():
    table = np.array([[2, 0], [0, 6]], np.float32)
    vectors = WordVectors(["no", "fever"], table, table[:0], context())
    found = vectors.embed(["no fever", "no unheard no fever", "unheard"])
    assert found == pytest.approx(np.array([[1, 3], [4 / 3, 2], [0, 0]]))


@pytest.mark.parametrize("longest", [2, 5, 10])
def test_fasttext_builds_an_unknown_word_as_gensim_does(longest):
    theirs = FastTextKeyedVectors(4, min(3, longest), longest, 101)
    theirs.vectors_ngrams = np.random.default_rng(0).normal(size=(101, 4)).astype(np.float32)
    ours = WordVectors([], theirs.vectors, theirs.vectors_ngrams, context(ngram_length=longest))
    words = ["x", "feverish", "fièvre", "发热"]
    assert ours.embed(words) == pytest.approx(theirs[words], abs=1e-6)


def nearest(vectors):
    centred = torch.nn.functional.normalize(torch.from_numpy(vectors - vectors.mean(axis=0)))
    return (centred @ centred.T).fill_diagonal_(-1).topk(2).indices


@pytest.mark.parametrize("subwords", [False, True])
def test_words_of_like_company_get_like_vectors(subwords):
    learnt = train_word_vectors(CORPUS, context(word_epochs=300, buckets=500), subwords=subwords)
    assert (nearest(learnt.embed(SIGNS + DRUGS)) // 3).tolist() == [[0, 0]] * 3 + [[1, 1]] * 3


def test_elmo_learns_a_words_company_and_reads_the_order_of_words():
    torch.manual_seed(0)
    elmo = train_elmo(CORPUS, context(word_epochs=20))
    assert (nearest(elmo.embed(SIGNS + DRUGS)) // 3).tolist() == [[0, 0]] * 3 + [[1, 1]] * 3
    ordered, swapped = elmo.embed(["given insulin", "insulin given"]).reshape(2, 3, -1)
    assert np.isclose(ordered, swapped, atol=1e-5).all(axis=1).tolist() == [True, False, False]
