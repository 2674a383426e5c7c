"""A CSV file as people save it: with any usual delimiter and line end, and perhaps a title.

DuckDB refuses or misreads a mixture of line ends, so it parses a copy of the rows that has one
kind. Its errors quote rows, so none is passed on.
"""

import csv
import glob
import gzip
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import IO

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.errors import InputError
from vitalnotes.records.database import connect

_DELIMITERS = ",;\t|"
_HEAD_LINES = 100
_ROW_BYTES = 8 * 2**20
_PADDING = " \t\n\f\0\x1a\u00a0\u2009\u200b\u202f\u3000\ufeff"

# DuckDB drops without a word whatever follows a quote that is never closed. This row ends the
# copy, and makes that an error.
_LAST_CELL = "\f"

_NOT_UTF8 = "it is not UTF-8 text", "Save it again as `CSV UTF-8`"
_RAGGED = (
    "the row has more or fewer cells than the header",
    "Give it one cell for each column, and put quotes around a cell that holds the delimiter",
)
_OPEN_QUOTE = (
    "a quote is not closed, or the row is over 8 MB",
    'Close the quote, and write one inside a cell as ""',
)


def trimmed(cells: pa.Array) -> pa.Array:
    """Cells without the space around them. An empty one is null."""
    cells = pc.utf8_trim(cells, _PADDING)
    return pc.if_else(pc.equal(cells, ""), None, cells)


class SavedCsv:
    """The header is the row near the top that `score` rates highest.

    The copy lies in `scratch`, or in memory without one.
    """

    row_word = "line"

    def __init__(self, path: Path, score: Callable[[Sequence[str]], int], scratch: Path | None):
        self._path = path
        self._copy = scratch / f"{path.name}.rows" if scratch else io.BytesIO()
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as text:
            head = list(islice(text, _HEAD_LINES))
            if head and head[0].count("\0") > len(head[0]) / 4:  # UTF-16
                raise InputError(path, *_NOT_UTF8)
            if not "".join(head).strip():
                raise InputError(path, "it is empty", "Export it again, with a header")
            self.names, self.delimiter, self._head_lines = max(
                _first_rows(head), key=lambda row: (score(row[0]), -row[2], len(row[0]))
            )
            target = self._copy
            with target.open("wb") if isinstance(target, Path) else nullcontext(target) as copy:
                # A first, empty row keeps DuckDB from taking a cell's line break for the line end.
                rows = ["\n", *head[self._head_lines :]], iter(lambda: text.read(2**20), "")
                for block in chain(*rows, [f'\n"{_LAST_CELL}"\n']):
                    copy.write(block.encode("utf-8", "surrogateescape"))

    def batches(self, columns: Sequence[int], size: int) -> Iterator[tuple[list, pa.Array]]:
        """Some columns of each batch of rows, and whether each row counts."""
        width, start = len(self.names), 0
        needed = max(n for n, name in enumerate(self.names) if name.strip())
        for batch in self._parsed(size):
            *cells, spare = (trimmed(column) for column in batch.columns)
            filled = spare.is_valid()
            for column in cells:
                filled = pc.or_(filled, column.is_valid())
            ragged = pc.or_(spare.is_valid(), pc.and_(filled, batch[needed].is_null()))
            if ragged.true_count:
                line = next(islice(self.lines(), start + pc.index(ragged, True).as_py(), None))
                raise InputError(f"{self._path}, line {line}", *_RAGGED)
            start += len(batch)
            # In a table of one column, "" is the only way to write an empty value.
            counts = pc.not_equal(batch[0], _LAST_CELL) if width == 1 else filled
            yield [cells[column] for column in columns], counts

    def lines(self) -> Iterator[int]:
        """The line on which each row of the batches starts. DuckDB counts rows, not lines."""
        return (line for line, _ in self._numbered(strict=False))

    def _numbered(self, strict: bool) -> Iterator[tuple[int, list[str]]]:
        csv.field_size_limit(max(csv.field_size_limit(), _ROW_BYTES))
        with io.TextIOWrapper(self._reopened(), "utf-8", "surrogateescape") as text:
            rows = csv.reader(text, delimiter=self.delimiter, skipinitialspace=True, strict=strict)
            line = self._head_lines
            try:
                for cells in rows:
                    if cells:
                        yield line, cells
                    line = self._head_lines + rows.line_num
            except csv.Error:
                raise InputError(f"{self._path}, line {line}", *_OPEN_QUOTE) from None

    def _reopened(self) -> IO[bytes]:
        copy = self._copy
        return copy.open("rb") if isinstance(copy, Path) else io.BytesIO(copy.getvalue())

    def _parsed(self, size: int) -> Iterator[pa.RecordBatch]:
        """Rows with a spare cell at the end. A cell is null only if its row stops before it."""
        copy = self._copy
        with connect() as db:
            db.execute("SET memory_limit = '600MB'")  # or DuckDB keeps all that it has read
            try:
                yield from db.read_csv(
                    glob.escape(str(copy.absolute()))
                    if isinstance(copy, Path)
                    else self._reopened(),
                    auto_detect=False,
                    header=False,
                    hive_partitioning=False,
                    delimiter=self.delimiter,
                    quotechar='"',
                    escapechar='"',
                    columns={f"cell{n}": "TEXT" for n in range(len(self.names) + 1)},
                    na_values="\n",
                    allow_quoted_nulls=False,
                    null_padding=True,
                    parallel=False,
                    max_line_size=_ROW_BYTES,
                    buffer_size=4 * _ROW_BYTES,
                ).to_arrow_reader(size)
            except (duckdb.Error, OSError, UnicodeDecodeError):
                raise self._fault() from None

    def _fault(self) -> InputError:
        """Find the row at which DuckDB stopped."""
        for line, cells in self._numbered(strict=True):
            if re.search("[\udc80-\udcff]", "".join(cells)):
                return InputError(f"{self._path}, line {line}", *_NOT_UTF8)
            if len(cells) > len(self.names) + 1:
                return InputError(f"{self._path}, line {line}", *_RAGGED)
        return InputError(self._path, "it could not be parsed", "Save it again, or as Parquet")


def _first_rows(head: list[str]) -> Iterator[tuple[list[str], str, int]]:
    """Each way to read a row that starts on one of the lines: cells, delimiter and last line."""
    for start in range(len(head)):
        for delimiter in _DELIMITERS:
            reader = csv.reader(head[start:], delimiter=delimiter, skipinitialspace=True)
            try:
                yield next(reader), delimiter, start + reader.line_num
            except csv.Error:  # a cell too long for a header
                continue
