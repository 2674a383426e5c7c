"""Whether removing what a ranking puts first moves predictions more than removing at random."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vitalnotes.evaluation.resampling import patient_weights, with_interval
from vitalnotes.explaining.aggregates import Ranking, Removed, Trial
from vitalnotes.explaining.edits import Cuts, Edit
from vitalnotes.explaining.rescoring import Scorer

FEWEST_STAYS = 5
_SHARE_REMOVED = 0.2
_RANDOM_DRAWS = 3


class Ranked(NamedTuple):
    """One stay's parts, and each ranking's score `[parts]` for them."""

    whole: Edit
    parts: Sequence[Cuts]
    scores: dict[Ranking, np.ndarray]


def by_largest_side(contributions: np.ndarray) -> np.ndarray:
    """Scores that put first the largest contribution, and then those that pull the same way."""
    if not len(contributions):
        return contributions
    return contributions * np.sign(contributions[np.abs(contributions).argmax()])


def means_with_intervals(values: np.ndarray, seed: int) -> list[tuple[float, float, float]]:
    """Of each column of `[stays, columns]`: the mean, and its 95% interval."""
    weights = np.hstack(list(patient_weights(len(values), len(values), seed)))
    found = map(with_interval, values.T @ weights / len(values))
    return [(one["value"] or 0.0, one["low"] or 0.0, one["high"] or 0.0) for one in found]


def run_trials(scorer: Scorer, removed: Removed, stays: Sequence[Ranked]) -> list[Trial]:
    """A trial for each ranking, against the same random removals."""
    seed = scorer.saved.settings.seed
    random = np.random.default_rng(seed)
    stays = [stay for stay in stays if len(stay.parts) > 1]
    if len(stays) < FEWEST_STAYS:
        return []
    rankings, pairs = list(stays[0].scores), []
    for whole, parts, scores in stays:
        count = max(1, round(_SHARE_REMOVED * len(parts)))
        orders = [np.argsort(-scores[ranking], kind="stable") for ranking in rankings]
        orders += [random.permutation(len(parts)) for _ in range(_RANDOM_DRAWS)]
        pairs += [(whole, whole.without(*(parts[i] for i in order[:count]))) for order in orders]
    moves = np.abs(scorer.drops(pairs)).reshape(len(stays), -1)
    moved, at_random = moves[:, : len(rankings)], moves[:, len(rankings) :].mean(axis=1)
    gains = means_with_intervals(moved - at_random[:, None], seed)
    return [
        Trial(removed, ranking, len(stays), float(own), float(at_random.mean()), low, high, low > 0)
        for ranking, own, (_, low, high) in zip(rankings, moved.mean(axis=0), gains, strict=True)
    ]


def advise(trials: Sequence[Trial]) -> str:
    """Which ranking to trust for each kind of part."""
    sentences = []
    for removed in dict.fromkeys(trial.removed for trial in trials):
        own = sorted((t for t in trials if t.removed == removed), key=lambda trial: -trial.moved)
        best = next((trial for trial in own if trial.passed), None)
        if best is None:
            sentences.append(f"For {removed}, no ranking clearly beat chance: trust none.")
            continue
        sentence = f"For {removed}, trust the ranking by {best.ranking}"
        for other in own:
            if other is not best:
                result = (
                    "also beat chance, by less" if other.passed else "did not clearly beat chance"
                )
                sentence += f"; {other.ranking} {result}"
        sentences.append(f"{sentence}.")
    return " ".join(sentences) or "The test stays have too little to rank, so nothing was checked."
