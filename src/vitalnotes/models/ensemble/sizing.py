"""How much of each part a cohort gets, by its size and `--effort`."""

from typing import NamedTuple

import numpy as np

from vitalnotes.models.goals import Goals
from vitalnotes.settings import Settings


class _Effort(NamedTuple):
    repeats: int
    learning_rate: float
    cells: int  # the most numbers in the table of one class's rows


_EFFORTS = {
    "quick": _Effort(1, 0.1, 25_000_000),
    "normal": _Effort(2, 0.04, 90_000_000),
    "best": _Effort(4, 0.025, 200_000_000),
}
_ROWS_A_STAY = 8
_FEW_STAYS = 400  # below this, chance outweighs whatever more work could add


class Plan(NamedTuple):
    repeats: int
    folds: int
    rounds: int
    seed: int
    trees: dict[str, object]  # LightGBM's parameters


def most_rows_of_a_class(settings: Settings, stays: int, features: int) -> int:
    return min(_EFFORTS[settings.effort].cells // features, _ROWS_A_STAY * stays)


def make_plan(settings: Settings, goals: Goals, patients: int, features: int) -> Plan:
    """Small cohorts get small trees. A leaf must hold more rows than a stay or two have."""
    effort, (rows, targets) = _EFFORTS[settings.effort], goals.labels.shape
    stays = len(np.unique(goals.rows.stay))
    is_rough = targets > 1 or stays < _FEW_STAYS
    learning_rate = effort.learning_rate * (2.5 if is_rough else 1)
    trees = {
        "objective": "binary",
        "learning_rate": learning_rate,
        "num_leaves": int(np.clip(np.sqrt(stays) / 7, 4, 48)),
        "min_data_in_leaf": int(np.clip(stays / 60, 2, 20) * rows / stays),
        "feature_fraction": float(np.clip(60 / features, 0.1, 0.7)),
        "bagging_fraction": 0.7,
        "bagging_freq": 1,
        "lambda_l2": 10 * rows / stays,
        "max_bin": 31,
        "feature_pre_filter": False,
        "seed": settings.seed,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }
    folds = min(3 if is_rough or rows > 50_000 else 5, patients)
    repeats = max(1, effort.repeats // 2) if stays < _FEW_STAYS else effort.repeats
    return Plan(repeats, folds, int(30 / learning_rate), settings.seed, trees)
