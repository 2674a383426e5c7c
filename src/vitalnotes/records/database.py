"""DuckDB connections that behave the same on every machine and never reach the network."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import duckdb
import pyarrow as pa

_CONFIG = {
    "autoinstall_known_extensions": False,
    "preserve_insertion_order": True,
}


def connect(scratch: Path | None = None) -> duckdb.DuckDBPyConnection:
    """An in-memory database. With a `scratch` folder it spills there and keeps to 1.5 GB."""
    limits = {"memory_limit": "1500MB"} if scratch else {}
    db = duckdb.connect(config={**_CONFIG, **limits, "temp_directory": str(scratch or "")})
    db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return db


def create_lookup(
    db: duckdb.DuckDBPyConnection, name: str, columns: Sequence[str], rows: Iterable[Sequence]
) -> None:
    """Make a small table of facts available to queries."""
    table = pa.Table.from_pylist([dict(zip(columns, row, strict=True)) for row in rows])
    db.execute(f"DROP TABLE IF EXISTS {name}")
    db.from_arrow(table).create(name)
