"""The CSV tables of a published database: found in any letter case, and shown to SQL in batches."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.clinical.code_shapes import RESTORE_ZEROS, WITHOUT_THEIR_ZEROS
from vitalnotes.errors import InputError
from vitalnotes.progress import progress
from vitalnotes.records.intake import Intake
from vitalnotes.sources.published_csv import FETCH_AGAIN, stream

_BATCH_BYTES = 32 * 2**20
_KINDS = {"TIMESTAMP": "timestamp", "BIGINT": "whole number of at most nine digits"}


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


def _whole_ids(rows: pa.Table) -> pa.Table:
    """Without the `.0` that pandas adds to a column of ids with a gap."""
    for place, name in enumerate(rows.column_names):
        if name.endswith("id") and pc.any(pc.ends_with(rows[name], ".0")).as_py():
            rows = rows.set_column(place, name, pc.replace_substring_regex(rows[name], r"\.0$", ""))
    return rows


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

    def require_together(self, *names: str) -> None:
        """All of some optional tables, or none."""
        if self.paths.keys() & names:
            self.require(*names)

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
        nothing = pa.schema(dict.fromkeys(columns, pa.string())).empty_table()
        spellings = pa.array(
            [item + end for item in (items[1] if items else ()) for end in ("", ".0")]
        )

        def use(rows: pa.Table) -> pa.Table:
            return _whole_ids(rows.filter(pc.is_in(rows[items[0]], spellings)) if items else rows)

        tally.read(name, 0)
        waiting, size = [nothing], 0
        with progress(f"Reading {path.name}", unit="rows") as advance:
            for count, used in stream(path, list(columns), use):
                tally.settle(name, {"an item that is not used": count - len(used)})
                tally.read(name, count)
                advance(count)
                waiting.append(used)
                size += used.get_total_buffer_size()
                if size > _BATCH_BYTES:
                    self._show(path, pa.concat_tables(waiting), columns)
                    waiting, size = [nothing], 0
                    yield name
            self._show(path, pa.concat_tables(waiting), columns)
            yield name

    def load(self, name: str, columns: Mapping[str, str], table: str) -> None:
        """Keep some columns of a table with a row for each patient, stay or code, as `table`."""
        declared = ", ".join(f"{column} {kind}" for column, kind in columns.items())
        self.intake.db.execute(f"CREATE TABLE {table} ({declared})")
        for _ in self.batches(name, columns):
            self.intake.db.execute(f"INSERT INTO {table} FROM raw")

    def load_lookup(self, name: str, columns: Mapping[str, str], table: str, key: str = "") -> None:
        """Load a table that is only joined to others, so that all its rows count as kept."""
        self.load(name, columns, table)
        rows = self.intake.db.table(table)
        if name in self.paths:
            self.intake.tally.settle(name, {None: len(rows)})
        if key and len(rows.aggregate(f"{key}, count(*) AS n").filter(f"n > 1 AND {key} NOTNULL")):
            cause, mend = f"a {key} is listed twice", f"Keep one row for each {key}"
            raise InputError(self.paths[name], cause, mend)

    def refuse_lost_zeros(self, name: str, diagnoses: str) -> None:
        """`diagnoses` selects a batch's ICD-9 diagnoses as `code`."""
        lost = (
            f"FROM ({diagnoses}) WHERE code IN {WITHOUT_THEIR_ZEROS} OR code SIMILAR TO '\\d\\d?'"
        )
        if len(self.intake.db.sql(lost)):
            raise InputError(
                self.paths[name], "its codes have been saved as numbers", RESTORE_ZEROS
            )

    def _show(self, path: Path, text: pa.Table, columns: Mapping[str, str]) -> None:
        """A time or number that cannot be read stops the ingest: as null it would pass unseen."""
        for column, kind in columns.items():
            if kind == "TEXT":
                continue
            try:
                typed = self.intake.db.from_arrow(text.select([column]))
                # A whole number must fit 32 bits, so that no sum or product overflows 64.
                typed = typed.select(f"{column}{'::INT' if kind == 'BIGINT' else ''}::{kind}")
                values = typed.to_arrow_table()[0]
            except duckdb.ConversionException:
                cause = f"column {column} has a value that is no {_KINDS[kind]}"
                raise InputError(path, cause, FETCH_AGAIN) from None
            text = text.set_column(text.schema.get_field_index(column), column, values)
        self.intake.db.register("raw", text)
