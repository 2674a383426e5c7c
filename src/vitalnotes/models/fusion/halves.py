"""The exchangeable halves, by their names in `--model`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from torch import nn

from vitalnotes.charts import Charts, Rows
from vitalnotes.models.chunk_bags import ChunkBags
from vitalnotes.models.fusion.elmo import load_elmo, train_elmo
from vitalnotes.models.fusion.encoded import load_encoded, open_encoded
from vitalnotes.models.fusion.sentences import Corpus, training_corpus
from vitalnotes.models.fusion.word_vectors import load_word_vectors, train_word_vectors
from vitalnotes.models.model import Context, Examples
from vitalnotes.networks.cnm import Cnm
from vitalnotes.networks.elmo import ElmoHalf
from vitalnotes.networks.ptsm import Ptsm
from vitalnotes.networks.recurrent import Recurrent
from vitalnotes.settings import NetworkSettings

# A half's layers, from the width of its inputs.
Layers = Callable[[int, NetworkSettings], nn.Module]


class Reader(Protocol):
    """Turns the notes that each row may read into vectors."""

    def bags(self, charts: Charts, rows: Rows) -> ChunkBags: ...

    def save(self, folder: Path) -> None: ...

    @property
    def width(self) -> int: ...

    @property
    def method(self) -> dict[str, str]: ...


class NotesHalf(NamedTuple):
    """`fit` gives None if the training patients' notes leave it nothing to learn."""

    fit: Callable[[Charts, Examples, Context], Reader | None]
    load: Callable[[Path, Context], Reader]
    layers: Layers = Cnm


def _fit_words(
    learn: Callable[[Corpus, Context], Reader], charts: Charts, train: Examples, context: Context
) -> Reader | None:
    corpus = training_corpus(charts, train, context.withheld)
    return learn(corpus, context) if corpus.words else None


SERIES: dict[str, Layers] = {
    "ptsm": Ptsm,
    "lstm": partial(Recurrent, cell=nn.LSTM),
    "bilstm": partial(Recurrent, cell=nn.LSTM, directions=2),
    "gru": partial(Recurrent, cell=nn.GRU),
}
NOTES = {
    "cnm": NotesHalf(lambda charts, train, context: open_encoded(context), load_encoded),
    "word2vec": NotesHalf(
        partial(_fit_words, partial(train_word_vectors, subwords=False)), load_word_vectors
    ),
    "fasttext": NotesHalf(
        partial(_fit_words, partial(train_word_vectors, subwords=True)), load_word_vectors
    ),
    "elmo": NotesHalf(partial(_fit_words, train_elmo), load_elmo, ElmoHalf),
}
