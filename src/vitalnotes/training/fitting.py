"""Fit and calibrate on training and validation patients, then score the test patients once."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vitalnotes.charting.reading import read_charts
from vitalnotes.charts import Charts
from vitalnotes.errors import InputError
from vitalnotes.evaluation import Scored
from vitalnotes.evaluation.labelled import scored_samples
from vitalnotes.models import find_model
from vitalnotes.models.model import CrossFitted, Examples, Model
from vitalnotes.progress import say
from vitalnotes.records.schema import Records, patient_numbers
from vitalnotes.scoring.calibration import fit_calibration
from vitalnotes.scoring.cautions import fit_usual
from vitalnotes.scoring.densities import fit_densities
from vitalnotes.scoring.roster import make_roster
from vitalnotes.scoring.saved_model import SavedModel, model_context
from vitalnotes.settings import Settings
from vitalnotes.storage.cache import Cache
from vitalnotes.tasks import find_task
from vitalnotes.tasks.samples import Samples
from vitalnotes.tasks.splits import SPLITS, UNLISTED, split_stays


class Division(NamedTuple):
    """The samples of listed patients, the split of each of their stays, and each split's rows."""

    samples: Samples
    split: np.ndarray
    examples: dict[str, Examples]

    def tested(self) -> Samples:
        return self.samples.of_stays(self.split == "test", "Tested")


@dataclass(frozen=True)
class Fitted:
    """`split` names the split of each of the samples' stays."""

    saved: SavedModel
    samples: Samples
    split: np.ndarray
    charts: Charts
    examples: dict[str, Examples]
    tested: Samples
    test: Scored
    validation_probabilities: np.ndarray  # [validation rows, targets]

    @property
    def division(self) -> Division:
        return Division(self.samples, self.split, self.examples)


def split_examples(records: Records, samples: Samples, settings: Settings) -> Division:
    split = split_stays(samples, records, settings)
    if UNLISTED in split:
        say(f"{np.sum(split == UNLISTED):,} stays are left out: the split does not list them.")
        samples = samples.of_stays(split != UNLISTED, "Listed in the split")
        split = split[split != UNLISTED]
    division = divide(samples, split, settings.task)
    for name, examples in division.examples.items():
        _check_classes(name, examples.labels, records, settings)
    return division


def divide(samples: Samples, split: np.ndarray, task: str) -> Division:
    patients = patient_numbers(samples.stays)
    rows, labels, gains = samples.rows, samples.labels, find_task(task).gains
    conditions = samples.conditions if samples.conditions.size else None
    examples = Examples(
        rows, patients[rows.stay], labels, gains(rows, labels) if gains else None, conditions
    )
    parts = {name: examples.take((split == name)[rows.stay]) for name in SPLITS}
    return Division(samples, split, parts)


def check_pair(samples: Samples, settings: Settings) -> None:
    """Refuse a model that cannot do the task."""
    if len(samples.rows.stay) > len(samples.stays) and not find_model(str(settings.model)).hourly:
        cause = f"it scores one window of a stay, and the {settings.task} task scores many hours"
        mend = "Choose an hourly model, such as crossmodal or boosted"
        raise InputError(f"--model {settings.model}", cause, mend)


def fit_and_test(
    records: Records,
    samples: Samples,
    settings: Settings,
    cache: Cache,
    checkpoints: Path | None = None,
) -> Fitted:
    """A model that can be saved, with what it keeps of its training patients."""
    check_pair(samples, settings)
    division = split_examples(records, samples, settings)
    charts = read_charts(records, division.samples, settings)
    say(f"Fitting {settings.model} to {np.sum(division.split == 'train'):,} stays.")
    fitted = fit_on_charts(charts, division, settings, cache, checkpoints)
    train, variables = division.examples["train"], fitted.saved.model.variables
    saved = replace(
        fitted.saved,
        usual=fit_usual(charts, train.rows, variables),
        roster=make_roster(division.samples.stays.filter(division.split != "test")),
        densities=fit_densities(charts, train, variables),
    )
    return replace(fitted, saved=saved)


def fit_on_charts(
    charts: Charts,
    division: Division,
    settings: Settings,
    cache: Cache,
    checkpoints: Path | None = None,
) -> Fitted:
    """Fit, calibrate and test the model that `settings` names, on the division's charts."""
    train, validation, _ = (division.examples[name] for name in SPLITS)
    context = replace(model_context(settings, cache), checkpoints=checkpoints)
    model = find_model(str(settings.model)).fit(charts, train, validation, context)
    return calibrate_and_test(model, charts, division, settings)


def calibrate_and_test(
    model: Model, charts: Charts, division: Division, settings: Settings
) -> Fitted:
    samples, split, examples = division
    _, validation, test = (examples[name] for name in SPLITS)
    if isinstance(model, CrossFitted):
        held, logits = model.held_out()
    else:
        held, logits = validation, model.logits(charts, validation.rows)
    calibration = fit_calibration(
        logits, held.labels, gains=held.gains, alert_rate=settings.alert_rate
    )
    saved, tested = SavedModel(settings, model, calibration), division.tested()
    risks = saved.probabilities(charts, test.rows)
    scored = scored_samples(find_task(settings.task), tested, risks, calibration.alerts(risks))
    validated = calibration.probabilities(logits[np.isin(held.rows.stay, validation.rows.stay)])
    return Fitted(saved, samples, split, charts, examples, tested, scored, validated)


def _check_classes(name: str, labels: np.ndarray, records: Records, settings: Settings) -> None:
    positives = labels.sum(axis=0)
    if ((positives > 0) & (positives < len(labels))).any():
        return
    cause = f"the {name} split has no sample"
    if len(labels):
        cause = f"the {name} split has one class: its {len(labels):,} samples are all "
        cause += "positive" if positives.all() else "negative"
    where = f"--split {settings.split}" if settings.split else records.origin
    raise InputError(where, cause, "Give more patients of both classes, or another --split")
