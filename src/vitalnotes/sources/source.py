"""What a source is."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from vitalnotes.records.intake import Intake


@dataclass(frozen=True)
class Source:
    """One layout of raw files.

    `files` gives every file of a folder that `read` would open, and is empty if the folder is not
    of this layout. `looks_for` says in words how the layout is recognised. `cautions` go into each
    report on this data. `note_texts` gives the text of every row of the raw notes, in their order.
    """

    title: str
    looks_for: str
    files: Callable[[Path], list[Path]]
    read: Callable[[Path, Intake], None]
    cautions: tuple[str, ...] = ()
    note_texts: Callable[[Path], list[str]] | None = None
