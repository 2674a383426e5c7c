"""Runs an encoder in the fastest arithmetic that the hardware has and the weights can bear."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from vitalnotes.errors import InputError
from vitalnotes.text import bert, checkpoint

# Well above the 0.99 that is promised: real notes can fare worse than the probe.
_LEAST_FIDELITY = 0.997
# In a narrower encoder, scaling each token costs what int8 saves.
_LEAST_WIDTH_FOR_INT8 = 768
_PROBE_TOKENS = 64
# Larger batches on a processor spend their gain on fetching fresh memory.
_TOKENS_PER_THREAD = 256
_TOKENS_PER_GPU = 16384

Network = Callable[[list[list[int]]], torch.Tensor]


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
    if not (has("avx512_bf16") and torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        return []
    return ["int8"] * bool(has("avx512_vnni") and width >= _LEAST_WIDTH_FOR_INT8) + ["bfloat16"]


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
        self._candidates = (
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
        """The chunks' `[CLS]` vectors, in order, from batches of like length."""
        if self._loaded is None or self._loaded[0] != precision:
            self._loaded = None
            with checkpoint.reading(self._name, "weights"):
                self._loaded = precision, self._load(precision)
        order = sorted(range(len(chunks)), key=lambda chunk: -len(chunks[chunk]))
        on_cpu = self._device.type == "cpu"
        tokens = _TOKENS_PER_THREAD * max(2, torch.get_num_threads()) if on_cpu else _TOKENS_PER_GPU
        batches, done = [], 0
        while done < len(order):
            size = max(1, tokens // (len(chunks[order[done]]) + 2))
            batch = self._marked([chunks[chunk] for chunk in order[done : done + size]])
            batches.append(self._loaded[1](batch).float().cpu())
            done += size
        vectors = torch.cat(batches).numpy()[np.argsort(order)]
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
        if not bert.is_plain_bert(self._config):
            return self._load_with_transformers(getattr(torch, precision))
        weights = bert.read_weights(checkpoint.weight_files(self._folder))
        network = bert.PackedBert(weights, self._config, precision, self._device)
        # Weights of the wrong shape fail here, and are blamed. int8 sets its scales by this call.
        network(self._marked(self._probe() if precision == "int8" else [[]]))
        return network

    def _load_with_transformers(self, dtype: torch.dtype) -> Network:
        from transformers import AutoModel
        from transformers.utils import logging

        logging.disable_progress_bar()
        model, report = AutoModel.from_pretrained(
            self._folder, dtype=dtype, trust_remote_code=False, output_loading_info=True
        )
        if any(not key.startswith("pooler.") for key in report["missing_keys"]):
            raise checkpoint.unusable(self._name, "some of its weights are missing")
        model.to(self._device).eval()

        def network(chunks: list[list[int]]) -> torch.Tensor:
            rows = [torch.tensor(chunk, device=self._device) for chunk in chunks]
            ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1)
            return model(input_ids=ids.clamp(min=0), attention_mask=ids >= 0)[0][:, 0]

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
