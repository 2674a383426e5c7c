"""A run's share of its machine: one thread, and a turn at a GPU."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle

from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from vitalnotes.storage.cache import Cache, cache_key

_SECONDS_AT_EACH_GPU = 0.2


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums differ in their last digits with the number of threads, and training magnifies that."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(before)


def gpus_for(device: str) -> list[str]:
    """The GPUs on which a run with this `--device` may take a turn."""
    import torch

    if device in ("auto", "cuda"):
        return [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    return [] if device == "cpu" else [device]


@contextmanager
def take_turn(gpus: Sequence[str], cache: Cache) -> Iterator[str | None]:
    """Wait for the first of this machine's GPUs that no other run holds. A kill frees it."""
    for gpu in cycle(gpus):
        lock = FileLock(cache.folder("turns") / f"{cache_key(socket.gethostname(), gpu)}.lock")
        with suppress(Timeout):
            lock.acquire(_SECONDS_AT_EACH_GPU)
            break
    else:
        yield None
        return
    try:
        yield gpu
    finally:
        lock.release()
