"""The sepsis paper's model, and its two halves alone."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from vitalnotes.charts import Charts, Rows
from vitalnotes.errors import InputError
from vitalnotes.models.chunk_bags import ChunkBags, chunk_bags
from vitalnotes.models.model import Context, Examples, ModelKind
from vitalnotes.models.windows import Scaling, fit_scaling
from vitalnotes.networks.cnm import Cnm
from vitalnotes.networks.fusion import Fusion
from vitalnotes.networks.loop import Batches, run_network, train_network
from vitalnotes.networks.ptsm import Ptsm
from vitalnotes.progress import say
from vitalnotes.text.encoder import Encoder, load_encoder
from vitalnotes.text.precision import find_device

_SHAPE, _WEIGHTS = "fusion.json", "fusion.safetensors"


class _EncoderUsed(BaseModel, frozen=True):
    fingerprint: str
    precision: str
    width: int


class _Shape(BaseModel, frozen=True):
    """A half that is None is absent."""

    scaling: Scaling | None
    encoder: _EncoderUsed | None
    targets: int
    epochs: int = 0


@dataclass
class FusionModel:
    """A network with what turns charts into its inputs."""

    shape: _Shape
    context: Context

    def __post_init__(self) -> None:
        settings = self.context.settings.network
        halves: dict[str, nn.Module] = {}
        if self.shape.scaling:
            halves["ptsm"] = Ptsm(self.shape.scaling.width, settings)
        if self.shape.encoder:
            halves["cnm"] = Cnm(self.shape.encoder.width, settings)
        self.device = find_device(self.context.settings.device)
        self.network = Fusion(halves, self.shape.targets, settings).to(self.device)

    @cached_property
    def encoder(self) -> Encoder:
        encoder = _load_encoder(self.context)
        if self.shape.encoder and encoder.fingerprint != self.shape.encoder.fingerprint:
            cause = "it is not the encoder that this model was trained with"
            raise InputError(f"--encoder {encoder.name}", cause, "Name that one, or a copy of it")
        return encoder

    def bags(self, charts: Charts, rows: Rows) -> ChunkBags | None:
        if not self.shape.encoder:
            return None
        if not len(charts.notes.stay):
            none = np.zeros(len(rows.stay), np.int64)
            return ChunkBags(np.zeros((0, self.shape.encoder.width), "f4"), none[:0], none, none)
        tokens = self.context.settings.network.chunk_tokens
        return chunk_bags(charts, rows, self.encoder, self.context.withheld, tokens)

    def batches(self, charts: Charts, rows: Rows, bags: ChunkBags | None) -> Batches:
        readers = {"cnm": bags.packed} if bags else {}
        if self.shape.scaling:
            readers["ptsm"] = self.shape.scaling.windows(charts, rows).padded

        def inputs(some: np.ndarray) -> dict[str, list[Tensor]]:
            return {
                half: [torch.from_numpy(array).to(self.device) for array in read(some)]
                for half, read in readers.items()
            }

        return Batches(inputs, rows.hour)

    def logits(self, charts: Charts, rows: Rows) -> np.ndarray:
        batches = self.batches(charts, rows, self.bags(charts, rows))
        return run_network(self.network, batches).double().numpy()

    def save(self, folder: Path) -> None:
        (folder / _SHAPE).write_text(self.shape.model_dump_json(), encoding="utf-8")
        save_file(self.network.state_dict(), folder / _WEIGHTS)

    @property
    def variables(self) -> frozenset[str]:
        names = {c.variable for c in self.shape.scaling.columns} if self.shape.scaling else set()
        return frozenset(names | {"notes"} if self.shape.encoder else names)

    @property
    def method(self) -> dict[str, str]:
        method = {"Parts": " and ".join(self.network.halves), "Epochs": str(self.shape.epochs)}
        if used := self.shape.encoder:
            name = Path(self.context.settings.encoder).name
            method["Encoder"] = f"{name}, frozen, {used.precision}, hash {used.fingerprint}"
        return method


def _load_encoder(context: Context) -> Encoder:
    settings = context.settings
    return load_encoder(settings.encoder, device=settings.device, cache=context.cache)


def _load(folder: Path, context: Context) -> FusionModel:
    model = FusionModel(_Shape.model_validate_json((folder / _SHAPE).read_bytes()), context)
    model.network.load_state_dict(load_file(folder / _WEIGHTS))
    return model


def _shape(charts: Charts, train: Examples, context: Context, series: bool, notes: bool) -> _Shape:
    """A half that the training patients give nothing to read is left out."""
    scaling = used = None
    if series:
        as_benchmark = context.settings.variables == "benchmark"
        scaling = fit_scaling(charts, train, as_benchmark=as_benchmark)
        scaling = scaling if scaling.columns else None
    if notes and np.isin(charts.notes.stay, train.rows.stay).any():
        encoder = _load_encoder(context)
        used = _EncoderUsed(
            fingerprint=encoder.fingerprint, precision=encoder.precision, width=encoder.width
        )
    if not (scaling or used):
        cause = "the training patients have nothing that this model reads"
        raise InputError(f"--model {context.settings.model}", cause, "Choose another model")
    if notes and not used:
        say("The training patients have no notes, so only the series half is trained.")
    return _Shape(scaling=scaling, encoder=used, targets=train.labels.shape[1])


def _fit(
    charts: Charts,
    train: Examples,
    validation: Examples,
    context: Context,
    *,
    series: bool,
    notes: bool,
) -> FusionModel:
    settings = context.settings
    shape = _shape(charts, train, context, series, notes)
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        model = FusionModel(shape, context)
        bags = [model.bags(charts, examples.rows) for examples in (train, validation)]
        if bags[0] and len(bags[0].chunks):
            centre, spread = map(torch.from_numpy, bags[0].scaling())
            scaling = {"halves.cnm.centre": centre, "halves.cnm.spread": spread}
            model.network.load_state_dict(scaling, strict=False)
        fitted, judged = (
            (model.batches(charts, examples.rows, own), torch.tensor(examples.labels).float())
            for examples, own in zip((train, validation), bags, strict=True)
        )
        epochs = train_network(model.network, fitted, judged, settings.network, settings.seed)
    model.shape = shape.model_copy(update={"epochs": epochs})
    return model


PTSM_CNM = ModelKind(hourly=False, fit=partial(_fit, series=True, notes=True), load=_load)
PTSM = ModelKind(hourly=False, fit=partial(_fit, series=True, notes=False), load=_load)
CNM = ModelKind(hourly=False, fit=partial(_fit, series=False, notes=True), load=_load)
