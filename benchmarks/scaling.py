"""Times each feature through each interface, on a simulated hospital and on one ten times its size.

    python benchmarks/scaling.py --stays 400

Each job has its own process. The command's time includes its start; Python's is the call alone,
with the libraries already imported. An interface's jobs share a cache that starts empty, in this
order, so `cohort` is the first to fill it with records and `embed` with vectors.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import median

from measuring import call, command
from serving import open_stays, request, server

import vitalnotes
from vitalnotes.api.demonstration import DEMO_ENCODER
from vitalnotes.progress import console

FACTOR = 10
CALLS = 20


def jobs(work, stays):
    """Each job's title, its command, and that command's arguments and options."""
    raw, run, other = work / "raw", work / "run", work / "other"
    cached = {"cache": work / "cache"}
    task = {"task": "sepsis", **cached}
    reads = {"encoder": DEMO_ENCODER}
    yield "simulate", "simulate", [raw], {"stays": stays}
    yield "ingest", "ingest", [raw], {"out": work / "store"}
    yield "cohort", "cohort", [raw], {"out": work / "samples.csv", **task}
    yield "features", "features", [raw], {"out": work / "features.parquet", **task}
    yield "embed", "embed", [raw], reads | cached
    yield "train", "train", [raw], {"out": run, **task, **reads}
    yield "train ptsm+cnm", "train", [raw], {"out": other, "model": "ptsm+cnm", **task, **reads}
    yield "predict", "predict", [run, raw], {"out": work / "scores.csv", **cached}
    new = vitalnotes.simulate(work / "new", stays=stays, seed=1)
    yield "evaluate", "evaluate", [run, new], {"out": work / "evaluation", **cached}
    yield "compare", "compare", [run, other], {}
    stay = (run / "predictions.csv").read_text().splitlines()[1].split(",")[1].strip('"')
    yield "explain", "explain", [run, raw], {"stay": stay, "out": work / "stay.html", **cached}
    yield "audit", "audit", [run, raw], cached
    yield "study cohorts", "study", ["cohorts", raw], {"out": work / "study", **cached}


def through_command(name, arguments, options):
    flags = [part for option, value in options.items() for part in (f"--{option}", value)]
    return command(name, *arguments, *flags)


def over_http(run, hospital):
    """The median time of a request for one stay, and of one for ten."""
    bodies = [request(*stay) for stay in open_stays(hospital, FACTOR)]
    tables = "stays", "measurements", "notes"
    ten = {name: [row for body in bodies for row in body[name]] for name in tables}
    with server(run) as (web, pid):
        for body in bodies[0], ten | {"as_of": max(body["as_of"] for body in bodies)}:
            spent, content = [], json.dumps(body)
            for _ in range(CALLS):
                started = time.perf_counter()
                web.post("/predict", content=content).raise_for_status()
                spent.append(time.perf_counter() - started)
            peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
            yield median(spent), int(peak) * 1024 / 1e9


def row(title, interface, small, large):
    cells = [f"{seconds:.2f} s, {gigabytes:.2f} GB" for seconds, *_, gigabytes in (small, large)]
    print(
        f"| {title} | {interface} | {' | '.join(cells)} | {large[0] / small[0]:.1f} |", flush=True
    )


def main(stays, work):
    print(f"| Job | Through | {stays:,} stays | {FACTOR * stays:,} stays | Ratio |")
    print("|---" * 5 + "|")
    for interface, measure in (("command", through_command), ("Python", call)):
        sizes = [jobs(work / f"{interface}{size}", size) for size in (stays, FACTOR * stays)]
        for pair in zip(*sizes, strict=True):
            row(pair[0][0], interface, *(measure(*job) for _, *job in pair))
    hospital = vitalnotes.simulate(work / "tables", stays=200, format="tables", seed=2)
    run = work / f"command{FACTOR * stays}" / "run"
    row("score 1 stay, and 10", "HTTP", *over_http(run, hospital))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--stays", type=int, default=400)
    console.quiet = True
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().stays, Path(scratch))
