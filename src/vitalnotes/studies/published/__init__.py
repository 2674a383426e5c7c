"""What the two papers print, and when it may stand beside our figures.

`sepsis_paper.csv` is that paper's Tables 4 and 5. `notes_paper.csv` is that paper's Tables 1, 4
and 5, on MIMIC-III and in percent.
"""

import csv
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from vitalnotes.records.schema import Records
from vitalnotes.settings import Settings

# A demo or an extract has its data set's layout, and is not that data set.
_LEAST_SHARE_OF_STAYS = 0.9
_NOTES_PAPER_DATA, _MORTALITY_HOURS = "MIMIC-III", 48


def published_counts(records: Records, settings: Settings) -> dict[str, Any]:
    """The papers' counts, or nothing unless this is their method on one of their data sets."""
    counts = tomllib.loads(_text("counts.toml")).get(records.title, {})
    whole = counts and len(records.stays) >= _LEAST_SHARE_OF_STAYS * counts["stays"]
    return counts if whole and settings.preset == settings.protocol == "paper" else {}


def published_value(records: Records, settings: Settings, variant: str, metric: str) -> str:
    """A paper's cell for such a run, or nothing."""
    if not published_counts(records, settings):
        return ""
    if settings.task == "sepsis":
        name, column = "sepsis_paper.csv", str(settings.hours)
        wanted = {"data": records.title, "variant": variant, "metric": metric}
    elif records.title == _NOTES_PAPER_DATA and settings.hours in (None, _MORTALITY_HOURS):
        name, column, wanted = "notes_paper.csv", f"{settings.task} {metric}", {"variant": variant}
    else:
        return ""
    rows = csv.DictReader(_text(name).splitlines())
    row = next((row for row in rows if wanted.items() <= row.items()), {})
    return row.get(column, "").replace("±", " ± ")


def search_space(model: str, records: Records) -> dict[str, list[Any]]:
    """The values that the sepsis paper tries for each of a model's settings."""
    tables = tomllib.loads(_text("search.toml"))
    space: dict[str, list[Any]] = {}
    for name in ("shared", records.title, *model.split("+")):
        space |= tables.get(name, {})
    return space


@cache
def _text(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
