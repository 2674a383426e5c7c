"""What a study is: the jobs that it plans for a request, and what it makes of their scorecards."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from vitalnotes.report.study import Section
from vitalnotes.studies.bench import Bench
from vitalnotes.studies.request import Job, Request

Line = Mapping[str, Any]


@dataclass(frozen=True)
class Conclusions:
    """`results` are the lines of `results.csv`. `files` are further tables or texts, by name."""

    results: Sequence[Line]
    sections: Sequence[Section]
    files: Mapping[str, Sequence[Line] | pa.Table | str] = field(default_factory=dict)


@dataclass(frozen=True)
class Study:
    """`conduct` runs the planned jobs on the bench, or others that it chooses as it goes."""

    title: str
    plan: Callable[[Request], list[Job]]
    conduct: Callable[[Request, list[Job], Bench], Conclusions]
    runs: Callable[[Request, list[Job]], int] = lambda _, jobs: len(jobs)
    seeds: int = 5
