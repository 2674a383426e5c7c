"""An encoder's attention among words: its heads, and their rollout (Abnar and Zuidema, 2020)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch

from vitalnotes.text import checkpoint
from vitalnotes.text.encoder import Encoder
from vitalnotes.text.tuning import TunableEncoder

_PIECES_AT_ONCE = 512


class Attended(NamedTuple):
    """Of one chunk. Its `[CLS]` and `[SEP]` are the first and last of the heads' words."""

    rollout: np.ndarray  # [words], where 1 is the chunk's average word
    heads: np.ndarray  # [layers, heads, words + 2, words + 2], from each query to each key


def rollout(attention: np.ndarray) -> np.ndarray:
    """`[layers, heads, pieces, pieces]` to the share of each piece in the last layer's `[CLS]`.

    A layer passes on half of each piece unchanged, and mixes the rest by its heads' mean.
    """
    share = np.eye(attention.shape[-1])[0]
    for layer in attention.mean(axis=1)[::-1]:
        share = (share + share @ layer) / 2
    return share


def by_word(attention: np.ndarray, sizes: Sequence[int]) -> Attended:
    """Join the pieces of words that have these `sizes`, between `[CLS]` and `[SEP]`.

    Attention to a word is the sum over its pieces, and attention from it their mean. Rollout is
    scaled by the chunk's words, so that long and short chunks compare (notes paper, appendix C.1).
    """
    joins = np.eye(len(sizes) + 2, dtype=attention.dtype).repeat([1, *sizes, 1], axis=0)
    words = (rollout(attention) @ joins)[1:-1]
    heads = (joins / joins.sum(axis=0).clip(min=1)).T @ attention @ joins
    return Attended(words * len(words) / (words.sum() or 1), heads)


class AttentionReader:
    """Runs an encoder in float32 on the processor, and keeps its attention."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._network = TunableEncoder(encoder).model.eval()
        self._network.set_attn_implementation("eager")
        config = self._network.config
        self._cls, self._sep = (
            checkpoint.read_tokenizer(encoder.folder, config.model_type).encode("").ids
        )
        self.heads: int = config.num_hidden_layers * config.num_attention_heads  # in all layers
        self.longest_chunk = encoder.longest_chunk

    def sizes(self, words: Sequence[str]) -> list[int]:
        """How many pieces each word has."""
        return [len(pieces) for pieces in self._pieces(words)]

    def read(self, chunks: Sequence[Sequence[str]]) -> Iterator[tuple[int, Attended]]:
        """Each chunk's place and attention, in any order. Pieces that do not fit get none."""
        by_length = defaultdict(list)
        for place, words in enumerate(chunks):
            pieces = self._pieces(words)
            ends = np.cumsum([0, *map(len, pieces)]).clip(max=self.longest_chunk)
            ids = [self._cls, *list(chain.from_iterable(pieces))[: ends[-1]], self._sep]
            by_length[len(ids)].append((place, np.diff(ends).tolist(), ids))
        for length, alike in by_length.items():
            step = max(1, _PIECES_AT_ONCE // length)
            for start in range(0, len(alike), step):
                places, sizes, batch = zip(*alike[start : start + step], strict=True)
                with torch.inference_mode():
                    layers = self._network(torch.tensor(batch), output_attentions=True).attentions
                attention = torch.stack(layers, dim=1).numpy()
                yield from zip(places, map(by_word, attention, sizes), strict=True)

    def _pieces(self, words: Sequence[str]) -> list[list[int]]:
        return self._encoder.pieces([f" {word}" for word in words])
