"""With labels that no chart can predict, does training still score above chance?

It can only if a test patient's label reaches the model: through a fault in the pipeline, or by way
of the same patient in training.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import mannwhitneyu

from vitalnotes.auditing.copies import identical_charts
from vitalnotes.auditing.verdicts import Verdict, judged, not_applicable
from vitalnotes.charts import Charts
from vitalnotes.errors import InputError
from vitalnotes.evaluation.sampling import both_classes, one_of_each
from vitalnotes.records.schema import patient_numbers
from vitalnotes.settings import Settings
from vitalnotes.tasks.samples import Samples

CHECK = "shuffled_labels"

_MOST_PATIENTS = 1500
_FEWEST_TESTED = 5  # of each class
_FALSE_ALARMS = 0.001

# Training, from its split to its test: the test samples, and their probabilities.
Refit = Callable[[Samples, Settings], tuple[Samples, np.ndarray]]


def check_shuffled_labels(
    samples: Samples, charts: Charts, settings: Settings, refit: Refit
) -> Verdict:
    """Each patient takes another's outcome, and each of their stays gives one random hour.

    Labels that kept their hours could be told from the hour alone, with no leak at all.
    """
    random = np.random.default_rng(settings.seed)
    person = _people(samples, charts)
    target = np.argmax(samples.labels.var(axis=0))
    positive = np.bincount(person[samples.rows.stay], samples.labels[:, target]) > 0
    chosen = both_classes(positive, _MOST_PATIENTS, random)
    shuffled = np.zeros(len(positive), samples.labels.dtype)
    shuffled[chosen] = random.permutation(positive[chosen])

    kept = np.isin(person, chosen)
    some = samples.of_stays(kept, "Sampled")
    some = replace(
        some,
        rows=some.rows.take(one_of_each(some.rows.stay, random)),
        targets=(samples.targets[target],),
        labels=shuffled[person[kept], None],
        conditions=np.zeros((kept.sum(), 0), np.int8),
    )
    try:
        tested, probabilities = refit(some, settings)
    except InputError as error:
        return not_applicable(CHECK, f"The refit was refused: {error.args[1]}.")

    # One stay for each person makes the scores independent, as the test assumes.
    whose = person[np.searchsorted(samples.stays["stay"], tested.stays["stay"])]
    one = one_of_each(whose, random)
    scores, labels = probabilities[one, 0], tested.labels[one, 0] == 1
    if min(labels.sum(), np.sum(~labels)) < _FEWEST_TESTED:
        return not_applicable(CHECK, f"A class has fewer than {_FEWEST_TESTED} test patients.")
    wins, chance = mannwhitneyu(scores[labels], scores[~labels], alternative="greater")
    chance = chance if np.ptp(scores) else 1.0
    evidence = [
        f"Refitted with labels shuffled among {len(chosen):,} patients, the model has AUROC "
        f"{wins / labels.sum() / np.sum(~labels):.3f} on {len(one):,} test patients.",
        f"Chance does as well with probability {chance:.2g}, and the limit is {_FALSE_ALARMS}.",
    ]
    if chance < _FALSE_ALARMS:
        evidence.append("Test labels reach the model: look for patients in two splits.")
    return judged(CHECK, *evidence, found=chance < _FALSE_ALARMS)


def _people(samples: Samples, charts: Charts) -> np.ndarray:
    """Each stay's patient. Ids that share a chart are one person, and so get one label."""
    patient = patient_numbers(samples.stays)
    pairs = [(group[0], stay) for group in identical_charts(charts) for stay in group[1:]]
    ends = patient[np.array(pairs, int).reshape(-1, 2)].T
    links = coo_array((np.ones(len(pairs)), tuple(ends)), shape=(patient.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][patient]
