"""Testing a saved model, or the scores that it logged, on patients whom it has not seen."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vitalnotes.charting.reading import read_charts
from vitalnotes.errors import InputError
from vitalnotes.evaluation.groups import groupings
from vitalnotes.evaluation.labelled import scored_samples
from vitalnotes.evaluation.logged import Logged, match_log
from vitalnotes.evaluation.population import describe_missingness, describe_patients
from vitalnotes.evaluation.prediction_files import PredictionFile
from vitalnotes.progress import say
from vitalnotes.records.schema import Records
from vitalnotes.scoring.cautions import data_cautions
from vitalnotes.scoring.predictions import with_scores
from vitalnotes.scoring.roster import familiar_stays
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.storage.atomic import atomic_folder
from vitalnotes.tasks import find_task
from vitalnotes.tasks.samples import Samples
from vitalnotes.training.method import evaluation_method
from vitalnotes.training.results import (
    METRICS,
    Run,
    heading,
    measured,
    standing_cautions,
    write_results,
)


def write_evaluation(
    out: Path,
    saved: SavedModel,
    records: Records,
    samples: Samples,
    *,
    by: Sequence[str],
    log: PredictionFile | None,
    overwrite: bool,
) -> Run:
    settings, counts = saved.settings, dict[str, Any]()
    samples, counts["left_out"], cautions = _unseen(saved, records, samples)
    grouped = groupings(samples.stays, records.holds, by)
    if log:
        logged = match_log(log, samples)
        counts["logged"], gaps = _gaps(logged, samples)
        cautions += _said(gaps)
        probabilities, alerts = logged.probabilities, logged.alerts
    else:
        charts = read_charts(records, samples, settings)
        counts["missingness"] = describe_missingness(samples, charts, saved.model.variables)
        cautions += _said(data_cautions(saved.usual, charts, samples.rows))
        probabilities, alerts = saved.probabilities(charts, samples.rows), None
    own_alerts = alerts is None
    alerts = saved.calibration.alerts(probabilities) if alerts is None else alerts

    scored = scored_samples(find_task(settings.task), samples, probabilities, alerts)
    has_score = ~np.isnan(probabilities).any(axis=1)
    stay = samples.rows.stay[has_score]
    table = with_scores(samples.table(), probabilities, alerts)
    if log:
        samples = samples.of_stays(np.isin(range(len(samples.stays)), stay), "With a logged score")
    groups = {name: of_stays[stay] for name, of_stays in grouped.items()}
    logged_in = log.rows.table.path if log else None
    metrics = {
        **heading(settings, samples),
        **counts,
        "patients": describe_patients(samples, {"tested": np.ones(len(samples.stays), bool)}),
        **measured(scored, {}, groups, settings.seed),
        "cautions": cautions + standing_cautions(settings, saved.model.method, records, samples),
        "method": evaluation_method(saved, records, samples, logged_in, own_alerts=own_alerts),
    }
    run = Run(out, metrics, table.filter(has_score.repeat(len(samples.targets))))
    with atomic_folder(out, marker=METRICS, overwrite=overwrite) as folder:
        write_results(folder, run, saved, scored, {}, own_alerts=own_alerts)
    return run


def _said(cautions: list[str]) -> list[str]:
    for caution in cautions:
        say(f"Caution: {caution}")
    return cautions


def _unseen(
    saved: SavedModel, records: Records, samples: Samples
) -> tuple[Samples, dict[str, int], list[str]]:
    """The samples without training patients, the count of what went, and a caution on the rest."""
    familiar = familiar_stays(saved.roster, records.stays)
    counts, cautions = {}, []
    for key, mask, rule in (
        ("trained_on", familiar.trained_on, "Not trained or calibrated on"),
        ("same_patient", familiar.same_patient, "Not another stay of a training patient"),
    ):
        known = mask[samples.stays["stay"].to_numpy()]
        counts[key] = int(known.sum())
        if counts[key]:
            samples = samples.of_stays(~known, rule)
            step = samples.steps[-1]
            say(f"{step.stays:>9,} {step.patients:>9,}  {rule}: {counts[key]:,} stays left out")
    if not len(samples.stays):
        cause = "the model was trained or calibrated on the patient of every stay in the cohort"
        raise InputError(records.origin, cause, "Give data with other patients")
    if alike := familiar.alike[samples.stays["stay"].to_numpy()].sum():
        cautions.append(
            f"{alike:,} of the {len(samples.stays):,} tested stays match a training patient in id "
            "and some admission facts. If this is the same hospital, they may be that patient's "
            "and flatter the result. They are kept, as two hospitals may use the same ids."
        )
    return samples, counts, _said(cautions)


def _gaps(logged: Logged, samples: Samples) -> tuple[dict[str, int], list[str]]:
    missing = np.isnan(logged.probabilities).any(axis=1)
    positives = int(samples.labels[missing].any(axis=1).sum())
    cautions = []
    if missing.any():
        cautions.append(
            f"{missing.sum():,} of {len(missing):,} samples have no logged score, {positives:,} of "
            "them positive. They are in no metric."
        )
    if logged.without_sample:
        cautions.append(
            f"{logged.without_sample:,} logged scores are for no tested sample: their stay or "
            "hour is unknown, unlabelled or left out of the cohort."
        )
    counts = {
        "samples_without_score": int(missing.sum()),
        "positive_samples_without_score": positives,
        "scores_without_sample": logged.without_sample,
    }
    return counts, cautions
