from datetime import datetime

import pyarrow as pa
import pytest

from vitalnotes.records.schema import STAYS
from vitalnotes.scoring.roster import familiar_stays, make_roster

DATED = {
    "stay_id": "stay-71",
    "patient_id": "patient-9",
    "admit_time": datetime(2024, 3, 1, 10),
    "age": 64.5,
    "sex": "F",
}
UNDATED = DATED | {"admit_time": None}
RETURN = {"stay_id": "stay-72", "admit_time": datetime(2026, 1, 1), "age": 67}


def table(*stays):
    return pa.Table.from_pylist(list(stays), STAYS)


def kinds(trained, *stays):
    familiar = familiar_stays(make_roster(table(trained)), table(*stays))._asdict()
    return [[kind for kind in familiar if familiar[kind][i]] for i in range(len(stays))]


@pytest.mark.parametrize("trained", [DATED, UNDATED])
@pytest.mark.parametrize("change", [{}, {"site": "B", "died": True, "discharge": 9}, {"age": None}])
def test_a_stay_is_known_whatever_came_later_or_was_not_exported(trained, change):
    assert kinds(trained, trained | change) == [["trained_on"]]


def test_another_hospitals_stay_with_the_same_ids_is_a_stranger():
    assert kinds(DATED, DATED | {"admit_time": datetime(2024, 5, 2), "age": 40}) == [[]]
    assert kinds(UNDATED, UNDATED | {"age": 40}) == [[]]
    assert kinds(UNDATED, UNDATED | {"sex": "M"}) == [[]]


def test_a_return_is_certain_beside_the_training_stay_and_only_likely_without_it():
    assert kinds(DATED, DATED, DATED | RETURN) == [["trained_on"], ["same_patient"]]
    assert kinds(DATED, DATED | RETURN) == [["alike"]]


def test_the_same_id_and_time_with_another_sex_does_not_pass_silently():
    assert kinds(DATED, DATED | {"sex": "M"}) == [["alike"]]


def test_no_id_is_in_clear_and_two_models_share_no_hash():
    one, other = make_roster(table(DATED)), make_roster(table(DATED, DATED | RETURN))
    assert "stay-71" not in one.model_dump_json()
    assert "patient-9" not in one.model_dump_json()
    assert one.stays[:16] not in other.stays
