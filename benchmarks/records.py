"""Times the way from gzipped MIMIC-III to the three benchmark tasks' inputs.

    vitalnotes download mimic3-demo data/mimic3-demo
    python benchmarks/records.py data/mimic3-demo --rows 3000000 30000000 --inputs data/repeated
    python benchmarks/records.py data/mimic3-demo --rows 30000000 300000000 --only-ingest

The input is the open demo, repeated under other ids, so its share of wanted items is real. It has
no notes. Ingest is set beside DuckDB's bare filter of the same two event files into Parquet.
"""

import argparse
import gzip
import math
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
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


def apart(job, *arguments):
    """In a process of its own: a command's peak memory is never reported below its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(job, *arguments).result()


def repeat_demo(demo, copies, raw):
    """Each copy's number ends its ids, so that neighbours in a file are far apart by id."""
    unfinished = raw.with_suffix(".partial")
    unfinished.mkdir(parents=True, exist_ok=True)
    for name, ids in ID_COLUMNS.items():
        header, rows = gzip.decompress((demo / f"{name}.csv.gz").read_bytes()).split(b"\n", 1)
        for column in range(1, ids + 1):
            rows = re.sub(rb"(?m)^((?:[^,]*,){%d}\d+)" % column, b"\\1\0", rows)
        member = partial(gzipped_copy, rows, len(str(copies)))
        with (unfinished / f"{name}.csv.gz").open("wb") as file, ThreadPoolExecutor(2) as pool:
            file.write(igzip.compress(header + b"\n"))
            file.writelines(pool.map(member, range(copies if ids else 1)))
    unfinished.rename(raw)


def gzipped_copy(rows, digits, copy):
    return igzip.compress(rows.replace(b"\0", b"%0*d" % (digits, copy)), compresslevel=2)


def bare_filter(raw, out):
    started = time.perf_counter()
    items = ", ".join(item for item, *_ in ITEMS)
    for name in EVENTS:
        rows = duckdb.read_csv(str(raw / f"{name}.csv.gz"), quotechar='"', dtype={"value": "TEXT"})
        rows.filter(f"itemid IN ({items})").write_parquet(str(out))
    return time.perf_counter() - started


def measure(raw, work, only_ingest):
    store, table = work / "store", work / "table.parquet"
    ingest = command("ingest", raw, "--out", store)
    summary = store_manifest(store).summary
    chart, lab = (summary.tables[name].rows_read for name in EVENTS)
    print(f"{chart:,} chart rows and {lab:,} lab rows of {summary.stays:,} stays")
    if only_ingest:
        print(f"  ingest: {ingest}", flush=True)
        return
    bare = apart(bare_filter, raw, table)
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
    parser.add_argument("--only-ingest", action="store_true", help="to see its peak memory")
    asked = parser.parse_args()
    for rows in asked.rows:
        with tempfile.TemporaryDirectory() as work:
            copies = math.ceil(rows / DEMO_CHART_ROWS)
            raw = (asked.inputs or Path(work)) / f"demo-times-{copies}"
            if not raw.exists():
                apart(repeat_demo, asked.demo, copies, raw)
            measure(raw, Path(work), asked.only_ingest)


if __name__ == "__main__":
    main()
