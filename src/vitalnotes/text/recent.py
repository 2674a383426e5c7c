"""The vectors in memory of an encoder that has no cache."""

from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock

import numpy as np
from numpy.typing import NDArray

MEGABYTES = 256

_KEY_OVERHEAD = 200  # bytes that Python spends on a key and its place


class Recent:
    """Keeps the vectors that were used last, in a fixed amount of memory. It reads like a shelf."""

    def __init__(self, width: int, megabytes: float = MEGABYTES) -> None:
        size = max(1, int(megabytes * 2**20) // (4 * width + _KEY_OVERHEAD))
        self._vectors = np.empty((size, width), np.float32)
        self._places: OrderedDict[bytes, int] = OrderedDict()
        self._lock = Lock()

    def read(self, keys: Sequence[bytes]) -> tuple[NDArray[np.float32], list[int]]:
        """The keys' vectors, [keys, width], and the rows of it for which there is none."""
        vectors, missing = np.zeros((len(keys), self._vectors.shape[1]), np.float32), []
        with self._lock:
            for row, key in enumerate(keys):
                if key in self._places:
                    self._places.move_to_end(key)
                    vectors[row] = self._vectors[self._places[key]]
                else:
                    missing.append(row)
        return vectors, missing

    def add(self, keys: Sequence[bytes], vectors: NDArray[np.float32]) -> None:
        with self._lock:
            for key, vector in zip(keys, vectors, strict=True):
                if key not in self._places:
                    place = len(self._places)
                    if place == len(self._vectors):
                        _, place = self._places.popitem(last=False)
                    self._places[key], self._vectors[place] = place, vector
