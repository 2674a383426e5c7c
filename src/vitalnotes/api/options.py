"""The options that the API's functions share. `docs/commands.md` describes each."""

from os import PathLike
from typing import Any, TypedDict

Place = str | PathLike[str]

DEFAULT_CACHE = ".vitalnotes"


class CohortOptions(TypedDict, total=False):
    """What decides the samples and their values. None leaves a setting at its default."""

    task: str | None
    hours: int | None
    protocol: str | None
    variables: str | None
    lab_delay: float | None
    radiology_delay: float | None
    approximate_icd10: bool | None


class TrainOptions(CohortOptions, total=False):
    """`network` and `boosted` hold the keys of the configuration file's tables."""

    model: str | None
    encoder: str | None
    seed: int | None
    device: str | None
    split: Place | None
    alert_rate: float | None
    network: dict[str, Any] | None
    boosted: dict[str, Any] | None
