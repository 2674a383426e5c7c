"""BERT's forward pass, for `[CLS]` alone, on chunks packed end to end with no padding."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from vitalnotes.text.products import (
    Affine,
    LayerWeights,
    Step,
    alike_chunks,
    attention,
    float_linear,
    fused_attention,
)

# From the states of packed tokens, [tokens, width], and their chunks' lengths, to the next states.
Layer = Callable[[Tensor, list[int]], Tensor]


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


class PackedBert:
    """Products are computed in `dtype`. What flows between layers stays in float32.

    With `integers`, "int8" or "int7", the linear products of all layers but the last are in those.
    With a `softmax`, every layer weighs its scores by that and is computed for every token.
    """

    def __init__(
        self,
        weights: dict[str, Tensor],
        config: dict[str, Any],
        dtype: torch.dtype,
        device: torch.device,
        *,
        integers: str = "",
        softmax: Step | None = None,
    ) -> None:
        def tensor(name: str) -> Tensor:
            return weights[name].to(device, torch.float32)

        def affine(name: str) -> Affine:
            return Affine(tensor(f"{name}.weight"), tensor(f"{name}.bias"))

        def layer(number: int) -> LayerWeights:
            at = f"encoder.layer.{number}"
            parts = (affine(f"{at}.attention.self.{part}") for part in ("query", "key", "value"))
            joined = Affine(*map(torch.cat, zip(*parts, strict=True)))
            for parameter in joined:
                parameter[:width] *= (width // heads) ** -0.5
            return LayerWeights(
                joined,
                affine(f"{at}.attention.output.dense"),
                affine(f"{at}.attention.output.LayerNorm"),
                affine(f"{at}.intermediate.dense"),
                affine(f"{at}.output.dense"),
                affine(f"{at}.output.LayerNorm"),
                heads,
                epsilon,
            )

        width, heads = config["hidden_size"], config["num_attention_heads"]
        epsilon, last = float(config.get("layer_norm_eps", 1e-12)), config["num_hidden_layers"] - 1
        self._words = tensor("embeddings.word_embeddings.weight")
        self._positions = (
            tensor("embeddings.position_embeddings.weight")
            + tensor("embeddings.token_type_embeddings.weight")[0]
        )
        self._norm = _norm(affine("embeddings.LayerNorm"), epsilon)
        if softmax:
            self._layers = [_whole_layer(layer(n), dtype, softmax) for n in range(last + 1)]
            return
        make: Callable[[LayerWeights, torch.dtype], Layer] = _whole_layer
        if integers:
            from vitalnotes.text.int8 import Int8Layer

            make = partial(Int8Layer, integers=integers)
        self._layers = [make(layer(number), dtype) for number in range(last)]
        self._layers.append(_cls_layer(layer(last), dtype))

    def __call__(self, chunks: list[list[int]]) -> Tensor:
        """[chunks, width], from word pieces that begin with `[CLS]`."""
        lengths = [len(chunk) for chunk in chunks]
        ids = torch.tensor(list(chain.from_iterable(chunks)), device=self._words.device)
        positions = torch.cat([torch.arange(length) for length in lengths]).to(ids.device)
        states = self._norm(self._words[ids] + self._positions[positions])  # [tokens, width]
        for layer in self._layers:
            states = layer(states, lengths)
        return states


def _whole_layer(weights: LayerWeights, dtype: torch.dtype, softmax: Step | None = None) -> Layer:
    project, finish = float_linear(*weights.query_key_value, dtype), _finish(weights, dtype)
    heads = weights.heads

    def layer(states: Tensor, lengths: list[int]) -> Tensor:
        projected, attended = project(states), []
        for tokens, count, length in alike_chunks(lengths):
            parts = projected[tokens].view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            query, key, value = parts
            found = softmax(query @ key.mT) @ value if softmax else attention(query, key, value)
            attended.append(found.transpose(1, 2).reshape(count * length, -1))
        return finish(states, torch.cat(attended))

    return layer


def _cls_layer(weights: LayerWeights, dtype: torch.dtype) -> Layer:
    """The last layer, which gives [chunks, width] and computes no token's key or value.

    A head's score `q . (K x)` is `(K' q) . x`, and its mean of `V x` is `V` times its mean of `x`.
    The keys' bias adds the same to every score, which changes nothing.
    """
    heads, finish = weights.heads, _finish(weights, dtype)
    (query, key, value), (query_bias, _, value_bias) = (p.chunk(3) for p in weights.query_key_value)
    ask = float_linear(query, query_bias, dtype)
    keys = [float_linear(head.T, torch.zeros_like(query_bias), dtype) for head in key.chunk(heads)]
    values = [
        float_linear(weight, bias, dtype)
        for weight, bias in zip(value.chunk(heads), value_bias.chunk(heads), strict=True)
    ]

    def by_head(linears: list[Step], inputs: Tensor) -> Tensor:
        return torch.stack([linear(inputs[:, n]) for n, linear in enumerate(linears)], dim=1)

    def layer(states: Tensor, lengths: list[int]) -> Tensor:
        first = states[list(accumulate(lengths[:-1], initial=0))]
        sought = by_head(keys, ask(first).view(len(first), heads, -1))  # [chunks, heads, width]
        states, means, done = states.to(dtype), [], 0
        for tokens, count, length in alike_chunks(lengths):
            group = states[tokens].view(count, 1, length, -1)
            queries = sought[done : done + count, None]
            means.append(fused_attention(queries, group, group)[:, 0])
            done += count
        return finish(first, by_head(values, torch.cat(means)).flatten(1))

    return layer


def _finish(weights: LayerWeights, dtype: torch.dtype) -> Callable[[Tensor, Tensor], Tensor]:
    """What follows attention in a layer."""
    mix, expand, shrink = (
        float_linear(*linear, dtype) for linear in (weights.mix, weights.expand, weights.shrink)
    )
    mix_norm = _norm(weights.mix_norm, weights.epsilon)
    shrink_norm = _norm(weights.shrink_norm, weights.epsilon)

    def finish(states: Tensor, attended: Tensor) -> Tensor:
        states = mix_norm(states.add_(mix(attended)))
        return shrink_norm(states.add_(shrink(functional.gelu(expand(states)))))

    return finish


def _norm(norm: Affine, epsilon: float) -> Step:
    return lambda states: functional.layer_norm(states, norm.bias.shape, *norm, epsilon)
