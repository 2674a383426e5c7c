"""A fusion network, with what turns charts into its inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from vitalnotes.charts import Charts, Rows
from vitalnotes.models.fusion.encoded import Encoded
from vitalnotes.models.fusion.halves import NOTES, SERIES, Reader
from vitalnotes.models.model import Context
from vitalnotes.models.network_halves import variables_read
from vitalnotes.models.windows import Scaling
from vitalnotes.networks.fusion import Fusion
from vitalnotes.networks.loop import Batches, run_network
from vitalnotes.networks.weights import load_weights, save_weights
from vitalnotes.text.devices import find_device
from vitalnotes.text.encoder import Encoder

_SHAPE, _WEIGHTS = "fusion.json", "fusion.safetensors"

# A half's arguments for some rows.
Feed = Callable[[np.ndarray], tuple[np.ndarray, ...]]


class Shape(BaseModel, frozen=True):
    """The halves' names. One that the model lacks is empty."""

    series: str
    notes: str
    scaling: Scaling | None
    targets: int
    epochs: int = 0


def series_rows(rows: Rows, context: Context) -> Rows:
    """Where each row's series end. Its notes go on to its own hour."""
    hours = context.settings.network.series_hours
    return rows._replace(hour=rows.hour.clip(max=hours)) if hours else rows


@dataclass
class FusionModel:
    shape: Shape
    reader: Reader | None
    context: Context

    def __post_init__(self) -> None:
        shape, settings = self.shape, self.context.settings.network
        halves: dict[str, nn.Module] = {}
        if shape.scaling:
            halves[shape.series] = SERIES[shape.series](shape.scaling.width, settings)
        if self.reader:
            halves[shape.notes] = NOTES[shape.notes].layers(self.reader.width, settings)
        self.device = find_device(self.context.settings.device)
        self.network = Fusion(halves, shape.targets, settings).to(self.device)

    def batches(self, charts: Charts, rows: Rows, notes: Feed | None) -> Batches:
        feeds = {self.shape.notes: notes} if notes else {}
        rows = series_rows(rows, self.context)
        if self.shape.scaling:
            feeds[self.shape.series] = self.shape.scaling.windows(charts, rows).padded

        def inputs(some: np.ndarray) -> dict[str, list[Tensor]]:
            return {
                half: [torch.from_numpy(array).to(self.device) for array in feed(some)]
                for half, feed in feeds.items()
            }

        return Batches(inputs, rows.hour)

    def logits(self, charts: Charts, rows: Rows) -> np.ndarray:
        notes = self.reader.bags(charts, rows).packed_once if self.reader else None
        return run_network(self.network, self.batches(charts, rows, notes)).double().numpy()

    def note_encoder(self) -> Encoder | None:
        return self.reader.encoder if isinstance(self.reader, Encoded) else None

    def save(self, folder: Path) -> None:
        (folder / _SHAPE).write_text(self.shape.model_dump_json(), encoding="utf-8")
        save_weights(self.network, folder / _WEIGHTS)
        if self.reader:
            self.reader.save(folder)

    @property
    def variables(self) -> frozenset[str]:
        return variables_read(self.shape.scaling, notes=bool(self.reader))

    @property
    def method(self) -> dict[str, str]:
        method = {"Parts": " and ".join(self.network.halves), "Epochs": str(self.shape.epochs)}
        if self.shape.scaling and (hours := self.context.settings.network.series_hours):
            method["Series"] = f"up to hour {hours}"
        return method | (self.reader.method if self.reader else {})


def load_fusion(folder: Path, context: Context) -> FusionModel:
    shape = Shape.model_validate_json((folder / _SHAPE).read_bytes())
    reader = NOTES[shape.notes].load(folder, context) if shape.notes else None
    model = FusionModel(shape, reader, context)
    load_weights(model.network, folder / _WEIGHTS)
    return model
