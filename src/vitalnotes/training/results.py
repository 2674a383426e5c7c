"""What `train` and `evaluate` both write: metrics, predictions and the report."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from vitalnotes.evaluation import Scored
from vitalnotes.evaluation.comparison import gain_over
from vitalnotes.evaluation.groups import measure_groups
from vitalnotes.evaluation.metrics import resampled, summarised
from vitalnotes.evaluation.thresholds import decision_curve, decision_range, threshold_table
from vitalnotes.progress import progress
from vitalnotes.records.export import write_table
from vitalnotes.records.schema import HOUR, Records
from vitalnotes.report import RunSummary, write_run_report
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.settings import Settings
from vitalnotes.tasks import find_task
from vitalnotes.tasks.samples import Samples, Step
from vitalnotes.training.method import settings_by_table

METRICS, PREDICTIONS, REPORT = "metrics.json", "predictions.csv", "report.html"

_SHOWN_AS_WRITTEN = (
    *("patients", "missingness", "other_thresholds", "decision_curve"),
    *("gain", "groups", "explanations"),
)
_PRETRAINED_ON_MIMIC = (
    "ClinicalBERT was pretrained on all of MIMIC-III's notes, so it has seen any test patient "
    "from there. Compare with an encoder that has not, such as google-bert/bert-base-cased."
)


@dataclass(frozen=True)
class Run:
    """A run or an evaluation: its folder, the content of `metrics.json`, and the predictions."""

    folder: Path
    metrics: dict[str, Any]
    predictions: pa.Table

    @property
    def report(self) -> Path:
        return self.folder / REPORT


def is_result(folder: Path) -> bool:
    """Other programs write a `metrics.json` too."""
    try:
        return {"protocol", "cohort", "test"} <= set(json.loads((folder / METRICS).read_bytes()))
    except (OSError, ValueError, TypeError):
        return False


def heading(settings: Settings, samples: Samples) -> dict[str, Any]:
    """The first keys of `metrics.json`."""
    return {
        **settings.model_dump(include={"task", "hours", "model", "protocol", "seed"}),
        "cohort": [step._asdict() for step in samples.steps],
    }


def measured(
    scored: Scored, baselines: Mapping[str, Scored], groups: Mapping[str, np.ndarray], seed: int
) -> dict[str, Any]:
    """The keys of `metrics.json` that follow from predictions. `groups` names each row's."""
    with progress("Resampling patients"):
        values = resampled(scored, seed)
        metrics = {
            "test": summarised(scored, values),
            "gain": {
                name: gain_over(values, other, seed=seed) for name, other in baselines.items()
            },
            "other_thresholds": threshold_table(scored, seed=seed),
            "decision_curve": decision_curve(scored, decision_range(scored), seed=seed),
        }
    by_group = {name: measure_groups(scored, own, seed=seed) for name, own in groups.items()}
    return metrics | {"groups": by_group}


def standing_cautions(
    settings: Settings, method: Mapping[str, str], records: Records, samples: Samples
) -> list[str]:
    """What a reader must know of this task, source and encoder, whatever the result."""
    cautions = [find_task(settings.task).caution, *records.doubts, *records.cautions]
    if "clinicalbert" in method.get("Encoder", "").lower():
        cautions.append(_PRETRAINED_ON_MIMIC)
    if settings.approximate_icd10:
        cautions.append("ICD-10 stays are labelled by a list that is not clinically validated.")
    discharge = samples.stays["discharge"].to_numpy()
    if settings.hours and (ended := np.sum(discharge < settings.hours * HOUR)):
        cautions.append(
            f"{ended:,} of the {len(discharge):,} stays ended before hour {settings.hours}, and "
            "are scored on what they have. The model can see that their charting stopped."
        )
    return [caution for caution in cautions if caution]


def write_results(
    folder: Path,
    run: Run,
    saved: SavedModel,
    scored: Scored,
    baselines: Mapping[str, Scored],
    *,
    own_alerts: bool = True,
) -> None:
    """Fill a folder. Without `own_alerts`, the model's thresholds did not raise them."""
    settings, metrics = saved.settings, run.metrics
    task = find_task(settings.task)
    summary = RunSummary(
        task=task.name,
        question=task.question.format(hours=settings.hours),
        model=str(settings.model),
        protocol=settings.protocol,
        cohort=[Step(**step) for step in metrics["cohort"]],
        splits=metrics.get("splits", {}),
        metrics=metrics["test"],
        scored=scored,
        target_names=task.targets,
        thresholds=saved.calibration.thresholds if own_alerts else (),
        cautions=metrics["cautions"],
        method=metrics["method"],
        checks=metrics.get("checks", ()),
        events=f"{task.warns_of[0]}s".replace("_", " ") if task.warns_of else "events",
        is_evaluation="splits" not in metrics,
        seed=settings.seed,
        settings=settings_by_table(settings),
        baselines=baselines,
        **{name: metrics[name] for name in _SHOWN_AS_WRITTEN if name in metrics},
    )
    (folder / METRICS).write_text(json.dumps(metrics, indent=1), encoding="utf-8")
    write_table(run.predictions, folder / PREDICTIONS)
    write_run_report(folder / REPORT, summary)
