"""Does one variable, its mere presence, or the amount of data give the outcome away?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import beta, norm, rankdata

from vitalnotes.auditing.clues import Clue, clues_of
from vitalnotes.auditing.verdicts import Verdict, judged, not_applicable
from vitalnotes.charts import Charts
from vitalnotes.evaluation.sampling import both_classes, ever_positive, one_of_each
from vitalnotes.models.model import FEWEST_PATIENTS
from vitalnotes.settings import Settings
from vitalnotes.tasks.samples import Samples

CHECK = "one_variable"

# A value can honestly be a strong sign. That something was charted shows only what staff thought.
_VALUE_LIMIT, _CHARTING_LIMIT = 0.90, 0.80
_DEFINING_VALUE_LIMIT = 0.98  # some phenotypes are defined by one lab, as renal failure is
_ABOVE_THE_CLOCK = 0.05
_MARKED_SHARE, _MARKER_RATIO = 0.2, 10
_FALSE_ALARMS = 0.05  # shared among all the clues and targets
_MOST_SHOWN = 5
_AUROCS = np.linspace(0, 1, 1001)


class _Strength(NamedTuple):
    name: str
    is_value: bool
    auroc: float
    low: float
    high: float
    limit: float

    def __str__(self) -> str:
        bounds = f"interval {self.low:.2f} to {self.high:.2f}; limit {self.limit:.2f}"
        return f"{self.name}, AUROC {self.auroc:.2f} ({bounds})"


def check_one_variable(
    samples: Samples, charts: Charts, settings: Settings, *, most_stays: int
) -> Verdict:
    """A finding needs a whole interval above its limit, so small samples cannot cause one."""
    random = np.random.default_rng(settings.seed)
    positive = ever_positive(samples)
    chosen = np.flatnonzero(np.isin(samples.rows.stay, both_classes(positive, most_stays, random)))
    # A stay's hours are near copies, so it gives one hour of each class that it has.
    classes = 2 * samples.rows.stay[chosen] + samples.labels[chosen].any(axis=1)
    chosen = np.sort(chosen[one_of_each(classes, random)])
    rows, labels = samples.rows.take(chosen), samples.labels[chosen].astype(bool)

    clues = list(clues_of(charts, rows))
    tail = _FALSE_ALARMS / 2 / (len(clues) * labels.shape[1])
    z = norm.isf(tail)
    value_limit = _DEFINING_VALUE_LIMIT if labels.shape[1] > 1 else _VALUE_LIMIT
    # Data piles up with the hours, and the hours in the ICU are an honest predictor.
    clock = _aurocs(rows.hour, labels, z)[0]
    charting_limit = np.fmax(_CHARTING_LIMIT, clock + _ABOVE_THE_CLOCK)
    strengths = []
    for name, is_value, scores in clues:
        known = ~np.isnan(scores)
        auroc, low, high = _aurocs(scores[known], labels[known], z)
        limit = np.full(len(auroc), value_limit) if is_value else charting_limit
        if not np.isnan(auroc).all():
            t = np.nanargmax(low - limit)
            name += f" for target {samples.targets[t]}" if len(auroc) > 1 else ""
            strengths.append(_Strength(name, is_value, auroc[t], low[t], high[t], limit[t]))
    if not strengths:
        return not_applicable(CHECK, f"A class has fewer than {FEWEST_PATIENTS} stays.")

    strengths.sort(key=lambda one: one.limit - one.low)
    tried = f"{len(strengths):,} clues were tried alone on {len(np.unique(rows.stay)):,} stays."
    over = [str(one) for one in strengths if one.low > one.limit]
    if over := over or list(_markers(clues, labels, tail)):
        shown = "; ".join(over[:_MOST_SHOWN])
        advice = "Leave out what records the outcome, or the response to it, and train again."
        return judged(CHECK, tried, f"Too strong ({len(over):,}): {shown}.", advice, found=True)
    strongest = {one.is_value: str(one) for one in reversed(strengths)}
    return judged(CHECK, tried, f"The strongest: {'; '.join(strongest.values())}.", found=False)


def _markers(clues: list[Clue], labels: np.ndarray, tail: float) -> Iterator[str]:
    """What is charted in one class and almost never in the other, as an order for comfort care is.

    Its AUROC is modest if only some of that class have it. The bounds are Clopper and Pearson's.
    """
    for name, _, counts in (clue for clue in clues if not clue.is_value):
        for mine, kind in ((labels, "positive"), (~labels, "negative")):
            (have, size), (others, rest) = (
                (side[counts > 0].sum(axis=0), side.sum(axis=0)) for side in (mine, ~mine)
            )
            least = beta.ppf(tail, have, size - have + 1)
            most = beta.isf(tail, others + 1, rest - others)
            for t in np.flatnonzero((least > _MARKED_SHARE) & (least > _MARKER_RATIO * most))[:1]:
                yield (
                    f"{name}, above zero in {have[t] / size[t]:.0%} of {kind} samples and "
                    f"{others[t] / rest[t]:.1%} of the others"
                )


def _aurocs(
    scores: np.ndarray, labels: np.ndarray, z: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each target's AUROC in the better direction, and its bounds; NaN where a class is too small.

    The interval holds each AUROC from which the one seen is within `z` of Hanley and McNeil's
    standard error. Unlike a bootstrap, it stays wide when a few stays separate perfectly.
    """
    sizes = np.array([labels.sum(axis=0), (~labels).sum(axis=0)])
    positives, negatives = np.where(sizes.min(axis=0) < FEWEST_PATIENTS, np.nan, sizes)
    auroc = (rankdata(scores) @ labels / positives - (positives + 1) / 2) / negatives
    auroc, a = np.maximum(auroc, 1 - auroc), _AUROCS[:, None]
    spread = 1 + ((positives + negatives) / 2 - 1) * ((1 - a) / (2 - a) + a / (1 + a))
    within = np.abs(auroc - a) <= z * np.sqrt(a * (1 - a) * spread / (positives * negatives))
    bounds = np.where(within, a, auroc)
    return auroc, bounds.min(axis=0), bounds.max(axis=0)
