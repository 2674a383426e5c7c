"""A user's own tables as pandas, Polars or Arrow frames. Neither library is ever imported here."""

import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from vitalnotes.errors import InputError
from vitalnotes.records.memory import hold_records
from vitalnotes.records.schema import Records
from vitalnotes.records.store import write_store
from vitalnotes.records.summary import Summary
from vitalnotes.sources.own_tables import OWN_TABLES, REQUIRED, read_tables
from vitalnotes.sources.saved_tables import Frame

ORIGIN = "data"


def frame_records(frames: Mapping[str, Any]) -> tuple[Records, Summary]:
    """The records of frames by table name, and the account of their rows."""
    return hold_records(ORIGIN, OWN_TABLES.title, partial(read_tables, own_frames(frames)))


def frames_writer(frames: Mapping[str, Any]) -> Callable[[Path], None]:
    """The function that ingests frames into an empty folder."""
    read = partial(read_tables, own_frames(frames))
    return partial(write_store, source=OWN_TABLES.title, read=read)


def own_frames(frames: Mapping[str, Any], needed: str = "stays") -> dict[str, Frame]:
    """The frames in Arrow. A table that is None, or has no rows, is as good as absent."""
    for name in frames.keys() - REQUIRED.keys():
        cause, mend = f"{name!r} is no table's name", f"Use these: {', '.join(REQUIRED)}"
        raise InputError(ORIGIN, cause, mend)
    tables = {name: _arrow(name, frame) for name, frame in frames.items() if frame is not None}
    held = {name: Frame(name, table) for name, table in tables.items() if len(table)}
    if needed not in held:
        raise InputError(needed, "it is absent or has no rows", "Give at least one")
    return held


def own_frame(name: str, frame: Any) -> Frame:
    return Frame(name, _arrow(name, frame))


def like_frames(table: pa.Table, frames: Iterable[Any]) -> Any:
    """A table as the kind of frame that the first pandas or Polars one among `frames` is."""
    for frame in frames:
        if _is_from("pandas", frame):
            return table.to_pandas()
        if _is_from("polars", frame):
            return sys.modules["polars"].from_arrow(table)
    return table


def _is_from(library: str, frame: Any) -> bool:
    return isinstance(frame, getattr(sys.modules.get(library), "DataFrame", ()))


def _arrow(name: str, frame: Any) -> pa.Table:
    if not hasattr(frame, "__arrow_c_stream__"):
        cause = f"it is a {type(frame).__name__}"
        raise InputError(name, cause, "Give a pandas or Polars DataFrame, or an Arrow table")
    try:
        return _from_pandas(frame) if _is_from("pandas", frame) else pa.table(frame)
    except (pa.ArrowException, UnicodeError):  # Their messages quote values.
        cause = "one of its columns cannot be read"
        raise InputError(name, cause, "Give each column text, numbers or times") from None


def _from_pandas(frame: Any) -> pa.Table:
    """A named index is a column. One of Python objects may mix numbers and text, so it is text."""
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    columns = [
        pa.array(column.astype("string") if column.dtype.kind == "O" else column, from_pandas=True)
        for _, column in frame.items()
    ]
    return pa.table(columns, [str(name) for name in frame.columns])
