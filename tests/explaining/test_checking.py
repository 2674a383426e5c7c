import numpy as np

from tests.explaining.by_hand import chart, saved_rule
from vitalnotes.explaining.checking import Ranked, advise, by_largest_side, run_trials
from vitalnotes.explaining.edits import Edit
from vitalnotes.explaining.rescoring import Scorer


def trials(stays, **scores):
    charts = chart(["Rigors.", *["Slept."] * 4])
    scorer = Scorer(saved_rule(lambda text, _: 2 * ("rigors" in text), charts), charts)
    rankings = {name: np.array(own) for name, own in scores.items()}
    one = Ranked(Edit(0, (6,)), [frozenset([note]) for note in range(5)], rankings)
    return run_trials(scorer, "notes", [one] * stays)


def test_a_right_ranking_passes_and_a_wrong_one_fails():
    right, wrong = found = trials(20, contribution=[1, 0, 0, 0, 0], attention=[0, 1, 0, 0, 0])
    assert (right.moved, right.passed, wrong.moved, wrong.passed) == (2, True, 0, False)
    assert 0 < right.at_random == wrong.at_random < 1
    assert advise(found) == (
        "For notes, trust the ranking by contribution; attention did not clearly beat chance."
    )
    assert "trust none" in advise([wrong])


def test_too_few_stays_give_no_verdict():
    assert trials(4, contribution=[1, 0, 0, 0, 0]) == []


def test_parts_that_pull_both_ways_are_not_removed_together():
    assert np.argsort(-by_largest_side(np.array([2, -3, -1]))).tolist() == [1, 2, 0]
