"""The run folder: settings, metrics, test predictions, report and model."""

from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from vitalnotes.auditing import quick_checks
from vitalnotes.evaluation import measure
from vitalnotes.progress import say
from vitalnotes.records.schema import Records
from vitalnotes.scoring.predictions import with_scores
from vitalnotes.scoring.saved_model import RUN_MARKER, encoder_folder
from vitalnotes.settings import Settings, write_config
from vitalnotes.storage.atomic import atomic_folder
from vitalnotes.tasks import find_task
from vitalnotes.tasks.splits import is_split_file
from vitalnotes.text.cleaning import count_withheld
from vitalnotes.training.fitting import Fitted
from vitalnotes.training.results import Run, heading, standing_cautions, write_results
from vitalnotes.version import __version__


def write_run(out: Path, fitted: Fitted, records: Records, *, overwrite: bool) -> Run:
    saved, samples, test = fitted.saved, fitted.samples, fitted.test
    settings = saved.settings
    verdicts = quick_checks(saved, records, samples, fitted.split, fitted.charts)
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
        "test": measure(test, seed=settings.seed),
        "checks": [asdict(verdict) | {"question": verdict.question} for verdict in verdicts],
        "cautions": standing_cautions(saved, records, samples),
    }
    for verdict in verdicts:
        if verdict.result == "finding":
            say(f"Finding. {verdict.question} {verdict.evidence}")
    tested = samples.of_stays(fitted.split == "test", "Tested")
    run = Run(out, metrics, with_scores(tested.table(), test.probabilities, test.alerts))
    with atomic_folder(out, marker=RUN_MARKER, overwrite=overwrite) as folder:
        write_config(folder / "config.toml", _from_any_folder(settings), records.folder)
        write_results(folder, run, saved, test, _method(fitted, records))
        saved.save(folder)
    return run


def _from_any_folder(settings: Settings) -> Settings:
    paths = {"encoder": encoder_folder(settings) or settings.encoder}
    if settings.split and is_split_file(settings.split):
        paths["split"] = str(Path(settings.split).resolve())
    return settings.model_copy(update=paths)


def _withheld(fitted: Fitted) -> dict[str, str]:
    """How much the removal of sentences took, and from whom."""
    words, notes = find_task(fitted.saved.settings.task).withheld, fitted.charts.notes
    if not words or "notes" not in fitted.saved.model.variables:
        return {}
    removed = np.array([count_withheld(text, words) for text in notes.text])
    positive = np.isin(notes.stay, fitted.samples.rows.stay[fitted.samples.labels.any(axis=1)])
    return {
        "Sentences removed": f"those with {' or '.join(words)}: {removed[positive].sum():,} from "
        f"positive stays and {removed[~positive].sum():,} from the others"
    }


def _method(fitted: Fitted, records: Records) -> dict[str, str]:
    settings = fitted.saved.settings
    split = settings.split or "at random, stratified"
    if settings.split and is_split_file(split):
        split = Path(split).name
    threshold = "best utility" if find_task(settings.task).gains else "best F1"
    if settings.alert_rate:
        threshold = f"alerts on {settings.alert_rate:.1%} of samples"
    return {
        "Data": records.title,
        "Split": f"by patient: {split}",
        "Variables": ", ".join(sorted(fitted.saved.model.variables)) or "none",
        **fitted.saved.model.method,
        **_withheld(fitted),
        "Calibration": "Platt scaling, on the validation patients",
        "Threshold": f"{threshold}, on the validation patients",
        "Seed": str(settings.seed),
        "Versions": ", ".join(
            [f"vitalnotes {__version__}", *(f"{n} {version(n)}" for n in ("torch", "lightgbm"))]
        ),
    }
