"""LightGBM on causal summaries and words, and on the hour alone as a baseline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
from pydantic import BaseModel

from vitalnotes.charts import Charts, Rows
from vitalnotes.models.boosters import repeatable, tree_text
from vitalnotes.models.goals import draw_goals
from vitalnotes.models.model import Context, Examples, ModelKind
from vitalnotes.models.summaries import Summaries, fit_summaries, gathered
from vitalnotes.models.words import choose_words, hours_since_words
from vitalnotes.progress import progress
from vitalnotes.settings import Settings

_FILE = "boosted.json"
_MOST_ROWS_OF_A_CLASS = 300_000
_STAYS_PER_WORD = 10
_MOST_WORDS = 300


class Inputs(BaseModel, frozen=True):
    """How charts become a row of numbers."""

    summaries: Summaries = Summaries()
    words: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()

    def blocks(self, charts: Charts, rows: Rows) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        with progress("Summarising", len(rows.stay), "samples") as advance:
            for places, summaries in self.summaries.blocks(charts, rows):
                words = hours_since_words(charts, rows.take(places), self.words, self.withheld)
                yield places, np.hstack([summaries, words])
                advance(len(places))


class _Saved(BaseModel):
    inputs: Inputs
    trees: list[str]


@dataclass(frozen=True)
class Boosted:
    """One booster for each target."""

    inputs: Inputs
    boosters: list[lightgbm.Booster]

    def logits(self, charts: Charts, rows: Rows) -> np.ndarray:
        logits = np.empty((len(rows.stay), len(self.boosters)))
        for places, block in self.inputs.blocks(charts, rows):
            for target, booster in enumerate(self.boosters):
                logits[places, target] = booster.predict(block, raw_score=True)
        return logits

    def save(self, folder: Path) -> None:
        saved = _Saved(inputs=self.inputs, trees=[tree_text(b) for b in self.boosters])
        (folder / _FILE).write_text(saved.model_dump_json(), encoding="utf-8")

    @property
    def variables(self) -> frozenset[str]:
        names = {column.variable for column in self.inputs.summaries.columns}
        return frozenset(names | {"notes"} if self.inputs.words else names)

    @property
    def method(self) -> dict[str, str]:
        return {
            "Inputs": f"{self.boosters[0].num_feature()}, of which {len(self.inputs.words)} words",
            "Trees": str(sum(booster.num_trees() for booster in self.boosters)),
        }


def _load(folder: Path, context: Context) -> Boosted:
    saved = _Saved.model_validate_json((folder / _FILE).read_bytes())
    return Boosted(saved.inputs, [lightgbm.Booster(model_str=trees) for trees in saved.trees])


def _parameters(settings: Settings, rows: int, stays: int) -> dict[str, object]:
    """Small cohorts get small, slow trees. A leaf must hold more rows than a stay or two have."""
    return repeatable(settings.seed) | {
        "objective": "binary",
        "learning_rate": settings.boosted.learning_rate or (0.02 if rows < 50_000 else 0.04),
        "num_leaves": settings.boosted.leaves or int(np.clip(np.sqrt(stays) / 5, 4, 48)),
        "min_data_in_leaf": int(np.clip(stays / 40, 2, 20) * rows / stays),
        "feature_fraction_bynode": 0.5,
        "feature_fraction": 0.4,
        "bagging_fraction": 0.7,
        "bagging_freq": 1,
        "lambda_l2": 10,
        "max_bin": 63,
    }


def _fit(
    charts: Charts, train: Examples, validation: Examples, context: Context, *, reads_charts: bool
) -> Boosted:
    settings, stays = context.settings, len(np.unique(train.rows.stay))
    inputs = Inputs()
    if reads_charts:
        size = settings.boosted.words
        size = min(_MOST_WORDS, stays // _STAYS_PER_WORD) if size is None else size
        inputs = Inputs(
            summaries=fit_summaries(charts, train),
            words=choose_words(charts, train, size, context.withheld),
            withheld=context.withheld,
        )
    goals = [draw_goals(part, _MOST_ROWS_OF_A_CLASS, settings.seed) for part in (train, validation)]
    parameters = _parameters(settings, len(goals[0].weights), stays)
    sets: list[lightgbm.Dataset] = []
    for rows, labels, weights, _ in goals:
        reference = sets[0] if sets else None
        matrix = gathered(inputs.blocks(charts, rows), len(weights))
        unbinned = lightgbm.Dataset(matrix, labels[:, 0], reference, weights, params=parameters)
        sets.append(unbinned.construct())

    boosters = []
    with progress("Growing trees", unit="trees") as advance:
        for target in range(train.labels.shape[1]):
            for dataset, own in zip(sets, goals, strict=True):
                dataset.set_label(own.labels[:, target])
            stopping = lightgbm.early_stopping(100, verbose=False)
            callbacks: list[Callable] = [stopping, lambda _: advance(1)]
            rounds = settings.boosted.rounds
            boosters.append(
                lightgbm.train(parameters, sets[0], rounds, sets[1:], callbacks=callbacks)
            )
    return Boosted(inputs, boosters)


BOOSTED = ModelKind(hourly=True, fit=partial(_fit, reads_charts=True), load=_load)
CLOCK = ModelKind(hourly=True, fit=partial(_fit, reads_charts=False), load=_load)
