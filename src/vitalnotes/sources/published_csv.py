"""One CSV file of a published database, plain or gzipped, streamed as text.

The dialect is stated, since sniffing misses a first quote that comes late. The file is inflated
once and cut into blocks of whole rows, which Arrow parses on all cores.
"""

import csv as plain_csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from isal import igzip, isal_zlib
from pyarrow import csv

from vitalnotes.errors import InputError

FETCH_AGAIN = "Download or export it again, as the publisher ships it"

_BLOCK_BYTES = 2 * 2**20
_ROW_BYTES = 8 * 2**20
_MOST_THREADS = 8  # One thread inflates, and cannot feed more.
_QUOTE = ord('"')


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedReader]:
    """Say what is wrong with a file without repeating the libraries, which quote its rows."""
    try:
        with igzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except PermissionError:
        raise InputError(path, "it may not be read", "Check its permissions") from None
    except (OSError, EOFError, isal_zlib.error):  # type: ignore[misc]  # isal's stub is wrong
        raise InputError(path, "it is truncated or damaged", FETCH_AGAIN) from None


def _unreadable(path: Path, what: str = "it") -> InputError:
    return InputError(path, f"{what} is cut short or is not comma-separated UTF-8", FETCH_AGAIN)


def header(path: Path) -> list[str]:
    """A file's column names, in lower case."""
    with _opened(path) as file:
        start = file.readline(2**16)
    try:
        names = next(plain_csv.reader(start.splitlines()[0].decode("utf-8-sig").splitlines()))
    except (UnicodeDecodeError, IndexError, StopIteration):
        raise _unreadable(path) from None
    return [name.strip().lower() for name in names]


def _blocks(path: Path) -> Iterator[pa.Buffer]:
    """Runs of whole rows. A line end is a row's end if an even number of quotes precedes it."""
    is_quote = np.empty(_BLOCK_BYTES, bool)
    with _opened(path) as file:
        while size := file.readinto(block := bytearray(_BLOCK_BYTES)):
            quotes = np.count_nonzero(np.equal(memoryview(block), _QUOTE, is_quote))
            del block[size:]
            while (room := size + _ROW_BYTES - len(block)) and (line := file.readline(room)):
                block += line
                quotes += line.count(_QUOTE)
                if not quotes % 2:
                    break
            if quotes % 2 or len(block) == size + _ROW_BYTES:
                cause = "it is cut short inside a quote, or a row is over 8 MB"
                raise InputError(path, cause, FETCH_AGAIN)
            yield pa.py_buffer(block)


def stream(
    path: Path, columns: Sequence[str], use: Callable[[pa.Table], pa.Table] = lambda rows: rows
) -> Iterator[tuple[int, pa.Table]]:
    """For each block, how many rows it has and what `use` makes of the named columns, as text.

    Only an empty field is null: `None` is a GCS level.
    """
    names = header(path)
    if missing := [column for column in columns if column not in names]:
        raise InputError(path, f"it has no column {', '.join(missing)}", FETCH_AGAIN)
    parsing = csv.ParseOptions(newlines_in_values=True)
    converting = csv.ConvertOptions(
        include_columns=columns,
        column_types=dict.fromkeys(columns, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        check_utf8=False,
    )

    def parsed(number: int, block: pa.Buffer) -> tuple[int, pa.Table]:
        reading = csv.ReadOptions(
            column_names=names, skip_rows=int(not number), block_size=len(block), use_threads=False
        )
        rows = csv.read_csv(pa.BufferReader(block), reading, parsing, converting)
        used = use(rows)
        used.validate(full=True)  # as UTF-8: here, since most rows are not used
        return len(rows), used

    before = 0
    try:
        for count, rows in _in_order(parsed, _blocks(path)):
            before += count
            yield count, rows
    except pa.ArrowInvalid as error:
        row = re.search(r"Row #(\d+)", str(error))
        where = f"row {before + bool(before) + int(row[1])}" if row else "it"
        raise _unreadable(path, where) from None


def _in_order(
    parse: Callable[[int, pa.Buffer], tuple[int, pa.Table]], blocks: Iterable[pa.Buffer]
) -> Iterator[tuple[int, pa.Table]]:
    """Parse on several threads, with only a few blocks in memory."""
    threads = min(pa.cpu_count(), _MOST_THREADS)
    started: deque[Future[tuple[int, pa.Table]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for number, block in enumerate(blocks):
            started.append(pool.submit(parse, number, block))
            if len(started) > 2 * threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def texts(paths: Iterable[Path]) -> list[str]:
    """The `text` of every row of some files."""
    blocks = (rows for path in paths for _, rows in stream(path, ["text"]))
    return [text or "" for rows in blocks for text in rows["text"].to_pylist()]
