"""A cohort narrows step by step, from all stays to labelled samples, and counts each step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import duckdb
import numpy as np

from vitalnotes.charts import Rows, moment_keys
from vitalnotes.errors import InputError
from vitalnotes.records.columns import coded
from vitalnotes.records.database import borrow
from vitalnotes.records.intake import LONGEST_STAY
from vitalnotes.records.schema import HOUR, Records
from vitalnotes.settings import Settings
from vitalnotes.tasks.samples import UNKNOWN, Samples, Step

# Times are in hours here. `reached` is how long the stay lasted, or has lasted so far.
_KEPT = f"""
stay, patient_id, admission_id, age, from_ed, transferred, died, death_is_date, onset_is_date,
coalesce(first_hour, 1) AS first_hour, discharge IS NOT NULL AS ended,
coalesce(discharge, as_of) / {HOUR} AS reached,
death / {HOUR} AS death, sepsis_onset / {HOUR} AS onset
"""


class UnsupportedError(InputError):
    """The data lacks the facts that a task's labels need."""


class Cohort:
    """The table `kept` has a row a stay until `score_at`, and a row a sample after it.

    Conditions are SQL over `kept`, and can also read `codes`. Only under `paper` can they read
    `measurements` and `notes`, which run past the prediction hour.
    """

    def __init__(self, db: duckdb.DuckDBPyConnection, records: Records, settings: Settings):
        self.db, self.records, self.settings = db, records, settings
        self.is_paper = settings.protocol == "paper"
        self.steps: list[Step] = []
        self._has_hours = False
        self._patient, _ = coded(records.stays["patient_id"])
        # The rows of `kept`. Counting them here takes a fraction of a query's time.
        self.rows = Rows(np.arange(len(records.stays)), np.zeros(len(records.stays), np.int32))
        for name in ("codes", "measurements", "notes") if self.is_paper else ("codes",):
            db.register(name, getattr(records, name))
        db.from_arrow(records.stays).select(_KEPT).create("kept")
        self._count("All ICU stays")
        self.keep("Admitted by the as-of time", "reached >= 0", quiet=True)

    def keep(self, rule: str, condition: str, *, needs: str = "", quiet: bool = False) -> None:
        """Apply a rule, or say that it is skipped if the data lacks the column that it `needs`.

        A `quiet` rule is listed only where it removes a stay or a sample.
        """
        if needs and needs not in self.records.holds:
            rule, quiet, removed = f"{rule}: skipped, as the data has no {needs}", False, 0
        else:
            removal = f"DELETE FROM kept WHERE NOT coalesce({condition}, false)"
            [(removed,)] = self.db.execute(removal).fetchall()
        if removed:
            self._read_rows()
            self._count(rule, removed if self._has_hours else 0)
        elif not quiet:
            self.steps.append(self.steps[-1]._replace(rule=rule, samples_dropped=0))

    def keep_adults(self) -> None:
        if "adults" not in self.records.holds:
            self.keep("Adults", "age >= 18", needs="age")

    def keep_alive(self) -> None:
        """The benchmark also scores stays after a recorded death, and so does `paper`."""
        if not self.is_paper:
            self.keep("Alive at the prediction hour", "death IS NULL OR death >= hour")

    def score_at(self, hours: str) -> None:
        """Give each stay a sample for each hour in a list. An open stay waits for its hour."""
        self.db.execute(
            f"CREATE OR REPLACE TABLE kept AS SELECT *, unnest({hours})::INT AS hour FROM kept"
        )
        self._has_hours = True
        self._read_rows()
        self._count("With an hour to score", quiet=True)
        self.keep("Ended, or has reached the hour", "ended OR hour <= reached", quiet=True)

    def score_hourly(self, first: str = "first_hour", last: str = "floor(reached)::INT") -> None:
        self.keep("Not open for over two years", f"reached <= {LONGEST_STAY / HOUR}", quiet=True)
        self.score_at(f"generate_series({first}, {last})")

    def keep_ended(self) -> None:
        """Of open stays only those with the event can be labelled, which would inflate its rate."""
        self.require("discharge", "discharge times, to tell ended stays from open ones")
        self.keep("Ended", "ended", quiet=True)

    def keep_timed(self, rule: str, event: str, horizon: int) -> None:
        """Leave out stays in which a label depends on the hour of an event that has only a date."""
        is_too_late_to_matter = f"{event} - 24 - {horizon} >= reached"
        is_timed = f"{event} IS NULL OR {event}_is_date IS NOT true"
        self.keep(rule, f"{is_timed} OR {is_too_late_to_matter}", quiet=True)

    def require(self, held: str, what: str) -> None:
        if held not in self.records.holds:
            raise UnsupportedError(
                self.records.origin,
                f"the {self.settings.task} task needs {what}, which this data lacks",
                "Add that to the data, or choose another --task",
            )

    def _read_rows(self) -> None:
        query = f"SELECT stay, {'hour' if self._has_hours else 0} AS hour FROM kept"
        self.rows = Rows(*map(np.asarray, self.db.execute(query).fetchnumpy().values()))

    def _count(self, rule: str, samples_dropped: int = 0, *, quiet: bool = False) -> None:
        numbers = np.flatnonzero(np.bincount(self.rows.stay))
        stays, patients = len(numbers), len(np.unique(self._patient[numbers]))
        if not quiet or stays != self.steps[-1].stays:
            self.steps.append(Step(rule, stays, patients, samples_dropped))


@dataclass(frozen=True)
class Task:
    """What to predict, for whom and when.

    `hours` narrows a cohort to the moments to score, and needs no outcome. `labels` leaves out
    what cannot be labelled, and gives SQL for a sample's list of labels, one for each target
    and then for each of the `conditions`.
    """

    name: str
    question: str  # may name {hours}
    hours: Callable[[Cohort], None]
    labels: Callable[[Cohort], str]
    # The prediction hour when --hours is not given. A task without this takes no --hours.
    default_hours: Callable[[Records], int | None] | None = None
    targets: Mapping[str, str] = field(default_factory=dict)  # id to title, if there are several
    conditions: tuple[str, ...] = ()  # the label is that all of these hold; a model may learn each
    averages: bool = False  # within a bin, instead of keeping the latest value
    from_benchmark: bool = False  # one of the notes paper's tasks
    withheld: tuple[str, ...] = ()  # sentences with these words are removed from notes
    gains: Callable[[Rows, np.ndarray], np.ndarray] | None = None  # the utility of each alert
    # An hourly task's event: its column of `stays`, and how many hours early an alert still counts.
    warns_of: tuple[str, int] | None = None
    caution: str = ""

    @property
    def target_ids(self) -> tuple[str, ...]:
        return tuple(self.targets) or (self.name,)


def draw_samples(task: Task, records: Records, settings: Settings, *, labelled: bool) -> Samples:
    """A task's samples: those that can be `labelled`, or else all, with labels where known."""
    with borrow() as db:
        cohort = Cohort(db, records, settings)
        task.hours(cohort)
        rows, steps = cohort.rows, tuple(cohort.steps)
        try:
            query = f"SELECT stay, hour, ({task.labels(cohort)})::TINYINT[] AS labels FROM kept"
            known = db.sql(query).to_arrow_table()
        except UnsupportedError:
            if labelled:
                raise
            known = None
    if labelled:
        rows, steps = cohort.rows, tuple(cohort.steps)
    rows = rows.take(np.argsort(moment_keys(rows), kind="stable"))
    targets = len(task.target_ids)
    labels = np.full((len(rows.stay), targets + len(task.conditions)), UNKNOWN, np.int8)
    if known:
        own = moment_keys(Rows(known["stay"].to_numpy(), known["hour"].to_numpy()))
        flat = known["labels"].combine_chunks().flatten().to_numpy()
        labels[np.searchsorted(moment_keys(rows), own)] = flat.reshape(len(own), -1)
    is_first = np.diff(rows.stay, prepend=-1) > 0
    stays, place = records.stays.take(rows.stay[is_first]), is_first.cumsum(dtype=np.int32) - 1
    labels, conditions = np.hsplit(labels, [targets])
    return Samples(stays, rows._replace(stay=place), task.target_ids, labels, conditions, steps)
