"""The options that the API's functions share. `docs/commands.md` describes each."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

Place = str | PathLike[str]

# A pandas, Polars or Arrow table. Results are of the kind that `data` held, and otherwise Arrow.
Frame = Any

# A folder, or a user's own tables by name.
Data = Place | Mapping[str, Frame]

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
    """`network`, `boosted` and `ensemble` hold the keys of the configuration file's tables."""

    model: str | None
    preset: str | None
    effort: str | None
    note_types: Sequence[str] | None
    encoder: str | None
    seed: int | None
    device: str | None
    split: Place | None
    alert_rate: float | None
    network: dict[str, Any] | None
    boosted: dict[str, Any] | None
    ensemble: dict[str, Any] | None
