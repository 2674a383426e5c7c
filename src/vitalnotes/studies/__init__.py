"""Studies by name: many trainings, and their tables. Each is imported on first use."""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vitalnotes.errors import unknown_value

if TYPE_CHECKING:
    from vitalnotes.studies.study import Study

STUDIES = {
    "cohorts": "vitalnotes.studies.cohorts:COHORTS",
    "sepsis-baselines": "vitalnotes.studies.sepsis_tables:BASELINES",
    "sepsis-ablation": "vitalnotes.studies.sepsis_tables:ABLATION",
    "sepsis-search": "vitalnotes.studies.search:SEARCH",
    "modalities": "vitalnotes.studies.modalities:MODALITIES",
    "note-types": "vitalnotes.studies.note_types:NOTE_TYPES",
}


def find_study(name: str) -> "Study":
    """One of `STUDIES`, or the grid in a TOML file."""
    if name.lower().endswith(".toml"):
        from vitalnotes.studies.grid import read_grid

        return read_grid(Path(name))
    if name not in STUDIES:
        raise unknown_value("NAME", name, [*STUDIES, "a .toml file"])
    return resolve_name(STUDIES[name])
