"""An encoder's attention among words: its heads, and their rollout (Abnar and Zuidema, 2020)."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
import torch

from vitalnotes.text import bert, checkpoint
from vitalnotes.text.encoder import Encoder

_PIECES_AT_ONCE = 512

# From equally long chunks to each layer's attention, `[chunks, heads, pieces, pieces]`.
_Pass = Callable[[list[list[int]]], Sequence[torch.Tensor]]


def rollout(attention: np.ndarray) -> np.ndarray:
    """`[layers, heads, pieces, pieces]` to the share of each piece in the last layer's `[CLS]`.

    A layer passes on half of each piece unchanged, and mixes the rest by its heads' mean.
    """
    share = np.eye(attention.shape[-1])[0]
    for layer in attention.mean(axis=1)[::-1]:
        share = (share + share @ layer) / 2
    return share


def by_word(attention: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """`[layers, heads, words + 2, words + 2]`, for words of these `sizes` between the two marks.

    Attention to a word is the sum over its pieces, and attention from it their mean.
    """
    joins = np.eye(len(sizes) + 2, dtype=attention.dtype).repeat([1, *sizes, 1], axis=0)
    return (joins / joins.sum(axis=0).clip(min=1)).T @ attention @ joins


class AttentionReader:
    """Runs an encoder in float32 on the processor, and keeps its attention.

    Its answers come in any order, each after the place of its question.
    """

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, config = encoder, checkpoint.read_config(encoder.folder)
        self._layers = (_own_pass if bert.is_plain_bert(config) else _transformers_pass)(encoder)
        [(_, of_nothing)] = self._attention([[]])
        self.head_count: int = of_nothing.shape[0] * of_nothing.shape[1]

    def rollouts(self, chunks: Sequence[Sequence[int]]) -> Iterator[tuple[int, np.ndarray]]:
        """`[pieces]` for each run of word pieces."""
        return ((place, rollout(attention)[1:-1]) for place, attention in self._attention(chunks))

    def heads(self, sentences: Sequence[Sequence[str]]) -> Iterator[tuple[int, np.ndarray]]:
        """`by_word` for each sentence's words. Pieces that do not fit get none."""
        longest = self._encoder.longest_chunk
        pieces = [self._encoder.word_pieces(words) for words in sentences]
        chunks = [list(chain.from_iterable(own))[:longest] for own in pieces]
        for place, attention in self._attention(chunks):
            ends = np.cumsum([0, *map(len, pieces[place])]).clip(max=longest)
            yield place, by_word(attention, np.diff(ends).tolist())

    def _attention(self, chunks: Sequence[Sequence[int]]) -> Iterator[tuple[int, np.ndarray]]:
        (first, last), by_length = self._encoder.marks, defaultdict(list)
        for place, pieces in enumerate(chunks):
            by_length[len(pieces) + 2].append((place, [first, *pieces, last]))
        for length, alike in by_length.items():
            step = max(1, _PIECES_AT_ONCE // length)
            for start in range(0, len(alike), step):
                places, batch = zip(*alike[start : start + step], strict=True)
                with torch.inference_mode():
                    layers = self._layers(list(batch))
                yield from zip(places, torch.stack(list(layers), dim=1).numpy(), strict=True)


def _own_pass(encoder: Encoder) -> _Pass:
    """Importing Transformers would take longer than all the rest."""
    found: list[torch.Tensor] = []

    def softmax(scores: torch.Tensor) -> torch.Tensor:
        found.append(scores.softmax(dim=-1))
        return found[-1]

    config, device = checkpoint.read_config(encoder.folder), torch.device("cpu")
    with checkpoint.reading(encoder.name, "weights"):
        weights = bert.read_weights(checkpoint.weight_files(encoder.folder))
        network = bert.PackedBert(weights, config, torch.float32, device, softmax=softmax)

    def layers(chunks: list[list[int]]) -> list[torch.Tensor]:
        found.clear()
        network(chunks)
        return found

    return layers


def _transformers_pass(encoder: Encoder) -> _Pass:
    network = checkpoint.read_network(encoder.name, encoder.folder, torch.float32).eval()
    network.set_attn_implementation("eager")
    return lambda chunks: network(torch.tensor(chunks), output_attentions=True).attentions
