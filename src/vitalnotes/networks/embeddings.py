"""The convolutions that bring hours and notes into one space (the notes paper, section 3)."""

import torch
from torch import Tensor, nn

from vitalnotes.networks.cnm import Cnm
from vitalnotes.networks.timelines import NoteInputs, Timeline
from vitalnotes.settings import NetworkSettings


def scaled_time(hours: Tensor) -> Tensor:
    """0 at one day. The logarithm keeps a stay of a year near the range that training saw."""
    return (hours / 24).log()


class InputDropout(nn.Module):
    """Hides some inputs for a whole stay, so that its steady values cannot give it away.

    Dropout by the hour would not: the next hour shows the same values. The last input is spared,
    since that is where the time stands.
    """

    def __init__(self, share: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(share)

    def forward(self, series: Tensor, hours: Timeline) -> Tensor:
        """`[hours, inputs]` to the same."""
        if not (self.training and self.dropout.p):
            return series
        kept = self.dropout(series.new_ones(int(hours.stay[-1]) + 1, series.shape[1]))
        kept[:, -1] = 1
        return series * kept.index_select(0, hours.stay)


class CausalConvolution(nn.Module):
    """Hour h is a linear map of the `span` hours up to h, with zeros before the stay's first."""

    def __init__(self, inputs: int, width: int, span: int) -> None:
        super().__init__()
        self.now = nn.Linear(inputs, width)
        self.earlier = nn.ModuleList(nn.Linear(inputs, width, bias=False) for _ in range(span - 1))

    def forward(self, series: Tensor, hours: Timeline) -> Tensor:
        """`[hours, inputs]` to `[hours, width]`."""
        embedded: Tensor = self.now(series)
        for lag, tap in enumerate(self.earlier, 1):
            embedded = embedded + tap(series).roll(lag, 0) * (hours.place >= lag)[:, None]
        return embedded


class MeanOfChunks(nn.Module):
    """The paper's note: the mean of its chunks' vectors (appendix C.1), here standardised."""

    def __init__(self, encoder_width: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(encoder_width))
        self.spread = nn.Buffer(torch.ones(encoder_width))

    def forward(self, vectors: Tensor, counts: Tensor, lines: Tensor | None = None) -> Tensor:
        """`[chunks, encoder width]` and `[notes]` to `[notes, encoder width]`."""
        vectors = vectors if lines is None else vectors.index_select(0, lines)
        sums = vectors.new_zeros(len(counts), vectors.shape[1])
        sums.index_add_(0, torch.repeat_interleave(counts), vectors)
        return (sums / counts[:, None] - self.centre) / self.spread


class NoteEmbedding(nn.Module):
    """A note's pooled chunks, with its time as the last feature, through a convolution of size 1.

    A mean drowns one sentence in a long note, so by default the pooling is learnt.
    """

    def __init__(self, encoder_width: int, settings: NetworkSettings) -> None:
        super().__init__()
        learnt = settings.note_pooling == "learnt"
        self.pooling = Cnm(encoder_width, settings) if learnt else MeanOfChunks(encoder_width)
        self.linear = nn.Linear((settings.width if learnt else encoder_width) + 1, settings.width)

    def forward(self, notes: NoteInputs) -> Tensor:
        """`[notes, width]`."""
        pooled = self.pooling(notes.vectors, notes.chunks, notes.lines)
        return self.linear(torch.cat([pooled, scaled_time(notes.timeline.hour)[:, None]], dim=1))
