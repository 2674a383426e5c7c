"""The rules of time: when a fact may first inform a prediction. Nothing else decides that."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.errors import InputError
from vitalnotes.records.database import borrow
from vitalnotes.records.schema import HOUR, Records
from vitalnotes.settings import Settings


def available_at(facts: pa.Table, settings: Settings) -> np.ndarray:
    """The second from which each measurement or note counts."""
    observed = facts["observed"].to_numpy()
    if settings.protocol == "paper":
        return observed
    assumed = observed.copy()
    for kind, hours in (("lab", settings.lab_delay), ("radiology", settings.radiology_delay)):
        assumed[pc.is_in(facts["delay"], pa.array([kind])).to_numpy()] += round(hours * HOUR)
    return np.maximum(observed, pc.coalesce(facts["entered"], assumed).to_numpy())


def hour_of(seconds: np.ndarray) -> np.ndarray:
    """The bin `(h - 1, h]` that holds each moment. Hour 1 also takes all that came before it."""
    return np.maximum(1, -(-seconds // HOUR))


def may_be_read(notes: pa.Table, settings: Settings) -> np.ndarray:
    """Discharge summaries state the outcome, whatever their time."""
    if settings.protocol == "paper":
        return np.ones(len(notes), bool)
    category = notes["category"].cast(pa.string())
    return ~pc.match_substring(category, "discharge", ignore_case=True).to_numpy()


_AS_IT_STOOD = """
WITH timed AS (SELECT *, $moment - epoch(admit_time)::BIGINT AS as_of FROM stays)
SELECT * REPLACE (
    if(discharge <= as_of, discharge, NULL) AS discharge,
    if(left_hospital <= as_of, left_hospital, NULL) AS left_hospital,
    if(death <= as_of, death, NULL) AS death,
    if(coalesce(death, left_hospital, discharge) <= as_of, died, NULL) AS died,
    if(sepsis_onset <= as_of, sepsis_onset, NULL) AS sepsis_onset),
    coalesce(greatest(left_hospital, discharge) <= as_of, false) AS is_coded
FROM timed
"""

_UP_TO_THE_LATEST = """
SELECT *, if(discharge IS NULL, $moment - epoch(admit_time)::BIGINT, NULL) AS as_of FROM stays
"""


def read_moment(typed: str, option: str) -> datetime:
    try:
        return datetime.fromisoformat(typed.strip())
    except ValueError:
        raise InputError(option, "it is not a time", "Write it as 2024-06-01 14:30") from None


def latest_moment(records: Records) -> datetime | None:
    """The data's last moment, which has a zone if the data's times have."""
    if records.latest_time is None:
        return None
    epoch = datetime(1970, 1, 1, tzinfo=UTC if "zones" in records.holds else None)
    return epoch + timedelta(seconds=records.latest_time)


def seen_at(records: Records, moment: datetime | None = None, option: str = "--as-of") -> Records:
    """The records as they stood at a moment. `stays` gains `as_of`, in seconds from admission.

    With no moment nothing is hidden, and open stays have run until the latest time in the data.
    """
    with borrow() as db:
        db.register("stays", records.stays)
        if moment is None:
            stays = db.sql(_UP_TO_THE_LATEST, params={"moment": records.latest_time})
            return replace(records, stays=stays.to_arrow_table())
        if "admit_time" not in records.holds:
            raise InputError(option, f"{records.origin} has no dates", "Leave the option out")
        if moment.tzinfo and "zones" not in records.holds:
            raise InputError(option, "it has a zone, and the data's times have none", "Remove it")
        if "zones" in records.holds and not moment.tzinfo:
            mend = "Add one, as in 2024-06-01 14:30+01:00"
            raise InputError(option, "it has no zone, and the data's times have", mend)
        seconds = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
        table = db.sql(_AS_IT_STOOD, params={"moment": seconds}).to_arrow_table()
    # Codes are assigned after discharge. The user's own labels have no time, and stay.
    coded = table["is_coded"].take(records.codes["stay"])
    codes = records.codes.filter(
        pc.or_(coded, pc.is_in(records.codes["system"], pa.array(["label"])))
    )
    return replace(records, stays=table.drop_columns("is_coded"), codes=codes)
