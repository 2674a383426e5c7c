"""What each part of a chart contributes: how far the log-odds fall without it.

Two notes that say the same would each seem to say nothing. So each part is also scored as the only
one, those that say most on their own are removed together, and if that moves the prediction far
more than their single removals did, they share the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vitalnotes.explaining.edits import Cuts, Edit
from vitalnotes.explaining.rescoring import Scorer

_GROUPS_TRIED = 3
_LEAST_HIDDEN = 0.1  # log-odds


class Family(NamedTuple):
    """Parts of one kind in an edit, such as its notes, and the hour from which each counts.

    What is `aside` is left out to save work while each part is scored as the only one.
    """

    whole: Edit
    parts: Sequence[Cuts]
    since: Sequence[int]
    aside: Cuts = frozenset()


class Shares(NamedTuple):
    """Of a family's parts, in log-odds."""

    contributions: np.ndarray  # [parts, hours]
    removals: np.ndarray  # [parts], the fall at the last hour without that part only
    groups: list[list[int]]  # parts that stand in for each other

    def others(self, part: int) -> list[int]:
        return [other for group in self.groups if part in group for other in group if other != part]


def plain_removals(scorer: Scorer, families: Sequence[Family]) -> list[np.ndarray]:
    """The fall at the last hour without each part, for half the work of `measure_shares`."""
    pairs = [(one.whole, one.whole.without(part)) for one in families for part in one.parts]
    return _by_family(families, scorer.drops(pairs))


def on_their_own(scorer: Scorer, families: Sequence[Family]) -> list[np.ndarray]:
    """What each part adds at the last hour when the rest of its family is gone."""
    pairs = []
    for whole, parts, _, aside in families:
        last = whole.at_last_hour().without(aside)
        none = last.without(*parts)
        pairs += [(last.without(none.cuts - part), none) for part in parts]
    return _by_family(families, scorer.drops(pairs))


def measure_shares(scorer: Scorer, families: Sequence[Family]) -> list[Shares]:
    """All families are scored together, in two rounds."""
    alone = on_their_own(scorer, families)
    tried = [{sign: _likely_groups(sign * own) for sign in (1, -1)} for own in alone]
    scorer(
        [
            _without(family, group)
            for family, by_sign in zip(families, tried, strict=True)
            for group in (
                [],
                *([part] for part in range(len(family.parts))),
                *by_sign[1],
                *by_sign[-1],
            )
        ]
    )
    return [_shares(scorer, *own) for own in zip(families, alone, tried, strict=True)]


def _by_family(families: Sequence[Family], falls: np.ndarray) -> list[np.ndarray]:
    return np.split(falls, np.cumsum([len(family.parts) for family in families], dtype=int))[:-1]


def _without(family: Family, group: Sequence[int]) -> Edit:
    return family.whole.without(*(family.parts[part] for part in group))


def _likely_groups(alone: np.ndarray) -> list[list[int]]:
    """The parts that say most on their own, down to each of the widest gaps."""
    order = np.argsort(-alone, kind="stable")[: np.sum(alone > _LEAST_HIDDEN)]
    gaps = -np.diff(np.r_[alone[order], 0])[1:]
    return [order[: gap + 2].tolist() for gap in np.argsort(-gaps, kind="stable")[:_GROUPS_TRIED]]


def _shares(
    scorer: Scorer, family: Family, alone: np.ndarray, tried: dict[int, list[list[int]]]
) -> Shares:
    def fall(group: Sequence[int]) -> np.ndarray:
        return np.subtract(*scorer([family.whole, _without(family, group)]))

    hours = family.whole.hours
    removals = np.array([fall([part]) for part in range(len(family.parts))]).reshape(-1, len(hours))
    contributions, groups = removals.copy(), []
    for sign, candidates in tried.items():
        found = []
        for group in candidates:
            hidden = fall(group) - removals[group].sum(axis=0)
            if sign * hidden[-1] > max(_LEAST_HIDDEN, sign * removals[group, -1].sum()):
                found.append((sign * hidden[-1] / np.sqrt(len(group)), group, hidden))
        if found:
            _, group, hidden = max(found, key=lambda one: one[0])
            sizes = np.abs(alone[group]) * [len(family.parts[part]) for part in group]
            weights = sizes[:, None] * (np.take(family.since, group)[:, None] <= hours)
            contributions[group] += hidden * weights / np.maximum(weights.sum(axis=0), 1e-12)
            groups.append(group)
    return Shares(contributions, removals[:, -1], groups)


def note_family(scorer: Scorer, whole: Edit) -> Family:
    notes = scorer.notes(whole)
    hours = scorer.charts.notes.hour[notes].tolist()
    return Family(whole, [frozenset([note]) for note in notes], hours)


def variable_family(scorer: Scorer, whole: Edit) -> tuple[list[str], Family]:
    """The stay's variables that the model reads."""
    read, first = scorer.saved.model.variables, scorer.editor.first_hours(whole)
    names = [name for name in first if name in read]
    parts: list[Cuts] = [frozenset([name]) for name in names]
    return names, Family(
        whole, parts, [first[name] for name in names], frozenset(scorer.notes(whole))
    )
