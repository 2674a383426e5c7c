"""The run folder: settings, metrics, test predictions, report and model."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from vitalnotes.auditing import quick_checks
from vitalnotes.evaluation import Scored
from vitalnotes.evaluation.groups import run_groupings
from vitalnotes.evaluation.population import describe_missingness, describe_patients
from vitalnotes.explaining.cohort import explain_cohort
from vitalnotes.progress import say
from vitalnotes.records.schema import Records
from vitalnotes.scoring.predictions import with_scores
from vitalnotes.scoring.saved_model import RUN_MARKER, encoder_folder
from vitalnotes.settings import Settings, write_config
from vitalnotes.storage.atomic import atomic_folder
from vitalnotes.tasks.splits import is_split_file
from vitalnotes.training.fitting import Fitted
from vitalnotes.training.method import training_method
from vitalnotes.training.results import Run, heading, measured, standing_cautions, write_results


def write_run(
    out: Path,
    fitted: Fitted,
    records: Records,
    baselines: Mapping[str, Scored] | None = None,
    *,
    overwrite: bool,
) -> Run:
    """`baselines` are from `fit_baselines`. Without them, no gain is reported."""
    saved, samples, test = fitted.saved, fitted.samples, fitted.test
    settings, baselines = saved.settings, baselines or {}
    verdicts = quick_checks(saved, records, samples, fitted.split, fitted.charts)
    tested = samples.of_stays(fitted.split == "test", "Tested")
    groups = run_groupings(tested.stays, records.holds)
    groups = {name: of_stays[tested.rows.stay] for name, of_stays in groups.items()}
    metrics: dict[str, Any] = {
        **heading(settings, samples),
        "splits": {
            name: {
                "patients": len(np.unique(examples.patients)),
                "stays": len(np.unique(examples.rows.stay)),
                "samples": len(examples.labels),
                "positives": int(examples.labels.sum()),
            }
            for name, examples in fitted.examples.items()
        },
        "patients": describe_patients(samples, {n: fitted.split == n for n in fitted.examples}),
        "missingness": describe_missingness(samples, fitted.charts, saved.model.variables),
        **measured(test, baselines, groups, settings.seed),
        "explanations": asdict(explain_cohort(saved, fitted.charts, fitted.examples["test"])),
        "checks": [asdict(verdict) | {"question": verdict.question} for verdict in verdicts],
        "cautions": standing_cautions(settings, saved.model.method, records, samples),
        "method": training_method(fitted, records),
    }
    for verdict in verdicts:
        if verdict.result == "finding":
            say(f"Finding. {verdict.question} {verdict.evidence}")
    run = Run(out, metrics, with_scores(tested.table(), test.probabilities, test.alerts))
    with atomic_folder(out, marker=RUN_MARKER, overwrite=overwrite) as folder:
        write_config(folder / "config.toml", _from_any_folder(settings), records.folder)
        write_results(folder, run, saved, test, baselines)
        saved.save(folder)
    return run


def _from_any_folder(settings: Settings) -> Settings:
    paths = {"encoder": encoder_folder(settings) or settings.encoder}
    if settings.split and is_split_file(settings.split):
        paths["split"] = str(Path(settings.split).resolve())
    return settings.model_copy(update=paths)
