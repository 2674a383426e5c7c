"""The sepsis paper's Tables 2 and 3: a search that is judged on validation patients alone.

Every run has the first seed's split. With another, the best trial would be tested on patients
who had helped to choose it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import tomli_w

from vitalnotes.errors import require
from vitalnotes.report.study import Cell, Section, Table
from vitalnotes.settings.layers import layered
from vitalnotes.studies.bench import Bench, Done
from vitalnotes.studies.published import search_space
from vitalnotes.studies.request import Job, Request
from vitalnotes.studies.sepsis_tables import MODELS
from vitalnotes.studies.study import Conclusions, Line, Study
from vitalnotes.studies.tables import WITH_DEVIATION, Means, Problem, result_lines

# Fixed, so that the trials do not depend on how many workers there are or which ends first.
_TRIALS_IN_A_ROUND = 5


class _Search:
    """The trials of one model at one hour. A setting that the user gave is not searched."""

    def __init__(self, request: Request, first: Job) -> None:
        self._request, self.first = request, first
        space = search_space(first.variant, request.records())
        fixed = request.given.get("network", {})
        self.space = {name: values for name, values in space.items() if name not in fixed}
        size = math.prod(map(len, self.space.values()))
        self.trials = min(size, request.trials or size)
        self._whole_grid = self.trials == size
        self.done: list[Done] = []

    def job(self, point: Mapping[str, Any], variant: str) -> Job:
        settings = self._request.check(
            layered(self.first.settings.model_dump(), {"network": point})
        )
        return Job(variant, settings, self.first.split_seed)

    def point(self, job: Job) -> dict[str, Any]:
        return {name: getattr(job.settings.network, name) for name in self.space}

    def rounds(self) -> Iterator[list[Job]]:
        """The caller adds each round's finished runs to `done` before it asks for the next."""
        name = f"{self.first.variant} trial"
        if self._whole_grid:
            points = (dict(zip(self.space, p, strict=True)) for p in product(*self.space.values()))
            yield [self.job(point, f"{name} {number}") for number, point in enumerate(points, 1)]
            return
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(seed=self.first.split_seed)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        choices: dict[str, optuna.distributions.BaseDistribution] = {
            setting: optuna.distributions.CategoricalDistribution(values)
            for setting, values in self.space.items()
        }
        for start in range(0, self.trials, _TRIALS_IN_A_ROUND):
            asked = [study.ask(choices) for _ in range(self.trials)[start:][:_TRIALS_IN_A_ROUND]]
            jobs = [self.job(trial.params, f"{name} {trial.number + 1}") for trial in asked]
            yield jobs
            merits = {run.job: _merit(run) for run in self.done}
            for trial, job in zip(asked, jobs, strict=True):
                if job in merits:
                    study.tell(trial, merits[job])
                else:
                    study.tell(trial, state=optuna.trial.TrialState.FAIL)

    def best(self) -> Done:
        return max(self.done, key=_merit)


def _merit(run: Done) -> float:
    return run.scorecard.validation["auroc"] or 0.0


def _plan(request: Request) -> list[Job]:
    """A job for each model and hour, from which its trials are made."""
    if request.trials:
        require("sepsis-search", "search", "optuna")
    variants = request.chosen({model: {"model": model} for model in MODELS})
    firsts = replace(request, seeds=1).jobs(variants, ["sepsis"])
    searches = [_Search(request, first) for first in firsts]
    return [
        search.job({name: values[0] for name, values in search.space.items()}, search.first.variant)
        for search in searches
    ]


def _runs(request: Request, jobs: list[Job]) -> int:
    return sum(_Search(request, job).trials + request.seeds - 1 for job in jobs)


def _conduct(request: Request, jobs: list[Job], bench: Bench) -> Conclusions:
    searches = [_Search(request, job) for job in jobs]
    going = {search: search.rounds() for search in searches}
    while rounds := {search: own for search in going if (own := next(going[search], None))}:
        finished = {run.job: run for run in bench.run([j for own in rounds.values() for j in own])}
        for search, own in rounds.items():
            search.done += [finished[job] for job in own if job in finished]
    if not (searches := [search for search in searches if search.done]):
        return Conclusions([], [])
    finals = [
        Job(
            search.first.variant,
            request.check(search.best().job.settings.model_dump() | {"seed": seed}),
            search.first.split_seed,
        )
        for search in searches
        for seed in range(search.first.split_seed, search.first.split_seed + request.seeds)
    ]
    done = bench.run(finals)
    table, plot = Means(finals, done).by_hours(finals[0].settings.task)
    text = f"Each model's best trial, trained with every seed on the one split. {WITH_DEVIATION}"
    sections = [Section("The best trials, tested", text, table, [plot]), *map(_choices, searches)]
    files: dict[str, Any] = {"trials.csv": list(_trial_lines(searches))}
    for search in searches:
        settings = search.best().job.settings
        name = "-".join(str(part) for part in ("best", settings.model, settings.hours) if part)
        files[f"{name}.toml"] = tomli_w.dumps(settings.model_dump(exclude_none=True))
    return Conclusions(result_lines(done), sections, files)


def _choices(search: _Search) -> Section:
    best = search.best()
    rows = [
        [Cell(name), Cell(", ".join(map(str, search.space[name]))), Cell(str(value), strong=True)]
        for name, value in search.point(best.job).items()
    ]
    text = f"The best of {len(search.done):,} trials has a validation AUROC of {_merit(best):.3f}."
    title = f"{search.first.variant}: {str(Problem.of(best.job)).lower()}"
    return Section(title, text, Table(["Setting", "Searched", "Best"], rows, 2))


def _trial_lines(searches: Sequence[_Search]) -> Iterator[Line]:
    for search in searches:
        for run in search.done:
            names = {"variant": run.job.variant, "hours": run.job.settings.hours}
            yield names | {"validation_auroc": _merit(run)} | search.point(run.job)


SEARCH = Study("A search of the sepsis paper's hyperparameters", _plan, _conduct, runs=_runs)
