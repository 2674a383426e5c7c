# ruff: noqa: RUF001
import pytest

from vitalnotes.clinical.units import conversion, known_units, plain_unit
from vitalnotes.clinical.variables import VARIABLES


@pytest.mark.parametrize(
    ("variable", "value", "unit", "expected"),
    [
        ("weight", 154, "lbs", 69.85),
        ("height", 70, "Inches", 177.8),
        ("height", 1.8, "m", 180),
        ("temperature", 310.15, "K", 37),
        ("temperature", 37, "℃", 37),
        ("heart_rate", 80, "beats per minute", 80),
        ("sbp", 120, "mm[Hg]", 120),
        ("pco2", 5.33, "kPa", 40),
        ("glucose", 5.55, "mmol/L", 100),
        ("glucose", 1, "g/L", 100),
        ("creatinine", 88.4, "µmol/l", 1),
        ("creatinine", 88.4, "micromol/L", 1),
        ("bilirubin_total", 17.1, "μmol/L", 1),
        ("bun", 7.14, "mmol/L", 20),
        ("bun", 42.9, "mg/dL urea", 20),
        ("calcium", 2.5, "mmol/L", 10.02),
        ("calcium", 5, "mEq/L", 10.02),
        ("magnesium", 2, "mEq/L", 2.43),
        ("phosphate", 1, "mmol/L", 3.097),
        ("lactate", 18, "mg/dL", 2),
        ("alt", 1, "µkat/L", 60),
        ("albumin", 35, "g/L", 3.5),
        ("hemoglobin", 8.69, "mmol/L", 14),
        ("hematocrit", 0.42, "L/L", 42),
        ("wbc", 7, "×10⁹/L", 7),
        ("wbc", 7, "G/L", 7),
        ("wbc", 7000, "cells/mm³", 7),
        ("platelets", 250, "x10(3)/mcL", 250),
        ("platelets", 250, "10*3/uL", 250),
    ],
)
def test_textbook_values_convert(variable, value, unit, expected):
    factor, shift = conversion(variable, unit)
    assert value * factor + shift == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("variable", VARIABLES)
def test_every_variable_takes_its_own_unit_and_those_that_it_suggests(variable):
    assert conversion(variable, VARIABLES[variable].unit) == (1, 0)
    assert all(conversion(variable, unit) for unit in known_units(variable))
    assert conversion(variable, "furlongs") is None


def test_different_units_keep_different_spellings():
    units = "mg", "mcg", "g", "mg/h", "mg/min", "mcg/kg/min", "mL", "L", "mmol/L", "umol/L"
    assert len({plain_unit(unit) for unit in units}) == len(units)
