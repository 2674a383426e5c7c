"""A simulated hospital, written as raw files in the layouts that the sources read."""

from vitalnotes.simulator.hospital import FORMATS, write_hospital

__all__ = ["FORMATS", "write_hospital"]
