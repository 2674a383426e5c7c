"""Everything that decides a result, and the TOML file that holds it."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vitalnotes.errors import InputError

DEFAULT_ENCODER = "emilyalsentzer/Bio_ClinicalBERT"


class _Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class NetworkSettings(_Checked):
    """The sepsis paper's network. Capitals are its names for the sizes."""

    width: int = Field(default=64, gt=0, le=4096, multiple_of=8)  # K, shared among 8 heads
    layers: int = Field(default=2, gt=0, le=48)  # N
    interpolation: int = Field(default=4, gt=0, le=512)  # I
    activation: Literal["relu", "selu", "gelu"] = "relu"
    dropout: float = Field(default=0.2, ge=0, lt=1)
    chunk_tokens: int | None = Field(default=None, ge=8, le=510)  # by default, one sentence
    learning_rate: float = Field(default=5e-4, gt=0)
    weight_decay: float = Field(default=0.05, ge=0)
    batch_size: int | None = Field(default=None, gt=0)  # by default it grows with the data
    epochs: int = Field(default=40, gt=0)
    patience: int = Field(default=6, gt=0)
    positive_weight: float | None = Field(
        default=None, gt=0
    )  # by default it follows the prevalence


class BoostedSettings(_Checked):
    """LightGBM. By default the trees and the vocabulary grow with the data."""

    rounds: int = Field(default=2000, gt=0)
    learning_rate: float | None = Field(default=None, gt=0)
    leaves: int | None = Field(default=None, gt=1, le=4096)
    words: int | None = Field(default=None, ge=0)


class Settings(_Checked):
    """`hours` and `model` default to the task's own. Delays are in hours."""

    task: str
    hours: int | None = Field(default=None, gt=0, le=2 * 365 * 24)
    protocol: Literal["safe", "paper"] = "safe"
    variables: Literal["all", "sepsis", "benchmark"] = "all"
    lab_delay: float = Field(default=1, ge=0, le=1000)
    radiology_delay: float = Field(default=2, ge=0, le=1000)
    approximate_icd10: bool = False
    split: str | None = None
    model: str | None = None
    encoder: str = DEFAULT_ENCODER
    seed: int = Field(default=0, ge=0, lt=2**31)
    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    alert_rate: float | None = Field(default=None, gt=0, lt=1)
    network: NetworkSettings = NetworkSettings()
    boosted: BoostedSettings = BoostedSettings()


def read_config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(path, f"it is not TOML in UTF-8 ({error})", "Mend that place") from None


def write_config(path: Path, settings: Settings, data: Path | None) -> None:
    content = {"data": str(data.resolve())} if data else {}
    content |= settings.model_dump(exclude_none=True)
    path.write_text(tomli_w.dumps(content), encoding="utf-8")


def make_settings(options: Mapping[str, Any], config: Path | None = None) -> Settings:
    """Options that are not None win over the file, and the file over the defaults."""
    saved = read_config(config) if config else {}
    saved.pop("data", None)
    given = {name: value for name, value in options.items() if value is not None}
    if "split" in given:
        given["split"] = str(given["split"])
    for table in given.keys() & saved.keys():
        if isinstance(given[table], dict) and isinstance(saved[table], dict):
            given[table] = saved[table] | given[table]
    try:
        return Settings.model_validate(saved | given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"]))
        option = f"--{name.replace('_', '-')}"
        where = f"{config}: {name}" if fault["loc"][0] in saved.keys() - given else option
        if fault["type"] == "missing":
            raise InputError(where, "it is not given", "Name it, as in --task sepsis") from None
        if fault["type"] == "extra_forbidden":
            raise InputError(where, "there is no such setting", "Check its spelling") from None
        mend = fault["msg"].replace("Input", "It").replace("String", "It")
        raise InputError(where, f"{fault['input']!r} is not allowed", mend) from None
