"""The cross-modal transformer of the notes paper's section 3, over either half or both."""

from typing import cast

from torch import Tensor, nn

from vitalnotes.networks.attention import Attention
from vitalnotes.networks.embeddings import CausalConvolution, InputDropout, NoteEmbedding
from vitalnotes.networks.ptsm import ACTIVATIONS
from vitalnotes.networks.timelines import Stays, Timeline
from vitalnotes.settings import NetworkSettings


class _Layer(nn.Module):
    """Self-attention, cross-attention and an FNN. Each reads normalised states and adds to them."""

    def __init__(self, settings: NetworkSettings, *, series: bool, notes: bool) -> None:
        super().__init__()
        width = settings.width
        self.over_hours = Attention(width) if series else None
        self.over_notes = Attention(width) if notes else None
        self.fnn = nn.Sequential(
            nn.Linear(width, 2 * width),
            ACTIVATIONS[settings.activation](),
            nn.Linear(2 * width, width),
        )
        # A linear map follows each use, and has the gain and the bias.
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, states: Tensor, stays: Stays, notes: Tensor | None, at: Timeline) -> Tensor:
        """`[hours, width]` to the states `at` either the stays' hours or their rows."""
        states = self.self_attended(states, stays, at)
        if self.over_notes and stays.notes:
            read = self.over_notes(self.norm(states), at, notes, stays.notes.timeline)
            states = states + self.dropout(read)
        return states + self.dropout(self.fnn(self.norm(states)))

    def self_attended(self, states: Tensor, stays: Stays, at: Timeline) -> Tensor:
        own = states if at is stays.hours else stays.at_rows(states)
        if not self.over_hours:
            return own
        hours = self.norm(states)
        queries = hours if at is stays.hours else self.norm(own)
        return own + self.dropout(self.over_hours(queries, at, hours, stays.hours))


class Crossmodal(nn.Module):
    """Queries always come from the hours: without the series, from their positions alone.

    A half whose width is None is absent.
    """

    def __init__(
        self, inputs: int | None, encoder_width: int | None, targets: int, settings: NetworkSettings
    ) -> None:
        super().__init__()
        self.width = width = settings.width
        self.hide = InputDropout(settings.input_dropout)
        self.series = CausalConvolution(inputs, width, settings.kernel_hours) if inputs else None
        self.notes = NoteEmbedding(encoder_width, settings) if encoder_width else None
        self.layers = nn.ModuleList(
            _Layer(settings, series=bool(inputs), notes=bool(encoder_width))
            for _ in range(settings.layers)
        )
        self.dropout = nn.Dropout(settings.dropout)
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.head = nn.Linear(width, targets)

    def forward(self, stays: Stays) -> Tensor:
        """The logits `[rows, targets]`."""
        states, notes = self._before_the_last_layer(stays)
        # The last layer needs queries only at the rows, but with all hours it needs no mask.
        if 2 * len(stays.rows.hour) < len(states):
            states = self.layers[-1](states, stays, notes, stays.rows)
        else:
            states = stays.at_rows(self.layers[-1](states, stays, notes, stays.hours))
        return self.head(self.norm(states))

    def note_weights(self, stay: Stays) -> Tensor:
        """The last layer's cross-attention `[rows, notes]`, for one stay."""
        states, notes = self._before_the_last_layer(stay)
        last = cast(_Layer, self.layers[-1])
        assert last.over_notes
        assert stay.notes
        assert notes is not None
        queries = last.norm(last.self_attended(states, stay, stay.rows))
        return last.over_notes.weights(queries, stay.rows, notes, stay.notes.timeline)

    def _before_the_last_layer(self, stays: Stays) -> tuple[Tensor, Tensor | None]:
        states, notes = stays.hours.positions(self.width), None
        if self.series:
            embedded = self.series(self.hide(stays.series, stays.hours), stays.hours)
            states = states + self.dropout(embedded)
        if self.notes and stays.notes:
            notes = self.dropout(self.notes(stays.notes))
            notes = self.norm(notes + stays.notes.timeline.positions(self.width))
        for layer in list(self.layers)[:-1]:
            states = layer(states, stays, notes, stays.hours)
        return states, notes
