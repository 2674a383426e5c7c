"""Boosted trees for every fold, grown in step so that all folds together say when to stop."""

from collections.abc import Callable

import lightgbm
import numpy as np

from vitalnotes.models.ensemble.sizing import Plan
from vitalnotes.models.goals import Goals
from vitalnotes.progress import progress

_ROUNDS_A_CHECK = 10
_PATIENCE = 0.04  # as a share of the most rounds
_SOLVED = 0.02  # the share of the first loss that is not worth more trees

Grove = list[list[lightgbm.Booster]]  # by target and fold


def grow_grove(
    table: np.ndarray, goals: Goals, folds: np.ndarray, plan: Plan, repeat: int
) -> Grove:
    """`folds` is each row's. Repeats take turns at cutting at random and at the best place."""
    weights = goals.weights / goals.weights.mean()
    binned = lightgbm.Dataset(table, goals.labels[:, 0], weight=weights, params=plan.trees)
    binned.construct()
    sides = [(folds != fold, folds == fold) for fold in range(plan.folds)]
    sets = [[binned.subset(np.flatnonzero(s).tolist()).construct() for s in pair] for pair in sides]
    grove = []
    with progress(f"Growing trees, pass {repeat + 1} of {plan.repeats}", unit="trees") as advance:
        for labels in goals.labels.T:
            boosters = []
            for fold, (train, held) in enumerate(sets):
                train.set_label(labels[sides[fold][0]])
                held.set_label(labels[sides[fold][1]])
                seed = (plan.seed + repeat * plan.folds + fold) % 2**31
                style = {"extra_trees": repeat % 4 in (1, 2), "seed": seed}
                boosters.append(lightgbm.Booster(plan.trees | style, train).add_valid(held, "held"))
            _grow(boosters, plan.rounds, advance)
            grove.append([lightgbm.Booster(model_str=one.model_to_string()) for one in boosters])
    return grove


def _grow(boosters: list[lightgbm.Booster], rounds: int, advance: Callable[[int], None]) -> None:
    """The trees after the best round stay: an average of folds gains from them for longer."""
    losses = []
    for _ in range(0, rounds, _ROUNDS_A_CHECK):
        for booster in boosters:
            for _ in range(_ROUNDS_A_CHECK):
                booster.update()
        advance(_ROUNDS_A_CHECK * len(boosters))
        losses.append(sum(booster.eval_valid()[0][2] for booster in boosters))
        since_best = (len(losses) - 1 - np.argmin(losses)) * _ROUNDS_A_CHECK
        if since_best >= _PATIENCE * rounds or losses[-1] < _SOLVED * losses[0]:
            return
