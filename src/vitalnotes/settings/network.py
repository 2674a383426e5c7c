"""The `[network]` table: what all networks share, and what each paper adds."""

from typing import Literal

from pydantic import Field

from vitalnotes.settings.notes_paper import NotesPaperSettings
from vitalnotes.settings.sepsis_paper import SepsisPaperSettings


class NetworkSettings(SepsisPaperSettings, NotesPaperSettings):
    """Capitals are the sepsis paper's names for the sizes."""

    width: int = Field(default=64, gt=0, le=4096, multiple_of=8)  # K, shared among 8 heads
    layers: int = Field(default=2, gt=0, le=48)  # N
    activation: Literal["relu", "selu", "gelu"] = "relu"
    dropout: float = Field(default=0.2, ge=0, lt=1)
    chunk_tokens: int | None = Field(default=None, ge=8, le=510)  # by default, one sentence
    learning_rate: float = Field(default=5e-4, gt=0)
    weight_decay: float = Field(default=0.05, ge=0)
    batch_size: int | None = Field(default=None, gt=0)  # by default it grows with the data
    epochs: int = Field(default=40, gt=0)
    patience: int = Field(default=6, gt=0)
    positive_weight: float | None = Field(default=None, gt=0)  # by default, from the prevalence
    average_weights: bool = True
