"""Mistakes that can be refused before any table engine or network library is imported."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vitalnotes.api.options import Data, Place
from vitalnotes.errors import InputError
from vitalnotes.models import DEFAULT_MODEL, check_model
from vitalnotes.settings import Settings, make_settings, read_config
from vitalnotes.settings.layers import beneath
from vitalnotes.tasks import check_task, find_task


def checked_settings(options: Mapping[str, Any], config: Place | None) -> Settings:
    """Refuse a wrong option before any data is read."""
    file = Path(config) if config else None
    given = make_settings(options, file)
    check_task(given.task)
    model = given.model or DEFAULT_MODEL
    check_model(model)
    defaults = beneath(model, given.task, given.preset) | {"model": model}
    settings = make_settings(options, file, defaults)
    if given.hours and not find_task(given.task).default_hours:
        raise InputError("--hours", f"the {given.task} task sets its own", "Leave the option out")
    return settings


def configured_data(data: Data | None, config: Place | None) -> Data:
    if data is None and config:
        data = read_config(Path(config)).get("data")
    if data is None:
        raise InputError("DATA", "it is not given", "Name a folder of raw files, or a store")
    return data
