"""The sepsis paper's Tables 4 and 5, and the stays of its section 6.5."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from vitalnotes.report.study import Cell, Section, Table
from vitalnotes.studies.bench import Bench, Done
from vitalnotes.studies.request import Job, Request, Variants
from vitalnotes.studies.study import Conclusions, Study
from vitalnotes.studies.tables import WITH_DEVIATION, Means, result_lines

HOURS = (12, 18, 24, 30, 36)
JOINT = "ptsm+cnm"
MODELS = (
    *("lstm+cnm", "bilstm+cnm", "gru+cnm", "ptsm+word2vec", "ptsm+fasttext", "ptsm+elmo"),
    JOINT,
)
_PARTS: Variants = {
    "ptsm": {"model": "ptsm"},
    "cnm": {"model": "cnm"},
    "hour1+cnm": {"model": JOINT, "network": {"series_hours": 1}},
    JOINT: {"model": JOINT},
}
_CASES = {
    "Joint right, cnm wrong": lambda joint, series, notes: joint & ~notes,
    "Joint right, ptsm wrong": lambda joint, series, notes: joint & ~series,
    "Only the joint right": lambda joint, series, notes: joint & ~series & ~notes,
    "Only the joint wrong": lambda joint, series, notes: ~joint & series & notes,
}


def _plan_baselines(request: Request) -> list[Job]:
    variants = request.chosen({model: {"model": model} for model in MODELS})
    return request.jobs(variants, ["sepsis"], HOURS)


def _baselines(request: Request, jobs: list[Job], bench: Bench) -> Conclusions:
    done = bench.run(jobs)
    table, plot = Means(jobs, done, request.records()).by_hours(jobs[0].settings.task)
    text = f"Laid out as the sepsis paper's Table 4. {WITH_DEVIATION}"
    return Conclusions(result_lines(done), [Section("Models", text, table, [plot])])


def _plan_ablation(request: Request) -> list[Job]:
    return request.jobs(request.chosen(_PARTS), ["sepsis"], HOURS)


def _ablation(request: Request, jobs: list[Job], bench: Bench) -> Conclusions:
    done = bench.run(jobs)
    means = Means(jobs, done, request.records())
    table, plot = means.by_hours(jobs[0].settings.task)
    text = (
        "Laid out as the sepsis paper's Table 5: the series alone (ptsm), the notes alone (cnm), "
        f"the series' first hour with the notes (hour1+cnm), and both (ptsm+cnm). {WITH_DEVIATION}"
    )
    sections = [Section("Parts of the model", text, table, [plot])]
    if not (trios := list(_trios(means))):
        return Conclusions(result_lines(done), sections)
    counts, cases = _cases(trios)
    text = (
        "The paper's section 6.5. A model is right on a stay if its alert agrees with the label. "
        "Counts are means over seeds. Some such stays arise by chance: read the last two columns "
        "together. cases.csv lists the stays, for `vitalnotes explain`."
    )
    sections.append(Section("Stays that only the joint model gets right", text, counts))
    return Conclusions(result_lines(done), sections, {"cases.csv": cases})


def _trios(means: Means) -> Iterator[tuple[Done, ...]]:
    """The joint model's runs, each with its halves' runs on the same test patients."""
    for problem in means.problems:
        joint, *halves = (
            {run.job.split_seed: run for run in means.runs[variant, problem]}
            for variant in (JOINT, "ptsm", "cnm")
        )
        for seed, run in joint.items():
            if all(seed in half for half in halves):
                yield run, *(half[seed] for half in halves)


def _cases(trios: list[tuple[Done, ...]]) -> tuple[Table, pa.Table]:
    """The counts for each hour, and the stays that the joint model gets right and a half wrong."""
    counts: dict[int | None, list[list[int]]] = {}
    cases = []
    for trio in trios:
        samples, scores = zip(*(run.tested() for run in trio), strict=True)
        right = [(scored.alerts == scored.labels).ravel() for scored in scores]
        settings, found = trio[0].job.settings, [rule(*right).sum() for rule in _CASES.values()]
        counts.setdefault(settings.hours, []).append([len(right[0]), *found])
        table = samples[0].table().append_column("seed", [np.full(len(right[0]), settings.seed)])
        for run, scored, own in zip(trio, scores, right, strict=True):
            table = table.append_column(run.job.variant, [scored.probabilities.ravel()])
            table = table.append_column(f"{run.job.variant} right", [own.astype(np.int8)])
        cases.append(table.filter(right[0] & ~(right[1] & right[2])))
    rows = [
        [Cell(str(hours or "all")), *(Cell(f"{mean:,.1f}") for mean in np.mean(seeds, axis=0))]
        for hours, seeds in counts.items()
    ]
    return Table(["Hours", "Test samples", *_CASES], rows), pa.concat_tables(cases)


BASELINES = Study("The sepsis paper's model and six baselines", _plan_baselines, _baselines)
ABLATION = Study("What series and notes each add", _plan_ablation, _ablation)
