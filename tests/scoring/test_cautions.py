import numpy as np
import pytest

import vitalnotes
from vitalnotes.charts import Cells, Charts, Notes, Rows, Series
from vitalnotes.scoring.cautions import Usual, data_cautions, fit_usual

# The share of stays that have each, the hour from which they do, its usual value and log-spread.
WARD = {
    "heart_rate": (1, 1, 85, 0.15),
    "glucose": (1, 6, 130, 0.25),
    "lactate": (0.4, 6, 2, 0.6),
    "weight": (0.8, 1, 80, 0.25),
    "ast": (0.03, 6, 40, 1),
}


def ward(stays, seed=1, hour=24, notes=True, **factors):
    """A factor of None removes a variable."""
    random, cells = np.random.default_rng(seed), []
    for stay in range(stays):
        for series, (name, (share, first, usual, spread)) in enumerate(WARD.items()):
            if (factor := factors.get(name, 1)) and random.random() < share and first <= hour:
                cells.append((stay, first, series, factor * usual * random.lognormal(0, spread), 0))
    written = np.arange(stays if notes else 0)
    charts = Charts(
        tuple(map(str, range(stays))),
        tuple(map(Series, WARD)),
        Cells(*map(np.array, zip(*cells, strict=True))),
        Notes(written, written * 0 + 1, written.astype(str), written.astype(str)),
    )
    return charts, Rows(np.arange(stays), np.full(stays, hour))


USUAL = fit_usual(*ward(500, seed=0), frozenset([*WARD, "notes"]))


@pytest.mark.parametrize("stays", [1, 3, 10, 200])
def test_honest_stays_raise_no_caution_though_they_lack_labs(stays):
    assert not any(data_cautions(USUAL, *ward(stays, seed)) for seed in range(30))


def test_a_sicker_hospital_without_a_rare_lab_raises_none():
    assert not data_cautions(USUAL, *ward(300, heart_rate=1.3, lactate=1.7, ast=None))


def test_a_stay_is_not_expected_to_have_what_comes_later():
    assert not data_cautions(USUAL, *ward(50, hour=3))


def test_a_lab_is_missed_in_many_stays_and_a_vital_sign_in_one():
    assert "lactate (0% of stays" in data_cautions(USUAL, *ward(30, lactate=None))[0]
    [caution] = data_cautions(USUAL, *ward(1, heart_rate=None, lactate=None))
    assert "heart_rate" in caution
    assert "lactate" not in caution


def test_one_stay_may_lack_one_routine_variable_but_not_most():
    usual = {name: Usual(shares=[0.95] * 12) for name in ("heart_rate", "glucose", "age")}
    usual["weight"] = USUAL["weight"]
    assert not data_cautions(usual, *ward(1))
    assert "glucose" in data_cautions(usual, *ward(1, glucose=None))[0]


def test_absent_notes_are_named_only_if_the_model_reads_them():
    assert "lacks notes" in data_cautions(USUAL, *ward(1, notes=False))[0]
    assert not data_cautions({"weight": USUAL["weight"]}, *ward(9, notes=False))


@pytest.mark.parametrize(
    ("stays", "name", "factor", "side"),
    [(30, "weight", 2.2, "above"), (40, "lactate", 9, "above"), (1, "glucose", 1 / 18, "below")],
)
def test_other_units_are_named(stays, name, factor, side):
    [caution] = data_cautions(USUAL, *ward(stays, **{name: factor}))
    assert f"{name} look like other units: they lie far {side}" in caution


def test_eicu_and_mimic_differ_only_in_having_notes(open_data, capsys):
    options = {"task": "sepsis", "model": "boosted", "boosted": {"rounds": 2}}
    vitalnotes.train(open_data / "eicu-demo", out="run", **options)
    capsys.readouterr()
    vitalnotes.predict("run", open_data / "mimic3-demo")
    [caution] = [line for line in capsys.readouterr().err.splitlines() if "Caution" in line]
    assert "lacks notes" in caution
