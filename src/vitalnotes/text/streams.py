"""Shares chunks out in batches, and keeps every core busy with a batch of its own."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

Network = Callable[[list[list[int]]], Tensor]

# Fewer tokens wait for the weights to come from memory. More outgrow the processor's cache.
_LEAST_TOKENS, _TOKENS_PER_STREAM = 128, 1024
_TOKENS_PER_GPU = 16384
# More streams would queue for Python's lock. Further cores share a stream's products instead.
_MOST_STREAMS = 16


def run_batches(network: Network, chunks: list[list[int]], device: torch.device) -> Tensor:
    """[chunks, width], in float32 and in order, from batches of like length."""
    order = np.argsort([-len(chunk) for chunk in chunks], kind="stable")
    ordered, tokens = [chunks[chunk] for chunk in order], sum(map(len, chunks))
    threads, on_cpu = torch.get_num_threads(), device.type == "cpu"
    streams = min(threads, _MOST_STREAMS, math.ceil(tokens / _LEAST_TOKENS)) if on_cpu else 1
    rounds = math.ceil(tokens / streams / (_TOKENS_PER_STREAM if on_cpu else _TOKENS_PER_GPU))
    batches = _even_batches(ordered, rounds * streams)
    streams = min(streams, len(batches))
    run = torch.inference_mode()(network)
    if streams == 1:
        vectors = [run(batch) for batch in batches]
    else:
        try:
            with ThreadPoolExecutor(streams, "encoder", _use, (threads // streams,)) as pool:
                vectors = list(pool.map(run, batches))
        finally:
            torch.set_num_threads(threads)  # The last call is the default of later threads.
    return torch.cat(vectors).float().cpu()[np.argsort(order)]


def _even_batches(chunks: list[list[int]], count: int) -> list[list[list[int]]]:
    """At most `count` runs of the chunks, with about as many tokens in each."""
    lengths = np.array([len(chunk) for chunk in chunks])
    middles = np.cumsum(lengths) - lengths / 2
    bounds = np.unique(np.searchsorted(middles, np.linspace(0, lengths.sum(), count + 1)))
    return [chunks[start:end] for start, end in pairwise(bounds)]


def _use(threads: int) -> None:
    torch.get_num_threads()  # A thread takes the default at its first call, whatever was set.
    torch.set_num_threads(threads)
