"""Whose a hospital's measurements and notes are, and when."""

from collections.abc import Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.records.intake import LONGEST_STAY
from vitalnotes.records.schema import HOUR
from vitalnotes.sources.padded_dates import Midnights
from vitalnotes.sources.saved_tables import Rows
from vitalnotes.sources.typed_times import Calendar, Times
from vitalnotes.sources.typed_values import ids

TIMES = ("time", "entered_time")

_FEW_NOTES = 0.01  # as a share of them all


class Facts:
    """Puts ids and times to the other columns of measurements and notes, for the intake."""

    def __init__(self, calendar: Calendar, stays: Rows, times: Mapping[str, Times]) -> None:
        """`times` are the columns of `stays`."""
        self._calendar, admit = calendar, times["admit_time"]
        self._stay_ids, self._zones = ids(stays, "stay_id"), admit.zone.fill_null(0)
        self._earliest = pc.subtract(admit.start(), LONGEST_STAY)
        self._is_round = pa.array(admit.clock.fill_null(1).to_numpy() % HOUR == 0)
        self._notes = self._notes_dated = 0
        self._midnights = Midnights()
        for column in [name for name in times if name != "admit_time"]:
            self._midnights.count(stays.table.path, column, times[column].clock)

    def measurements(self, rows: Rows, columns: Mapping[str, pa.Array]) -> pa.Table:
        observed, entered = (self._calendar.times(rows, name) for name in TIMES)
        self._count_midnights(rows, observed, entered, columns["variable"])
        # Rows that share only a date are no versions of one result.
        columns = {**columns, "revisable": pc.invert(observed.date_only)}
        return self._table(ids(rows, "stay_id"), observed, entered, columns)

    def notes(self, rows: Rows, columns: Mapping[str, pa.Array]) -> pa.Table:
        """Few notes are written at 00:00 sharp, so the time that one counts from is then a date.

        Not so in a stay that began on a whole hour: a rounded or made-up clock has many midnights.
        """
        observed, entered = (self._calendar.times(rows, name) for name in TIMES)
        stay_id = ids(rows, "stay_id")
        is_midnight = pc.equal(pc.coalesce(*_deciding_clocks(observed, entered)), 0)
        is_round = self._is_round.take(self._places(stay_id))
        is_dated = pc.and_not(is_midnight, is_round).fill_null(False)
        self._notes += len(rows)
        self._notes_dated += is_dated.true_count
        observed, entered = (times.midnights_as_dates(is_dated) for times in (observed, entered))
        self._count_midnights(rows, observed, entered, columns["category"])
        return self._table(stay_id, observed, entered, columns)

    def doubts(self) -> Iterator[str]:
        """Once all rows have passed."""
        yield from self._midnights.doubts()
        if self._notes_dated > _FEW_NOTES * self._notes:
            yield (
                f"Notes at 00:00, of which there are {self._notes_dated:,}, are read as dates and "
                "count from the end of the day. Add a second to a true midnight."
            )

    def _count_midnights(
        self, rows: Rows, observed: Times, entered: Times, kinds: pa.Array
    ) -> None:
        for column, clock in zip(TIMES, _deciding_clocks(observed, entered), strict=True):
            self._midnights.count(rows.table.path, column, clock, kinds)

    def _places(self, stay_id: pa.Array) -> pa.Array:
        return pc.index_in(stay_id, self._stay_ids, skip_nulls=True)

    def _table(
        self, stay_id: pa.Array, observed: Times, entered: Times, columns: Mapping[str, pa.Array]
    ) -> pa.Table:
        stay = self._places(stay_id)
        zone = self._zones.take(stay)
        start = observed.start(zone)
        # A time in the wrong year or century would otherwise inform hour 1.
        is_ancient = pc.less(start, self._earliest.take(stay))
        return pa.table(
            {
                "stay_id": stay_id,
                "observed": start,
                "date_only": observed.date_only,
                "entered": entered.end(zone),
                "dropped": pc.if_else(is_ancient, "years before the ICU stay", None),
                **columns,
            }
        )


def _deciding_clocks(observed: Times, entered: Times) -> tuple[pa.Array, pa.Array]:
    """A row counts from its entry, so only without one can a padded `time` make it early."""
    return pc.if_else(entered.seconds.is_null(), observed.clock, None), entered.clock
