"""DuckDB connections that behave the same on every machine and never reach the network."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import pyarrow as pa

_CONFIG = {
    "autoinstall_known_extensions": False,
    "preserve_insertion_order": True,
}

# For one stay the time goes to planning and to waking threads. These steps gain us nothing.
_UNUSED_OPTIMISERS = (
    "common_subexpressions, common_subplan, compressed_materialization, join_filter_pushdown, "
    "statistics_propagation"
)

_idle: list[duckdb.DuckDBPyConnection] = []


def connect(scratch: Path | None = None) -> duckdb.DuckDBPyConnection:
    """An in-memory database. With a `scratch` folder it spills there and keeps to 1.5 GB."""
    limits = {"memory_limit": "1500MB"} if scratch else {}
    db = duckdb.connect(config={**_CONFIG, **limits, "temp_directory": str(scratch or "")})
    db.execute("SET GLOBAL TimeZone = 'UTC'")
    return _without_bar(db)


def _for_borrowers() -> duckdb.DuckDBPyConnection:
    return connect().execute(f"SET threads = 1; SET disabled_optimizers = '{_UNUSED_OPTIMISERS}'")


def _without_bar(db: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    # In a notebook without ipywidgets DuckDB has no bar, and refuses even to turn it off.
    with suppress(duckdb.InvalidInputException):
        db.execute("SET enable_progress_bar = false")
    return db


@contextmanager
def borrow() -> Iterator[duckdb.DuckDBPyConnection]:
    """An empty database that is used again, since starting one costs more than scoring a stay.

    Nothing is committed, so each borrower's tables are gone before the next one comes.
    """
    try:
        database = _idle.pop()
    except IndexError:
        database = _for_borrowers()
    try:
        with _without_bar(database.cursor()) as db:
            db.begin()
            yield db
    except (duckdb.Error, KeyboardInterrupt):  # It may be left unusable.
        database = _for_borrowers()
        raise
    finally:
        _idle.append(database)


def create_lookup(
    db: duckdb.DuckDBPyConnection, name: str, columns: Sequence[str], rows: Iterable[Sequence]
) -> None:
    """Make a small table of facts available to queries."""
    table = pa.Table.from_pylist([dict(zip(columns, row, strict=True)) for row in rows])
    db.execute(f"DROP TABLE IF EXISTS {name}")
    db.from_arrow(table).create(name)
