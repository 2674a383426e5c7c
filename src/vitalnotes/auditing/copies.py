"""Charts and notes that are too alike to be chance."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from vitalnotes.charts import Charts, entries_of

_FIRST_HOURS = 24
_FEWEST_VALUES = 12  # distinct ones: sparse charts, or charts of defaults, can match by chance
_RUN = 5  # words
_FEWEST_OWN_RUNS = 20
_FEWEST_OWN_RUNS_IN_A_SAMPLE = 60  # a sample may lack the template that a note came from
_MOST_SHARERS = 4  # a text that more patients have is a template
_MOST_JUDGED = 500


def identical_charts(charts: Charts) -> list[np.ndarray]:
    """Groups of stays that have the same values in the same hours of their first day."""
    measured = np.array([one.variable not in ("age", "sex") for one in charts.series], bool)
    cells = charts.cells.take((charts.cells.hour <= _FIRST_HOURS) & measured[charts.cells.series])
    # A sum of hashes is the same in whatever order a stay's cells lie.
    mixed = cells.series.astype(np.uint64) * (_FIRST_HOURS + 1) + cells.hour.astype(np.uint64)
    mixed = mixed << 32 | cells.value.view(np.uint32)
    for _ in range(2):
        mixed = (mixed ^ mixed >> 31) * 0x9E3779B97F4A7C15
    sums = np.zeros(len(charts.stay_ids), np.uint64)
    np.add.at(sums, cells.stay, mixed)
    alike = defaultdict(list)
    for stay, total in enumerate(sums.tolist()):
        alike[total].append(stay)
    groups = (np.array(stays) for stays in alike.values() if len(stays) > 1)
    return [
        group
        for group in groups
        if len(np.unique(cells.value[entries_of(cells.stay, group[:1])[0]])) >= _FEWEST_VALUES
    ]


def copied_texts(
    shared: Collection[str], patients: Mapping[str, set[int]], most_words: int
) -> list[str]:
    """Those of the `shared` texts that are no boilerplate. `patients` says who has each text.

    Where templates and pick lists give two patients the same note by chance, they give others
    nearly the same note. A copy has no such neighbour.
    """
    random = np.random.default_rng(0)
    rare = [
        text
        for text in shared
        if len(patients[text]) <= _MOST_SHARERS and len(text.split()) >= _FEWEST_OWN_RUNS
    ]
    judged = [rare[place] for place in random.permutation(len(rare))[:_MOST_JUDGED]]
    if not judged:
        return []
    runs = [_runs(text) for text in judged]
    holders = defaultdict(list)
    for place, own in enumerate(runs):
        for run in own:
            holders[run].append(place)

    texts, nearest, fewest = list(patients), [0] * len(judged), _FEWEST_OWN_RUNS
    for other in (texts[place] for place in random.permutation(len(texts))):
        if most_words < 0:
            fewest = _FEWEST_OWN_RUNS_IN_A_SAMPLE
            break
        others = _runs(other)
        most_words -= len(others) + _RUN
        common = Counter(place for run in others for place in holders.get(run, ()))
        for place, count in common.items():
            if count > nearest[place] and not patients[other] <= patients[judged[place]]:
                nearest[place] = count
    return [
        text
        for text, own, near in zip(judged, runs, nearest, strict=True)
        if len(own) - near >= fewest
    ]


def _runs(text: str) -> set[tuple[str, ...]]:
    words = text.split()
    return set(zip(*(words[start:] for start in range(_RUN)), strict=False))
