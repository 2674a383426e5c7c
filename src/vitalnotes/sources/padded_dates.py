"""Dates that pandas, Arrow or a database padded to midnight, which would count a day early."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.records.schema import DAY, HOUR
from vitalnotes.sources.typed_times import Times

FEWEST_MIDNIGHTS = 10


def padded_dates(times: Times, kinds: pa.Array | None = None, unless: Times | None = None) -> int:
    """The midnights of each kind of row that has over twice as many as all its other whole hours.

    Rows that have a time in `unless` are not counted.
    """
    local = pc.add(times.seconds, times.zone.fill_null(0))
    counted = pc.invert(times.date_only)
    if unless:
        counted = pc.and_(counted, unless.seconds.is_null())
    clock = pc.if_else(counted, local, None).fill_null(1).to_numpy() % DAY
    midnight = clock == 0
    if midnight.sum() < FEWEST_MIDNIGHTS:
        return 0
    kind = np.zeros(len(clock), int)
    if kinds is not None:
        kind = kinds.fill_null("").dictionary_encode().indices.to_numpy()
    midnights, others = (
        np.bincount(kind, at) for at in (midnight, ~midnight & (clock % HOUR == 0))
    )
    return int(midnights[(midnights >= FEWEST_MIDNIGHTS) & (midnights > 2 * others)].sum())
