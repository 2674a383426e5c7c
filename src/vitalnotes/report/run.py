"""A run's report. It holds counts and metrics, and no patient's row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from vitalnotes.evaluation import Scored
from vitalnotes.evaluation.curves import calibration_curve, ranking_curve
from vitalnotes.evaluation.resampling import FEW_IN_A_CLASS, FEWEST_RESAMPLES
from vitalnotes.evaluation.thresholds import decision_curve, decision_range
from vitalnotes.models.model import FEWEST_PATIENTS
from vitalnotes.report import run_figures as drawn
from vitalnotes.report.page import write_page
from vitalnotes.report.titles import variable_title, variable_unit
from vitalnotes.tasks.samples import Step

_MOST_BARS = 12
_MOST_VARIABLES = 80


@dataclass(frozen=True)
class RunSummary:
    """What a run's report tells. A part that is empty is left out."""

    task: str
    question: str  # one sentence on what is predicted
    model: str
    protocol: str
    cohort: Sequence[Step]
    splits: Mapping[str, Mapping[str, int]]  # name -> patients, stays, samples, positives
    metrics: Mapping[str, Any]  # `test` of metrics.json
    scored: Scored
    target_names: Mapping[str, str]  # a target that is not here goes by its id
    thresholds: Sequence[float]  # in the order of `scored.targets`; none if alerts were logged
    cautions: Sequence[str]
    method: Mapping[str, str]  # settings and versions to list
    checks: Sequence[Mapping[str, str]] = ()  # question, result, evidence
    events: str = "events"  # what an hourly task warns of
    is_evaluation: bool = False
    seed: int = 0
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by table
    baselines: Mapping[str, Scored] = field(default_factory=dict)
    # The rest are as in metrics.json.
    patients: Mapping[str, Any] = field(default_factory=dict)
    missingness: Mapping[str, Any] = field(default_factory=dict)
    other_thresholds: Sequence[Mapping[str, Any]] = ()
    decision_curve: Mapping[str, list[float]] | None = None
    gain: Mapping[str, Any] = field(default_factory=dict)
    groups: Mapping[str, Any] = field(default_factory=dict)
    explanations: Mapping[str, Any] = field(default_factory=dict)


def write_run_report(path: Path, run: RunSummary) -> None:
    """Write one HTML file that opens offline."""
    # A baseline that gives everyone the same risk has no curve but chance's.
    level = [name for name, s in run.baselines.items() if not np.ptp(s.probabilities, axis=0).any()]
    write_page(
        path,
        "run.html",
        run=run,
        metrics=run.metrics,
        several=len(run.scored.targets) > 1,
        samples=len(run.scored.patients),
        test_patients=run.metrics["resampling"]["patients"],
        positive_share=float(run.scored.labels.mean()),
        alert_share=float(run.scored.alerts.mean()),
        cautions=[*run.cautions, *_statistical_cautions(run)],
        figures=_curves(run, level) | _explanation_figures(run.explanations),
        level_baselines=level,
        threshold_rows=_threshold_rows(run),
        missing=_missing_rows(run.missingness),
        more_variables=max(0, len(run.missingness.get("variables", ())) - _MOST_VARIABLES),
        most_bars=_MOST_BARS,
        fewest_patients=FEWEST_PATIENTS,
        fewest_resamples=FEWEST_RESAMPLES,
        few_in_a_class=FEW_IN_A_CLASS,
    )


def _curves(run: RunSummary, level: Sequence[str]) -> dict[str, Markup]:
    scored, seed, figures = run.scored, run.seed, {}
    several = len(scored.targets) > 1
    baselines = {name: s for name, s in run.baselines.items() if several or name not in level}
    if ranking := ranking_curve(scored, seed):
        others = {name: c for name, s in baselines.items() if (c := ranking_curve(s, seed))}
        # Several targets have a threshold each, so their alerts are no point of the pooled curve.
        marked = not several and scored.alerts.any()
        recall, precision, specificity = (
            run.metrics[name]["value"] for name in ("recall", "precision", "specificity")
        )
        figures["roc"] = drawn.roc_figure(
            ranking, others, (1 - specificity, recall) if marked else None
        )
        figures["precision_recall"] = drawn.precision_recall_figure(
            ranking, others, (recall, precision) if marked else None
        )
    if calibration := calibration_curve(scored):
        figures["calibration"] = drawn.calibration_figure(calibration)
    if run.decision_curve:
        top = decision_range(scored)
        curves = {
            name: d for name, s in baselines.items() if (d := decision_curve(s, top, seed=seed))
        }
        figures["decision"] = drawn.decision_figure(run.decision_curve, curves, top)
    return figures


def _explanation_figures(explanations: Mapping[str, Any]) -> dict[str, Markup]:
    figures = {}
    for key, title in (("variables", variable_title), ("note_types", _note_title)):
        bars = [(title(bar["name"]), bar) for bar in explanations.get(key, ())[:_MOST_BARS]]
        if bars:
            figures[key] = drawn.importance_figure(key, bars)
    if explanations.get("trials"):
        figures["trials"] = drawn.trials_figure(explanations["trials"])
    return figures


def _note_title(category: str) -> str:
    return category or "Untyped"


def _threshold_rows(run: RunSummary) -> list[Mapping[str, Any]]:
    """The other thresholds, with the alerts as they were raised in their place among them."""
    rows = list(run.other_thresholds)
    if len(run.scored.targets) == 1:
        rows.append({**run.metrics, "threshold": next(iter(run.thresholds), None), "own": True})
    return sorted(rows, key=lambda row: row["threshold"] or 0)


def _missing_rows(missingness: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Variables and then notes, each from the most complete."""

    def by_share(key: str) -> list[tuple[str, Any]]:
        return sorted(missingness.get(key, {}).items(), key=lambda named: named[1]["missing"])

    variables = by_share("variables")[:_MOST_VARIABLES]
    rows = [(variable_title(n), variable_unit(n), own) for n, own in variables if n != "notes"]
    rows += [("Notes", "of any type", own) for n, own in by_share("variables") if n == "notes"]
    rows += [(f"Notes: {_note_title(n)}", "", own) for n, own in by_share("note_types")]
    return [{"title": title, "unit": unit, "figures": own} for title, unit, own in rows]


def _statistical_cautions(run: RunSummary) -> Iterator[str]:
    """What the test rows themselves say about how far to trust the numbers."""
    scored, auroc, resampling = run.scored, run.metrics["auroc"], run.metrics["resampling"]
    several = len(scored.targets) > 1
    if left_out := run.metrics.get("targets_left_out"):
        names = "; ".join(run.target_names.get(target, target) for target in left_out)
        yield f"Left out of the means over targets, with only one class in the test set: {names}."
    if auroc["low"] is not None and auroc["low"] <= 0.5:
        yield "This test does not show that the model ranks better than chance (AUROC 0.5)."
    rarer_class = scored.patients_in_rarer_class()
    if scarce := sum(0 < patients < FEW_IN_A_CLASS for patients in rarer_class):
        which = f" for {scarce} of the {len(scored.targets)} targets" if several else ""
        yield (
            f"Fewer than {FEW_IN_A_CLASS} test patients are in the rarer class{which}. "
            "Intervals from so few are often too narrow."
        )
    if resampling["with_one_class"] and auroc["value"] is not None:
        yield (
            f"{resampling['with_one_class']:,} of {resampling['resamples']:,} resamples drew only "
            f"one class{' of some target' if several else ''}. Where that leaves a metric "
            f"undefined, {'the target' if several else 'the resample'} is left out of it."
        )
    if not scored.alerts.any():
        yield "No test sample raised an alert, so precision is given as 0."
