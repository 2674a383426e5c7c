"""How much of the AUROC comes from sentences that state the outcome?"""

from dataclasses import replace

import numpy as np

from vitalnotes.auditing.statements import outcome_words, without_statements
from vitalnotes.auditing.verdicts import Verdict, judged, not_applicable
from vitalnotes.charts import Charts
from vitalnotes.evaluation.metrics import rankings
from vitalnotes.evaluation.resampling import patient_weights, with_interval
from vitalnotes.evaluation.sampling import at_most
from vitalnotes.records.schema import patient_numbers
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.tasks.samples import Samples

CHECK = "outcome_sentences"

_MOST_WORTH = 0.02


def check_outcome_sentences(
    saved: SavedModel, samples: Samples, charts: Charts, tested: np.ndarray, *, most_stays: int
) -> Verdict:
    """Score the stays that the mask `tested` keeps, with and without those sentences."""
    if "notes" not in saved.model.variables:
        return not_applicable(CHECK, "The model reads no notes.")
    seed = saved.settings.seed
    stays = at_most(np.flatnonzero(tested), most_stays, np.random.default_rng(seed))
    notes = charts.notes.take(np.isin(charts.notes.stay, stays))
    if not len(notes.stay):
        return not_applicable(CHECK, "The stays have no notes.")
    words, kinds = outcome_words(saved.settings.task)
    texts, counts = zip(*(without_statements(text, words) for text in notes.text), strict=True)
    touched = np.unique(notes.stay[np.flatnonzero(counts)])
    seen = (
        f"Sentences that state an outcome ({', '.join(kinds)}): {sum(counts):,}, "
        f"in {len(touched):,} of {len(stays):,} stays."
    )
    if not len(touched):
        return judged(CHECK, seen, found=False)

    chosen = np.isin(samples.rows.stay, stays)
    rows, labels = samples.rows.take(chosen), samples.labels[chosen]
    before = saved.model.logits(replace(charts, notes=notes), rows)
    edited = replace(charts, notes=notes._replace(text=np.array(texts, object)))
    after, again = before.copy(), np.isin(rows.stay, touched)
    after[again] = saved.model.logits(edited, rows.take(again))

    patients = patient_numbers(samples.stays.take(stays))[np.searchsorted(stays, rows.stay)]
    whole, without = (_aurocs(patients, labels, scores, seed) for scores in (before, after))
    worth = with_interval(whole - without)
    value, low, high = worth["value"], worth["low"], worth["high"]
    if value is None or low is None:
        return not_applicable(CHECK, f"{seen} The stays have one class, so there is no AUROC.")
    evidence = [
        seen,
        f"Without them AUROC goes from {whole[0]:.3f} to {without[0]:.3f}: they are worth "
        f"{value:.3f} (95% interval {low:.3f} to {high:.3f}), and the limit is {_MOST_WORTH}.",
    ]
    if value > _MOST_WORTH:
        evidence.append(
            "Remove them from the notes, or predict at an earlier hour."
            if low > 0
            else "That may be chance, as the interval reaches zero."
        )
    return judged(CHECK, *evidence, found=value > _MOST_WORTH and low > 0)


def _aurocs(patients: np.ndarray, labels: np.ndarray, scores: np.ndarray, seed: int) -> np.ndarray:
    """The mean over targets: as tested, then in each of the resamples that the seed fixes."""
    batches = patient_weights(patients.max() + 1, labels.size, seed)
    return rankings(patients, labels, scores, batches)["auroc"]
