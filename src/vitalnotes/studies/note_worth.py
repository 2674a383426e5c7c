"""What each type of note adds, on the same test patients, and whether that is more than luck."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from vitalnotes.progress import progress
from vitalnotes.report.study import Cell, Section, Table
from vitalnotes.studies.bench import Done
from vitalnotes.studies.paired import BySeed, Difference, difference, ranking_draws
from vitalnotes.studies.study import Line
from vitalnotes.studies.tables import TITLES, Means, Problem

NONE, ALL = "none", "all"

_TAIL = 0.025
_TEXT = (
    "Paired gains in percentage points, with 95% intervals for the luck of test patients and of "
    "training. A type may help if its interval for AUROC is above zero, as at most one idle type "
    "in 40 has it by luck. It helps if that holds after allowing for the number of comparisons. "
    "Otherwise the interval says how much it could still add. More seeds narrow the intervals."
)


def difference_lines(means: Means, problem: Problem) -> Iterator[Line]:
    """What a type adds to no notes, and what all lose without it: a line for each metric."""
    pairs = [(v, NONE) for v in means.variants if v[0] == "+" or v == ALL]
    pairs += [(ALL, v) for v in means.variants if v[0] == "-"]
    runs = {v: {run.job.split_seed: run for run in means.runs[v, problem]} for v in means.variants}
    pairs = [(a, b) for a, b in pairs if runs.get(a, {}).keys() & runs.get(b, {}).keys()]
    if not pairs:
        return
    draws = _draws({variant: runs[variant] for pair in pairs for variant in pair})
    for more, fewer in pairs:
        gaps = {m: difference(draws[more], draws[fewer], m) for m in problem.metrics}
        judged = verdict(gaps[problem.metrics[1]], len(pairs))
        for metric, gap in gaps.items():
            reach = gap.margin(_TAIL)
            ends = np.clip([gap.value, gap.value - reach, gap.value + reach], -1, 1)
            value, low, high = (None if np.isnan(end) else end for end in ends.tolist())
            names = {"variant": more, "baseline": fewer, **problem._asdict(), "metric": metric}
            yield names | {"value": value, "low": low, "high": high, "verdict": judged}


def verdict(gain: Difference, comparisons: int) -> str:
    if gain.seeds < 2:
        return "needs more seeds"
    # Bonferroni: of many types that add nothing, one would often seem to by chance.
    if gain.value > gain.margin(_TAIL / comparisons):
        return "helps"
    return "may help" if gain.value > gain.margin(_TAIL) else "not shown"


def worth_section(lines: Sequence[Line]) -> Section:
    rows, last = [], None
    for other, auroc in zip(lines[::2], lines[1::2], strict=True):
        more, fewer = auroc["variant"], auroc["baseline"]
        what = "All notes" if more == ALL else more[1:]
        what = f"{what}, added to none" if fewer == NONE else f"{fewer[1:]}, added to all others"
        problem = Problem(auroc["task"], auroc["hours"])
        name, last = "" if problem == last else str(problem), problem
        judged = Cell(auroc["verdict"], strong=auroc["verdict"] == "helps")
        rows.append([Cell(name), Cell(what), _gain(auroc), _gain(other), judged])
    table = Table(["Task", "Notes", "Gain in AUROC", "Second metric", "Verdict"], rows, 2)
    return Section("Which notes are worth extracting?", _TEXT, table)


def _draws(compared: Mapping[str, Mapping[int, Done]]) -> dict[str, BySeed]:
    """Each variant's runs by seed, measured under the same draws of patients."""
    by_seed = {seed: run for own in compared.values() for seed, run in own.items()}
    tested = {seed: run.tested()[0] for seed, run in by_seed.items()}
    ids = {s: one.stays["patient_id"].to_numpy()[one.rows.stay] for s, one in tested.items()}
    everyone = np.unique(np.concatenate([one.stays["patient_id"] for one in tested.values()]))
    places = {seed: np.searchsorted(everyone, own) for seed, own in ids.items()}
    predictions = max(one.labels.size for one in tested.values())
    draws: dict[str, BySeed] = {}
    with progress("Resampling patients", len(compared), "variants") as advance:
        for variant, own in compared.items():
            draws[variant] = {
                seed: ranking_draws(run.tested()[1], places[seed], len(everyone), predictions)
                for seed, run in own.items()
            }
            advance(1)
    return draws


def _gain(line: Line) -> Cell:
    if line["value"] is None:
        return Cell("undefined")
    span = (
        "" if line["low"] is None else f" ({100 * line['low']:+.1f} to {100 * line['high']:+.1f})"
    )
    return Cell(f"{TITLES[line['metric']]} {100 * line['value']:+.1f}{span}")
