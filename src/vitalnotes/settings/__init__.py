"""Everything that decides a result, and the TOML file that holds it."""

from vitalnotes.settings.layers import make_settings, read_config, write_config
from vitalnotes.settings.network import NetworkSettings
from vitalnotes.settings.run import DEFAULT_ENCODER, Settings

__all__ = [
    "DEFAULT_ENCODER",
    "NetworkSettings",
    "Settings",
    "make_settings",
    "read_config",
    "write_config",
]
