"""What `GET /model` says."""

from pydantic import BaseModel, Field

from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.server.request import LIMITS, Limits
from vitalnotes.tasks import find_task
from vitalnotes.version import __version__


class Description(BaseModel):
    task: str
    question: str
    caution: str
    hours: int | None = Field(description="The prediction hour, where the task has one")
    model: str
    method: dict[str, str]
    variables: list[str] = Field(description="What the model reads, with `notes` if it reads those")
    thresholds: dict[str, float] = Field(description="The probability from which a target alerts")
    limits: Limits
    version: str


def describe(saved: SavedModel) -> Description:
    settings, task = saved.settings, find_task(saved.settings.task)
    return Description(
        task=task.name,
        question=task.question.format(hours=settings.hours),
        caution=task.caution,
        hours=settings.hours,
        model=str(settings.model),
        method=saved.model.method,
        variables=sorted(saved.model.variables),
        thresholds=dict(zip(task.target_ids, saved.calibration.thresholds, strict=True)),
        limits=LIMITS,
        version=__version__,
    )
