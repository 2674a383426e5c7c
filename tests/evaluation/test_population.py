from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from vitalnotes.charts import Cells, Charts, Notes, Rows, Series
from vitalnotes.evaluation.population import describe_missingness, describe_patients
from vitalnotes.records.schema import HOUR, STAYS
from vitalnotes.tasks.samples import Samples


def twenty_stays(patients=range(20)):
    """Scored at hour 12. The first six are positive, and the first two died."""
    rows = [
        {
            "patient_id": str(patient),
            "age": 50 + stay,
            "sex": None if stay > 15 else "FM"[stay % 2],
            "died": stay < 2,
            "discharge": 48 * HOUR,
        }
        for stay, patient in enumerate(patients)
    ]
    stay = np.arange(20)
    table = pa.Table.from_pylist(rows, STAYS)
    return Samples(
        table, Rows(stay, np.full(20, 12)), ("t",), (stay < 6)[:, None] * 1, np.zeros((20, 0)), ()
    )


def test_a_figure_is_of_the_known_stays_and_hidden_where_few_patients_share_it():
    described = describe_patients(twenty_stays(), {"all": np.ones(20, bool)})
    assert described["all"] == {
        "patients": 20,
        "stays": 20,
        "age": {"median": 60, "lower": 55, "upper": 64, "known": 20},
        "female": {"stays": 8, "share": 0.5, "known": 16},
        "died": None,
        "positive": {"stays": 6, "share": 0.3, "known": 20},
    }
    assert described["positive"]["age"] is None
    # Three positive stays are of women, which the negative stays' five would tell.
    assert described["positive"]["female"] is described["negative"]["female"] is None


def test_many_stays_of_one_patient_do_not_make_a_group_large():
    samples = twenty_stays([0] * 6 + list(range(1, 15)))
    assert describe_patients(samples, {"all": np.ones(20, bool)})["all"]["positive"] is None


def test_missingness_counts_stays_by_outcome_and_names_nothing_rare():
    stay = np.r_[np.arange(8).repeat(2), 9]
    cells = Cells(stay, np.ones_like(stay), (stay == 9) * 1, np.ones(17), np.zeros_like(stay))
    types = np.array(["Nursing"] * 5 + ["Letter for Ann"], object)
    notes = Notes(np.arange(6), np.ones(6, int), types, types)
    charts = Charts(tuple("x" * 20), (Series("lactate"), Series("drug for Ann")), cells, notes)
    missing = describe_missingness(twenty_stays(), charts, frozenset({"lactate", "wbc"}))
    assert missing["variables"].keys() == {"lactate", "wbc", "notes"}
    assert missing["note_types"].keys() == {"Nursing"}
    assert missing["variables"]["lactate"] == pytest.approx(
        {"missing": 0.6, "missing_in_positive": 0, "missing_in_negative": 12 / 14, "per_day": 1.6}
    )
    assert missing["variables"]["wbc"]["missing"] == 1


def test_a_variable_charted_in_every_hour_of_the_stays_is_charted_24_times_a_day():
    """Each stay is scored at hour 72, left at hour 48, and had two drugs in each hour."""
    samples = twenty_stays()
    samples = replace(samples, rows=Rows(np.arange(20), np.full(20, 72)))
    stay, hour, series = np.indices((20, 48, 2)).reshape(3, -1)
    cells = Cells(stay, hour + 1, series, np.ones(len(stay)), 0 * stay)
    notes = Notes(*np.zeros((2, 0), int), *np.zeros((2, 0), object))
    charts = Charts(tuple("x" * 20), (Series("drug", "a"), Series("drug", "b")), cells, notes)
    assert describe_missingness(samples, charts, frozenset())["variables"]["drug"]["per_day"] == 24
