"""The rules of time: when a fact may first inform a prediction. Nothing else decides that."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.errors import InputError
from vitalnotes.records.columns import coded
from vitalnotes.records.schema import ENDINGS, HOUR, Records
from vitalnotes.settings import Settings


def available_at(facts: pa.Table, settings: Settings) -> np.ndarray:
    """The second from which each measurement or note counts."""
    observed = facts["observed"].to_numpy()
    if settings.protocol == "paper":
        return observed
    hours = {"lab": settings.lab_delay, "radiology": settings.radiology_delay}
    kind, kinds = coded(facts["delay"])
    assumed = observed + np.array([round(hours.get(name, 0) * HOUR) for name in kinds])[kind]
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
    stays = records.stays
    admitted = stays["admit_time"].cast(pa.timestamp("s")).cast(pa.int64())  # Parquet's are in ms
    if moment is None:
        so_far = pc.subtract(pa.scalar(records.latest_time, pa.int64()), admitted)
        as_of = pc.if_else(stays["discharge"].is_null(), so_far, None)
        return replace(records, stays=stays.append_column("as_of", as_of))
    _check_clock(records, moment, option)
    as_of = pc.subtract(int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()), admitted)

    def is_past(time: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.less_equal(time, as_of).fill_null(False)

    known_at = {name: stays[name] for name in ENDINGS}
    known_at["died"] = pc.coalesce(stays["death"], stays["left_hospital"], stays["discharge"])
    # Codes are assigned after discharge. The user's own labels have no time, and stay.
    is_coded = is_past(pc.max_element_wise(stays["left_hospital"], stays["discharge"]))
    is_label = pc.is_in(records.codes["system"], pa.array(["label"]))
    codes = records.codes.filter(pc.or_(is_coded.take(records.codes["stay"]), is_label))
    for name, time in known_at.items():
        column = pc.if_else(is_past(time), stays[name], None)
        stays = stays.set_column(stays.schema.get_field_index(name), name, column)
    return replace(records, stays=stays.append_column("as_of", as_of), codes=codes)


def _check_clock(records: Records, moment: datetime, option: str) -> None:
    """A moment on another clock than the data's would shift the cut unseen."""
    if "admit_time" not in records.holds:
        raise InputError(option, f"{records.origin} has no dates", "Leave the option out")
    if moment.tzinfo and "zones" not in records.holds:
        raise InputError(option, "it has a zone, and the data's times have none", "Remove it")
    if "zones" in records.holds and not moment.tzinfo:
        mend = "Add one, as in 2024-06-01 14:30+01:00"
        raise InputError(option, "it has no zone, and the data's times have", mend)
