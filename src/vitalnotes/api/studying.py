"""Many trainings, and their tables."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from vitalnotes.api.options import DEFAULT_CACHE, Data, Place, TrainOptions
from vitalnotes.errors import InputError

if TYPE_CHECKING:
    from vitalnotes.studies.estimate import Estimate
    from vitalnotes.studies.folder import StudyResult

TRIALS = 20


def study(
    name: Place,
    data: Data,
    *,
    out: Place | None = None,
    seeds: int | None = None,
    variants: str | Sequence[str] | None = None,
    trials: int | Literal["all"] = TRIALS,
    dry_run: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    config: Place | None = None,
    cache: Place = DEFAULT_CACHE,
    **options: Unpack[TrainOptions],
) -> StudyResult | Estimate:
    """Run a paper's table or a TOML file's grid, or with `dry_run` only say what that takes.

    `hours` may be a list. Runs that fail are in the result's `failures`, unless all do.
    """
    from vitalnotes.studies import find_study

    if out is None and not dry_run:
        raise InputError("--out", "it is not given", "Name the folder to write, or pass --dry-run")
    counts = {"seeds": seeds, "workers": workers, "trials": None if trials == "all" else trials}
    for option, count in counts.items():
        if count is not None and (type(count) is not int or count < 1):
            raise InputError(f"--{option}", f"{count!r} is not allowed", "Give a count from 1")
    chosen = find_study(str(name))

    from vitalnotes.api.checking import checked_settings
    from vitalnotes.api.preparing import open_records, settled
    from vitalnotes.settings import make_settings, read_config
    from vitalnotes.settings.layers import layered
    from vitalnotes.storage.cache import Cache
    from vitalnotes.studies.bench import Bench
    from vitalnotes.studies.estimate import estimate, remember_paces
    from vitalnotes.studies.folder import check_folder, write_study
    from vitalnotes.studies.request import Request
    from vitalnotes.studies.workers import Workers

    given = layered(read_config(Path(config)) if config else {}, options)
    given.pop("data", None)
    if config:  # a mistake in the file is told under the file's name
        make_settings({}, Path(config), {"task": "any"})
    request = Request(
        hours=_listed(given.pop("hours", None)),
        given=given,
        seeds=seeds or chosen.seeds,
        variants=_listed(variants),
        trials=None if trials == "all" else trials,
        check=lambda values: checked_settings(values, None),
        settle=settled,
        records=functools.cache(lambda: open_records(data, cache)),
    )
    if out is not None and not dry_run:
        check_folder(Path(out), overwrite)
    with Workers(scheduler, workers) as pool:
        jobs = chosen.plan(request)
        pool.connect()
        bench = Bench(request.records, Cache(Path(cache).resolve()), pool)
        if dry_run or out is None:
            runs = chosen.runs(request, jobs)
            return estimate(bench, jobs if runs else [], runs, pool.count(jobs[0].settings.device))
        findings = chosen.conduct(request, jobs, bench)
    if not findings.results:
        raise next(iter(bench.failures.values()))
    remember_paces(bench.done)
    return write_study(Path(out), chosen, jobs, findings, bench, request.records())


def _listed(value: Any) -> list[Any]:
    """One value, several, or a text with commas between them."""
    if isinstance(value, str):
        value = [part.strip() for part in value.split(",")]
    if not isinstance(value, Sequence):
        value = [] if value is None else [value]
    return list(dict.fromkeys(value))
