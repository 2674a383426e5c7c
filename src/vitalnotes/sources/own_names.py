"""Files and columns that are not read. One that looks like an absent one of ours is refused.

Passing over `entry_time` would leak late results, and passing over `units` would misread values.
"""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from pathlib import Path

from vitalnotes.errors import InputError
from vitalnotes.sources.saved_tables import SavedTable

_TIME = r"((date|time|stamp|dttm|dt|ts|at|on|utc|local)+)"
_ENTRY = r"entry|enter(ed)?|stored?|available|availability|released?|verified|signed|filed"

# Our column -> other names for it, with nothing between their words.
_COLUMNS = {
    "entered_time": rf"({_ENTRY}|result(ed)?|reported|recorded){_TIME}|{_TIME}(of)?({_ENTRY})|"
    "entered",
    "unit": r"(value|result|lab|measure(ment)?)?(units?|uom)(ofmeasure(ment)?|name|code)?",
    "category": r"(note|document|doc|report)?(type|kind|class|cat|category)(name)?",
    "hour": r"(label|prediction|icu)?(hours?|hrs?|h)((since|from|after)admi(t|ssion))?",
    "discharge_time": rf"(icu|unit)?((disch(arged?)?|out|end|exit){_TIME}|discharged?)|icuout",
    "death_time": rf"(hospital)?(death|died|deceased|expired){_TIME}|{_TIME}(of)?death|dod",
    "sepsis_time": rf"(sepsis(onset)?|onset){_TIME}|sepsisonset|{_TIME}(of)?sepsis",
    "age": r"(patient|admit|admission|anchor)?age((in)?(years?|yrs?)|(at)?admi(t|ssion))?",
    "sex": r"(patient)?(sex|gender)",
    "from_ed": r"(admitted)?(from|via)(ed|er|emergency)|e[dr]admi(t|ssion)",
}
_FILE = r"(clinical|nursing|patient|icu|icd|all)?{}s?(events?|map(ping)?s?|copy|final|v?\d+)*"

# Of the letters of two names, the share in common that makes one a slip for the other.
_SLIP = 0.87


def refuse_misnamed_columns(table: SavedTable, ours: Collection[str]) -> None:
    others = [name for name in table.columns if name not in ours]
    for absent in (name for name in ours if name in _COLUMNS and name not in table.columns):
        for name in others:
            if _looks_like(name, absent, _COLUMNS[absent]):
                cause = f"it has no column {absent}, and {name} would not be read as that"
                mend = f"Rename {name} to {absent}, or remove it if it is something else"
                raise InputError(table.path, cause, mend)


def refuse_misnamed_files(others: Iterable[Path], absent: Collection[str]) -> None:
    for path in others:
        stem, _, ending = path.name.partition(".")
        for table in absent:
            if _looks_like(stem, table, _FILE.format(table.removesuffix("s"))):
                cause = f"the folder has no {table} table, and this would not be read as that"
                raise InputError(path, cause, f"Rename it to {table}.{ending}, or move it away")


def _looks_like(name: str, ours: str, other_names: str) -> bool:
    name, ours = (re.sub(r"[\W_]", "", words.lower()) for words in (name, ours))
    return bool(re.fullmatch(other_names, name) or get_close_matches(name, [ours], cutoff=_SLIP))
