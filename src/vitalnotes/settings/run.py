"""Everything that decides a result."""

from typing import Literal

from pydantic import Field

from vitalnotes.settings.checked import Checked
from vitalnotes.settings.network import NetworkSettings
from vitalnotes.settings.trees import BoostedSettings, EnsembleSettings

DEFAULT_ENCODER = "emilyalsentzer/Bio_ClinicalBERT"


class Settings(Checked):
    """`hours` defaults to the task's own. Delays are in hours.

    `note_types` lists the only categories of notes that a model may read.
    """

    task: str
    hours: int | None = Field(default=None, gt=0, le=2 * 365 * 24)
    protocol: Literal["safe", "paper"] = "safe"
    preset: Literal["paper"] | None = None
    variables: Literal["all", "sepsis", "benchmark"] = "all"
    note_types: tuple[str, ...] | None = None
    lab_delay: float = Field(default=1, ge=0, le=1000)
    radiology_delay: float = Field(default=2, ge=0, le=1000)
    approximate_icd10: bool = False
    split: str | None = None
    model: str | None = None
    effort: Literal["quick", "normal", "best"] = "normal"
    encoder: str = DEFAULT_ENCODER
    seed: int = Field(default=0, ge=0, lt=2**31)
    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    alert_rate: float | None = Field(default=None, gt=0, lt=1)
    network: NetworkSettings = NetworkSettings()
    boosted: BoostedSettings = BoostedSettings()
    ensemble: EnsembleSettings = EnsembleSettings()
