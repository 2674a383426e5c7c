"""A fitted network of the notes paper, with what turns charts into its inputs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel

from vitalnotes.charts import Charts, Rows, entries_of
from vitalnotes.models.encoder_use import EncoderUsed
from vitalnotes.models.hourly.notes import NoteKeys, encoded_notes, no_notes, note_keys
from vitalnotes.models.hourly.series import hourly_series, input_width
from vitalnotes.models.model import Context, NoteAttention
from vitalnotes.models.network_halves import variables_read
from vitalnotes.models.windows import Scaling
from vitalnotes.networks.crossmodal import Crossmodal
from vitalnotes.networks.hourly_lstm import HourlyLstm
from vitalnotes.networks.loop import Batches, run_network
from vitalnotes.networks.mixed_batches import MixedBatches
from vitalnotes.networks.timelines import Stays, Timeline, length_buckets
from vitalnotes.networks.weights import load_weights, save_weights
from vitalnotes.text.devices import find_device
from vitalnotes.text.encoder import Encoder

Family = Literal["transformer", "LSTM"]

_SHAPE, _WEIGHTS = "hourly.json", "hourly.safetensors"


class Shape(BaseModel, frozen=True):
    """A half that is None is absent."""

    family: Family
    scaling: Scaling | None
    encoder: EncoderUsed | None
    targets: int
    epochs: int = 0


@dataclass
class HourlyModel:
    """Scores all the rows of a stay in one pass."""

    shape: Shape
    context: Context
    encoder: Encoder | None = None  # A saved model loads it when a note first needs it.

    def __post_init__(self) -> None:
        shape, settings = self.shape, self.context.settings
        build = Crossmodal if shape.family == "transformer" else HourlyLstm
        inputs = input_width(shape.scaling) if shape.scaling else None
        encoder_width = shape.encoder.width if shape.encoder else None
        self.device = find_device(settings.device)
        self.network: Crossmodal | HourlyLstm = build(
            inputs, encoder_width, shape.targets, settings.network
        ).to(self.device)
        self._by_chunk = settings.network.attend_to_chunks and build is Crossmodal

    def note_encoder(self) -> Encoder | None:
        if self.shape.encoder and not self.encoder:
            self.encoder = self.shape.encoder.load(self.context)
        return self.encoder

    def keys(self, charts: Charts, rows: Rows) -> NoteKeys | None:
        """Encode the notes that are available by a stay's last row, and no others."""
        if not self.shape.encoder:
            return None
        last_hours = rows.last_hours(len(charts.stay_ids))
        wanted = np.flatnonzero(charts.notes.hour <= last_hours[charts.notes.stay])
        vectors = no_notes(self.shape.encoder.width)
        if len(wanted) and (encoder := self.note_encoder()):
            vectors = encoded_notes(charts, wanted, encoder, self.context)
        return note_keys(charts, wanted, vectors, by_chunk=self._by_chunk)

    def batches(
        self, charts: Charts, rows: Rows, keys: NoteKeys | None, *, once: bool = False
    ) -> Batches:
        """An item is a stay that has rows. With `once`, a repeated chunk is embedded once."""
        last_hours = rows.last_hours(len(charts.stay_ids))
        stays, counts = np.unique(rows.stay, return_counts=True)
        series = self.shape.scaling and hourly_series(charts, last_hours, self.shape.scaling)

        def integers(array: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(array).to(self.device, torch.int64)

        def inputs(items: np.ndarray) -> Stays:
            some = stays[items]
            scored = rows.hour[entries_of(rows.stay, some)[0]]
            buckets = length_buckets(lengths := integers(last_hours[some]))
            return Stays(
                Timeline.of(lengths, buckets),
                Timeline.of(integers(counts[items]), buckets, integers(scored)),
                series.packed(some).to(self.device).float() if series else None,
                keys.packed(some, buckets, self.device, once=once) if keys else None,
            )

        return MixedBatches(inputs, last_hours[stays], counts)

    def logits(self, charts: Charts, rows: Rows) -> np.ndarray:
        if not len(rows.stay):
            return np.zeros((0, self.shape.targets))
        batches = self.batches(charts, rows, self.keys(charts, rows), once=True)
        return run_network(self.network, batches).double().numpy()

    @torch.no_grad()
    def note_attention(self, charts: Charts, rows: Rows) -> NoteAttention | None:
        if not isinstance(self.network, Crossmodal) or not (keys := self.keys(charts, rows)):
            return None
        stay = self.batches(charts, rows, keys).of(np.arange(1))
        weights = self.network.eval().note_weights(stay).cpu().numpy()
        return NoteAttention(keys.note, keys.start, keys.end, weights)

    def save(self, folder: Path) -> None:
        (folder / _SHAPE).write_text(self.shape.model_dump_json(), encoding="utf-8")
        save_weights(self.network, folder / _WEIGHTS)

    @property
    def variables(self) -> frozenset[str]:
        return variables_read(self.shape.scaling, notes=bool(self.shape.encoder))

    @property
    def method(self) -> dict[str, str]:
        shape = self.shape
        halves = ["the series"] if shape.scaling else []
        if shape.encoder:
            halves.append("chunks of notes" if self._by_chunk else "notes")
        method = {"Parts": f"{shape.family} over {' and '.join(halves)}"}
        method["Epochs"] = str(shape.epochs)
        if shape.encoder:
            method["Encoder"] = shape.encoder.described(self.context)
        return method


def load(folder: Path, context: Context) -> HourlyModel:
    model = HourlyModel(Shape.model_validate_json((folder / _SHAPE).read_bytes()), context)
    load_weights(model.network, folder / _WEIGHTS)
    return model
