"""Whose a hospital's measurements and notes are, and when."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.records.intake import LONGEST_STAY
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
        self._notes = self._notes_at_midnight = 0
        self._midnights = Midnights(admit)
        for column in [name for name in times if name != "admit_time"]:
            self._midnights.count(stays.table.path, column, times[column].clock)

    def measurements(self, rows: Rows, columns: Mapping[str, pa.Array]) -> pa.Table:
        observed, entered = (self._calendar.times(rows, name) for name in TIMES)
        # A row counts from its entry, so only without one can a padded `time` make it early.
        unentered = pc.if_else(entered.seconds.is_null(), observed.clock, None)
        for column, clock in zip(TIMES, (unentered, entered.clock), strict=True):
            self._midnights.count(rows.table.path, column, clock, columns["variable"])
        # Rows that share only a date are no versions of one result.
        revisable = pc.invert(observed.date_only)
        return self._table(rows, observed, entered, {**columns, "revisable": revisable})

    def notes(self, rows: Rows, columns: Mapping[str, pa.Array]) -> pa.Table:
        observed, entered = (self._calendar.times(rows, name) for name in TIMES)
        self._notes += len(rows)
        self._notes_at_midnight += sum(pc.equal(t.clock, 0).true_count for t in (observed, entered))
        dated = observed.midnights_as_dates(), entered.midnights_as_dates()
        return self._table(rows, *dated, columns)

    def doubts(self) -> list[str]:
        """Once all rows have passed. Times that look like padded dates are refused here."""
        doubts = self._midnights.doubts()
        if self._notes_at_midnight > _FEW_NOTES * self._notes:
            doubts.append(
                f"{self._notes_at_midnight:,} times in notes are at 00:00. They are read as dates, "
                "which count from the end of the day. Add a second to a true midnight."
            )
        return doubts

    def _table(
        self, rows: Rows, observed: Times, entered: Times, columns: Mapping[str, pa.Array]
    ) -> pa.Table:
        stay_id = ids(rows, "stay_id")
        stay = pc.index_in(stay_id, self._stay_ids, skip_nulls=True)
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
