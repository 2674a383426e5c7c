"""How many runs a study needs, and about how long they take."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vitalnotes.storage.atomic import atomic_file
from vitalnotes.storage.cache import cache_key
from vitalnotes.studies.bench import Bench, Done, unfinished
from vitalnotes.studies.encoding import needs_encoder, reads_chunks
from vitalnotes.studies.request import Job
from vitalnotes.studies.shared_charts import count_notes
from vitalnotes.studies.work import Order

# Seconds for each stay on one core, until the cache has timed such a run.
_PACES = {"clock": 0.001, "boosted": 0.005, "cnm": 0.003, "ptsm+elmo": 0.02}
_OTHER_PACE, _FINE_TUNING_PACE = 0.01, 20.0
_SECONDS_FOR_A_NOTE = 0.2
_LEAST_SECONDS = 0.5


@dataclass(frozen=True)
class Estimate:
    """Of the `runs`, those that are not in the cache or equal to another are `to_do`.

    `seconds` is their time on `workers`. `timed` of them go by an earlier run's pace. `notes` must
    be encoded first unless the cache has them, in `encoding_seconds`.
    """

    runs: int
    to_do: int
    timed: int
    workers: int
    seconds: float
    notes: int
    encoding_seconds: float
    failures: dict[str, list[str]]


def estimate(bench: Bench, jobs: Sequence[Job], runs: int, workers: int) -> Estimate:
    """Where there are more `runs` than `jobs`, as in a search, those stand for them all."""
    waiting, scale = unfinished(bench.orders(jobs).values()), runs / max(1, len(jobs))
    known = [_pace(order) for order in waiting]
    seconds = [
        max(_LEAST_SECONDS, (pace or _assumed_pace(order)) * _stays(order))
        for order, pace in zip(waiting, known, strict=True)
    ]
    notes = max((count_notes(one.charts) for one in waiting if reads_chunks(one)), default=0)
    return Estimate(
        runs,
        round(len(waiting) * scale),
        round(sum(map(bool, known)) * scale),
        workers,
        max([sum(seconds) * scale / workers, *seconds]),
        notes,
        notes * _SECONDS_FOR_A_NOTE,
        bench.failures_by_cause(),
    )


def remember_paces(done: Iterable[Done]) -> None:
    paces: dict[Path, list[float]] = {}
    for _, order, scorecard in done:
        paces.setdefault(_pace_file(order), []).append(scorecard.seconds / _stays(order))
    for path, own in paces.items():
        with atomic_file(path) as partial:
            partial.write_text(str(np.mean(own)))


def _stays(order: Order) -> int:
    return len(order.split)


def _assumed_pace(order: Order) -> float:
    if order.settings.network.fine_tune and needs_encoder(order):
        return _FINE_TUNING_PACE
    return _PACES.get(str(order.settings.model), _OTHER_PACE)


def _pace(order: Order) -> float | None:
    with suppress(OSError, ValueError):
        return float(_pace_file(order).read_text())
    return None


def _pace_file(order: Order) -> Path:
    alike = order.settings.model_dump(include={"task", "model", "preset", "effort", "device"})
    return order.cache.folder("paces") / cache_key(alike, order.settings.network.fine_tune)
