import pyarrow as pa

from vitalnotes.records.database import borrow


def test_a_borrowed_database_keeps_nothing_and_is_never_shared():
    for _ in range(2):
        with borrow() as db, borrow() as other:
            assert db.sql("SHOW ALL TABLES").fetchall() == []
            db.register("raw", pa.table({"value": [1]}))
            db.execute("CREATE TABLE kept AS FROM raw")
            assert other.sql("SHOW ALL TABLES").fetchall() == []
            other.execute("CREATE TABLE kept AS SELECT 2")
            assert db.sql("SELECT current_setting('TimeZone')").fetchall() == [("UTC",)]
