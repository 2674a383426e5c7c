"""Runs as lines of results, and as the two papers lay out their means and spreads."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import t as student

from vitalnotes.records.schema import Records
from vitalnotes.report.study import Cell, Plot, Table
from vitalnotes.studies.bench import Done
from vitalnotes.studies.published import published_value
from vitalnotes.studies.request import Job
from vitalnotes.studies.study import Line
from vitalnotes.tasks import find_task

TITLES = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "f1": "F1",
    "precision": "Precision",
    "recall": "Recall",
    "macro_auroc": "Macro AUROC",
    "micro_auroc": "Micro AUROC",
}
WITH_DEVIATION = "Mean ± standard deviation over seeds, on the test patients."
WITH_INTERVAL = "Mean ± its 95% interval over seeds, on the test patients."

_OF_THE_SEPSIS_PAPER = ("auroc", "f1", "precision", "recall")


class Problem(NamedTuple):
    """Runs of one problem score the same samples."""

    task: str
    hours: int | None

    @classmethod
    def of(cls, job: Job) -> "Problem":
        return cls(job.settings.task, job.settings.hours)

    @property
    def metrics(self) -> tuple[str, str]:
        """The notes paper's two, and first the one that it draws."""
        return (
            ("micro_auroc", "macro_auroc") if find_task(self.task).targets else ("auprc", "auroc")
        )

    def __str__(self) -> str:
        return self.task.capitalize() + (f" at hour {self.hours}" if self.hours else "")


def result_lines(done: Sequence[Done]) -> list[Line]:
    """`task` comes last, and only where it tells lines apart."""
    several = len({run.job.settings.task for run in done}) > 1
    metrics = dict.fromkeys(name for run in done for name in run.scorecard.test)
    return [
        {"variant": job.variant, "hours": job.settings.hours, "seed": job.settings.seed}
        | metrics
        | scorecard.test
        | ({"task": job.settings.task} if several else {})
        for job, _, scorecard in done
    ]


class Means:
    """The finished runs of some jobs, by variant and problem.

    With `records`, the variants are a paper's own, and may have its values beside them.
    """

    def __init__(
        self, jobs: Sequence[Job], done: Sequence[Done], records: Records | None = None
    ) -> None:
        self._records = records
        self.variants = list(dict.fromkeys(job.variant for job in jobs))
        self.problems = list(dict.fromkeys(map(Problem.of, jobs)))
        self.runs: dict[tuple[str, Problem], list[Done]] = defaultdict(list)
        self._planned: dict[tuple[str, Problem], list[Job]] = defaultdict(list)
        for job in jobs:
            self._planned[job.variant, Problem.of(job)].append(job)
        for run in done:
            self.runs[run.job.variant, Problem.of(run.job)].append(run)

    def by_hours(self, task: str) -> tuple[Table, Plot]:
        """The sepsis paper's layout: four lines for each variant, and a column for each hour."""
        problems = [problem for problem in self.problems if problem.task == task]
        variants = [v for v in self.variants if any(self._planned[v, one] for one in problems)]
        rows = [
            [Cell(variant if metric == "auroc" else ""), Cell(TITLES[metric])]
            + [self._cell(variant, problem, metric, percent=False) for problem in problems]
            for variant in variants
            for metric in _OF_THE_SEPSIS_PAPER
        ]
        ticks = [str(problem.hours or "all") for problem in problems]
        lines = {
            variant: np.array([self._mean(variant, one, "auroc", False) for one in problems]).T
            for variant in variants
        }
        plot = Plot("AUROC by hours of data", "Hours", "AUROC", ticks, lines, WITH_DEVIATION)
        return Table(["Variant", "Metric", *(f"{tick} hours" for tick in ticks)], rows, 2), plot

    def by_task(self, labels: Mapping[str, str], quoted: Sequence[str] = ()) -> Table:
        """The notes paper's layout, in percent. A `quoted` row has only the published values."""
        columns = [(one, metric) for one in self.problems for metric in sorted(one.metrics)]
        rows = [
            [Cell(label), *(self._cell(variant, *column, percent=True) for column in columns)]
            for variant, label in labels.items()
        ]
        for variant in quoted:
            values = [self._published(variant, *column) for column in columns]
            if any(values):
                rows.append([Cell(variant), *(Cell("not run", value) for value in values)])
        groups = [(str(problem), len(problem.metrics)) for problem in self.problems]
        return Table(["Variant", *(TITLES[metric] for _, metric in columns)], rows, 1, groups)

    def task_plots(self, labels: Mapping[str, str], *, joined: bool) -> list[Plot]:
        plots = []
        for problem in self.problems:
            metric, ticks = problem.metrics[0], list(labels.values())
            line = 100 * np.array([self._mean(name, problem, metric, True) for name in labels]).T
            axis = f"{TITLES[metric]}, %"
            plots.append(Plot(str(problem), "", axis, ticks, {"": line}, WITH_INTERVAL, joined))
        return plots

    def _values(self, variant: str, problem: Problem, metric: str) -> list[float]:
        values = (run.scorecard.test.get(metric) for run in self.runs[variant, problem])
        return [value for value in values if value is not None]

    def _mean(
        self, variant: str, problem: Problem, metric: str, interval: bool
    ) -> tuple[float, float]:
        """With the deviation or half the `interval`. NaN where there are too few seeds."""
        values = self._values(variant, problem, metric)
        if (seeds := len(values)) < 2:
            return values[0] if values else np.nan, np.nan
        factor = student.ppf(0.975, seeds - 1) / np.sqrt(seeds) if interval else 1
        return float(np.mean(values)), float(factor * np.std(values, ddof=1))

    def _cell(self, variant: str, problem: Problem, metric: str, *, percent: bool) -> Cell:
        numbers = self._mean(variant, problem, metric, percent)
        shown = [f"{100 * x:.1f}" if percent else f"{x:.3f}" for x in numbers if not np.isnan(x)]
        text, seeds = " ± ".join(shown), len(self._values(variant, problem, metric))
        if seeds < (planned := len(self._planned[variant, problem])):
            text = f"{text} ({seeds} of {planned} seeds)".lstrip()
        return Cell(text, self._published(variant, problem, metric) if planned else "")

    def _published(self, variant: str, problem: Problem, metric: str) -> str:
        jobs = self._planned[variant, problem] or [
            job for name in self.variants for job in self._planned[name, problem]
        ]
        if self._records is None:
            return ""
        return published_value(self._records, jobs[0].settings, variant, metric)
