"""CSV files that grow a batch at a time."""

import gzip
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Columns = dict[str, Any]
"""Arrays, lists or single values by lower-case column name. A column left out stays empty."""

Rows = Iterator[tuple[str, Columns]]
"""Rows to add, each lot with the name of its table."""


@dataclass(frozen=True)
class Layout:
    """A format's files. In `headers`, a leading `#` marks a column that numbers the rows."""

    headers: Mapping[str, str]
    suffix: str
    quote_all_text: bool = False


def only(values: Any, where: np.ndarray) -> pa.Array:
    """A column that is empty outside `where`."""
    return pa.array(np.broadcast_to(values, where.shape), mask=~where)


def lookup(choices: list[Any], index: np.ndarray) -> pa.Array:
    """`choices[index]` as a column, where None is empty."""
    return pa.array(choices).take(index)


class CsvFile:
    """One table's file. Arrow's own writer cannot quote only where needed, as two formats do."""

    def __init__(self, folder: Path, layout: Layout, table: str) -> None:
        path = folder / (table + layout.suffix)
        path.parent.mkdir(exist_ok=True)
        header = layout.headers[table]
        names = header.removeprefix("#").split()
        self._names = [name.lower() for name in names]
        self._numbered, self._count = header.startswith("#"), 0
        self._quote_if = "" if layout.quote_all_text else '[,"\n]'
        # A fixed time in the gzip header keeps the bytes the same from run to run.
        zipped = path.suffix == ".gz"
        self._file = gzip.GzipFile(path, "wb", 1, mtime=0) if zipped else path.open("wb")
        self._file.write((",".join(self._fields(names).to_pylist()) + "\n").encode())

    def add(self, columns: Columns) -> None:
        """Append rows."""
        count = next(len(column) for column in columns.values() if not np.isscalar(column))
        if count == 0:
            return
        if self._numbered:
            columns = {**columns, self._names[0]: self._count + 1 + np.arange(count)}
        self._count += count
        fields = dict.fromkeys(self._names, "")
        for name, column in columns.items():
            fields[name] = (
                self._fields([column])[0] if np.isscalar(column) else self._fields(column)
            )
        assert len(fields) == len(self._names), "a column is not in the header"
        lines = pc.binary_join_element_wise(*fields.values(), ",", null_handling="replace")
        text = pc.binary_join(pa.ListArray.from_arrays([0, count], lines), "\n")
        self._file.write(text[0].as_buffer())
        self._file.write(b"\n")

    def close(self) -> None:
        """Finish the file."""
        self._file.close()

    def _fields(self, column: Any) -> pa.Array:
        """A column as CSV fields. Values repeat a great deal, so each is spelled only once."""
        array = pa.array(column, from_pandas=True)
        if array.null_count == len(array):
            return pa.nulls(len(array), pa.string())
        encoded = array.dictionary_encode()
        text = encoded.dictionary.cast(pa.string())
        if pa.types.is_string(array.type):
            quoted = pc.binary_join_element_wise(
                '"', pc.replace_substring(text, '"', '""'), '"', ""
            )
            text = pc.if_else(pc.match_substring_regex(text, self._quote_if), quoted, text)
        return text.take(encoded.indices)
