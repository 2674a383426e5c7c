"""Word2Vec and FastText. gensim trains them; reading a sentence needs only their tables."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array

from vitalnotes.charts import Charts, Rows
from vitalnotes.errors import require
from vitalnotes.models.chunk_bags import ChunkBags
from vitalnotes.models.fusion.sentences import RARE, Corpus, number_words, sentence_bags
from vitalnotes.models.model import Context
from vitalnotes.progress import say

_WORDS, _VECTORS = "words.json", "words.safetensors"
_SHORTEST_NGRAM = 3
_ENOUGH_WORDS = 200_000


@dataclass(frozen=True)
class WordVectors:
    """A sentence is the mean of its words. Word2Vec has no `ngrams`, and skips unknown words."""

    words: list[str]
    vectors: np.ndarray  # [words, width]
    ngrams: np.ndarray  # [buckets, width]
    context: Context

    @property
    def width(self) -> int:
        return self.vectors.shape[1]

    @property
    def method(self) -> dict[str, str]:
        return {"Words": f"{len(self.words):,}, learnt from the training patients' notes"}

    def bags(self, charts: Charts, rows: Rows) -> ChunkBags:
        return sentence_bags(charts, rows, self.context, self.embed)

    def embed(self, texts: list[str]) -> np.ndarray:
        words, numbers, lengths = number_words(texts)
        table = np.array([self._vector(word) for word in words], np.float32).reshape(-1, self.width)
        ones, bounds = np.ones(len(numbers), np.float32), np.r_[0, np.cumsum(lengths)]
        uses = csr_array((ones, numbers, bounds), shape=(len(texts), len(words)))
        known = uses @ table.any(axis=1, keepdims=True)
        return uses @ table / np.maximum(known, 1)

    def save(self, folder: Path) -> None:
        (folder / _WORDS).write_text(json.dumps(self.words), encoding="utf-8")
        save_file({"vectors": self.vectors, "ngrams": self.ngrams}, folder / _VECTORS)

    def _vector(self, word: str) -> np.ndarray:
        if word in self._places:
            return self.vectors[self._places[word]]
        if not len(self.ngrams):
            return np.zeros(self.width)
        marked, longest = f"<{word}>", self.context.settings.network.ngram_length
        buckets = [
            _hash(marked[start : start + length]) % len(self.ngrams)
            for length in range(min(_SHORTEST_NGRAM, longest), longest + 1)
            for start in range(len(marked) - length + 1)
        ]
        return self.ngrams[buckets].mean(axis=0)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}


def _hash(ngram: str) -> int:
    """FNV-1a as FastText computes it, on signed bytes."""
    value = 2166136261
    for byte in memoryview(ngram.encode()).cast("b"):
        value = (value ^ byte) * 16777619 % 2**32
    return value


def train_word_vectors(corpus: Corpus, context: Context, *, subwords: bool) -> WordVectors:
    """Skip-gram with negative sampling. Only one worker gives the same vectors every time."""
    settings = context.settings.network
    require(f"--model {context.settings.model}", "words", "gensim")
    from gensim.models import FastText, Word2Vec

    say(f"Learning vectors for {len(corpus.words):,} words.")
    pieces = {
        "min_n": min(_SHORTEST_NGRAM, settings.ngram_length),
        "max_n": settings.ngram_length,
        "bucket": settings.buckets,
    }
    learnt = (FastText if subwords else Word2Vec)(
        [[word for word in sentence if word != RARE] for sentence in corpus.sentences],
        vector_size=settings.word_width,
        window=settings.word_window,
        negative=settings.negative_samples,
        epochs=settings.word_epochs or corpus.epochs(_ENOUGH_WORDS, 5, 20),
        sg=1,
        min_count=1,
        workers=1,
        seed=context.settings.seed,
        **(pieces if subwords else {}),
    ).wv
    ngrams = learnt.vectors_ngrams if subwords else learnt.vectors[:0]
    return WordVectors(corpus.words, learnt[corpus.words], ngrams, context)


def load_word_vectors(folder: Path, context: Context) -> WordVectors:
    tables = load_file(folder / _VECTORS)
    words = json.loads((folder / _WORDS).read_bytes())
    return WordVectors(words, tables["vectors"], tables["ngrams"], context)
