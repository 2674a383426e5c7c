import numpy as np
import pytest

from vitalnotes.charts import Cells, Charts, Notes, Rows, Series
from vitalnotes.models.model import Examples
from vitalnotes.models.summaries import Summaries
from vitalnotes.models.windows import Scaling, fit_scaling
from vitalnotes.models.words import choose_words, hours_since_words, terms

PULSE = Series("heart_rate")


def charts(cells=(), notes=(), stays=1, series=(PULSE,)):
    """Cells are (stay, hour, series, value), observed at the hour; notes are (stay, hour, text)."""
    stay, hour, number, value = np.array(cells, np.int32).reshape(-1, 4).T
    owner, written, text = np.array(notes, object).reshape(-1, 3).T
    return Charts(
        tuple(map(str, range(stays))),
        series,
        Cells(stay, hour, number, value.astype(np.float32), hour * 3600),
        Notes(owner.astype(np.int32), written.astype(np.int32), text, text),
    )


def rows(*pairs):
    return Rows(*np.array(pairs, np.int32).T)


def examples(labels, hour=3):
    stays = range(len(labels))
    return Examples(rows(*((s, hour) for s in stays)), np.array(stays), np.c_[labels], None)


def test_summaries_worked_out_by_hand():
    pulse = charts([(0, 1, 0, 60), (0, 4, 0, 100), (0, 7, 0, 80), (0, 9, 0, 300)])
    summaries = Summaries(columns=(PULSE,), repeated=[0], frequent=[0])
    [(_, block)] = summaries.blocks(pulse, rows((0, 8), (0, 9)))
    stay = [8, 80, 1, 3, 60, 100, 0, 80]  # hour, last, since, count, low, high, last - mean, mean
    six_hours, day = [90, 80, 100, 20], [80, 60, 100, np.nan]  # mean, low, high, change
    assert block[0].tolist() == pytest.approx(stay + six_hours + day, nan_ok=True)


def test_a_window_is_filled_backward_only_from_inside_itself():
    scaling = Scaling(columns=(PULSE,), centres=[80], spreads=[10], as_benchmark=False)
    windows = scaling.windows(charts([(0, 3, 0, 90), (0, 5, 0, 70)]), rows((0, 2), (0, 4)))
    values, lengths = windows.padded(np.arange(2))
    assert lengths.tolist() == [2, 4]
    assert not values[0].any()
    assert values[1, :, 0].tolist() == pytest.approx([np.arcsinh(1)] * 4)
    assert values[1, :, 2].tolist() == [0, 0, 1, 0]


def test_the_sepsis_papers_window_fills_both_ways_and_repeats_a_short_stays_last_hour():
    scaling = Scaling(
        columns=(PULSE,), centres=[80], spreads=[10], as_benchmark=False, values_only=True
    )
    windows = scaling.windows(charts([(0, 2, 0, 90), (0, 4, 0, 60)]), rows((0, 6)))
    assert np.sinh(windows.values).ravel().tolist() == pytest.approx([1, 1, 1, -2, -2, -2])


def test_the_benchmarks_variables_are_scaled_by_mean_and_deviation():
    pulses = charts([(0, hour, 0, 100 if hour == 5 else 75) for hour in range(1, 6)])
    scaling = fit_scaling(pulses, examples([0], hour=5), as_benchmark=True)
    values = scaling.windows(pulses, rows((0, 5))).values
    assert values[:, values.std(axis=0) > 0.1].ravel().tolist() == [-0.5] * 4 + [2]


@pytest.mark.parametrize("as_benchmark", [False, True])
def test_rounding_is_not_taken_for_a_constants_spread(as_benchmark):
    constant = charts([(stay, 1, 0, 0) for stay in range(38)], stays=38)
    constant.cells.value[:] = 36.6
    assert set(fit_scaling(constant, examples([0] * 38), as_benchmark=as_benchmark).spreads) == {1}


def test_scaling_comes_from_training_stays_and_hours_alone():
    cells = [cell for s in range(5) for cell in ((s, 1, 0, 70 + s), (s, 9, 0, 200))]
    found = fit_scaling(
        charts([*cells, (5, 1, 0, 300)], stays=6), examples([0] * 5), as_benchmark=False
    )
    assert found.centres == [72]


def test_the_benchmarks_variables_make_42_columns_with_its_normal_values():
    eye = charts([(0, 2, 0, 1)], series=(Series("gcs_eye"),))
    scaling = fit_scaling(eye, examples([0]), as_benchmark=True)
    [hours], _ = scaling.windows(eye, rows((0, 3))).padded(np.arange(1))
    assert hours.shape == (3, 42)
    assert hours[:, 4:8].tolist() == [[0, 0, 0, 1], [1, 0, 0, 0], [1, 0, 0, 0]]


def test_negated_words_are_other_words_and_withheld_sentences_give_none():
    found = terms("No fever or rigors. Cough 3 days. Likely urosepsis today.", ("sepsis",))
    assert found == {"no fever", "no rigors", "cough", "days"}


def test_a_word_counts_from_its_note():
    noted = charts(notes=[(0, 2, "Fever."), (0, 5, "Fever. Cough.")], stays=2)
    since = hours_since_words(noted, rows((0, 1), (0, 4), (0, 6), (1, 9)), ("fever", "cough"), ())
    assert np.nan_to_num(since, nan=-1).tolist() == [[-1, -1], [2, -1], [1, 1], [-1, -1]]


def test_the_vocabulary_has_no_word_of_fewer_than_five_patients():
    texts = ["Fever. Surname."] * 4 + ["Fever."] + ["Calm."] * 2 + ["Asleep."] * 3
    noted = charts(notes=[(s, 1, text) for s, text in enumerate(texts)], stays=10)
    assert choose_words(noted, examples([1] * 5 + [0] * 5), 10, ()) == ("fever",)
