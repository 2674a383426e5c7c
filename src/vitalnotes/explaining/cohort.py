"""What mattered over a sample of test stays, and whether the rankings can be believed."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from vitalnotes.charts import Charts
from vitalnotes.evaluation.sampling import one_of_each
from vitalnotes.explaining.aggregates import CohortExplanation, Importance
from vitalnotes.explaining.checking import (
    FEWEST_STAYS,
    Ranked,
    advise,
    by_largest_side,
    means_with_intervals,
    run_trials,
)
from vitalnotes.explaining.edits import Cuts, Edit, Passage
from vitalnotes.explaining.passages import Passages
from vitalnotes.explaining.read_text import within_the_cut
from vitalnotes.explaining.rescoring import Scorer
from vitalnotes.explaining.rollouts import Placed, chunks_read, roll_out
from vitalnotes.explaining.shares import (
    Family,
    measure_shares,
    note_family,
    plain_removals,
    variable_family,
)
from vitalnotes.models.model import FEWEST_PATIENTS, AttendsToNotes, Examples
from vitalnotes.scoring.saved_model import SavedModel

_MOST_STAYS = 100
# Whatever the work, a third of the test patients are measured, within these bounds.
_ASSURED_STAYS = FEWEST_STAYS + 1, 30
_MOST_PARTS = 150  # a stay with more notes and variables would take the work of all the others
_TIMES_THE_TEST = 15  # the work, against that of scoring the test stays once
_MOST_WORK = 180_000  # hours of chart scored
_SHARE_FOR_WORDS = 0.5
_OTHER_NOTES = "Other"

_METHOD = (
    "Measured on {stays} test patients, {positives} of them positive, at one scored hour each. "
    "A contribution is how far the log-odds move without a note, or with a variable made typical "
    "of training patients without the outcome. The check removes the fifth that a ranking puts "
    "first, and as many at random. Contributions come from removals too, so they have a head "
    "start: the check shows that they hold together, and not that they are causes."
)


def explain_cohort(saved: SavedModel, charts: Charts, test: Examples) -> CohortExplanation:
    """Measure a bounded sample of the test patients, with both classes in it."""
    scorer, seed = Scorer(saved, charts), saved.settings.seed
    test_hours = int(test.rows.last_hours(len(charts.stay_ids)).sum())
    work = min(_TIMES_THE_TEST * test_hours, _MOST_WORK)
    moments, positives = _sample(scorer, test, work) if saved.model.variables else ([], 0)
    if len(moments) < FEWEST_STAYS:
        return CohortExplanation(0, (), (), (), advise([]), "")
    scorer = within_the_cut(scorer, moments)
    names, variables = zip(*(variable_family(scorer, moment) for moment in moments), strict=True)
    notes = [note_family(scorer, moment) for moment in moments]
    of_variables = plain_removals(scorer, variables)
    of_notes = [own.contributions[:, -1] for own in measure_shares(scorer, notes)]

    trials = [
        *run_trials(scorer, "variables", list(map(_ranked, variables, of_variables))),
        *run_trials(scorer, "notes", _ranked_notes(scorer, notes, of_notes)),
        *run_trials(scorer, "words", _ranked_words(scorer, notes, of_notes, work)),
    ]
    by_name = [dict(zip(*own, strict=True)) for own in zip(names, of_variables, strict=True)]
    return CohortExplanation(
        stays=len(moments),
        variables=_importances(by_name, seed),
        note_types=_importances(_by_note_type(scorer, moments), seed),
        trials=tuple(trials),
        advice=advise(trials),
        method=_METHOD.format(stays=len(moments), positives=positives),
    )


def _sample(scorer: Scorer, test: Examples, work: float) -> tuple[list[Edit], int]:
    """One row a patient, positive and negative by turns, and how many are positive.

    Of several targets, each row gets one at random: a positive one, if it has any.
    """
    random = np.random.default_rng(scorer.saved.settings.seed)
    positive = test.labels.max(axis=1) > 0
    usable = np.flatnonzero(positive | ~np.isin(test.patients, test.patients[positive]))
    rows = random.permutation(usable[one_of_each(test.patients[usable], random)])
    turn = np.where(positive[rows], np.cumsum(positive[rows]), np.cumsum(~positive[rows]))
    assured = np.clip(len(rows) // 3, *_ASSURED_STAYS)
    moments: list[Edit] = []
    positives = 0
    for row in rows[np.argsort(turn, kind="stable")][:_MOST_STAYS]:
        target = (test.labels[row] + random.random(test.labels.shape[1])).argmax()
        moment = Edit(int(test.rows.stay[row]), (int(test.rows.hour[row]),), int(target))
        notes, variables = len(scorer.notes(moment)), len(scorer.editor.first_hours(moment))
        cost = (2 * notes + variables) * scorer.work(moment)
        if notes + variables > _MOST_PARTS:
            continue
        if cost > work and len(moments) >= assured:
            break
        moments.append(moment)
        positives, work = positives + int(positive[row]), work - cost
    return moments, positives


def _importances(stays: Sequence[Mapping[str, float]], seed: int) -> tuple[Importance, ...]:
    counts = Counter(name for stay in stays for name in stay)
    names = sorted(counts)
    sizes = np.abs([[stay.get(name, 0) for name in names] for stay in stays])
    found = means_with_intervals(sizes, seed)
    own = (Importance(name, *one, counts[name]) for name, one in zip(names, found, strict=True))
    return tuple(sorted(own, key=lambda one: -one.size))


def _by_note_type(scorer: Scorer, moments: Sequence[Edit]) -> list[dict[str, float]]:
    """The fall without all of a stay's notes of a type. A rare type could name its patient."""
    categories = scorer.charts.notes.category
    types = [{note: categories[note] for note in scorer.notes(moment)} for moment in moments]
    counts = Counter(name for own in types for name in set(own.values()))
    wanted, pairs = [], []
    for stay, (moment, own) in enumerate(zip(moments, types, strict=True)):
        named = {
            n: t if t and counts[t] >= FEWEST_PATIENTS else _OTHER_NOTES for n, t in own.items()
        }
        for name in sorted(set(named.values())):
            wanted.append((stay, name))
            pairs.append((moment, moment.without(frozenset(n for n in named if named[n] == name))))
    falls: list[dict[str, float]] = [{} for _ in moments]
    for (stay, name), fall in zip(wanted, scorer.drops(pairs), strict=True):
        falls[stay][name] = fall
    return falls


def _ranked(family: Family, contributions: np.ndarray) -> Ranked:
    return Ranked(family.whole, family.parts, {"contribution": by_largest_side(contributions)})


def _ranked_notes(
    scorer: Scorer, families: Sequence[Family], contributions: Sequence[np.ndarray]
) -> list[Ranked]:
    model = scorer.saved.model
    stays = [stay for stay in map(_ranked, families, contributions) if len(stay.parts) > 1]
    if isinstance(model, AttendsToNotes):
        for whole, parts, scores in stays:
            if found := model.note_attention(*scorer.editor.copies([whole])):
                scores["cross-attention"] = np.bincount(found.note, found.weights[-1], len(parts))
    return stays


def _ranked_words(
    scorer: Scorer, families: Sequence[Family], contributions: Sequence[np.ndarray], work: float
) -> list[Ranked]:
    """The words of the sentence that matters most, in each stay's note that matters most."""
    passages = Passages(scorer)
    leading = {
        scorer.notes(family.whole)[np.abs(own).argmax()]: family.whole
        for family, own in zip(families, contributions, strict=True)
        if len(own)
    }
    notes = [(whole, note) for note, whole in leading.items()]
    stays: list[Ranked] = []
    sentences: list[list[Placed]] = []
    measured = passages.measure(notes, _SHARE_FOR_WORDS * work, 2 * FEWEST_STAYS, leading_only=True)
    for note, own in measured.items():
        if words := own and own[0].words:
            parts: list[Cuts] = [frozenset([Passage(note, word.start, word.end)]) for word in words]
            scores = by_largest_side(np.array([word.contribution for word in words]))
            stays.append(Ranked(leading[note], parts, {"contribution": scores}))
            sentences.append([(note, word._replace(contribution=0)) for word in words])
    if scorer.encoder and len(stays) >= FEWEST_STAYS:
        _add_rollout(scorer, passages, stays, sentences)
    return stays


def _add_rollout(
    scorer: Scorer, passages: Passages, stays: Sequence[Ranked], sentences: Sequence[list[Placed]]
) -> None:
    """The same rollout as on a stay's page, of the chunks that hold each stay's sentence."""
    from vitalnotes.text.attention import AttentionReader

    assert scorer.encoder
    chunks = []
    for stay, words in zip(stays, sentences, strict=True):
        notes = scorer.notes(stay.whole) if scorer.chunking == "joined" else [words[0][0]]
        read, wanted = chunks_read(scorer, passages, notes), set(words)
        chunks += [chunk for chunk in read if any(word in wanted for _, word in chunk)]
    weights = roll_out(AttentionReader(scorer.encoder), chunks)
    for stay, words in zip(stays, sentences, strict=True):
        stay.scores["attention rollout"] = np.array([weights.get(word, 0) for word in words])
