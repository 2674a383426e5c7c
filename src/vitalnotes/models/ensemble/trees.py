"""Boosted trees for every fold, grown in step so that all folds together say when to stop."""

from collections.abc import Iterator

import lightgbm
import numpy as np

from vitalnotes.models.ensemble.sizing import Plan
from vitalnotes.models.goals import Goals
from vitalnotes.progress import progress

_ROUNDS_BETWEEN_CHECKS = 10

Forest = list[list[list[lightgbm.Booster]]]  # by target, repeat and fold


def grow_forest(table: np.ndarray, goals: Goals, folds: np.ndarray, plan: Plan) -> Forest:
    """`folds` is `[repeats, rows]`. Repeats take turns at random cuts and at the best cuts."""
    weights = goals.weights / goals.weights.mean()
    binned = lightgbm.Dataset(table, goals.labels[:, 0], weight=weights, params=plan.trees)
    binned.construct()
    forest: Forest = [[] for _ in goals.labels.T]
    with progress("Growing trees", unit="trees") as advance:
        for repeat, fold_of in enumerate(folds):
            own = [fold_of == fold for fold in range(plan.folds)]
            places = [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in own]
            sets = [[binned.subset(p.tolist()).construct() for p in pair] for pair in places]
            for of_target, labels in zip(forest, goals.labels.T, strict=True):
                boosters = []
                for fold, (train, held) in enumerate(sets):
                    train.set_label(labels[places[fold][0]])
                    held.set_label(labels[places[fold][1]])
                    seed = (plan.seed + repeat * plan.folds + fold) % 2**31
                    style = {"extra_trees": repeat % 2 == 0, "seed": seed}
                    booster = lightgbm.Booster(plan.trees | style, train)
                    boosters.append(booster.add_valid(held, "held out"))
                for _ in _grow(boosters, plan):
                    advance(_ROUNDS_BETWEEN_CHECKS * plan.folds)
                of_target.append(
                    [lightgbm.Booster(model_str=b.model_to_string()) for b in boosters]
                )
    return forest


def _grow(boosters: list[lightgbm.Booster], plan: Plan) -> Iterator[None]:
    """The trees after the best round stay: an average of folds gains from them for longer."""
    losses, patience = [], plan.rounds / 25 / _ROUNDS_BETWEEN_CHECKS
    for _ in range(0, plan.rounds, _ROUNDS_BETWEEN_CHECKS):
        for booster in boosters:
            for _ in range(_ROUNDS_BETWEEN_CHECKS):
                booster.update()
        losses.append(sum(booster.eval_valid()[0][2] for booster in boosters))
        yield
        if len(losses) - np.argmin(losses) > patience or losses[-1] < 0.02 * losses[0]:
            return
