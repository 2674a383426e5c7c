"""Fit and calibrate on training and validation patients, then score the test patients once."""

from dataclasses import dataclass

import numpy as np

from vitalnotes.charting.reading import read_charts
from vitalnotes.charts import Charts
from vitalnotes.errors import InputError
from vitalnotes.evaluation import Scored
from vitalnotes.evaluation.labelled import scored_samples
from vitalnotes.models import find_model
from vitalnotes.models.model import Examples
from vitalnotes.progress import say
from vitalnotes.records.schema import Records
from vitalnotes.scoring.calibration import fit_calibration
from vitalnotes.scoring.cautions import fit_usual
from vitalnotes.scoring.roster import make_roster
from vitalnotes.scoring.saved_model import SavedModel, model_context
from vitalnotes.settings import Settings
from vitalnotes.storage.cache import Cache
from vitalnotes.tasks import find_task
from vitalnotes.tasks.samples import Samples
from vitalnotes.tasks.splits import SPLITS, UNLISTED, split_stays


@dataclass(frozen=True)
class Fitted:
    """`split` names the split of each of the samples' stays."""

    saved: SavedModel
    samples: Samples
    split: np.ndarray
    charts: Charts
    examples: dict[str, Examples]
    test: Scored


def split_examples(
    records: Records, samples: Samples, settings: Settings
) -> tuple[Samples, np.ndarray, dict[str, Examples]]:
    """The samples of listed patients, the split of each of their stays, and each split's rows."""
    split = split_stays(samples, records, settings)
    if UNLISTED in split:
        say(f"{np.sum(split == UNLISTED):,} stays are left out: the split does not list them.")
        samples = samples.of_stays(split != UNLISTED, "Listed in the split")
        split = split[split != UNLISTED]
    patients = np.unique(samples.stays["patient_id"].to_numpy(), return_inverse=True)[1]
    rows, labels = samples.rows, samples.labels
    masks = {name: (split == name)[rows.stay] for name in SPLITS}
    for name, mask in masks.items():
        _check_classes(name, labels[mask], records, settings)
    gains = find_task(settings.task).gains
    examples = Examples(rows, patients[rows.stay], labels, gains(rows, labels) if gains else None)
    return samples, split, {name: examples.take(mask) for name, mask in masks.items()}


def fit_and_test(records: Records, samples: Samples, settings: Settings, cache: Cache) -> Fitted:
    kind = find_model(str(settings.model))
    if len(samples.rows.stay) > len(samples.stays) and not kind.hourly:
        cause = f"it scores one window of a stay, and the {settings.task} task scores many hours"
        raise InputError(f"--model {settings.model}", cause, "Choose boosted or clock")
    samples, split, examples = split_examples(records, samples, settings)
    train, validation, test = (examples[name] for name in SPLITS)

    charts = read_charts(records, samples, settings)
    say(f"Fitting {settings.model} to {np.sum(split == 'train'):,} stays.")
    model = kind.fit(charts, train, validation, model_context(settings, cache))
    calibration = fit_calibration(
        model.logits(charts, validation.rows),
        validation.labels,
        gains=validation.gains,
        alert_rate=settings.alert_rate,
    )
    probabilities = calibration.probabilities(model.logits(charts, test.rows))
    tested = samples.of_stays(split == "test", "Tested")
    scored = scored_samples(
        find_task(settings.task), tested, probabilities, calibration.alerts(probabilities)
    )
    usual = fit_usual(charts, train.rows, model.variables)
    roster = make_roster(samples.stays.filter(split != "test"))
    saved = SavedModel(settings, model, calibration, usual, roster)
    return Fitted(saved, samples, split, charts, examples, scored)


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
