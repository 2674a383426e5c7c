"""What a report says of its method, after TRIPOD+AI (Collins et al., BMJ 385:e078378, 2024)."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from vitalnotes.evaluation.sampling import ever_positive
from vitalnotes.models.model import FEWEST_PATIENTS, CrossFitted
from vitalnotes.records.schema import Records
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.settings import Settings
from vitalnotes.tasks import find_task
from vitalnotes.tasks.samples import Samples
from vitalnotes.tasks.splits import is_split_file
from vitalnotes.text.cleaning import count_withheld
from vitalnotes.training.fitting import Fitted
from vitalnotes.version import __version__

_LIBRARIES = ("torch", "transformers", "lightgbm", "numpy", "duckdb")
_TIMING = {
    "safe": "a fact counts only once it was both charted and entered; no discharge summary is read",
    "paper": "a fact counts from its chart time, even if it was entered or revised later",
}


def training_method(fitted: Fitted, records: Records) -> dict[str, str]:
    saved, settings = fitted.saved, fitted.saved.settings
    split = settings.split or "at random, stratified"
    if settings.split and is_split_file(split):
        split = Path(split).name
    threshold = "best utility" if find_task(settings.task).gains else "best F1"
    if settings.alert_rate:
        threshold = f"alerts on {settings.alert_rate:.1%} of samples"
    held_out = "the validation patients"
    if isinstance(saved.model, CrossFitted):
        held_out = "out-of-fold scores of the training and validation patients"
    return {
        **_data_and_model(saved, records, fitted.samples),
        **_withheld(fitted),
        "Split": f"by patient: {split}",
        "Calibration": f"Platt scaling, on {held_out}",
        "Threshold": f"{threshold}, on {held_out}",
        **_repeating(settings),
    }


def evaluation_method(
    saved: SavedModel, records: Records, samples: Samples, log: Path | None, *, own_alerts: bool
) -> dict[str, str]:
    return {
        **_data_and_model(saved, records, samples),
        "Scores": f"as logged in {log.name}" if log else "from the saved model",
        "Calibration": "the model's own: nothing is fitted to this data",
        "Alerts": "from the model's own threshold" if own_alerts else "as logged",
        **_repeating(saved.settings),
    }


def settings_by_table(settings: Settings) -> dict[str, dict[str, Any]]:
    """All that are set, but for those that can be paths, which tell of the user's machine."""
    values = settings.model_dump(mode="json", exclude_none=True, exclude={"encoder", "split"})
    tables = {name: own for name, own in values.items() if isinstance(own, dict)}
    return {"run": {name: own for name, own in values.items() if name not in tables}} | tables


def _data_and_model(saved: SavedModel, records: Records, samples: Samples) -> dict[str, str]:
    settings = saved.settings
    return {
        "Data": records.title + _extent(records, samples),
        "Participants": "every stay that passes the cohort's rules; no sample size was calculated",
        "Outcome": find_task(settings.task).question.format(hours=settings.hours),
        "Variables": ", ".join(sorted(saved.model.variables)) or "none",
        "Timing": _TIMING[settings.protocol],
        "Missing values": "the latest value carries forward; nothing is filled in from after the "
        "hour of the prediction",
        "Model": str(settings.model),
        **saved.model.method,
    }


def _extent(records: Records, samples: Samples) -> str:
    """Sites and years, where the data tells them. A first or last day would be one patient's."""
    extent, stays = "", samples.stays
    if sites := len(stays["site"].drop_null().unique()):
        extent += f", from {sites:,} site{'s' if sites > 1 else ''}"
    has_dates = "admit_time" in records.holds and "shifted_dates" not in records.holds
    if has_dates and len(stays) - stays["admit_time"].null_count >= FEWEST_PATIENTS:
        first, last = pc.min_max(pc.year(stays["admit_time"])).as_py().values()
        extent += f", admitted in {first}" + (f" to {last}" if last > first else "")
    return extent


def _withheld(fitted: Fitted) -> dict[str, str]:
    """How much the removal of sentences took, and from whom."""
    words, notes = find_task(fitted.saved.settings.task).withheld, fitted.charts.notes
    if not words or "notes" not in fitted.saved.model.variables:
        return {}
    removed = np.array([count_withheld(text, words) for text in notes.text])
    positive = ever_positive(fitted.samples)[notes.stay]
    return {
        "Sentences removed": f"those with {' or '.join(words)}: {removed[positive].sum():,} from "
        f"positive stays and {removed[~positive].sum():,} from the others"
    }


def _repeating(settings: Settings) -> dict[str, str]:
    versions = [f"vitalnotes {__version__}", f"Python {platform.python_version()}"]
    versions += [f"{name} {version(name)}" for name in _LIBRARIES]
    return {"Seed": str(settings.seed), "Versions": ", ".join(versions)}
