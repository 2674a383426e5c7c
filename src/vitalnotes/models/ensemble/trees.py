"""Boosted trees. The folds grow in step, so that together they say when to stop."""

from collections.abc import Callable
from typing import NamedTuple

import lightgbm
import numpy as np

from vitalnotes.charts import Rows
from vitalnotes.models.boosters import tree_text
from vitalnotes.models.ensemble.sizing import Plan
from vitalnotes.models.goals import Goals
from vitalnotes.progress import progress

_ROUNDS_A_CHECK = 10
_PATIENCE = 0.04  # as a share of the most rounds
_SOLVED = 0.02  # the share of the first loss that is not worth more trees


class Grove(NamedTuple):
    """One pass of trees, by target. `final` scores new patients: the folds', or one of all rows."""

    by_fold: list[list[lightgbm.Booster]]
    final: list[list[lightgbm.Booster]]


def goals_of_trees(goals: Goals, plan: Plan, *, has_gains: bool) -> Goals:
    """More to learn from than the rows and their labels."""
    if has_gains:  # The early hours of a stay in which an alert will gain look half like those.
        will_gain = np.bincount(goals.rows.stay, goals.labels[:, 0])[goals.rows.stay] > 0
        goals = goals._replace(labels=np.maximum(goals.labels, 0.5 * will_gain[:, None]))
    # The same patient some hours earlier is another example of the outcome.
    row, moment = np.divmod(np.arange(plan.moments * len(goals.labels)), plan.moments)
    hours = np.ceil(goals.rows.hour[row] * (moment + 1) / plan.moments).astype(np.int32)
    return Goals(
        Rows(goals.rows.stay[row], hours), goals.labels[row], goals.weights[row], goals.kept
    )


def grow_grove(
    table: np.ndarray, goals: Goals, folds: np.ndarray, plan: Plan, repeat: int
) -> Grove:
    """`folds` is each row's. Repeats take turns at cutting at random and at the best place."""
    weights = goals.weights / goals.weights.mean()
    binned = lightgbm.Dataset(table, goals.labels[:, 0], weight=weights, params=plan.trees)
    binned.construct()
    at_own_hour = np.arange(len(folds)) % plan.moments == plan.moments - 1
    sides = [(folds != fold, (folds == fold) & at_own_hour) for fold in range(plan.folds)]
    sets = [[binned.subset(np.flatnonzero(s).tolist()).construct() for s in pair] for pair in sides]
    style, grove = plan.trees | {"extra_trees": repeat % 4 in (1, 2)}, Grove([], [])
    seeds = np.random.default_rng([plan.seed, repeat]).integers(2**30, size=plan.folds).tolist()
    with progress(f"Growing trees, pass {repeat + 1} of {plan.repeats}", unit="trees") as advance:
        for labels in goals.labels.T:
            boosters = []
            for (fitted, held_out), (train, held), seed in zip(sides, sets, seeds, strict=True):
                train.set_label(labels[fitted])
                held.set_label(labels[held_out])
                parameters = style | {"seed": seed}
                boosters.append(lightgbm.Booster(parameters, train).add_valid(held, "held out"))
            _grow(boosters, plan.rounds, advance)
            grove.by_fold.append([lightgbm.Booster(model_str=tree_text(one)) for one in boosters])
            final = grove.by_fold[-1]
            if plan.refits:
                # More rows bear more trees.
                most = max(one.num_trees() for one in final)
                rounds = int(most * np.sqrt(plan.folds / (plan.folds - 1)))
                counted: list[Callable] = [lambda _: advance(1)]
                binned.set_label(labels)
                final = [lightgbm.train(parameters, binned, rounds, callbacks=counted)]
            grove.final.append(final)
    return grove


def _grow(boosters: list[lightgbm.Booster], rounds: int, advance: Callable[[int], None]) -> None:
    """The trees after the best round stay: an average of boosters gains from them for longer."""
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
