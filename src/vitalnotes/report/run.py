"""A run's report. It holds counts and metrics, and no patient's row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup

from vitalnotes.evaluation import Scored
from vitalnotes.evaluation.curves import FEWEST_PATIENTS, calibration_curve, ranking_curve
from vitalnotes.report.figures import calibration_figure, precision_recall_figure, roc_figure
from vitalnotes.report.page import write_page

_FEW_PATIENTS_IN_A_CLASS = 20


@dataclass(frozen=True)
class RunSummary:
    """What a run's report tells."""

    task: str
    question: str  # one sentence on what is predicted
    model: str
    protocol: str
    cohort: Sequence[tuple[str, int, int]]  # step, stays left, patients left
    splits: Mapping[str, Mapping[str, int]]  # name -> patients, stays, samples, positives
    metrics: Mapping[str, Any]  # from `measure`
    scored: Scored
    target_names: Mapping[str, str]  # a target that is not here goes by its id
    thresholds: Sequence[float]  # in the order of `scored.targets`; none if alerts were logged
    cautions: Sequence[str]
    method: Mapping[str, str]  # settings and versions to list
    checks: Sequence[Mapping[str, str]] = ()  # question, result, evidence
    groups: Mapping[str, Mapping[str, Any]] | None = None  # of an evaluation: `measure_groups`


def write_run_report(path: Path, run: RunSummary) -> None:
    """Write one HTML file that opens offline."""
    write_page(
        path,
        "run.html",
        run=run,
        several=len(run.scored.targets) > 1,
        samples=len(run.scored.patients),
        positive_share=float(run.scored.labels.mean()),
        alert_share=float(run.scored.alerts.mean()),
        cautions=[*run.cautions, *_statistical_cautions(run)],
        figures=_figures(run.scored),
        fewest_patients=FEWEST_PATIENTS,
        few_in_a_class=_FEW_PATIENTS_IN_A_CLASS,
    )


def _figures(scored: Scored) -> dict[str, Markup]:
    figures = {}
    if ranking := ranking_curve(scored):
        labels, alerts = scored.labels.astype(bool), scored.alerts.astype(bool)
        # Several targets have a threshold each, so their alerts are no point of the pooled curve.
        marked = len(scored.targets) == 1 and alerts.any()
        recall = alerts[labels].mean()
        figures["roc"] = roc_figure(ranking, (alerts[~labels].mean(), recall) if marked else None)
        figures["precision_recall"] = precision_recall_figure(
            ranking, (recall, labels[alerts].mean()) if marked else None
        )
    if calibration := calibration_curve(scored):
        figures["calibration"] = calibration_figure(calibration)
    return figures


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
    if scarce := sum(0 < patients < _FEW_PATIENTS_IN_A_CLASS for patients in rarer_class):
        which = f" for {scarce} of the {len(scored.targets)} targets" if several else ""
        yield (
            f"Fewer than {_FEW_PATIENTS_IN_A_CLASS} test patients are in the rarer class{which}. "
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
