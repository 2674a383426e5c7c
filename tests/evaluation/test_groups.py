from datetime import datetime

import numpy as np
import pyarrow as pa

from tests.evaluation.examples import scored
from vitalnotes.evaluation.groups import groupings, measure_groups, run_groupings


def test_ages_fall_into_bands_and_admissions_into_months():
    times = [datetime(2024, 1, 31, 23, 59), datetime(2024, 2, 1)] * 2
    stays = pa.table({"age": [17.9, 18, 80, None], "admit_time": pa.array(times, "timestamp[s]")})
    groups = groupings(stays, frozenset(stays.column_names), by=[])
    assert list(groups["age"]) == ["0 to 17", "18 to 44", "80 and over", "(unknown)"]
    assert list(groups["month"]) == ["2024-01", "2024-02"] * 2


def test_small_and_one_class_groups_claim_no_more_than_they_show():
    predictions = scored([0] * 5 + [1, 0], [0.9, 0.1, 0.1, 0.1, 0.1, 0.8, 0.2])
    groups = measure_groups(predictions, np.array(["10"] * 5 + ["9"] * 2), seed=0)
    assert list(groups) == ["9", "10"]
    assert groups["9"] == {"patients": 2, "samples": 2}
    assert groups["10"]["auroc"]["value"] is None
    assert groups["10"]["alert_rate"]["value"] == 1 / 5
    assert groups["10"]["observed_expected"] == {"value": 0, "low": None, "high": None}


def test_a_run_names_no_cell_that_few_patients_have():
    remarks = ["isolated"] * 5 + ["Mrs Smith"] * 5 + [None]
    stays = pa.table({"patient_id": list("abcdefffffg"), "group.remark": remarks})
    expected = ["isolated"] * 5 + ["(rare values)"] * 5 + ["(unknown)"]
    assert list(run_groupings(stays, frozenset())["remark"]) == expected
