"""The conditions and variables of the simulated hospital, from the two tables beside this file.

Codes follow mimic-code's `angus.sql` and HCUP's CCS 2015; item ids and eICU names follow the
concepts of mimic-code and eicu-code. They are kept apart from the sources' own lists, so that a
slip in either shows as a difference. Rates, means and effects are invented.
"""

import csv
from dataclasses import dataclass
from importlib.resources import files

from pydantic import TypeAdapter


@dataclass(frozen=True)
class Condition:
    """A diagnosis or procedure. `effects` shifts variables, as `name:spreads` pairs."""

    code: str
    system: str
    icd10: str
    title: str
    angus: str
    rate: float
    rate_if_infected: float
    seen_in: str
    sign: str
    effects: str


@dataclass(frozen=True)
class Variable:
    """A measured quantity.

    `severity` and `sepsis` are its shifts, in spreads, for one unit of each hidden state. A
    variable that `follows` another moves with it instead. Of two item ids, the second is for
    stays with an arterial line.
    """

    name: str
    unit: str
    panel: str
    mean: float
    spread: float
    skewed: bool
    low: float
    high: float
    step: float
    severity: float
    sepsis: float
    follows: str
    carevue: str
    metavision: str
    eicu: str


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((files(__package__) / name).read_text("utf-8").splitlines()))


CONDITIONS = TypeAdapter(tuple[Condition, ...]).validate_python(_rows("conditions.csv"))
VARIABLES = TypeAdapter(tuple[Variable, ...]).validate_python(_rows("variables.csv"))
NAMES = tuple(variable.name for variable in VARIABLES)


def condition_index(code: str, system: str = "icd9") -> int:
    """The place of a code in `CONDITIONS`."""
    return [(c.code, c.system) for c in CONDITIONS].index((code, system))
