"""Dates that pandas, Arrow or a database padded to midnight, which would count a day early.

No cell shows whether its 00:00 was added: a lab's padded date looks like a weight that is charted
each midnight. Reading or refusing a row by the others would let later rows change an earlier
prediction, so midnights that stand out only bring a caution.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from vitalnotes.clinical.variables import VARIABLES
from vitalnotes.records.columns import coded
from vitalnotes.records.schema import DAY, HOUR

_FEWEST = 10
_STANDS_OUT = 3  # times as many rows as at the busiest other whole hour


class Midnights:
    """Counts the rows at each whole hour of the day, by table, column and kind of row."""

    def __init__(self) -> None:
        self._counts: defaultdict[tuple[Path, str], defaultdict[str, np.ndarray]] = defaultdict(
            lambda: defaultdict(lambda: np.zeros(DAY // HOUR, int))
        )

    def count(
        self, table: Path, column: str, clock: pa.Array, kinds: pa.Array | None = None
    ) -> None:
        """`clock` is each row's second of the day, or null."""
        hour, seconds = np.divmod(clock.fill_null(1).to_numpy(), HOUR)
        whole, hours = seconds == 0, DAY // HOUR
        if kinds is None:
            kinds = pa.nulls(len(clock), pa.string())
        kind, names = coded(pa.chunked_array([kinds]).filter(whole))
        counts = np.bincount(kind * hours + hour[whole], minlength=len(names) * hours)
        for name, own in zip(names, counts.reshape(-1, hours), strict=True):
            self._counts[table, column][name] += own

    def doubts(self) -> Iterator[str]:
        for (table, column), by_name in self._counts.items():
            if odd := {name: own[0] for name, own in by_name.items() if _stands_out(own)}:
                # Other names are the user's cells, which no message quotes.
                known = ", ".join(sorted(odd.keys() & VARIABLES.keys()))
                yield (
                    f"In {table.name}, column {column}, {sum(odd.values()):,} times"
                    f"{known and f' ({known})'} are at 00:00, far more than at any other hour. "
                    "They are read as midnight. If they are dates, they count a day early: give "
                    "them as text with no time of day."
                )


def _stands_out(counts: np.ndarray) -> bool:
    return bool(counts[0] >= _FEWEST and counts[0] > _STANDS_OUT * counts[1:].max())
