"""The run folder: settings, metrics, test predictions, report and model."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from vitalnotes.auditing import quick_checks
from vitalnotes.charts import Charts
from vitalnotes.evaluation import Scored
from vitalnotes.evaluation.groups import run_groupings
from vitalnotes.evaluation.population import describe_missingness, describe_patients
from vitalnotes.explaining.cohort import explain_cohort
from vitalnotes.models.network_settings import set_in_vain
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

_READ_BY_TREES = {
    "ensemble": ("effort", "ensemble"),
    "boosted": ("boosted",),
    "clock": ("boosted",),
}


def write_run(
    out: Path,
    fitted: Fitted,
    records: Records,
    baselines: Mapping[str, Scored],
    *,
    overwrite: bool,
) -> Run:
    """`baselines` are from `fit_baselines`."""
    saved, samples, test = fitted.saved, fitted.samples, fitted.test
    settings, tested = saved.settings, fitted.tested
    verdicts = quick_checks(saved, records, samples, fitted.split, fitted.charts)
    groups = run_groupings(tested.stays, records.holds)
    groups = {name: of_stays[tested.rows.stay] for name, of_stays in groups.items()}
    unused = list(_without_effect(settings, fitted.charts))
    cautions = unused + standing_cautions(settings, saved.model.method, records, samples)
    if privacy := saved.model.method.get("Privacy"):
        cautions.append(privacy)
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
        "cautions": cautions,
        "method": training_method(fitted, records),
    }
    for caution in unused:
        say(f"Caution: {caution}")
    for verdict in verdicts:
        if verdict.result == "finding":
            say(f"Finding. {verdict.question} {verdict.evidence}")
    run = Run(out, metrics, with_scores(tested.table(), test.probabilities, test.alerts))
    with atomic_folder(out, marker=RUN_MARKER, overwrite=overwrite) as folder:
        write_config(folder / "config.toml", _from_any_folder(settings), records.folder)
        write_results(folder, run, saved, test, baselines)
        saved.save(folder)
    return run


def _without_effect(settings: Settings, charts: Charts) -> Iterator[str]:
    """Choices that the user may believe to have shaped the model, and that did not."""
    if absent := sorted(set(settings.note_types or ()) - set(charts.notes.category)):
        yield (
            f"No note that could be read is of these note_types: {', '.join(absent)}. "
            "They must be spelt as in the data, capitals included."
        )
    plain, model = Settings(task=settings.task), str(settings.model)
    for name in ("encoder", "effort", "network", "boosted", "ensemble"):
        read = name in _READ_BY_TREES.get(model, ("encoder", "network"))
        if not read and getattr(settings, name) != getattr(plain, name):
            yield f"The model {model} does not use what was set for `{name}`."
    yield from set_in_vain([settings])


def _from_any_folder(settings: Settings) -> Settings:
    paths = {"encoder": encoder_folder(settings) or settings.encoder}
    if settings.split and is_split_file(settings.split):
        paths["split"] = str(Path(settings.split).resolve())
    return settings.model_copy(update=paths)
