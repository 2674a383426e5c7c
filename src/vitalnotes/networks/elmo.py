"""ELMo (Peters et al., 2018), small enough to pretrain on one hospital's notes."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vitalnotes.networks.cnm import Cnm
from vitalnotes.settings import NetworkSettings

LAYERS = 3  # the characters' layer, and two of LSTMs

_LONGEST_WORD = 22  # in bytes
_WORD_START, _WORD_END, _PADDING = 256, 257, 258
_CHARACTER_WIDTH = 16
_FILTERS = {1: 16, 2: 16, 3: 32, 4: 32, 5: 32}  # how many span each number of characters


def spell(words: Sequence[str]) -> Tensor:
    """`[words, places]`: UTF-8 bytes between two marks. The places are the same in any batch."""
    spelled = np.full((len(words), _LONGEST_WORD + 2), _PADDING)
    for row, word in zip(spelled, words, strict=True):
        letters = word.encode()[:_LONGEST_WORD]
        row[: len(letters) + 2] = _WORD_START, *letters, _WORD_END
    return torch.from_numpy(spelled)


class Highway(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, 2 * width)

    def forward(self, inputs: Tensor) -> Tensor:
        change, gate = self.linear(inputs).chunk(2, dim=-1)
        return torch.lerp(inputs, change.relu(), gate.sigmoid())


class CharacterCnn(nn.Module):
    """Convolutions over a word's characters, their maxima, two highways and a projection."""

    def __init__(self, width: int) -> None:
        super().__init__()
        filters = sum(_FILTERS.values())
        self.characters = nn.Embedding(_PADDING + 1, _CHARACTER_WIDTH, padding_idx=_PADDING)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(_CHARACTER_WIDTH, count, span) for span, count in _FILTERS.items()
        )
        self.output = nn.Sequential(Highway(filters), Highway(filters), nn.Linear(filters, width))

    def forward(self, spelled: Tensor) -> Tensor:
        """`[words, places]` to `[words, width]`."""
        characters = self.characters(spelled).transpose(1, 2)
        found = [convolution(characters).max(dim=2).values for convolution in self.convolutions]
        return self.output(torch.cat(found, dim=1).relu())


class LanguageModel(nn.Module):
    """Two LSTM layers in each direction. The directions share only the words' vectors."""

    def __init__(self, width: int, *, bidirectional: bool) -> None:
        super().__init__()
        self.words = CharacterCnn(width)
        self.first, self.second = (
            nn.ModuleList(nn.LSTM(width, width, batch_first=True) for _ in range(1 + bidirectional))
            for _ in range(2)
        )

    def forward(self, words: Tensor) -> Tensor:
        """`[sentences, length, width]` to `[sentences, length, layers, directions, width]`.

        The words' vectors come from `self.words`. Sentences are equally long, so none is padded.
        """
        directions = []
        for backward, (first, second) in enumerate(zip(self.first, self.second, strict=True)):
            inputs = words.flip(1) if backward else words
            lower = first(inputs)[0]
            layers = torch.stack([inputs, lower, lower + second(lower)[0]], dim=2)
            directions.append(layers.flip(1) if backward else layers)
        return torch.stack(directions, dim=3)


class NeighbourLoss(nn.Module):
    """Each direction foretells its next word, through one sampled softmax (Jean et al., 2015)."""

    def __init__(self, counts: Tensor, width: int) -> None:
        super().__init__()
        self.chances = nn.Buffer(counts**0.75 / (counts**0.75).sum())
        self.words = nn.Embedding(len(counts), width)
        nn.init.normal_(self.words.weight, std=width**-0.5)
        self.bias = nn.Parameter((counts / counts.sum()).log())

    def forward(self, states: Tensor, words: Tensor, negatives: Tensor) -> Tensor:
        """The summed loss of a `LanguageModel`'s states on the words `[sentences, length]`."""
        top = states[:, :, -1]
        pairs = [(top[:, :-1, 0], words[:, 1:])]
        if top.shape[2] == 2:
            pairs.append((top[:, 1:, 1], words[:, :-1]))
        guesses, truth = (torch.cat(side).flatten(0, 1) for side in zip(*pairs, strict=True))
        bias = self.bias - self.chances.log()
        right = (guesses * self.words(truth)).sum(dim=1) + bias[truth]
        wrong = functional.linear(guesses, self.words(negatives), bias[negatives])
        wrong = wrong.masked_fill(truth[:, None] == negatives, -torch.inf)
        return -torch.cat([right[:, None], wrong], dim=1).log_softmax(dim=1)[:, 0].sum()


class ElmoHalf(Cnm):
    """The task's own mix of the frozen layers (their equation 1), read as `Cnm` reads a chunk."""

    def __init__(self, all_layers_width: int, settings: NetworkSettings) -> None:
        super().__init__(all_layers_width // LAYERS, settings)
        self.centre = nn.Buffer(torch.zeros(all_layers_width))
        self.spread = nn.Buffer(torch.ones(all_layers_width))
        self.chunk.insert(0, LayerMix())


class LayerMix(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(LAYERS))
        self.gamma = nn.Parameter(torch.ones(()))

    def forward(self, layers: Tensor) -> Tensor:
        """`[chunks, layers * width]` to `[chunks, width]`."""
        shares = self.gamma * self.weights.softmax(dim=0)
        return (layers.unflatten(1, (LAYERS, -1)) * shares[:, None]).sum(dim=1)
