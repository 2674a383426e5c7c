"""Times the way from raw files to hourly inputs, on a simulated MIMIC-III and one ten times larger.

    python benchmarks/records.py --stays 2000

Ingest is set beside DuckDB's bare filter of the same two event files into Parquet.
"""

import argparse
import tempfile
import time
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
from measuring import command

from vitalnotes.sources.mimic_items import ITEMS


def bare_filter(raw, out):
    started = time.perf_counter()
    items = ", ".join(item for item, *_ in ITEMS)
    for name in ("CHARTEVENTS", "LABEVENTS"):
        rows = duckdb.read_csv(str(raw / f"{name}.csv.gz"), quotechar='"', dtype={"VALUE": "TEXT"})
        rows.filter(f"ITEMID IN ({items})").write_parquet(str(out))
    return time.perf_counter() - started


def measure(stays, work):
    raw, store, table = work / "raw", work / "store", work / "table.parquet"
    print(f"{stays:,} stays")
    print("  simulate:", command("simulate", raw, "--stays", stays))
    print("  ingest:", command("ingest", raw, "--out", store))
    print(f"  DuckDB's bare filter: {bare_filter(raw, table):.1f} s")
    hourly = [store, "--task", "decompensation", "--cache", work / "cache"]
    print("  cohort:", command("cohort", *hourly, "--out", table))
    samples = pq.read_metadata(table).num_rows
    cost = command("features", *hourly, "--out", table)
    print(f"  features: {cost}; {samples / cost.cpu_seconds:,.0f} samples per CPU second")
    print("  train:", command("train", *hourly, "--out", work / "run"))
    cost = command("predict", work / "run", store, "--out", table)
    print(
        f"  predict: {cost}; {samples / cost.cpu_seconds:,.0f} samples per CPU second", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--stays", type=int, default=2000)
    stays = parser.parse_args().stays
    for size in (stays, 10 * stays):
        with tempfile.TemporaryDirectory() as folder:
            measure(size, Path(folder))


if __name__ == "__main__":
    main()
