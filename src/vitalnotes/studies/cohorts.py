"""Counts of stays, labels and notes: the sepsis paper's Table 1, the notes paper's 2 and 3."""

from dataclasses import replace
from typing import Any

import numpy as np

from vitalnotes.errors import InputError
from vitalnotes.report.study import Cell, Plot, Section, Table
from vitalnotes.studies import modalities
from vitalnotes.studies.bench import Bench
from vitalnotes.studies.note_census import Census, take_census
from vitalnotes.studies.published import published_counts
from vitalnotes.studies.request import Job, Request
from vitalnotes.studies.study import Conclusions, Study
from vitalnotes.studies.tables import Problem
from vitalnotes.tasks.cohort import UnsupportedError
from vitalnotes.tasks.samples import Samples
from vitalnotes.tasks.splits import SPLITS, split_stays

_COUNTS = ("patients", "stays", "samples", "negatives", "positives", "notes")
_MOST_TYPES = 30
_PUBLISHED_HOURS = {"mortality": 48}


def _plan(request: Request) -> list[Job]:
    """Under a preset the model says which paper's method holds."""
    tasks = [request.given["task"]] if "task" in request.given else ["sepsis", *modalities.TASKS]
    models = {task: "ptsm+cnm" if task == "sepsis" else "crossmodal" for task in tasks}
    variants = request.chosen({task: {"task": task, "model": models[task]} for task in tasks})
    return replace(request, seeds=1).jobs(variants, [None])


def _conduct(request: Request, jobs: list[Job], bench: Bench) -> Conclusions:
    records, lines, rows, steps, skipped = request.records(), [], [], [], []
    widest: tuple[Job, Census, dict[str, Samples]] | None = None
    for job in jobs:
        settings, problem = job.settings, Problem.of(job)
        try:
            samples = bench.samples(settings)
        except UnsupportedError as error:
            if len(jobs) == 1:
                raise
            skipped.append(f" {problem} is left out: {error.args[1]}.")
            continue
        split = split_stays(samples, records, settings)
        parts = {"": samples} | {name: samples.of_stays(split == name, name) for name in SPLITS}
        census, published = take_census(records, settings, 0, _MOST_TYPES), {}
        if settings.hours == _PUBLISHED_HOURS.get(settings.task, settings.hours):
            published = published_counts(records, settings)
        for name, part in parts.items():
            variant, counts = f"{job.variant} {name}".strip(), _counts(part, census)
            lines.append(
                {"variant": variant, "hours": settings.hours, "seed": settings.seed} | counts
            )
            known = published.get(variant, {})
            labels = [Cell("" if name else str(problem)), Cell(name or "all")]
            rows.append(labels + [_cell(counts[one], known.get(one)) for one in _COUNTS])
        steps += [
            [
                Cell("" if number else str(problem)),
                Cell(step.rule),
                _cell(step.stays),
                _cell(step.patients),
            ]
            for number, step in enumerate(samples.steps)
        ]
        if widest is None or len(samples.stays) > len(widest[2][""].stays):
            widest = job, census, parts
    if widest is None:
        raise InputError(records.origin, "it can label none of these tasks", "Name one with --task")
    text = (
        "The sepsis paper's Table 1 and the notes paper's Table 2. Phenotyping has 25 labels for "
        "each sample. Notes are counted over whole stays."
    )
    sections = [
        Section(
            "Stays and labels",
            text + "".join(skipped),
            Table(["Task", "Split", *map(str.capitalize, _COUNTS)], rows, 2),
        ),
        *([_notes(request, *widest)] if widest[1].categories else []),
        Section(
            "Exclusions",
            "What is left after each rule.",
            Table(["Task", "Rule", "Stays", "Patients"], steps, 2),
        ),
    ]
    return Conclusions(lines, sections)


def _counts(samples: Samples, census: Census) -> dict[str, Any]:
    positives, stays = int(samples.labels.sum()), samples.stays
    notes = census.counts(stays["stay"].to_numpy()).total()
    counts = len(stays["patient_id"].unique()), len(stays), len(samples.labels)
    return dict(
        zip(_COUNTS, (*counts, samples.labels.size - positives, positives, notes), strict=True)
    )


def _notes(request: Request, job: Job, census: Census, parts: dict[str, Samples]) -> Section:
    counts = {name: census.counts(parts[name].stays["stay"].to_numpy()) for name in SPLITS}
    types = list(census.categories)
    published = published_counts(request.records(), job.settings).get("notes", {})
    known = published if job.settings.task in modalities.TASKS else {}
    rows = [
        [Cell(one), *(_cell(counts[name][one], known.get(one, {}).get(name)) for name in SPLITS)]
        for one in types
    ]
    line = np.array([[counts["train"][one] for one in types], [np.nan] * len(types)])
    caption = "Among the training stays."
    plot = Plot("Notes of each type", "", "Notes", types, {"": line}, caption, joined=False)
    text = f"The notes paper's Table 3, for the stays of {job.variant}, the widest cohort here."
    return Section("Notes", text, Table(["Type", *map(str.capitalize, SPLITS)], rows), [plot])


def _cell(count: int, published: int | None = None) -> Cell:
    return Cell(f"{count:,}", "" if published is None else f"{published:,}")


COHORTS = Study("Cohorts", _plan, _conduct, runs=lambda *_: 0)
