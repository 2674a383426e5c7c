"""Trains on the open data sets through the command, and prints the test figures with their cost.

    python benchmarks/accuracy.py --eicu DIR --mimic3 DIR --physionet2019 DIR --physionet2012 DIR

Each option is a folder that `vitalnotes download` wrote, and any may be left out.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from measuring import command

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def report(title, work, arguments, out):
    """Run `train` or `evaluate`, print a line, and give the test AUROC."""
    cost = command(*arguments, "--out", work / out, "--cache", work / "cache")
    test = json.loads((work / out / "metrics.json").read_text())["test"]
    figures = [
        "{} {value:.3f} ({low:.3f} to {high:.3f})".format(name, **test[name])
        for name in ("auroc", "average_precision", "utility")
        if name in test
    ]
    print(f"{title}: {', '.join(figures)}; {cost}", flush=True)
    return test["auroc"]["value"]


def split_file(work, files, is_test):
    lines = [f"{path.stem},{'test' if is_test(path) else 'train'}" for path in files]
    (work / "split.csv").write_text("\n".join(["patient_id,split", *lines]))
    return work / "split.csv"


def eicu(work, data, mimic3):
    for model in ("ptsm+cnm", "boosted"):
        train = ["train", data, "--task", "sepsis", "--model", model, "--encoder", ENCODER]
        aurocs = [
            report(f"eICU, {model}, seed {seed}", work, [*train, "--seed", seed], f"{model}{seed}")
            for seed in range(5)
        ]
        print(f"eICU, {model}: mean AUROC {statistics.mean(aurocs):.3f}")
        if mimic3:
            evaluate = ["evaluate", work / f"{model}0", mimic3]
            report(f"eICU to MIMIC-III, {model}", work, evaluate, f"{model}-mimic3")


def physionet2019(work, data):
    split = split_file(work, data.rglob("*.psv"), lambda path: int(path.stem[1:]) % 5 == 1)
    first, second = (next(data.rglob(f"training_set{name}")) for name in "AB")
    for model in ("boosted", "clock"):
        options = ["--task", "sepsis-onset", "--model", model]
        report(f"2019, {model}", work, ["train", data, *options, "--split", split], f"{model}-2019")
        command("train", first, *options, "--out", work / model, "--cache", work / "cache")
        report(f"2019 A to B, {model}", work, ["evaluate", work / model, second], f"{model}-b")


def physionet2012(work, data):
    files = data.glob("set-[ab]/[0-9]*.txt")
    split = split_file(work, files, lambda path: path.parent.name == "set-b")
    report("2012 a to b", work, ["train", data, "--task", "mortality", "--split", split], "2012")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("eicu", "mimic3", "physionet2019", "physionet2012"):
        parser.add_argument(f"--{name}", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.eicu:
            eicu(Path(folder), options.eicu, options.mimic3)
        if options.physionet2019:
            physionet2019(Path(folder), options.physionet2019)
        if options.physionet2012:
            physionet2012(Path(folder), options.physionet2012)


if __name__ == "__main__":
    main()
