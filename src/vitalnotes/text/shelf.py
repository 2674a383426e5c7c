"""The vectors on disk of one encoder at one precision.

Two files only ever grow: `vectors`, and `index`, whose nth record holds the nth vector's key and a
checksum of both. A vector that fails its checksum is treated as absent, so neither a kill nor later
damage can give a wrong one, and readers need no lock.
"""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

KEY_BYTES = 16
_RECORD = np.dtype([("key", f"S{KEY_BYTES}"), ("checksum", "<u4")])


class Shelf:
    """Finds the vectors that were on disk when it was opened, and adds others."""

    def __init__(self, folder: Path, width: int) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self._index, self._vectors = folder / "index", folder / "vectors"
        self._lock, self._width = FileLock(folder / "lock"), width
        for path in (self._index, self._vectors):
            path.touch(mode=0o600)
        records = np.fromfile(self._index, _RECORD, self._count())
        self._places = np.argsort(records["key"], kind="stable")
        self._keys, self._checksums = records["key"][self._places], records["checksum"].copy()

    def read(self, keys: Sequence[bytes]) -> tuple[NDArray[np.float32], list[int]]:
        """The keys' vectors, [keys, width], and the rows of it for which there is none."""
        vectors = np.zeros((len(keys), self._width), np.float32)
        if not len(self._keys):
            return vectors, list(range(len(keys)))
        # Of equal keys the last is read: it was added because the earlier one is damaged.
        nearest = np.searchsorted(self._keys, np.array(keys, _RECORD["key"]), side="right") - 1
        missing = []
        with self._vectors.open("rb", buffering=0) as file:
            for row, (key, at) in enumerate(zip(keys, nearest.tolist(), strict=True)):
                place, vector = int(self._places[at]), vectors[row]
                # NumPy drops the zero bytes at the end of a key.
                if found := self._keys[at] == key.rstrip(b"\0"):
                    file.seek(place * vector.nbytes)
                    file.readinto(vector.data)
                if not found or _checksum(key, vector) != self._checksums[place]:
                    missing.append(row)
        return vectors, missing

    def add(self, keys: Sequence[bytes], vectors: NDArray[np.float32]) -> None:
        """Write after the last whole record, over whatever a killed process left there."""
        pairs = zip(keys, vectors, strict=True)
        records = np.array([(key, _checksum(key, vector)) for key, vector in pairs], _RECORD)
        with self._lock:
            count = self._count()
            for path, rows in ((self._vectors, vectors), (self._index, records)):
                with path.open("r+b") as file:
                    file.seek(count * rows[:1].nbytes)
                    file.write(rows.tobytes())

    def _count(self) -> int:
        return self._index.stat().st_size // _RECORD.itemsize


def _checksum(key: bytes, vector: NDArray[np.float32]) -> int:
    return zlib.crc32(vector.data, zlib.crc32(key))
