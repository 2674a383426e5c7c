"""Runs an encoder in the fastest precision that its weights can bear."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from vitalnotes.errors import InputError
from vitalnotes.text import bert, checkpoint
from vitalnotes.text.devices import find_device
from vitalnotes.text.precision import PRECISION_VARIABLE, fidelity, precisions_to_try
from vitalnotes.text.streams import Network, run_batches

# 0.99 is promised, and real notes have fared up to 0.001 worse than those of the check.
_LEAST_FIDELITY = 0.992
# Invented notes, so that no patient's text decides, and the word pieces read of each. Integer
# products are fitted to the probe, so other notes must check them.
_PROBE, _CHECK = ("probe.txt", 64), ("check.txt", 126)


class Engine:
    """One encoder on one device. It holds the network of the precision last used."""

    def __init__(
        self,
        name: str,
        folder: Path,
        config: dict[str, Any],
        device: str,
        pieces: Callable[[Sequence[str]], list[list[int]]],
        marks: tuple[int, int],
    ) -> None:
        self._name, self._folder, self._config = name, folder, config
        self._pieces, self._marks, self._device = pieces, marks, find_device(device)
        self._loaded: tuple[str, Network] | None = None
        self._lock = Lock()
        self._candidates = precisions_to_try(self._device, config)
        self.hardware = [self._device.type, str(torch.__version__), *self._candidates]

    def fastest_faithful(self) -> str:
        """The first precision whose vectors of the check stay close to those of float32."""
        if self._candidates:
            check = self._invented(*_CHECK)
            exact = self.encode(check, "float32")
            for precision in self._candidates:
                if fidelity(self._run(check, precision), exact) >= _LEAST_FIDELITY:
                    return precision
        return "float32"

    def encode(self, chunks: Sequence[Sequence[int]], precision: str) -> NDArray[np.float32]:
        """The chunks' `[CLS]` vectors, in order."""
        vectors = self._run(chunks, precision)
        if np.isfinite(vectors).all():
            return vectors
        if precision == "float32":
            raise checkpoint.unusable(self._name, "its weights give vectors that are not finite")
        cause = f"a note's vector is not finite in {precision}"
        raise InputError(f"--encoder {self._name}", cause, f"Set {PRECISION_VARIABLE}=float32")

    @torch.inference_mode()
    def _run(self, chunks: Sequence[Sequence[int]], precision: str) -> NDArray[np.float32]:
        # Callers take turns: each uses every core, and changes PyTorch's number of threads.
        with self._lock:
            if self._loaded is None or self._loaded[0] != precision:
                self._loaded = None
                with checkpoint.reading(self._name, "weights"):
                    self._loaded = precision, self._load(precision)
            return run_batches(self._loaded[1], self._marked(chunks), self._device).numpy()

    def _invented(self, file: str, most_pieces: int) -> list[list[int]]:
        notes = files("vitalnotes.text").joinpath(file).read_text("utf-8").splitlines()
        longest = min(most_pieces, checkpoint.longest_chunk(self._config))
        return [pieces[:longest] for pieces in self._pieces(notes)]

    def _marked(self, chunks: Sequence[Sequence[int]]) -> list[list[int]]:
        return [[self._marks[0], *chunk, self._marks[1]] for chunk in chunks]

    def _load(self, precision: str) -> Network:
        integers, _, floats = precision.rpartition("+")
        dtype = getattr(torch, floats)
        if not bert.is_plain_bert(self._config):
            return self._load_with_transformers(dtype)
        weights = bert.read_weights(checkpoint.weight_files(self._folder))
        build = partial(bert.PackedBert, weights, self._config, dtype, self._device)
        # Weights of the wrong shape fail here, and are blamed.
        plain, probe = build(), self._marked(self._invented(*_PROBE) if integers else [[]])
        expected = plain(probe)
        if not integers:
            return plain
        # The first call sets the scales. [CLS] and [SEP] round alike in every chunk, which shifts
        # all vectors one way: an error that no mean over a note's chunks would lessen.
        network = build(integers=integers)
        shift = torch.from_numpy((network(probe) - expected).numpy().mean(axis=0))
        return lambda chunks: network(chunks) - shift

    def _load_with_transformers(self, dtype: torch.dtype) -> Network:
        model = checkpoint.read_network(self._name, self._folder, dtype).to(self._device).eval()

        def network(chunks: list[list[int]]) -> torch.Tensor:
            # Nothing is padded: a convolution, as in ConvBERT, would read past the mask.
            alike = (list(group) for _, group in groupby(chunks, len))
            batches = (torch.tensor(group, device=self._device) for group in alike)
            found = (model(input_ids=ids, attention_mask=torch.ones_like(ids)) for ids in batches)
            return torch.cat([output[0][:, 0] for output in found])

        return network
