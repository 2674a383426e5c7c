"""Pretrains ELMo on the training patients' sentences, and reads sentences with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from vitalnotes.charts import Charts, Rows
from vitalnotes.models.chunk_bags import ChunkBags
from vitalnotes.models.fusion.sentences import Corpus, number_words, sentence_bags
from vitalnotes.models.model import Context
from vitalnotes.networks.elmo import LAYERS, LanguageModel, NeighbourLoss, spell
from vitalnotes.networks.weights import load_weights, save_weights
from vitalnotes.progress import progress
from vitalnotes.text.devices import find_device

_WEIGHTS = "elmo.safetensors"
_ENOUGH_WORDS = 100_000
_LEARNING_RATE = 5e-3
_TRAINING_WORDS, _READING_WORDS = 512, 4096  # in a batch


@dataclass(frozen=True)
class Elmo:
    """A sentence is each layer's mean over its words: mixing before or after is the same."""

    network: LanguageModel
    context: Context

    @property
    def width(self) -> int:
        return LAYERS * len(self.network.first) * self.context.settings.network.word_width

    @property
    def method(self) -> dict[str, str]:
        return {"Words": "a language model of the training patients' notes, frozen"}

    def bags(self, charts: Charts, rows: Rows) -> ChunkBags:
        return sentence_bags(charts, rows, self.context, self.embed)

    @torch.no_grad()
    def embed(self, texts: list[str]) -> np.ndarray:
        vectors = np.empty((len(texts), self.width), np.float32)
        if not texts:
            return vectors
        sentences = _Sentences(texts, find_device(self.context.settings.device))
        parts = sentences.spelled.split(_READING_WORDS)
        table = torch.cat([self.network.words(part) for part in parts])
        with progress("Reading sentences", len(texts), "sentences") as advance:
            for some in sentences.batches(np.arange(len(texts)), _READING_WORDS):
                states = self.network(table[sentences.words(some)])
                vectors[some] = states[:, 1:-1].mean(dim=1).flatten(1).cpu().numpy()
                advance(len(some))
        return vectors

    def save(self, folder: Path) -> None:
        save_weights(self.network, folder / _WEIGHTS)


class _Sentences:
    """Sentences between a start and an end mark, as numbers into `spelled`."""

    def __init__(self, texts: list[str], device: torch.device) -> None:
        words, self.numbers, self._lengths = number_words([f"<s> {text} </s>" for text in texts])
        self.spelled = spell(words).to(device)
        self._starts = np.cumsum(self._lengths) - self._lengths

    def batches(self, order: np.ndarray, words: int) -> Iterator[np.ndarray]:
        """Equally long sentences, of about so many words in all."""
        order = order[np.argsort(self._lengths[order], kind="stable")]
        for alike in np.split(order, np.flatnonzero(np.diff(self._lengths[order])) + 1):
            size = max(1, words // self._lengths[alike[0]])
            yield from np.array_split(alike, -(-len(alike) // size))

    def words(self, batch: np.ndarray) -> Tensor:
        """`[sentences, length]`."""
        places = self._starts[batch, None] + np.arange(self._lengths[batch[0]])
        return torch.from_numpy(self.numbers[places]).to(self.spelled.device)


def train_elmo(corpus: Corpus, context: Context) -> Elmo:
    settings, device = context.settings.network, find_device(context.settings.device)
    texts = [" ".join(sentence) for sentence in corpus.sentences]
    sentences, network = _Sentences(texts, device), _untrained(context)
    counts = torch.from_numpy(np.bincount(sentences.numbers)).float()
    loss = NeighbourLoss(counts, settings.word_width).to(device)
    weights = [*network.parameters(), *loss.parameters()]
    optimiser = torch.optim.Adam(weights, _LEARNING_RATE, fused=True)
    random = np.random.default_rng(context.settings.seed)
    epochs = settings.word_epochs or corpus.epochs(_ENOUGH_WORDS, 1, 10)
    with progress("Pretraining ELMo", epochs * len(texts), "sentences") as advance:
        for _ in range(epochs):
            batches = list(sentences.batches(random.permutation(len(texts)), _TRAINING_WORDS))
            for batch in random.permutation(len(batches)):
                words = sentences.words(batches[batch])
                distinct, places = words.unique(return_inverse=True)
                states = network(embedding(places, network.words(sentences.spelled[distinct])))
                negatives = loss.chances.multinomial(settings.negative_samples, replacement=True)
                optimiser.zero_grad()
                (loss(states, words, negatives) / _TRAINING_WORDS).backward()
                nn.utils.clip_grad_norm_(weights, 1.0)
                optimiser.step()
                advance(len(words))
    return Elmo(network.eval(), context)


def load_elmo(folder: Path, context: Context) -> Elmo:
    network = _untrained(context)
    load_weights(network, folder / _WEIGHTS)
    return Elmo(network.eval(), context)


def _untrained(context: Context) -> LanguageModel:
    settings = context.settings.network
    network = LanguageModel(settings.word_width, bidirectional=settings.elmo_bidirectional)
    return network.to(find_device(context.settings.device))
