"""The user's own labels: one for each stay at a fixed hour, or one for each hour that they list."""

import pyarrow.compute as pc

from vitalnotes.records.schema import Records
from vitalnotes.tasks.cohort import Cohort, Task, UnsupportedError

_LABELS = "FROM codes WHERE system::TEXT = 'label' AND codes.stay = kept.stay"


def _lists_hours(records: Records) -> bool:
    return bool(pc.count(records.codes["hour"]).as_py())


def without_hours(records: Records) -> UnsupportedError:
    cause = "the model was trained on labels for listed hours, and these labels have no hour"
    return UnsupportedError(records.origin, cause, "Add an hour column to labels")


def _hours(cohort: Cohort) -> None:
    if cohort.settings.hours:
        cohort.score_at(f"[{cohort.settings.hours}]")
    elif _lists_hours(cohort.records):
        cohort.score_at(f"(SELECT list(DISTINCT hour) {_LABELS} AND hour IS NOT NULL)")
        # Such an hour is likelier a minute, or counted from another admission.
        rule = "At most a day after the stay's end"
        cohort.keep(rule, "NOT ended OR hour <= reached + 24", quiet=True)
    else:  # new stays, for a model that was trained on listed hours
        cohort.score_hourly()
    cohort.keep_alive()


def _labels(cohort: Cohort) -> str:
    cohort.require("labels", "a labels table")
    if not cohort.settings.hours and not _lists_hours(cohort.records):
        raise without_hours(cohort.records)
    at_hour = "AND codes.hour = kept.hour" if _lists_hours(cohort.records) else ""
    label = f"(SELECT max(code::TEXT::INT) {_LABELS} {at_hour})"
    cohort.keep("With a label", f"{label} IS NOT NULL")
    return f"[{label}]"


CUSTOM = Task(
    name="custom",
    question="The outcome in the user's labels table.",
    hours=_hours,
    labels=_labels,
    default_hours=lambda records: None if _lists_hours(records) else 24,
)
