"""Cohorts, labels and splits. A task is the only code that sees outcomes and billing codes.

Each is imported on first use, so that a misspelt name is refused at once.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vitalnotes.errors import unknown_value

if TYPE_CHECKING:
    from vitalnotes.tasks.cohort import Task

TASKS = {
    "sepsis": "vitalnotes.tasks.sepsis:SEPSIS",
    "mortality": "vitalnotes.tasks.benchmark:MORTALITY",
    "decompensation": "vitalnotes.tasks.benchmark:DECOMPENSATION",
    "phenotyping": "vitalnotes.tasks.benchmark:PHENOTYPING",
    "sepsis-onset": "vitalnotes.tasks.sepsis_onset:SEPSIS_ONSET",
    "custom": "vitalnotes.tasks.custom:CUSTOM",
}


def check_task(name: str) -> None:
    if name not in TASKS:
        raise unknown_value("--task", name, TASKS)


def find_task(name: str) -> "Task":
    check_task(name)
    return resolve_name(TASKS[name])
