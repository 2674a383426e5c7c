"""Runs every speed benchmark, one after another.

    python benchmarks/speed.py --notes data/mtsamples --mimic3 data/mimic3-demo

Each part is also a script of its own, with options for its sizes. Nothing else should be running.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

BERT = "google-bert/bert-base-cased"


def seconds_to_answer(*arguments):
    spent = []
    for _ in range(9):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "vitalnotes", *arguments], capture_output=True)
        spent.append(time.perf_counter() - started)
    return median(spent)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--notes", type=Path, help="a folder with a `notes` table of real prose")
    parser.add_argument("--mimic3", type=Path, help="the folder of the MIMIC-III demo")
    parser.add_argument("--encoder", default=BERT)
    options = parser.parse_args()
    print(f"--help: {seconds_to_answer('--help'):.2f} s")
    print(f"A mistake: {seconds_to_answer('train', '.', '--task', 'x', '--out', 'x'):.2f} s")
    parts = {
        "encoder": [options.notes, "--encoder", options.encoder],
        "records": [options.mimic3],
        "epoch": [],
        "serving": ["--encoder", options.encoder],
        "scaling": [],
    }
    for name, arguments in parts.items():
        if None in arguments:
            print(f"\n{name}: left out, as its data is not given")
            continue
        print(f"\n{name}", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        subprocess.run([sys.executable, script, *arguments], check=True)


if __name__ == "__main__":
    main()
