import pytest

import vitalnotes
from tests.hospitals import at, own, reading, stay, values


def test_a_variable_that_is_mostly_implausible_is_named(capsys):
    rows = [reading(1, value, "glucose") for value in (5.5, 6.1, 120)]
    rows += [reading(1, value, "creatinine") for value in (80, 95)]
    rows += [reading(1, value) for value in (80, 85, 90, 999, 999)]
    glucose = vitalnotes.ingest(own(measurements=rows), out="store").variables["glucose"]
    assert (glucose.values, glucose.clipped) == (3, 2)
    values("store")
    cautions = [line for line in capsys.readouterr().err.splitlines() if "Caution" in line]
    assert [line.split()[4] for line in cautions] == ["creatinine", "glucose"]


def test_as_of_needs_a_zone_exactly_when_the_data_has_them():
    with pytest.raises(vitalnotes.InputError, match="it has a zone"):
        values(own(), as_of=f"{at(30)}Z")
    rows = [reading(hour, 80) | {"time": f"{at(hour)}+02:00"} for hour in (1, 14)]
    zoned = own([stay(hours=None, admit_time=f"{at(0)}+02:00")], rows)
    with pytest.raises(vitalnotes.InputError, match="it has no zone"):
        values(zoned, as_of=at(30))
    assert values(zoned, task="sepsis-onset", as_of=f"{at(11)}Z") == {1: 80}
    assert values(zoned, task="sepsis-onset", as_of=f"{at(12)}Z") == {1: 80, 14: 80}


@pytest.mark.parametrize(
    ("variable", "value", "stays", "doubted"),
    [
        ("hematocrit", 0.35, 1, True),
        ("pco2", 5.3, 1, True),
        ("height", 1.75, 1, True),
        ("weight", 180, 20, True),
        ("magnesium", 0.85, 20, True),
        ("weight", 180, 1, False),
        ("hematocrit", 15, 1, False),
        ("pco2", 40, 20, False),
    ],
)
def test_a_median_that_no_icu_has_is_doubted(variable, value, stays, doubted):
    ids = [str(n) for n in range(stays)]
    data = own([stay(n) for n in ids], [reading(1, value, variable, stay_id=n) for n in ids])
    assert len(vitalnotes.ingest(data, out="store").doubts) == doubted
