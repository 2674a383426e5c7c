"""Which notes are worth extracting? The notes paper's Tables 4 and 5, and each type's own worth."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import norm

from vitalnotes.errors import InputError
from vitalnotes.evaluation.resampling import with_interval
from vitalnotes.progress import progress
from vitalnotes.report.study import Cell, Section, Table
from vitalnotes.settings.layers import layered
from vitalnotes.studies.bench import Bench
from vitalnotes.studies.modalities import TASKS
from vitalnotes.studies.note_census import OTHER, take_census
from vitalnotes.studies.paired import difference, ranking_draws
from vitalnotes.studies.published import published_counts
from vitalnotes.studies.request import Job, Request, Variants
from vitalnotes.studies.study import Findings, Line, Study
from vitalnotes.studies.tables import TITLES, WITH_INTERVAL, Means, Problem, result_lines

_DEFAULTS = {"model": "crossmodal"}
_NONE, _ALL = "none", "all"
_LEAST_SHARE, _MOST_TYPES, _TYPES_IN_THE_PAPER = 0.01, 9, 7
_ORDERS = {"rising": "Table 4, and Figures 2 and 4", "falling": "Table 5, and Figures 4 and 5"}
_FALSE_CREDITS = 0.05
_ENOUGH_SEEDS = 5


def _types(request: Request) -> dict[str, tuple[str, ...]]:
    settings = request.check(layered(_DEFAULTS, {"task": TASKS[0]}, request.given))
    records = request.records()
    # Beside the paper's rows, ours must hold the same types, however closely two of them rank.
    if order := list(published_counts(records, settings).get("notes", ()))[:_TYPES_IN_THE_PAPER]:
        census = take_census(records, settings, 0, len(order), order)
    else:
        census = take_census(records, settings, _LEAST_SHARE, _MOST_TYPES)
    if types := census.categories:
        return types
    raise InputError(
        records.origin, "it has no notes that a model may read", "Name data with notes"
    )


def _variants(types: dict[str, tuple[str, ...]]) -> Variants:
    falling = list(types)
    chosen: dict[str, Sequence[str]] = {_NONE: (), _ALL: falling}
    chosen |= {f"+{name}": [name] for name in falling}
    chosen |= {f"-{name}": [one for one in falling if one != name] for name in falling}
    for order, names in (("rising", falling[::-1]), ("falling", falling)):
        chosen |= {f"{order}:{name}": names[:last] for last, name in enumerate(names, 1)}
    # With every type the setting is left as it is, so that the run is one that others share.
    return {
        variant: {"note_types": sorted(one for name in names for one in types[name])}
        if len(names) < len(types)
        else {}
        for variant, names in chosen.items()
    }


def _plan(request: Request) -> list[Job]:
    return request.jobs(request.chosen(_variants(_types(request))), TASKS, defaults=_DEFAULTS)


def _conduct(request: Request, jobs: list[Job], bench: Bench) -> Findings:
    done, types = bench.run(jobs), _types(request)
    means = Means(jobs, done, None if "model" in request.given else request.records())
    differences = [line for one in means.problems for line in _differences(means, one)]
    sections = [_worth(differences, request.seeds)] if differences else []
    single = {variant: variant for variant in means.variants if ":" not in variant}
    if single:
        text = "No notes, all, each type alone (+) and all but each (-), always with the series. "
        sections.append(
            Section("Each type", f"{text}In percent. {WITH_INTERVAL}", means.by_task(single))
        )
    for order, place in _ORDERS.items():
        prefix = f"{order}:"
        labels = {v: f"to {v.removeprefix(prefix)}" for v in means.variants if v.startswith(prefix)}
        if labels:
            text = (
                f"The notes paper's {place}. Each row has the series, its own type, and those "
                f"before it in this order. In percent. {WITH_INTERVAL}"
            )
            plots = means.task_plots(labels, joined=True)
            sections.append(
                Section(f"Types by {order} frequency", text, means.by_task(labels), plots)
            )
    text = f"From the most frequent down: {', '.join(types)}."
    if OTHER in types:
        text += " Other holds those that are rare."
    sections.append(Section("The types", text))
    return Findings(result_lines(done), sections, {"differences.csv": differences})


def _differences(means: Means, problem: Problem) -> Iterator[Line]:
    """What a type adds to no notes, and what all lose without it, on the same test patients."""
    pairs = [(v, _NONE) for v in means.variants if v[0] == "+" or v == _ALL]
    pairs += [(_ALL, v) for v in means.variants if v[0] == "-"]
    runs = {v: {run.job.split_seed: run for run in means.runs[v, problem]} for v in means.variants}
    pairs = [(a, b) for a, b in pairs if runs.get(a, {}).keys() & runs.get(b, {}).keys()]
    if not pairs:
        return
    compared = {variant: runs[variant] for pair in pairs for variant in pair}
    by_seed = {seed: run for own in compared.values() for seed, run in own.items()}
    tested = {seed: run.tested()[0] for seed, run in by_seed.items()}
    ids = {s: one.stays["patient_id"].to_numpy()[one.rows.stay] for s, one in tested.items()}
    everyone = np.unique(np.concatenate([one.stays["patient_id"] for one in tested.values()]))
    places = {seed: np.searchsorted(everyone, own) for seed, own in ids.items()}
    predictions = max(one.labels.size for one in tested.values())
    draws = {}
    with progress("Resampling patients", len(compared), "variants") as advance:
        for variant, own in compared.items():
            draws[variant] = {
                seed: ranking_draws(run.tested()[1], places[seed], len(everyone), predictions)
                for seed, run in own.items()
            }
            advance(1)
    # Bonferroni: of many types that add nothing, one would often seem to by chance.
    least = norm.isf(_FALSE_CREDITS / 2 / len(pairs))
    for more, fewer in pairs:
        gaps = {m: difference(draws[more], draws[fewer], m) for m in problem.metrics}
        judged = gaps[problem.metrics[1]]
        resamples = judged[1:][~np.isnan(judged[1:])]
        credited = len(resamples) > 1 and judged[0] > least * resamples.std()
        for metric, gap in gaps.items():
            names = {"variant": more, "baseline": fewer, **problem._asdict(), "metric": metric}
            yield names | with_interval(gap) | {"credited": int(credited)}


def _worth(differences: Sequence[Line], seeds: int) -> Section:
    rows, last = [], None
    for first, second in zip(differences[::2], differences[1::2], strict=True):
        more, fewer, problem = (
            first["variant"],
            first["baseline"],
            Problem(first["task"], first["hours"]),
        )
        what = "All notes" if more == _ALL else more[1:]
        what = f"{what}, added to none" if fewer == _NONE else f"{fewer[1:]}, added to all others"
        verdict = Cell("may help" if (second["low"] or 0) > 0 else "not shown")
        if first["credited"]:
            verdict = Cell("helps", strong=True)
        name = "" if problem == last else str(problem)
        rows.append([Cell(name), Cell(what), _gain(second), _gain(first), verdict])
        last = problem
    text = (
        "Paired gains in percentage points, with 95% intervals for the luck of test patients and "
        "of training. A type may help if its interval for AUROC is above zero, and helps if that "
        "holds after allowing for the number of comparisons. Otherwise the interval says how much "
        "it could still add."
    )
    if seeds < _ENOUGH_SEEDS:
        text += (
            f" Fewer than {_ENOUGH_SEEDS} seeds show the luck of training poorly, so a type may be "
            "credited for that luck, or missed."
        )
    table = Table(["Task", "Notes", "Gain in AUROC", "Second metric", "Verdict"], rows, 2)
    return Section("Which notes are worth extracting?", text, table)


def _gain(line: Line) -> Cell:
    if line["value"] is None:
        return Cell("undefined")
    span = (
        "" if line["low"] is None else f" ({100 * line['low']:+.1f} to {100 * line['high']:+.1f})"
    )
    return Cell(f"{TITLES[line['metric']]} {100 * line['value']:+.1f}{span}")


NOTE_TYPES = Study("Which types of notes matter", _plan, _conduct)
