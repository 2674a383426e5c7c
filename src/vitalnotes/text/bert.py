"""BERT's forward pass, for `[CLS]` alone, on chunks packed end to end with no padding."""

from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from vitalnotes.text.products import FEWEST_ROWS, Int8Linear, Step, float_linear


def is_plain_bert(config: dict[str, Any]) -> bool:
    """Whether `PackedBert` computes what this configuration describes."""
    return (
        config["model_type"] == "bert"
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


def read_weights(files: list[Path]) -> dict[str, Tensor]:
    """A checkpoint's tensors under today's names. No code in the files is run."""
    weights = {}
    for file in files:
        safe = file.suffix == ".safetensors"
        tensors = load_file(file) if safe else torch.load(file, "cpu", weights_only=True)
        for name, tensor in tensors.items():
            current = name.replace(".gamma", ".weight").replace(".beta", ".bias")
            weights[current.removeprefix("bert.")] = tensor
    return weights


@dataclass(frozen=True)
class _Layer:
    query_key_value: Step
    mix: Step
    mix_norm: Step
    expand: Step
    shrink: Step
    shrink_norm: Step


class PackedBert:
    """Products are computed in `precision`. What flows between layers stays in float32.

    `int8` is for the two products that widen a layer's state, and the rest is then in bfloat16.
    """

    def __init__(
        self,
        weights: dict[str, Tensor],
        config: dict[str, Any],
        precision: str,
        device: torch.device,
    ) -> None:
        dtype = torch.bfloat16 if precision == "int8" else getattr(torch, precision)

        def tensor(name: str) -> Tensor:
            return weights[name].to(device, torch.float32)

        def joined(names: tuple[str, ...], part: str) -> Tensor:
            tensors = [weights[f"{name}.{part}"].to(device, dtype) for name in names]
            return torch.cat(tensors) if len(tensors) > 1 else tensors[0]

        def linear(*names: str) -> Step:
            return float_linear(joined(names, "weight"), joined(names, "bias"))

        def wide_linear(*names: str) -> Step:
            make = Int8Linear if precision == "int8" else float_linear
            return make(joined(names, "weight"), joined(names, "bias"))

        def norm(name: str) -> Step:
            return partial(
                functional.layer_norm,
                normalized_shape=[config["hidden_size"]],
                weight=tensor(f"{name}.LayerNorm.weight"),
                bias=tensor(f"{name}.LayerNorm.bias"),
                eps=config.get("layer_norm_eps", 1e-12),
            )

        self._heads = config["num_attention_heads"]
        self._words = tensor("embeddings.word_embeddings.weight")
        self._positions = (
            tensor("embeddings.position_embeddings.weight")
            + tensor("embeddings.token_type_embeddings.weight")[0]
        )
        self._norm = norm("embeddings")
        self._layers = [
            _Layer(
                wide_linear(*(f"{at}.attention.self.{part}" for part in ("query", "key", "value"))),
                linear(f"{at}.attention.output.dense"),
                norm(f"{at}.attention.output"),
                wide_linear(f"{at}.intermediate.dense"),
                linear(f"{at}.output.dense"),
                norm(f"{at}.output"),
            )
            for at in (f"encoder.layer.{n}" for n in range(config["num_hidden_layers"]))
        ]

    def __call__(self, chunks: list[list[int]]) -> Tensor:
        """[chunks, width], from word pieces that begin with `[CLS]`."""
        lengths = [len(chunk) for chunk in chunks]
        ids = torch.tensor(list(chain.from_iterable(chunks)), device=self._words.device)
        positions = torch.cat([torch.arange(length) for length in lengths]).to(ids.device)
        states = self._norm(self._words[ids] + self._positions[positions])  # [tokens, width]
        for layer in self._layers:
            last = layer is self._layers[-1]
            attended = self._attend(layer.query_key_value(states), lengths, cls_only=last)
            if last:
                states = states[positions == 0]
            states = layer.mix_norm(states.add_(layer.mix(attended)))
            hidden = functional.gelu(layer.expand(states))
            states = layer.shrink_norm(states.add_(layer.shrink(hidden)))
        return states

    def _attend(self, projected: Tensor, lengths: list[int], *, cls_only: bool) -> Tensor:
        """Attention within each chunk. Neighbours of one length go together, and need no mask."""
        attended, start = [], 0
        for length, alike in groupby(lengths):
            count = len(list(alike))
            group = projected[start : start + count * length]
            start += count * length
            # Each is [chunks, heads, length, width / heads].
            query, key, value = group.view(count, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            query = query[:, :, :1] if cls_only else query
            heads = _attention(query, key, value)
            attended.append(heads.transpose(1, 2).flatten(2).flatten(0, 1))
        return torch.cat(attended)


def _attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    if query.dtype == torch.bfloat16 and query.shape[2] > FEWEST_ROWS:
        # On a processor and at these lengths, plain products beat the fused kernel.
        scores = (query * query.shape[-1] ** -0.5) @ key.transpose(2, 3)
        return scores.softmax(dim=-1) @ value
    return functional.scaled_dot_product_attention(query, key, value)
