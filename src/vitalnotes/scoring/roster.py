"""Whom a model was fitted and calibrated on, as salted hashes of what was known at admission.

An entry is `key:fact:fact`. It names a stay or patient if the keys are equal and no fact that both
sides know differs, so an extract without ages is still recognised.
"""

import hashlib
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from vitalnotes.records.schema import patient_numbers

_FACTS = ("stay_id", "patient_id", "admission_id", "admit_time", "first_hour", "age", "sex")


class Roster(BaseModel, frozen=True):
    """Entries, separated by spaces."""

    salt: str = ""
    stays: str = ""
    patients: str = ""


class Familiar(NamedTuple):
    """Masks over a table of stays. No stay is in two."""

    trained_on: np.ndarray
    same_patient: np.ndarray  # another stay of a patient whose training stay is in the table
    alike: np.ndarray  # may be a training patient's, or a stranger's with the same id


def make_roster(stays: pa.Table) -> Roster:
    facts = stays.select(_FACTS).to_pylist()
    # Drawn from the stays themselves, the salt is this model's own, and a run stays repeatable.
    salt = hashlib.sha256(repr(facts).encode()).hexdigest()[:32]
    return Roster(
        salt=salt,
        stays=" ".join(sorted(":".join(_stay_entry(salt, stay)) for stay in facts)),
        patients=" ".join(sorted({":".join(_patient_entry(salt, stay)) for stay in facts})),
    )


def familiar_stays(roster: Roster, stays: pa.Table) -> Familiar:
    known_stays, known_patients = _by_key(roster.stays), _by_key(roster.patients)
    trained_on, alike = np.zeros((2, len(stays)), bool)
    for index, stay in enumerate(stays.select(_FACTS).to_pylist()):
        entry = _stay_entry(roster.salt, stay)
        trained_on[index] = _is_listed(entry, known_stays)
        # A whole age and a date give the year of birth only to within one.
        entries = (_patient_entry(roster.salt, stay, years) for years in (0, -1, 1))
        alike[index] = (stay["admit_time"] is not None and entry[0] in known_stays) or any(
            _is_listed(one, known_patients) for one in entries
        )
    patient = patient_numbers(stays)
    trained_patient = np.isin(patient, patient[trained_on])
    return Familiar(trained_on, trained_patient & ~trained_on, alike & ~trained_patient)


def _stay_entry(salt: str, stay: dict[str, Any]) -> list[str]:
    """The site is no part of it: some sources take that from a folder's name."""
    age = stay["age"]
    if stay["admit_time"]:
        key = stay["stay_id"], stay["admit_time"].isoformat()
        return _entry(salt, key, stay["sex"], None if age is None else int(age))
    ids = tuple(stay[name] for name in ("stay_id", "patient_id", "admission_id", "first_hour"))
    return _entry(salt, ids, stay["sex"], None if age is None else round(age, 2))


def _patient_entry(salt: str, stay: dict[str, Any], years: int = 0) -> list[str]:
    year = stay["admit_time"].year if stay["admit_time"] else 0
    born = None if stay["age"] is None else year - int(stay["age"]) + years
    return _entry(salt, (stay["patient_id"],), stay["sex"], born)


def _entry(salt: str, key: tuple[object, ...], *facts: object) -> list[str]:
    def digest(size: int, *parts: object) -> str:
        return hashlib.blake2b(ascii((salt, key, *parts)).encode(), digest_size=size).hexdigest()

    return [digest(8), *("" if fact is None else digest(4, fact) for fact in facts)]


def _by_key(entries: str) -> dict[str, list[list[str]]]:
    known: dict[str, list[list[str]]] = {}
    for key, *facts in (entry.split(":") for entry in entries.split()):
        known.setdefault(key, []).append(facts)
    return known


def _is_listed(entry: list[str], known: dict[str, list[list[str]]]) -> bool:
    key, *facts = entry
    return any(
        all(a == b or not (a and b) for a, b in zip(facts, listed, strict=True))
        for listed in known.get(key, ())
    )
