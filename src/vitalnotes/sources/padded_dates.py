"""Dates that pandas, Arrow or a database padded to midnight, which would count a day early.

No cell shows whether its 00:00 was added, and judging a row by the others would let later rows
change an earlier prediction. So a note at 00:00 is always read as a date, since few are written
then, and any other time never is, since many values are charted then. Where those others look
padded, the data is refused.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa

from vitalnotes.clinical.variables import VARIABLES
from vitalnotes.errors import InputError
from vitalnotes.records.columns import coded
from vitalnotes.records.schema import DAY, HOUR
from vitalnotes.sources.typed_times import Times

_FEWEST = 10  # midnights, and admissions at different times of day
_STANDS_OUT = 3  # times as many rows as at the busiest other whole hour
_MEND = (
    "If they are dates, give them as text with no time of day. If they are true midnights, add a "
    "second to them"
)


class Midnights:
    """Counts the rows at each whole hour of the day, by table, column and variable."""

    def __init__(self, admit: Times) -> None:
        # Where admissions share a time of day, the clock is made up, and any hour may stand out.
        self._is_real = len(admit.clock.drop_null().unique()) >= _FEWEST
        self._counts: defaultdict[tuple[Path, str], defaultdict[str, np.ndarray]] = defaultdict(
            lambda: defaultdict(lambda: np.zeros(DAY // HOUR, int))
        )

    def count(
        self, table: Path, column: str, clock: pa.Array, variables: pa.Array | None = None
    ) -> None:
        """`clock` is each row's second of the day, or null."""
        hour, seconds = np.divmod(clock.fill_null(1).to_numpy(), HOUR)
        whole, hours = seconds == 0, DAY // HOUR
        if variables is None:
            variables = pa.nulls(len(clock), pa.string())
        variable, names = coded(pa.chunked_array([variables]).filter(whole))
        counts = np.bincount(variable * hours + hour[whole], minlength=len(names) * hours)
        for name, own in zip(names, counts.reshape(-1, hours), strict=True):
            self._counts[table, column][name] += own

    def doubts(self) -> list[str]:
        """Refuse midnights that stand out. On a made-up clock they only bring a caution."""
        doubts = []
        for (table, column), by_name in self._counts.items():
            odd = {name: counts[0] for name, counts in by_name.items() if _stands_out(counts)}
            if not odd:
                continue
            # Other names are the user's cells, which no message quotes.
            known = ", ".join(sorted(odd.keys() & VARIABLES.keys()))
            cause = (
                f"{sum(odd.values()):,} times{known and f' ({known})'} are at 00:00, far more than "
                "at any other hour. pandas, Polars and Arrow pad dates so, and a padded date "
                "counts a day early"
            )
            error = InputError(f"{table}, column {column}", cause, _MEND)
            if self._is_real:
                raise error
            doubts.append(str(error))
        return doubts


def _stands_out(counts: np.ndarray) -> bool:
    return bool(counts[0] >= _FEWEST and counts[0] > _STANDS_OUT * counts[1:].max())
