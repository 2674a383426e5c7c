"""The LSTM rows of the notes paper's Table 1: over the series, the notes or both."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from vitalnotes.networks.embeddings import InputDropout, NoteEmbedding
from vitalnotes.networks.timelines import Stays, Timeline
from vitalnotes.settings import NetworkSettings


def notes_so_far(notes: Tensor, since: Timeline, hours: Timeline) -> Tensor:
    """`[notes, width]` to `[hours, 2 * width]`: the mean of those available, and the latest.

    Both are zero until the first note.
    """

    def summarise(padded: Tensor, available: Tensor, now: Tensor) -> Tensor:
        known = torch.searchsorted(available, now, right=True)[..., None]
        after_none, line = pad(padded, (0, 0, 1, 0)), known.expand(-1, -1, padded.shape[2])
        mean = after_none.cumsum(dim=1).gather(1, line) / known.clamp(min=1)
        return torch.cat([mean, after_none.gather(1, line)], dim=2)

    buckets = since.padded(notes), since.available_from(), hours.padded(hours.hour)
    return hours.packed(map(summarise, *buckets))


class HourlyLstm(nn.Module):
    """One LSTM reads each hour's series beside the notes so far.

    A half whose width is None is absent.
    """

    def __init__(
        self, inputs: int | None, encoder_width: int | None, targets: int, settings: NetworkSettings
    ) -> None:
        super().__init__()
        width = settings.width
        self.notes = NoteEmbedding(encoder_width, settings) if encoder_width else None
        read = (inputs or 0) + (2 * width if encoder_width else 0)
        self.lstm = nn.LSTM(read, width, settings.layers, batch_first=True)
        self.hide = InputDropout(settings.input_dropout)
        self.dropout = nn.Dropout(settings.dropout)
        self.head = nn.Linear(width, targets)

    def forward(self, stays: Stays) -> Tensor:
        """The logits `[rows, targets]`."""
        halves = [] if stays.series is None else [self.hide(stays.series, stays.hours)]
        if self.notes and stays.notes:
            notes = self.dropout(self.notes(stays.notes))
            halves.append(notes_so_far(notes, stays.notes.timeline, stays.hours))
        buckets = stays.hours.padded(torch.cat(halves, dim=1))
        states = stays.hours.packed(self.lstm(bucket)[0] for bucket in buckets)
        return self.head(self.dropout(stays.at_rows(states)))
