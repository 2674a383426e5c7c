"""The paper's text (its section 5.1.2): a stay's cleaned notes, joined and cut at one length."""

from dataclasses import dataclass

import numpy as np

from vitalnotes.charts import Charts, Rows, moment_keys
from vitalnotes.errors import InputError
from vitalnotes.models.model import Context
from vitalnotes.models.words import notes_in_time
from vitalnotes.progress import progress
from vitalnotes.settings import NetworkSettings
from vitalnotes.text.cleaning import clean
from vitalnotes.text.encoder import Encoder

_MARKS = 2  # [CLS] and [SEP]
_LONGEST = 512


@dataclass(frozen=True)
class Joined:
    """Row `i` reads the first `lengths[i]` of `pieces[i]`, out of the `whole[i]` that it has."""

    pieces: np.ndarray
    lengths: np.ndarray
    whole: np.ndarray

    def padded(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lengths = self.lengths[rows]
        return self.pieces[rows, : lengths.max()], lengths

    @property
    def share_read(self) -> float:
        return float(self.lengths.sum() / max(1, self.whole.sum()))


def sequence_length(encoder: Encoder, settings: NetworkSettings) -> int:
    longest = encoder.longest_chunk + _MARKS
    length = settings.sequence_length or min(_LONGEST, longest)
    if length > longest:
        cause = f"the encoder {encoder.name} reads at most {longest} word pieces, not {length}"
        raise InputError("network.sequence_length", cause, "Lower it")
    return length


def room_for_text(encoder: Encoder, settings: NetworkSettings) -> int:
    return sequence_length(encoder, settings) - _MARKS


def join_notes(charts: Charts, rows: Rows, encoder: Encoder, context: Context) -> Joined:
    notes, room = notes_in_time(charts, rows), room_for_text(encoder, context.settings.network)
    by_stay = np.zeros((len(charts.stay_ids), room), np.int32)
    written = np.zeros(len(charts.stay_ids), np.int64)
    so_far = np.zeros(len(notes.stay) + 1, np.int64)  # in a note's stay, up to that note's end
    with progress("Joining notes", len(notes.stay), "notes") as advance:
        for note, (stay, text) in enumerate(zip(notes.stay, notes.text, strict=True)):
            cleaned = clean(text, context.withheld)
            pieces = encoder.word_pieces([cleaned])[0] if cleaned else []
            place = by_stay[stay, written[stay] : written[stay] + len(pieces)]
            place[:] = pieces[: len(place)]
            so_far[note] = written[stay] = written[stay] + len(pieces)
            advance(1)
    latest = np.searchsorted(moment_keys(notes), moment_keys(rows), "right") - 1
    whole = np.where(latest >= np.searchsorted(notes.stay, rows.stay), so_far[latest], 0)
    return Joined(by_stay[rows.stay], np.minimum(whole, room), whole)
