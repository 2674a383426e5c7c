"""Runs an encoder in the fastest arithmetic that the hardware has and the weights can bear."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from importlib.resources import files
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from vitalnotes.errors import InputError
from vitalnotes.text import bert, checkpoint
from vitalnotes.text.streams import Network, run_batches

# Well above the 0.99 that is promised: int8 is fitted to the probe, and real notes fare worse.
_LEAST_FIDELITY = 0.996
# A narrower encoder is quick enough, and seldom repays the compiling of the int8 kernels.
_LEAST_WIDTH_FOR_INT8 = 768
_PROBE_TOKENS = 64
# It is not installed on macOS.
_HAS_NUMBA = find_spec("numba") is not None
PRECISION_VARIABLE = "VITALNOTES_PRECISION"


def fidelity(vectors: NDArray[np.float32], exact: NDArray[np.float32]) -> float:
    """The mean cosine to the exact vectors, once their mean is taken from both.

    All `[CLS]` vectors point much the same way, so a plain cosine hides damage.
    """
    centre = exact.mean(axis=0)
    pair = torch.from_numpy(vectors - centre), torch.from_numpy(exact - centre)
    return float(torch.cosine_similarity(*pair).mean())


def fast_precisions(device: torch.device, width: int) -> list[str]:
    """What the device has instructions for, fastest first. Emulation is slower than float32."""
    if device.type != "cpu":
        return ["float16"]
    has = torch.cpu.get_capabilities().get
    halves = has("avx512_bf16") and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    floats = ["bfloat16"] if halves else []
    if (has("avx512_vnni") or has("avx_vnni")) and width >= _LEAST_WIDTH_FOR_INT8 and _HAS_NUMBA:
        return ["int8+bfloat16" if halves else "int8+float32", *floats]
    return floats


def _allowed(precisions: list[str]) -> list[str]:
    """Those no faster than the one that the user names."""
    choices = [*precisions, "float32"]
    named = os.environ.get(PRECISION_VARIABLE) or choices[0]
    if named not in choices:
        cause = f"this encoder has no precision '{named}' on this device"
        raise InputError(PRECISION_VARIABLE, cause, f"Unset it, or choose: {', '.join(choices)}")
    return precisions[choices.index(named) :]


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
        # Transformers' own kernels in low precision give a vector that depends on its batch.
        tuned = bert.is_plain_bert(config) or self._device.type != "cpu"
        self._candidates = _allowed(
            fast_precisions(self._device, config.get("hidden_size", 0)) if tuned else []
        )
        self.hardware = [self._device.type, str(torch.__version__), *self._candidates]

    def fastest_faithful(self) -> str:
        """The first precision whose vectors of the probe stay close to those of float32."""
        if self._candidates:
            probe = self._probe()
            exact = self.encode(probe, "float32")
            for precision in self._candidates:
                if fidelity(self.encode(probe, precision), exact) >= _LEAST_FIDELITY:
                    return precision
        return "float32"

    @torch.inference_mode()
    def encode(self, chunks: Sequence[Sequence[int]], precision: str) -> NDArray[np.float32]:
        """The chunks' `[CLS]` vectors, in order."""
        if self._loaded is None or self._loaded[0] != precision:
            self._loaded = None
            with checkpoint.reading(self._name, "weights"):
                self._loaded = precision, self._load(precision)
        vectors = run_batches(self._loaded[1], self._marked(chunks), self._device).numpy()
        if precision == "float32" and not np.isfinite(vectors).all():
            raise checkpoint.unusable(self._name, "its weights give vectors that are not finite")
        return vectors

    def _probe(self) -> list[list[int]]:
        """Chunks of invented notes, raw and cleaned, so that no patient's text decides."""
        notes = files("vitalnotes.text").joinpath("probe.txt").read_text("utf-8").splitlines()
        longest = min(_PROBE_TOKENS, self._config["max_position_embeddings"] - 4)
        return [pieces[:longest] for pieces in self._pieces(notes)]

    def _marked(self, chunks: Sequence[Sequence[int]]) -> list[list[int]]:
        return [[self._marks[0], *chunk, self._marks[1]] for chunk in chunks]

    def _load(self, precision: str) -> Network:
        int8, dtype = "int8" in precision, getattr(torch, precision.removeprefix("int8+"))
        if not bert.is_plain_bert(self._config):
            return self._load_with_transformers(dtype)
        weights = bert.read_weights(checkpoint.weight_files(self._folder))
        build = partial(bert.PackedBert, weights, self._config, dtype, self._device)
        # Weights of the wrong shape fail here, and are blamed.
        floats, probe = build(int8=False), self._marked(self._probe() if int8 else [[]])
        expected = floats(probe)
        if not int8:
            return floats
        # The first call sets the scales. [CLS] and [SEP] round alike in every chunk, which shifts
        # all vectors one way: an error that no mean over a note's chunks would lessen.
        network = build(int8=True)
        shift = torch.from_numpy((network(probe) - expected).numpy().mean(axis=0))
        return lambda chunks: network(chunks) - shift

    def _load_with_transformers(self, dtype: torch.dtype) -> Network:
        model = checkpoint.read_network(self._name, self._folder, dtype).to(self._device).eval()

        def padded(chunks: list[list[int]]) -> torch.Tensor:
            rows = [torch.tensor(chunk, device=self._device) for chunk in chunks]
            ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1)
            return model(input_ids=ids.clamp(min=0), attention_mask=ids >= 0)[0][:, 0]

        def network(chunks: list[list[int]]) -> torch.Tensor:
            # No chunk is padded to more than twice its length.
            groups = groupby(chunks, lambda chunk: len(chunk).bit_length())
            return torch.cat([padded(list(group)) for _, group in groups])

        return network


def find_device(name: str) -> torch.device:
    present = ["cpu", *(["mps"] if torch.backends.mps.is_available() else [])]
    if gpus := torch.cuda.device_count():
        present += ["cuda", *(f"cuda:{gpu}" for gpu in range(gpus))]
    if name == "auto":
        return torch.device("cuda" if gpus else "cpu")
    if name not in present:
        mend = f"Choose one of: auto, {', '.join(present)}"
        raise InputError("--device", f"this machine has no '{name}'", mend)
    return torch.device(name)
