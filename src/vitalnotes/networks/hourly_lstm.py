"""The LSTM rows of the notes paper's Table 1: over the series, the notes or both."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from vitalnotes.networks.embeddings import NoteEmbedding
from vitalnotes.networks.timelines import Stays, Timeline
from vitalnotes.settings import NetworkSettings


def notes_so_far(notes: Tensor, since: Timeline, hours: Timeline) -> Tensor:
    """`[notes, width]` to `[hours, 2 * width]`: the mean of those available, and the latest.

    Both are zero until the first note.
    """
    known = torch.searchsorted(since.available_from(), hours.padded(hours.hour), right=True)
    known = hours.packed(known)
    after_none = pad(since.padded(notes), (0, 0, 1, 0))
    counts = torch.arange(since.longest + 1, device=notes.device).clamp(min=1)[:, None]
    summaries = torch.cat([after_none.cumsum(dim=1) / counts, after_none], dim=2)
    return summaries.flatten(0, 1).index_select(0, hours.stay * (since.longest + 1) + known)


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
        self.dropout = nn.Dropout(settings.dropout)
        self.head = nn.Linear(width, targets)

    def forward(self, stays: Stays) -> Tensor:
        """The logits `[rows, targets]`."""
        halves = [] if stays.series is None else [stays.series]
        if self.notes and stays.notes:
            notes = self.dropout(self.notes(stays.notes))
            halves.append(notes_so_far(notes, stays.notes.timeline, stays.hours))
        states, _ = self.lstm(stays.hours.padded(torch.cat(halves, dim=1)))
        return self.head(self.dropout(stays.at_rows(stays.hours.packed(states))))
