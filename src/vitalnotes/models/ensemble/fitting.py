"""Cross-fitting: every training and validation patient is learnt from, and is held out once."""

from dataclasses import dataclass

import numpy as np

from vitalnotes.charts import Charts, Rows
from vitalnotes.models.ensemble.additive import Additive, Scaler, fit_additive, fit_scaler
from vitalnotes.models.ensemble.blending import fit_blend
from vitalnotes.models.ensemble.fitted import Ensemble, Recipe
from vitalnotes.models.ensemble.phrases import Mentions, Vocabulary, fit_vocabulary
from vitalnotes.models.ensemble.sizing import Plan, make_plan, most_rows_of_a_class
from vitalnotes.models.ensemble.table import Table
from vitalnotes.models.ensemble.trees import Forest, grow_forest
from vitalnotes.models.goals import draw_goals
from vitalnotes.models.model import Context, Examples
from vitalnotes.models.summaries import fit_summaries
from vitalnotes.progress import progress

_ROWS_FOR_CALIBRATION = 600_000


@dataclass(frozen=True)
class _Members:
    """`folds` is `[repeats, stays]`. The additive model has those of the first repeat."""

    folds: np.ndarray
    forest: Forest
    scaler: Scaler
    additive: Additive

    def of_table(self, table: np.ndarray, stays: np.ndarray) -> np.ndarray:
        """`[rows, 2, targets]`: the trees' and the basis's logits, from the folds that held out."""
        logits = np.zeros((len(stays), 2, len(self.forest)))
        for repeat, fold_of in enumerate(self.folds[:, stays]):
            for fold in np.unique(fold_of):
                own = fold_of == fold
                block = table[own]
                for target, boosters in enumerate(self.forest):
                    if boosters:
                        raw = boosters[repeat][fold].predict(block, raw_score=True)
                        logits[own, 0, target] += raw / len(self.folds)
                if not repeat:
                    of_basis = self.scaler.basis(block) @ self.additive.of_basis[:, fold]
                    logits[own, 1] = of_basis + self.additive.intercepts[fold]
        return logits

    def of_phrases(self, mentions: Mentions, stays: np.ndarray) -> np.ndarray:
        """`[rows, 1, targets]`, likewise."""
        own = np.arange(len(stays)), self.folds[0, stays]
        by_target = self.additive.of_phrases.transpose(2, 0, 1)
        return np.column_stack([mentions.times(weights)[own] for weights in by_target])[:, None]


def fit_ensemble(
    charts: Charts, train: Examples, validation: Examples, context: Context
) -> Ensemble:
    settings, without = context.settings, context.settings.ensemble.without
    summaries = dict(fit_summaries(charts, train))
    table = Table(**summaries, scores="scores" not in without, trends="trends" not in without)
    vocabulary = Vocabulary()
    if "words" not in without:
        vocabulary = fit_vocabulary(charts, train, context.withheld, settings.seed)

    examples = _joined(train, validation)
    features = table.matrix(charts, examples.rows.take(np.arange(1))).shape[1]
    most = most_rows_of_a_class(settings, len(np.unique(examples.rows.stay)), features)
    goals = draw_goals(examples, most, settings.seed)
    plan = make_plan(settings, goals, len(np.unique(examples.patients)), features)
    folds = _draw_folds(examples, len(charts.stay_ids), plan)
    stays = goals.rows.stay
    matrix, mentions = table.matrix(charts, goals.rows), vocabulary.mentions(charts, goals.rows)

    narrow = table.model_copy(update={"trends": False})
    width = narrow.matrix(charts, examples.rows.take(np.arange(1))).shape[1]
    scaler = fit_scaler(matrix[:, :width], 1 + np.arange(len(table.columns)))
    additive = fit_additive(matrix, scaler, mentions, goals, folds[0, stays])
    forest = grow_forest(matrix, goals, folds[:, stays], plan)
    members = _Members(folds, forest, scaler, additive)
    parts = np.hstack([members.of_table(matrix, stays), members.of_phrases(mentions, stays)])
    blend = fit_blend(parts, goals)
    del matrix, mentions

    held = examples
    if len(stays) < len(examples.labels):
        held = _for_calibration(examples, validation, settings.seed)
        parts = _held_out_parts(members, table, vocabulary, charts, held.rows)
    boosters = [[booster for repeat in own for booster in repeat] for own in forest]
    method = {
        "Inputs": f"{features} from the series, and {len(vocabulary.phrases):,} words and pairs",
        "Folds": f"{plan.folds} by patient, over the training and validation patients",
        "Trees": f"{sum(booster.num_trees() for own in boosters for booster in own):,}",
        "Weights": "trees {:.2f}, additive {:.2f}, words {:.2f}".format(*blend.mean(axis=1)),
    }
    return Ensemble(
        Recipe(table=table, vocabulary=vocabulary, method=method),
        scaler,
        boosters,
        of_trees=blend[0] / (plan.repeats * plan.folds),
        of_basis=blend[1] * additive.of_basis.mean(axis=1),
        of_phrases=blend[2] * additive.of_phrases.mean(axis=1),
        intercepts=blend[1] * additive.intercepts.mean(axis=0),
        out_of_fold=(held, (parts * blend).sum(axis=1)),
    )


def _joined(train: Examples, validation: Examples) -> Examples:
    both = Examples(
        Rows(*map(np.concatenate, zip(train.rows, validation.rows, strict=True))),
        np.r_[train.patients, validation.patients],
        np.r_[train.labels, validation.labels],
        None if train.gains is None else np.r_[train.gains, validation.gains],
    )
    return both.take(np.argsort(both.rows.stay, kind="stable"))


def _draw_folds(examples: Examples, stays: int, plan: Plan) -> np.ndarray:
    """`[repeats, stays]`. A patient's stays share a fold, and each fold has its share of cases."""
    _, patient = np.unique(examples.patients, return_inverse=True)
    positive = np.bincount(patient, examples.labels.any(axis=1)) > 0
    random = np.random.default_rng(plan.seed)
    folds = np.zeros((plan.repeats, stays), np.int64)
    for of_repeat in folds:
        turn = np.argsort(np.lexsort((random.random(len(positive)), positive)))
        of_repeat[examples.rows.stay] = turn[patient] % plan.folds
    return folds


def _for_calibration(examples: Examples, validation: Examples, seed: int) -> Examples:
    """The validation patients, and as many of the others as make up enough rows."""
    others = len(examples.labels) - len(validation.labels)
    share = (_ROWS_FOR_CALIBRATION - len(validation.labels)) / others
    drawn = np.random.default_rng(seed).random(examples.patients.max() + 1) < share
    drawn[validation.patients] = True
    return examples.take(drawn[examples.patients])


def _held_out_parts(
    members: _Members, table: Table, vocabulary: Vocabulary, charts: Charts, rows: Rows
) -> np.ndarray:
    parts = np.empty((len(rows.stay), 3, len(members.forest)))
    parts[:, 2:] = members.of_phrases(vocabulary.mentions(charts, rows), rows.stay)
    with progress("Scoring held-out patients", len(rows.stay), "samples") as advance:
        for places, block in table.blocks(charts, rows):
            parts[places, :2] = members.of_table(block, rows.stay[places])
            advance(len(places))
    return parts
