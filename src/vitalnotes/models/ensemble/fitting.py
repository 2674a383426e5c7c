"""Cross-fitting: every training and validation patient is learnt from, and is held out once."""

import numpy as np

from vitalnotes.charts import Charts, Rows
from vitalnotes.models.ensemble.additive import fit_additive, fit_scaler
from vitalnotes.models.ensemble.blending import fit_blend
from vitalnotes.models.ensemble.fitted import Ensemble, Recipe
from vitalnotes.models.ensemble.members import Members
from vitalnotes.models.ensemble.phrases import Vocabulary, fit_vocabulary
from vitalnotes.models.ensemble.sizing import ROWS_FOR_TRENDS, Plan, make_plan, most_rows_of_a_class
from vitalnotes.models.ensemble.table import Table
from vitalnotes.models.ensemble.thinning import thinned_matrix
from vitalnotes.models.ensemble.trees import grow_grove
from vitalnotes.models.goals import Goals, draw_goals
from vitalnotes.models.model import Context, Examples
from vitalnotes.models.summaries import fit_summaries

_STAYS_FOR_COLUMNS = 20_000
_ROWS_FOR_CALIBRATION = 600_000


def fit_ensemble(
    charts: Charts, train: Examples, validation: Examples, context: Context
) -> Ensemble:
    settings, seed = context.settings, context.settings.seed
    without = settings.ensemble.without
    table, vocabulary = _choose_inputs(charts, train, context)
    examples = _joined(train, validation)
    most = most_rows_of_a_class(settings, len(np.unique(examples.rows.stay)), table.width)
    goals = draw_goals(examples, most, seed)
    plan = make_plan(settings, goals, len(np.unique(examples.patients[goals.kept])), table.width)
    folds = _draw_folds(examples, goals.kept, len(charts.stay_ids), plan)

    stays = goals.rows.stay
    matrix, mentions = table.matrix(charts, goals.rows), vocabulary.mentions(charts, goals.rows)
    steady = table.model_copy(update={"trends": False})
    scaler = fit_scaler(matrix[:, : steady.width], 1 + np.arange(len(table.columns)))
    if "additive" in without:
        scaler = fit_scaler(matrix[:, :0], np.arange(0))
    additive = fit_additive(matrix, scaler, mentions, goals, folds[0, stays])
    groves, for_trees = [], goals if examples.gains is None else _foreshadowed(goals)
    for repeat in range(0 if "trees" in without else plan.repeats):
        own = matrix
        if repeat % 2 and "thinning" not in without:
            own = thinned_matrix(table, charts, goals.rows, seed + repeat)
        groves.append(grow_grove(own, for_trees, folds[repeat, stays], plan, repeat))
    members = Members(folds, groves, scaler, additive)
    parts = members.of_inputs(matrix, mentions, stays)
    blend = fit_blend(parts, goals)

    held = examples
    if not goals.kept.all():
        share = (_ROWS_FOR_CALIBRATION - len(validation.labels)) / len(train.labels)
        held = _joined(_some_patients(train, share, seed), validation)
        parts = members.of_charts(table, vocabulary, charts, held.rows)
    boosters = [[one for grove in groves for one in grove.final[i]] for i in range(blend.shape[1])]
    method = {
        "Inputs": f"{table.width} from the series, {len(vocabulary.phrases):,} words and pairs",
        "Folds": f"{plan.folds} by patient, over the training and validation patients",
        "Trees": f"{sum(booster.num_trees() for own in boosters for booster in own):,}",
        "Weights": "trees {:.2f}, additive {:.2f}, words {:.2f}".format(*blend.mean(axis=1)),
    }
    return Ensemble(
        Recipe(table=table, vocabulary=vocabulary, method=method),
        scaler,
        boosters,
        of_trees=blend[0] / max(1, len(boosters[0])),
        of_basis=blend[1] * additive.of_basis.mean(axis=1),
        of_phrases=blend[2] * additive.of_phrases.mean(axis=1),
        intercepts=blend[1] * additive.intercepts.mean(axis=0),
        out_of_fold=(held, (parts * blend).sum(axis=1)),
    )


def _choose_inputs(charts: Charts, train: Examples, context: Context) -> tuple[Table, Vocabulary]:
    """No label is read, so every fold can use the same inputs."""
    seed, without = context.settings.seed, context.settings.ensemble.without
    some = _some_patients(train, _STAYS_FOR_COLUMNS / len(np.unique(train.rows.stay)), seed)
    kinds = {kind: kind not in without for kind in ("totals", "trends")}
    kinds["trends"] &= len(train.labels) >= ROWS_FOR_TRENDS
    table = Table.model_validate(dict(fit_summaries(charts, some)) | kinds)
    if "words" in without:
        return table, Vocabulary()
    return table, fit_vocabulary(charts, train, context.withheld, seed)


def _foreshadowed(goals: Goals) -> Goals:
    """The early hours of a stay in which an alert will gain look half like those later ones."""
    will_gain = np.bincount(goals.rows.stay, goals.labels[:, 0])[goals.rows.stay] > 0
    return goals._replace(labels=np.maximum(goals.labels, 0.5 * will_gain[:, None]))


def _some_patients(examples: Examples, share: float, seed: int) -> Examples:
    drawn = np.random.default_rng(seed).random(examples.patients.max() + 1) < share
    return examples.take(drawn[examples.patients])


def _joined(train: Examples, validation: Examples) -> Examples:
    both = Examples(
        Rows(*map(np.concatenate, zip(train.rows, validation.rows, strict=True))),
        np.r_[train.patients, validation.patients],
        np.r_[train.labels, validation.labels],
        None if train.gains is None else np.r_[train.gains, validation.gains],
    )
    return both.take(np.argsort(both.rows.stay, kind="stable"))


def _draw_folds(examples: Examples, kept: np.ndarray, stays: int, plan: Plan) -> np.ndarray:
    """`[repeats, stays]`. A patient's stays share a fold.

    Each fold has its share of the cases, and of the patients with a row that is `kept` for fitting.
    """
    _, patient = np.unique(examples.patients, return_inverse=True)
    positive = np.bincount(patient, examples.labels.any(axis=1)) > 0
    fitted = np.bincount(patient, kept) > 0
    random = np.random.default_rng(plan.seed)
    folds = np.zeros((plan.repeats, stays), np.int64)
    for of_repeat in folds:
        turn = np.argsort(np.lexsort((random.random(len(positive)), positive, fitted)))
        of_repeat[examples.rows.stay] = turn[patient] % plan.folds
    return folds
