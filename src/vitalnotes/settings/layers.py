"""How options, a TOML file, a preset and a model's defaults become one `Settings`."""

import tomllib
from collections.abc import Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from vitalnotes.errors import InputError
from vitalnotes.settings import notes_paper, sepsis_paper
from vitalnotes.settings.run import Settings


def read_config(path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(path, f"it is not TOML in UTF-8 ({error})", "Mend that place") from None
    if not isinstance(content.get("data", ""), str):
        raise InputError(f"{path}: data", "it is not a path", "Write it in quotes")
    return content


def write_config(path: Path, settings: Settings, data: Path | None) -> None:
    content = {"data": str(data.resolve())} if data else {}
    content |= settings.model_dump(exclude_none=True)
    path.write_text(tomli_w.dumps(content), encoding="utf-8")


def layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, key by key within a table. None leaves what lies beneath."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for name, value in layer.items():
            if isinstance(value, dict) and isinstance(merged.get(name), dict):
                merged[name] = layered(merged[name], value)
            elif value is not None:
                merged[name] = value
    return merged


def beneath(model: str, task: str, preset: str | None) -> dict[str, Any]:
    """A model's own defaults, and over them its paper's method if that is asked for."""
    paper = next((one for one in (sepsis_paper, notes_paper) if model in one.MODELS), None)
    if paper is None:
        if preset:
            cause = f"the model {model} comes from neither paper"
            raise InputError("--preset paper", cause, "Choose a paper's model with --model")
        return {}
    method = layered({"protocol": "paper"}, paper.preset(model, task)) if preset else {}
    return layered(paper.defaults(model, task), method)


def make_settings(
    options: Mapping[str, Any],
    config: Path | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> Settings:
    """Options that are not None win over the file, and the file over the defaults."""
    saved = read_config(config) if config else {}
    saved.pop("data", None)
    given = layered(options)
    values = layered(defaults or {}, saved, given)
    if isinstance(values.get("split"), PathLike | date):
        values["split"] = str(values["split"])
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"]))
        option = f"--{name.replace('_', '-')}"
        where = f"{config}: {name}" if fault["loc"][0] in saved.keys() - given else option
        if fault["type"] == "missing":
            raise InputError(where, "it is not given", "Name it, as in --task sepsis") from None
        if fault["type"] == "extra_forbidden":
            raise InputError(where, "there is no such setting", "Check its spelling") from None
        mend = fault["msg"].removeprefix("Value error, ")
        mend = mend.replace("Input", "It").replace("String", "It")
        raise InputError(where, f"{fault['input']!r} is not allowed", mend) from None
