"""Tables for users, as CSV or Parquet."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vitalnotes.records.database import connect
from vitalnotes.storage.atomic import atomic_file

TABLE_SUFFIXES = (".csv", ".parquet")

# What a spreadsheet would run. A plain negative number is harmless.
_FORMULA = r"^([=+@\t\r]|-.*[^0-9.])"


def _inert(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    is_text = column.type in (pa.string(), pa.large_string())
    return pc.replace_substring_regex(column, _FORMULA, r"'\1") if is_text else column


def write_table(table: pa.Table, path: Path) -> None:
    """Write atomically. In CSV, text that would run as a formula gets an apostrophe before it."""
    with atomic_file(path) as partial:
        if path.suffix.lower() == ".parquet":
            pq.write_table(table, partial)
            return
        columns = [_inert(column) for column in table.columns]
        with connect() as db:
            db.from_arrow(pa.table(columns, table.column_names)).write_csv(str(partial.absolute()))
