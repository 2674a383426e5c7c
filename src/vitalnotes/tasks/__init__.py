"""Cohorts, labels and splits. A task is the only code that sees outcomes and billing codes."""

from vitalnotes.errors import unknown_value
from vitalnotes.tasks.benchmark import DECOMPENSATION, MORTALITY, PHENOTYPING
from vitalnotes.tasks.cohort import Task
from vitalnotes.tasks.custom import CUSTOM
from vitalnotes.tasks.sepsis import SEPSIS
from vitalnotes.tasks.sepsis_onset import SEPSIS_ONSET

TASKS = {
    task.name: task
    for task in (SEPSIS, MORTALITY, DECOMPENSATION, PHENOTYPING, SEPSIS_ONSET, CUSTOM)
}


def find_task(name: str) -> Task:
    if name not in TASKS:
        raise unknown_value("--task", name, TASKS)
    return TASKS[name]
