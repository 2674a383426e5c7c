"""A request's predictions, by the same steps as `vitalnotes predict`."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from vitalnotes.progress import console
from vitalnotes.records.availability import latest_moment, seen_at
from vitalnotes.records.intake import LONGEST_STAY
from vitalnotes.records.schema import DAY, HOUR, Records
from vitalnotes.records.summary import TableCount
from vitalnotes.scoring.predictions import score_samples, with_scores
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.server.request import EXAMPLE, LIMITS, Asked, check_size, read_request
from vitalnotes.settings import Settings
from vitalnotes.sources.frames import frame_records
from vitalnotes.tasks import find_task
from vitalnotes.tasks.cohort import draw_samples
from vitalnotes.tasks.samples import Samples


class Prediction(BaseModel):
    """A row of the predictions file."""

    patient_id: str
    stay_id: str
    hour: int
    target: str
    label: int | None
    probability: float
    alert: int


class StayCounts(BaseModel):
    scored: int
    waiting: int = Field(description="Open stays that have not reached the prediction hour")
    excluded: int = Field(description="Stays that the task does not score: see `cohort`")


class Step(BaseModel):
    rule: str
    stays: int
    patients: int
    samples_dropped: int


class Answer(BaseModel):
    predictions: list[Prediction]
    as_of: datetime | None = Field(description="The request's own, or the latest time in its data")
    stays: StayCounts
    cohort: list[Step] = Field(description="What was left after each of the task's rules")
    rows: dict[str, TableCount] = Field(description="Each table's rows, kept and dropped by reason")
    unknown_variables: list[str] = Field(description="Neither the catalogue's nor the model's")
    cautions: list[str] = Field(description="How the data differs from what the model expects")


@contextmanager
def _unheard() -> Iterator[None]:
    """What the command would print is about a caller's patients, so it stays out of the log."""
    in_notebook, console.is_jupyter, console.file = console.is_jupyter, False, io.StringIO()
    try:
        yield
    finally:
        console.file, console.is_jupyter = None, in_notebook  # type: ignore[assignment]


@_unheard()
def answer(saved: SavedModel, asked: Asked) -> Answer:
    """Call it from one thread at a time."""
    records, summary = frame_records(asked.tables)
    records = seen_at(records, asked.as_of, "as_of")
    _check_hours(records, saved.settings)
    samples = _samples(records, saved.settings)
    risks, cautions = score_samples(saved, records, samples)
    predictions = with_scores(samples.table(), risks, saved.calibration.alerts(risks))
    scored, waiting = len(samples.stays), _waiting(records, samples, saved.settings)
    unknown = {name for name, cover in summary.variables.items() if cover.unit is None}
    return Answer(
        predictions=predictions.to_pylist(),
        as_of=asked.as_of or latest_moment(records),
        stays=StayCounts(scored=scored, waiting=waiting, excluded=summary.stays - scored - waiting),
        cohort=[Step(**step._asdict()) for step in samples.steps],
        rows=summary.tables,
        unknown_variables=sorted(unknown - saved.model.variables),
        cautions=[*records.doubts, *cautions],
    )


@_unheard()
def warm_up(saved: SavedModel) -> None:
    """Score an invented stay that every task takes, which loads and checks the encoder."""
    asked = read_request(json.dumps(EXAMPLE).encode())
    stays = asked.tables["stays"]
    admit = datetime.fromisoformat(stays["admit_time"][0].as_py())
    discharge = admit + timedelta(hours=saved.settings.hours or 24)
    stays = stays.append_column("discharge_time", pa.array([discharge]))
    records = seen_at(frame_records(asked.tables | {"stays": stays})[0])
    score_samples(saved, records, _samples(records, saved.settings))


def _samples(records: Records, settings: Settings) -> Samples:
    return draw_samples(find_task(settings.task), records, settings, labelled=False)


def _check_hours(records: Records, settings: Settings) -> None:
    """A few bytes can name years, and the work grows with the hours."""
    seconds = pc.coalesce(records.stays["discharge"], records.stays["as_of"]).to_numpy()
    hours = np.where(seconds > LONGEST_STAY, 0, seconds / HOUR).clip(0, settings.hours)
    check_size("stays", hours.max(), LIMITS.hours_of_one_stay, "hours of one stay")
    check_size("stays", hours.sum(), LIMITS.hours, "hours")


def _waiting(records: Records, samples: Samples, settings: Settings) -> int:
    """How many open stays have no sample yet, and would have one if they lasted long enough."""
    stays, so_far = records.stays, records.stays["as_of"].to_numpy()
    unscored = stays["discharge"].is_null().to_numpy() & (so_far >= 0) & (so_far <= LONGEST_STAY)
    unscored[samples.stays["stay"].to_numpy()] = False
    if not unscored.any():
        return 0
    # The others end before they begin, so no task takes them.
    ends = np.where(unscored, settings.hours * HOUR if settings.hours else DAY, -1)
    stays = stays.drop_columns("discharge").append_column("discharge", pa.array(ends))
    return len(_samples(replace(records, stays=stays), settings).stays)
