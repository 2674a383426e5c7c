"""The CSV tables of a published database: found in any letter case, and streamed as text.

Their dialect is stated, since sniffing misses a first quote that comes late. Arrow parses them
in about half of DuckDB's time, and lets unused items go before any SQL sees them.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from vitalnotes.errors import InputError
from vitalnotes.progress import progress
from vitalnotes.records.intake import Intake

_BLOCK_BYTES = 8 * 2**20  # also the longest row
_BATCH_BYTES = 32 * 2**20
_FETCH_AGAIN = "Download or export it again, as the publisher ships it"


def find_tables(folder: Path, names: Collection[str]) -> dict[str, Path]:
    """The files of those tables that lie in a folder or one level below it."""
    wanted = {f"{name.lower()}{end}": name for name in names for end in (".csv", ".csv.gz")}
    places = [folder, *(p for p in sorted(folder.iterdir()) if p.is_dir() and p.name[0] != ".")]
    found: dict[str, Path] = {}
    for path in (path for place in places for path in sorted(place.glob("*"))):
        name = wanted.get(path.name.lower())
        if name is None:
            continue
        # A table that was unzipped beside its archive is read from the plain file.
        first = found.setdefault(name, path)
        if first.parent != path.parent and first.parent != folder:
            raise InputError(path, f"{name} is also at {first}", "Name one data set's folder")
    return found


@contextmanager
def _named_errors(path: Path) -> Iterator[None]:
    """Say what is wrong with a file without repeating the libraries, which quote its rows."""
    try:
        yield
    except PermissionError:
        raise InputError(path, "it may not be read", "Check its permissions") from None
    except OSError:
        raise InputError(path, "it is truncated or damaged", _FETCH_AGAIN) from None
    except (pa.ArrowInvalid, UnicodeDecodeError) as error:
        row = re.search(r"Row #(\d+)", str(error))
        cause = f"{f'row {row[1]}' if row else 'it'} is cut short or is not comma-separated UTF-8"
        raise InputError(path, cause, _FETCH_AGAIN) from None


def _opened(path: Path, converting: csv.ConvertOptions | None = None) -> csv.CSVStreamingReader:
    return csv.open_csv(
        pa.input_stream(path, "gzip" if path.suffix.lower() == ".gz" else None),
        csv.ReadOptions(block_size=_BLOCK_BYTES, use_threads=False),
        csv.ParseOptions(newlines_in_values=True),
        converting,
    )


def header(path: Path) -> dict[str, str]:
    """A file's column names in lower case, each with the file's own spelling."""
    with _named_errors(path), _opened(path) as reader:
        return {name.strip().lower(): name for name in reader.schema.names}


def stream(path: Path, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """The named columns of a file, as text. Only an empty field is null: `None` is a GCS level."""
    spellings = header(path)
    if missing := [column for column in columns if column not in spellings]:
        raise InputError(path, f"it has no column {', '.join(missing)}", _FETCH_AGAIN)
    spelled = [spellings[column] for column in columns]
    converting = csv.ConvertOptions(
        include_columns=spelled,
        column_types=dict.fromkeys(spelled, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
    )
    with _named_errors(path), _opened(path, converting) as reader:
        for batch in reader:
            yield batch.rename_columns(list(columns))


def texts(paths: Iterable[Path]) -> list[str]:
    """The `text` of every row of some files."""
    batches = (batch for path in paths for batch in stream(path, ["text"]))
    return [text or "" for batch in batches for text in batch["text"].to_pylist()]


@dataclass(frozen=True)
class PublishedTables:
    """A folder's tables, as the queries of an intake see them."""

    folder: Path
    paths: Mapping[str, Path]
    intake: Intake

    def require(self, *names: str) -> None:
        if missing := [name for name in names if name not in self.paths]:
            tables = ", ".join(f"{name}.csv or .csv.gz" for name in missing)
            raise InputError(self.folder, f"it has no {tables}", "Put that table in the folder")

    def batches(
        self,
        name: str,
        columns: Mapping[str, str],
        items: tuple[str, Collection[str]] | None = None,
    ) -> Iterator[str]:
        """Show each batch of a table as the view `raw`, and yield the table's name.

        `columns` maps names to SQL types. With `items`, only rows whose given column has one of
        the given values are shown. A table that is absent has no batches.
        """
        if name not in self.paths:
            return
        path, tally = self.paths[name], self.intake.tally
        waiting = [pa.schema(dict.fromkeys(columns, pa.string())).empty_table()]
        tally.read(name, 0)
        with progress(f"Reading {path.name}", unit="rows") as advance:
            for batch in stream(path, list(columns)):
                used = batch
                if items:
                    used = batch.filter(pc.is_in(batch[items[0]], pa.array(list(items[1]))))
                    tally.settle(name, {"an item that is not used": len(batch) - len(used)})
                tally.read(name, len(batch))
                advance(len(batch))
                waiting.append(pa.table(used))
                if sum(table.nbytes for table in waiting) > _BATCH_BYTES:
                    self._show(path, pa.concat_tables(waiting), columns)
                    del waiting[1:]
                    yield name
            self._show(path, pa.concat_tables(waiting), columns)
            yield name

    def load(self, name: str, columns: Mapping[str, str], table: str) -> None:
        """Keep some columns of a table with a row for each patient, stay or code, as `table`."""
        declared = ", ".join(f"{column} {kind}" for column, kind in columns.items())
        self.intake.db.execute(f"CREATE TABLE {table} ({declared})")
        for _ in self.batches(name, columns):
            self.intake.db.execute(f"INSERT INTO {table} FROM raw")

    def load_lookup(self, name: str, columns: Mapping[str, str], table: str) -> None:
        """Load a table that is only joined to others, so that all its rows count as kept."""
        self.load(name, columns, table)
        if name in self.paths:
            self.intake.tally.settle(name, {None: len(self.intake.db.table(table))})

    def _show(self, path: Path, text: pa.Table, columns: Mapping[str, str]) -> None:
        """A time or number that cannot be read stops the ingest: as null it would pass unseen."""
        for column, kind in columns.items():
            if kind == "TEXT":
                continue
            try:
                typed = self.intake.db.from_arrow(text.select([column])).select(f"{column}::{kind}")
                values = typed.to_arrow_table()[0]
            except duckdb.ConversionException:
                cause = f"column {column} has a value that is no {kind.lower()}"
                raise InputError(path, cause, _FETCH_AGAIN) from None
            text = text.set_column(text.schema.get_field_index(column), column, values)
        self.intake.db.register("raw", text)
