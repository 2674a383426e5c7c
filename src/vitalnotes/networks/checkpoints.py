"""What lets a killed training go on as if it had never stopped."""

import json
import math
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from vitalnotes.storage.atomic import atomic_file

SECONDS_BETWEEN = 15.0
_MOST_TIME_SAVING = 0.05

Tensors = dict[str, dict[str, Tensor]]  # by part, then by name


@dataclass
class Position:
    """How far a training has come. `shuffler` is the random state at the epoch's start."""

    shuffler: dict[str, Any] = field(default_factory=dict)
    epoch: int = 1
    step: int = 0
    best_loss: float = math.inf
    best_epoch: int = 0


class Checkpoint:
    """One file. It is believed only by a training with the same `seal`."""

    def __init__(self, path: Path, seal: str) -> None:
        self._path, self._seal = path, seal
        self._next = time.monotonic() + SECONDS_BETWEEN

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next

    def save(self, position: Position, tensors: Tensors) -> None:
        started = time.monotonic()
        flat = {
            f"{part}/{name}": tensor.detach().cpu().clone(memory_format=torch.contiguous_format)
            for part, named in tensors.items()
            for name, tensor in named.items()
        }
        with atomic_file(self._path) as partial:
            save_file(flat, partial, {"seal": self._seal, "position": json.dumps(asdict(position))})
        now = time.monotonic()
        self._next = now + max(SECONDS_BETWEEN, (now - started) / _MOST_TIME_SAVING)

    def load(self) -> tuple[Position, Tensors] | None:
        tensors: Tensors = {}
        try:
            with safe_open(self._path, "pt") as file:
                if file.metadata()["seal"] != self._seal:
                    return None
                for key in file.offset_keys():
                    part, name = key.split("/", 1)
                    tensors.setdefault(part, {})[name] = file.get_tensor(key).clone()
                return Position(**json.loads(file.metadata()["position"])), tensors
        except (FileNotFoundError, SafetensorError):
            return None
