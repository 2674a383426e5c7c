"""Times `serve` and `predict`, through the command, on simulated patients.

    python benchmarks/serving.py --encoder google-bert/bert-base-cased

It starts its own servers on loopback and stops them. The callers share the machine with the server.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from statistics import median, quantiles

import httpx2
import pandas as pd

import vitalnotes
from vitalnotes.progress import console
from vitalnotes.settings import DEFAULT_ENCODER

COMMAND = [sys.executable, "-m", "vitalnotes"]
HOURS = 48
NOTE_WORDS, SENTENCE_WORDS = 300, 12
SECONDS_TO_START = 180
BAD = [b"{", b"[]", b'{"stays": []}', b'{"stays": [{"stay_id": 1}]}', b'{"stays": [1]}']
BAD += [b'{"stays": [{"stay_id": 1, "patient_id": 1, "admit_time": "soon"}]}']


def open_stays(hospital, count):
    """The tables of single stays with notes as they stood at hour 48, each with that time."""
    names = "stays", "measurements", "notes"
    stays, *facts = (pd.read_csv(hospital / f"{name}.csv", dtype=str) for name in names)
    due = pd.to_datetime(stays.admit_time) + pd.Timedelta(hours=HOURS)
    lasts = pd.to_datetime(stays.discharge_time) > due
    fits = lasts & (stays.from_ed == "true") & (stays.age.astype(float) >= 18)
    for row in stays.index[fits & stays.stay_id.isin(facts[1].stay_id)][:count]:
        as_of, stay_id = str(due[row]), stays.stay_id[row]
        own = [fact[(fact.stay_id == stay_id) & (fact.time <= as_of)] for fact in facts]
        stay = stays.loc[[row], ["stay_id", "patient_id", "admit_time", "age", "sex"]]
        yield dict(zip(names, [stay, *own], strict=True)), as_of


def request(tables, as_of):
    rows = {name: json.loads(table.to_json(orient="records")) for name, table in tables.items()}
    return rows | {"as_of": as_of}


def with_new_note(body, seed):
    """Clinical words in an order that the server has not seen."""
    words = re.findall(r"[a-z]{2,}", files("vitalnotes.text").joinpath("probe.txt").read_text())
    drawn = random.Random(seed).choices(words, k=NOTE_WORDS)
    parts = (drawn[n : n + SENTENCE_WORDS] for n in range(0, NOTE_WORDS, SENTENCE_WORDS))
    text = " ".join(f"{' '.join(part).capitalize()}." for part in parts)
    note = {"stay_id": body["stays"][0]["stay_id"], "time": body["as_of"], "text": text}
    return body | {"notes": [*body["notes"], note]}


@contextmanager
def server(run):
    log = run.with_suffix(".log")
    with log.open("w") as file:
        process = subprocess.Popen([*COMMAND, "serve", run, "--port", "0"], stderr=file)
    try:
        for _ in range(10 * SECONDS_TO_START):
            found = re.search(r" at (http://[\d.:]+),", log.read_text())
            if found or process.poll() is not None:
                break
            time.sleep(0.1)
        if not found:
            sys.exit(f"The server did not start:\n{log.read_text()}")
        headers = {"Content-Type": "application/json"}
        with httpx2.Client(base_url=found[1], headers=headers, timeout=60, trust_env=False) as web:
            yield web, process.pid
    finally:
        process.terminate()
        process.wait(60)


def time_calls(title, web, bodies):
    spent = []
    for content in map(json.dumps, bodies):
        start = time.perf_counter()
        response = web.post("/predict", content=content)
        spent.append(1000 * (time.perf_counter() - start))
        assert response.raise_for_status().json()["predictions"]
    print(f"{title}: median {median(spent):.0f} ms, 9 in 10 under {quantiles(spent, n=10)[-1]:.0f}")


def under_load(web, pid, cases, clients, seconds):
    """`cases` pairs each body with the probability that `predict` gives it."""
    end = time.monotonic() + seconds

    def caller(seed):
        draw, fates = random.Random(seed), Counter()
        while time.monotonic() < end:
            content, risk = draw.choice(cases) if draw.random() > 0.2 else (draw.choice(BAD), None)
            response = web.post("/predict", content=content)
            if response.status_code >= 500:
                fates["5xx"] += 1
            elif risk is None:
                fates["refused" if response.is_client_error else "wrong"] += 1
            else:
                got = [row["probability"] for row in response.json().get("predictions", [])]
                fates["right" if len(got) == 1 and abs(got[0] - risk) <= 1e-3 else "wrong"] += 1
        return fates

    with ThreadPoolExecutor(clients) as pool:
        callers, memory = pool.map(caller, range(clients)), []
        for _ in range(8):
            time.sleep(seconds / 8)
            memory.append(int(subprocess.check_output(["ps", "-o", "rss=", str(pid)])) // 1024)
        fates = sum(callers, Counter())
    counts = ", ".join(f"{fates[fate]:,} {fate}" for fate in ("right", "refused", "wrong", "5xx"))
    print(f"{clients} clients for {seconds} s: {counts}; MB at each eighth: {memory}")


def time_predict(title, run, data, *options):
    """A new process with an empty cache."""
    with tempfile.TemporaryDirectory(dir=run.parent) as folder:
        command = [*COMMAND, "predict", run, data, "--out", "out.parquet", *options]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        rows = len(pd.read_parquet(Path(folder, "out.parquet")))
    print(f"predict, {run.name}, {title}: {seconds:.1f} s, {rows:,} predictions")


def main(options, work):
    hospital = vitalnotes.simulate(work / "hospital", stays=options.train_stays, format="tables")
    shared = {"encoder": options.encoder, "cache": work / "cache"}
    runs = {model: work / model for model in ("ptsm+cnm", "ptsm", "ensemble")}
    for model, out in runs.items():
        task = {"task": "decompensation"}
        if "ptsm" in model:
            task = {"task": "sepsis", "hours": HOURS, "network": {"epochs": 2}}
        vitalnotes.train(hospital, out=out, model=model, **task, **shared)
    stays = list(open_stays(hospital, 16))
    bodies = [request(*stay) for stay in stays]
    sizes = [median(len(body[name]) for body in bodies) for name in ("measurements", "notes")]
    print("The median stay has {:.0f} measurements and {:.0f} notes.".format(*sizes))
    repeated = [bodies[call % len(bodies)] for call in range(options.calls)]
    cases = []
    for body, (tables, as_of) in zip(bodies, stays, strict=True):
        scores = vitalnotes.predict(runs["ptsm+cnm"], tables, as_of=as_of, cache=shared["cache"])
        cases.append((json.dumps(body), scores.probability.item()))

    with server(runs["ensemble"]) as (web, _):
        time_calls("ensemble, every hour of one stay", web, repeated)
    with server(runs["ptsm+cnm"]) as (web, pid):
        time_calls("ptsm+cnm, one stay, first sight", web, bodies)
        time_calls("ptsm+cnm, one stay, notes already seen", web, repeated)
        fresh = [with_new_note(body, seed) for seed, body in enumerate(repeated)]
        time_calls(f"ptsm+cnm, one new {NOTE_WORDS}-word note", web, fresh)
        under_load(web, pid, cases, options.clients, options.seconds)

    (tables, as_of), one = stays[0], work / "one"
    one.mkdir()
    for name in ("stays", "measurements"):
        tables[name].to_csv(one / f"{name}.csv", index=False)
    for run in runs.values():
        time_predict("1 stay without notes", run, one, "--as-of", as_of)
    many = vitalnotes.simulate(work / "many", stays=options.stays, format="tables", seed=1)
    for model in ("ptsm", "ensemble"):
        time_predict(f"{options.stays:,} stays from CSV", runs[model], many)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--train-stays", type=int, default=300)
    parser.add_argument("--calls", type=int, default=100)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--stays", type=int, default=20_000)
    console.quiet = True
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
