"""Explaining one stay, within a bound on the work."""

from dataclasses import replace

import numpy as np

from vitalnotes.charts import Charts, Rows
from vitalnotes.explaining.edits import Edit, stand_in
from vitalnotes.explaining.explanation import Explanation, Share
from vitalnotes.explaining.passages import Passages
from vitalnotes.explaining.read_text import within_the_cut
from vitalnotes.explaining.rescoring import Scorer
from vitalnotes.explaining.shares import (
    Family,
    Shares,
    measure_shares,
    note_family,
    on_their_own,
    variable_family,
)
from vitalnotes.models.model import AttendsToNotes
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.tasks import find_task

# Each in hours of chart scored.
_WORK_FOR_CURVES = 60_000
_WORK_FOR_HOURS = 100_000
_WORK_FOR_NOTES = 450_000
_WORK_FOR_TEXT = 450_000

_MOST_MEASURED_HOURS = 24
_FEWEST_NOTES = 20
_MOST_CHARACTERS_BESIDE_SENTENCES = 24_000


def explain_stay(
    saved: SavedModel,
    charts: Charts,
    scored_hours: np.ndarray,
    hour: int,
    target: int | None = None,
    *,
    full: bool = False,
) -> Explanation:
    """Explain the charts of one stay, which end at `hour`.

    `target` defaults to the likeliest. With `full`, every note and word is measured.
    """
    now = Edit(0, (hour,))
    scorer = within_the_cut(Scorer(saved, charts), [now])
    if len(scored_hours) > 1:
        hours = np.union1d(scored_hours[scored_hours <= hour], [hour])
    else:
        hours = _spread(scorer, np.arange(1, hour + 1), _WORK_FOR_CURVES, hour)
    rows = Rows(np.zeros(len(hours), np.int32), hours.astype(np.int32))
    risks = saved.probabilities(charts, rows)
    target = int(risks[-1].argmax()) if target is None else target

    read, without_notes = scorer.notes(now), None
    if read:
        noteless = replace(charts, notes=charts.notes.take(np.zeros(0, int)))
        without_notes = saved.probabilities(noteless, rows)
    parts = len(read) + len(scorer.editor.first_hours(now))
    measured = _spread(scorer, hours, _WORK_FOR_HOURS / max(parts, 1), _MOST_MEASURED_HOURS)
    whole = Edit(0, tuple(measured.tolist()), target)

    names, variables = variable_family(scorer, whole)
    notes = note_family(scorer, whole)
    if not full:
        notes = _affordable(scorer, notes, len(names))
    of_variables, of_notes = measure_shares(scorer, [variables, notes])
    unread = Share(np.zeros(len(measured)), 0)
    attention = None
    if read and isinstance(saved.model, AttendsToNotes):
        attention = saved.model.note_attention(charts, rows)
    explanation = Explanation(
        charts=charts,
        target=target,
        target_id=find_task(saved.settings.task).target_ids[target],
        hours=hours,
        calibrated=np.isin(hours, scored_hours),
        probabilities=risks[:, target],
        without_notes=None if without_notes is None else without_notes[:, target],
        threshold=saved.calibration.thresholds[target],
        log_odds=float(scorer([whole])[0][-1]),
        measured_hours=whole.hours,
        variables=dict(zip(names, _each(variables, of_variables), strict=True)),
        stand_ins={name: stand_in(saved.densities, target, name) for name in names},
        notes=_note_shares(scorer, notes, of_notes) if read else [unread] * len(charts.notes.stay),
        attention=attention,
    )
    return _with_sentences(scorer, explanation, full) if read else explanation


def _spread(scorer: Scorer, hours: np.ndarray, work: float, most: int) -> np.ndarray:
    """As many of the hours as the work allows, evenly spaced and with the last among them."""
    count = min(len(hours), most)
    once = scorer.work(Edit(0, (int(hours[-1]),)))
    if each := scorer.work(Edit(0, (1, int(hours[-1])))) - once:
        count = min(count, max(1, int((work - once) / each)))
    return hours[np.linspace(len(hours) - 1, 0, count).round().astype(int)[::-1]]


def _affordable(scorer: Scorer, notes: Family, variables: int) -> Family:
    """Of very many notes, those that are least remarkable on their own become one part."""
    edits = int(_WORK_FOR_NOTES / scorer.work(notes.whole.at_last_hour()))
    most = max(_FEWEST_NOTES, edits - variables)
    if len(notes.parts) <= most:
        return notes
    [alone] = on_their_own(scorer, [notes])
    order = np.argsort(-np.abs(alone - np.median(alone)), kind="stable")
    single, rest = np.sort(order[:most]), order[most:]
    parts = [notes.parts[i] for i in single] + [frozenset().union(*(notes.parts[i] for i in rest))]
    return Family(notes.whole, parts, [notes.since[i] for i in (*single, rest.min())])


def _each(family: Family, shares: Shares) -> list[Share]:
    def others(part: int) -> tuple:
        return tuple(cut for other in shares.others(part) for cut in sorted(family.parts[other]))

    return [
        Share(shares.contributions[part], float(shares.removals[part]), others(part))
        for part in range(len(family.parts))
    ]


def _note_shares(scorer: Scorer, family: Family, shares: Shares) -> list[Share]:
    """Notes that were removed together get equal shares, from when each was available."""
    found = {}
    for part, share in zip(family.parts, _each(family, shares), strict=True):
        notes = [note for note in part if isinstance(note, int)]
        there = scorer.charts.notes.hour[notes, None] <= family.whole.hours
        by_hour = share.by_hour * there / there.sum(axis=0).clip(min=1)
        for note, own in zip(notes, by_hour, strict=True):
            found[note] = share if len(notes) == 1 else Share(own, None)
    return [found[note] for note in sorted(found)]


def _with_sentences(scorer: Scorer, explanation: Explanation, full: bool) -> Explanation:
    """Of notes too many to score again and again, only the leading ones are kept in the chart."""
    shares, texts = explanation.notes, scorer.charts.notes.text
    order = sorted(range(len(shares)), key=lambda note: -abs(shares[note].contribution))
    if (first := explanation.ranked_notes()[0]) in order[1:]:
        order.insert(1, order.pop(order.index(first)))
    room = np.inf if full else _MOST_CHARACTERS_BESIDE_SENTENCES
    kept = max(2, int(np.sum(np.cumsum([len(texts[note]) for note in order]) <= room)))
    whole = Edit(0, (explanation.hour,), explanation.target, frozenset(order[kept:]))
    notes = ((whole.without(frozenset(shares[note].shared_with)), note) for note in order[:kept])
    sentences = Passages(scorer).measure(notes, np.inf if full else _WORK_FOR_TEXT)
    return replace(explanation, sentences=sentences, notes_beside_sentences=len(order[:kept]))
