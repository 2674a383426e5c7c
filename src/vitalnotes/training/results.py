"""What `train` and `evaluate` both write: metrics, predictions and the report."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from vitalnotes.evaluation import Scored
from vitalnotes.records.export import write_table
from vitalnotes.records.schema import HOUR, Records
from vitalnotes.report import RunSummary, write_run_report
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.settings import Settings
from vitalnotes.tasks import find_task
from vitalnotes.tasks.samples import Samples, Step

METRICS, PREDICTIONS, REPORT = "metrics.json", "predictions.csv", "report.html"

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


def heading(settings: Settings, samples: Samples) -> dict[str, Any]:
    """The first keys of `metrics.json`."""
    return {
        **settings.model_dump(include={"task", "hours", "model", "protocol", "seed"}),
        "cohort": [step._asdict() for step in samples.steps],
    }


def standing_cautions(saved: SavedModel, records: Records, samples: Samples) -> list[str]:
    """What a reader must know of this task, source and encoder, whatever the result."""
    settings = saved.settings
    cautions = [find_task(settings.task).caution, *records.doubts, *records.cautions]
    if "clinicalbert" in saved.model.method.get("Encoder", "").lower():
        cautions.append(_PRETRAINED_ON_MIMIC)
    if settings.approximate_icd10:
        cautions.append("ICD-10 stays are labelled by a list that is not clinically validated.")
    discharge = samples.stays["discharge"].to_numpy()
    if settings.hours and (ended := np.mean(discharge < settings.hours * HOUR)):
        cautions.append(
            f"{ended:.0%} of the stays ended before hour {settings.hours}, and are scored on what "
            "they have. The model can see that their charting stopped."
        )
    return [caution for caution in cautions if caution]


def write_results(
    folder: Path,
    run: Run,
    saved: SavedModel,
    scored: Scored,
    method: dict[str, str],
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
        method=method,
        checks=metrics.get("checks", ()),
        groups=metrics.get("groups"),
    )
    (folder / METRICS).write_text(json.dumps(metrics, indent=1), encoding="utf-8")
    write_table(run.predictions, folder / PREDICTIONS)
    write_run_report(folder / REPORT, summary)
