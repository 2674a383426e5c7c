"""How options, a TOML file, a preset and a model's defaults become one `Settings`."""

import tomllib
from collections.abc import Mapping
from datetime import date
from difflib import get_close_matches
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
        mend = "Mend that place. Text goes in straight quotes, and a path with \\ in single ones"
        raise InputError(path, f"it is not TOML in UTF-8 ({error})", mend) from None
    except OSError as error:
        mend = "Name a TOML file, such as a run's config.toml"
        raise InputError(path, f"it cannot be read ({error.strerror})", mend) from None
    if not isinstance(content.get("data", ""), str):
        raise InputError(f"{path}: data", "it is not a path", "Write it in quotes")
    for name in ("data", "split"):
        if isinstance(content.get(name), str):
            content[name] = _named_place(path, name, content[name])
    return content


def _named_place(config: Path, name: str, typed: str) -> str:
    """A relative path may start from the working folder or from the file's, but not from both."""
    if typed.startswith("~/"):
        return str(Path(typed).expanduser())
    beside = config.parent / typed
    if typed == "benchmark" and name == "split":
        return typed
    if not beside.exists():
        return typed
    if not Path(typed).exists():
        return str(beside)
    if not beside.samefile(typed):
        cause = f"{typed} is both in the working folder and beside this file"
        raise InputError(f"{config}: {name}", cause, "Give its whole path")
    return typed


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
    if any(given.get(name, saved.get(name)) != saved.get(name) for name in ("model", "preset")):
        saved = _chosen_in(saved)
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
            raise InputError(where, "there is no such setting", _nearest(fault["loc"])) from None
        mend = fault["msg"].removeprefix("Value error, ")
        mend = mend.replace("Input", "It").replace("String", "It")
        mend = mend.replace("a valid tuple", 'a list, as in ["one", "two"]')
        raise InputError(where, f"{fault['input']!r} is not allowed", mend) from None


def _chosen_in(saved: dict[str, Any]) -> dict[str, Any]:
    """A run's file spells out its model's defaults, which must not hide another model's."""
    usual = Settings(task="").model_dump(exclude_none=True, exclude={"task"})
    network = saved.get("network")
    if not (isinstance(network, dict) and network.keys() >= usual["network"].keys()):
        return saved
    own = beneath(str(saved.get("model")), str(saved.get("task")), saved.get("preset"))
    usual = layered(usual, own)

    def changed(table: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in table.items() if value != usual.get(name)}

    return changed(saved, usual) | {"network": changed(network, usual["network"])}


def _nearest(place: tuple[int | str, ...]) -> str:
    """How to mend a setting that is misspelt, or stands in the wrong table."""
    tables = {
        name: own for name, own in Settings(task="").model_dump().items() if type(own) is dict
    }
    likeliest_last = sorted(tables, key=lambda table: (table == place[0], table == "network"))
    homes = {name: f"under [{table}]" for table in likeliest_last for name in tables[table]}
    homes |= dict.fromkeys(("data", *Settings.model_fields), "above the first [table]")
    near = get_close_matches(str(place[-1]).lower(), homes, 1, 0.75)
    return f"Write {near[0]} {homes[near[0]]}" if near else "Check its spelling, or remove it"
