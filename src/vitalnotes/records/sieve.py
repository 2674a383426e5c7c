"""Which of a source's rows are kept, and the first reason to drop each of the others."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.records.columns import flags, texts


class Sieve:
    """Starts with the source's own reasons. A row counts as `weights` raw rows."""

    def __init__(self, rows: pa.Table, weights: np.ndarray) -> None:
        self.kept = np.ones(len(rows), bool)
        self._weights = weights
        self._dropped: Counter[str | None] = Counter()
        reasons = texts(rows, "dropped")
        for reason in reasons.drop_null().unique():
            self.drop(reason.as_py(), flags(pc.equal(reasons, reason)))

    def drop(self, reason: str, wrong: np.ndarray) -> np.ndarray:
        """Returns the rows that went for this reason."""
        wrong = wrong & self.kept
        self._dropped[reason] += int(self._weights[wrong].sum())
        self.kept ^= wrong
        return wrong

    @property
    def fates(self) -> dict[str | None, int]:
        """Raw rows by the reason that they were dropped; None is the fate of those kept."""
        return {**self._dropped, None: int(self._weights.sum()) - self._dropped.total()}
