"""Times the way from gzipped MIMIC-III to the three benchmark tasks' inputs.

    vitalnotes download mimic3-demo data/mimic3-demo
    python benchmarks/records.py data/mimic3-demo --rows 3000000 30000000 --inputs data/repeated

The input is the open demo, repeated under other ids, so its share of wanted items is real. It has
no notes. Ingest is set beside DuckDB's bare filter of the same two event files into Parquet.
"""

import argparse
import gzip
import math
import re
import tempfile
import time
from pathlib import Path

import duckdb
from isal import igzip
from measuring import command

from vitalnotes.records.store import store_manifest
from vitalnotes.sources.mimic_items import ITEMS

EVENTS = ("CHARTEVENTS", "LABEVENTS")
TASKS = ("mortality", "decompensation", "phenotyping")
DEMO_CHART_ROWS = 758_355

# How many of a table's columns after `row_id` are ids of patients, admissions or stays.
ID_COLUMNS = {"PATIENTS": 1, "ICUSTAYS": 3, "CHARTEVENTS": 3, "D_ICD_DIAGNOSES": 0}
ID_COLUMNS |= dict.fromkeys(("ADMISSIONS", "LABEVENTS", "DIAGNOSES_ICD", "PROCEDURES_ICD"), 2)


def repeat_demo(demo, copies, raw):
    """Each copy's number ends its ids, so that neighbours in a file are far apart by id."""
    partial = raw.with_suffix(".partial")
    partial.mkdir(parents=True, exist_ok=True)
    for name, ids in ID_COLUMNS.items():
        header, rows = gzip.decompress((demo / f"{name}.csv.gz").read_bytes()).split(b"\n", 1)
        for column in range(1, ids + 1):
            rows = re.sub(rb"(?m)^((?:[^,]*,){%d}\d+)" % column, b"\\1\0", rows)
        with igzip.open(partial / f"{name}.csv.gz", "wb") as file:
            file.write(header + b"\n")
            for copy in range(copies if ids else 1):
                file.write(rows.replace(b"\0", b"%0*d" % (len(str(copies)), copy)))
    partial.rename(raw)


def bare_filter(raw, out):
    started = time.perf_counter()
    items = ", ".join(item for item, *_ in ITEMS)
    for name in EVENTS:
        rows = duckdb.read_csv(str(raw / f"{name}.csv.gz"), quotechar='"', dtype={"value": "TEXT"})
        rows.filter(f"itemid IN ({items})").write_parquet(str(out))
    return time.perf_counter() - started


def measure(raw, work):
    store, table = work / "store", work / "table.parquet"
    ingest = command("ingest", raw, "--out", store)
    summary = store_manifest(store).summary
    chart, lab = (summary.tables[name].rows_read for name in EVENTS)
    print(f"{chart:,} chart rows and {lab:,} lab rows of {summary.stays:,} stays")
    bare = bare_filter(raw, table)
    print(f"  DuckDB's bare filter: {bare:.1f} s, without its start-up")
    print(f"  ingest: {ingest}; {ingest.seconds / bare:.2f} times the bare filter", flush=True)
    cpu_seconds = ingest.cpu_seconds
    for task in TASKS:
        cost = command("features", store, "--task", task, "--cache", work / "cache", "--out", table)
        print(f"  features of {task}: {cost}")
        cpu_seconds += cost.cpu_seconds
    print(f"  all four: {(chart + lab) / cpu_seconds:,.0f} event rows per CPU second", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("demo", type=Path, help="the folder of the MIMIC-III demo")
    parser.add_argument("--rows", type=int, nargs="+", default=[3_000_000, 30_000_000])
    parser.add_argument("--inputs", type=Path, help="keep the inputs here, and use them again")
    asked = parser.parse_args()
    for rows in asked.rows:
        with tempfile.TemporaryDirectory() as work:
            copies = math.ceil(rows / DEMO_CHART_ROWS)
            raw = (asked.inputs or Path(work)) / f"demo-times-{copies}"
            if not raw.exists():
                repeat_demo(asked.demo, copies, raw)
            measure(raw, Path(work))


if __name__ == "__main__":
    main()
