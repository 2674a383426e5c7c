"""The run folder: settings, metrics, test predictions, report and model."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from vitalnotes.evaluation import measure
from vitalnotes.records.export import write_table
from vitalnotes.records.schema import HOUR, Records
from vitalnotes.report import RunSummary, write_run_report
from vitalnotes.scoring.predictions import with_scores
from vitalnotes.scoring.saved_model import RUN_MARKER
from vitalnotes.settings import write_config
from vitalnotes.storage.atomic import atomic_folder
from vitalnotes.tasks import find_task
from vitalnotes.tasks.splits import is_split_file
from vitalnotes.training.fitting import Fitted
from vitalnotes.version import __version__

_PRETRAINED_ON_MIMIC = (
    "ClinicalBERT was pretrained on all of MIMIC-III's notes, so it has seen any test patient "
    "from there. Compare with an encoder that has not, such as google-bert/bert-base-cased."
)


@dataclass(frozen=True)
class Run:
    """A finished run: its folder, the content of `metrics.json`, and the test predictions."""

    folder: Path
    metrics: dict[str, Any]
    predictions: pa.Table

    @property
    def report(self) -> Path:
        return self.folder / "report.html"


def write_run(out: Path, fitted: Fitted, records: Records, *, overwrite: bool) -> Run:
    settings, test = fitted.saved.settings, fitted.test
    metrics = {
        **settings.model_dump(include={"task", "hours", "model", "protocol", "seed"}),
        "cohort": [step._asdict() for step in fitted.samples.steps],
        "splits": {
            name: {
                "patients": len(np.unique(examples.patients)),
                "stays": len(np.unique(examples.rows.stay)),
                "samples": len(examples.labels),
                "positives": int(examples.labels.sum()),
            }
            for name, examples in fitted.examples.items()
        },
        "test": measure(test, seed=settings.seed),
    }
    tested = fitted.samples.of_stays(fitted.split == "test", "Tested")
    run = Run(out, metrics, with_scores(tested.table(), test.probabilities, test.alerts))
    with atomic_folder(out, marker=RUN_MARKER, overwrite=overwrite) as folder:
        write_config(folder / "config.toml", settings, Path(records.origin))
        (folder / "metrics.json").write_text(json.dumps(metrics, indent=1), encoding="utf-8")
        write_table(run.predictions, folder / "predictions.csv")
        write_run_report(folder / run.report.name, _summary(fitted, records, metrics))
        fitted.saved.save(folder)
    return run


def _summary(fitted: Fitted, records: Records, metrics: dict[str, Any]) -> RunSummary:
    settings, method = fitted.saved.settings, fitted.saved.model.method
    task = find_task(settings.task)
    cautions = [task.caution, *records.cautions]
    if "clinicalbert" in method.get("Encoder", "").lower():
        cautions.append(_PRETRAINED_ON_MIMIC)
    if settings.approximate_icd10:
        cautions.append("ICD-10 stays are labelled by a list that is not clinically validated.")
    if settings.hours and (ended := _ended_before(fitted, settings.hours)):
        cautions.append(
            f"{ended:.0%} of the stays ended before hour {settings.hours}, and are scored on what "
            "they have. The model can see that their charting stopped."
        )
    split = settings.split or "at random, stratified"
    if settings.split and is_split_file(split):
        split = Path(split).name
    threshold = "best utility" if task.gains else "best F1"
    if settings.alert_rate:
        threshold = f"alerts on {settings.alert_rate:.1%} of samples"
    return RunSummary(
        task=task.name,
        question=task.question.format(hours=settings.hours),
        model=str(settings.model),
        protocol=settings.protocol,
        cohort=fitted.samples.steps,
        splits=metrics["splits"],
        metrics=metrics["test"],
        scored=fitted.test,
        target_names=task.targets,
        thresholds=fitted.saved.calibration.thresholds,
        cautions=[caution for caution in cautions if caution],
        method={
            "Data": records.title,
            "Split": f"by patient: {split}",
            "Variables": ", ".join(sorted(fitted.saved.model.variables)) or "none",
            **method,
            "Calibration": "Platt scaling, on the validation patients",
            "Threshold": f"{threshold}, on the validation patients",
            "Seed": str(settings.seed),
            "Versions": ", ".join(
                [f"vitalnotes {__version__}", *(f"{n} {version(n)}" for n in ("torch", "lightgbm"))]
            ),
        },
    )


def _ended_before(fitted: Fitted, hour: int) -> float:
    return float(np.mean(fitted.samples.stays["discharge"].to_numpy() < hour * HOUR))
