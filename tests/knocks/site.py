"""A tiny hospital with secrets in it, a run of the default model, and the commands that write."""

from pathlib import Path

import numpy as np

import vitalnotes
from tests.hospitals import note, own, reading, stay, write_tables
from tests.tiny_encoder import write_tiny_encoder

NAME, SHARED_NAME, VALUE, ID = "Zebedee", "Quillfeather", "173.917", "mrn90"
PATIENTS = 80

WRITERS = {
    "simulate": ("out", "simulate out --stays 3 --format tables"),
    "ingest": ("out", "ingest {site}/data --out out --overwrite"),
    "cohort": ("out.csv", "cohort {site}/data --task custom --out out.csv"),
    "features": ("out.parquet", "features {site}/store --task custom --out out.parquet"),
    "embed": ("out.npy", "embed {site}/data --encoder {site}/encoder --out out.npy"),
    "train": ("out", "train {site}/store --task custom --model clock --out out --overwrite"),
    "predict": ("out.csv", "predict {site}/run {site}/store --out out.csv"),
    "evaluate": ("out", "evaluate {site}/run {site}/store --out out --overwrite"),
    "compare": ("out.json", "compare {site}/run {site}/run --out out.json"),
    "audit": ("out.json", "audit {site}/run {site}/store --out out.json"),
    "explain": ("out.html", f"explain {{site}}/run {{site}}/store --stay {ID}1 --out out.html"),
    "study": ("out", "study {site}/grid.toml {site}/store --workers 1 --out out --overwrite"),
    "demo": (
        "out",
        "demo --stays 60 --encoder {site}/encoder --cache {site}/cache --out out --overwrite",
    ),
}


def tables():
    """Odd patients are cases. Four training patients, in two stays each, share `SHARED_NAME`.

    So do all whom the model is not fitted to, and `temperature` is the same for everyone.
    """
    random, stays, values, notes = np.random.default_rng(0), [], [], []
    for number in range(PATIENTS + 4):
        patient, name = number % PATIENTS, f"{ID}{number}"
        stays.append(stay(name, 30, patient_id=f"{ID}p{patient}", age=60))
        pulse = round(random.normal(80 + 12 * (patient % 2), 10), 1)
        values += [reading(1, pulse, stay_id=name), reading(2, 36.6, "temperature", stay_id=name)]
        said = "Purulent wound." if random.random() < 0.3 + 0.3 * (patient % 2) else "Lungs clear."
        notes.append(note(3, f"{said} Skin warm. {NAME}{'x' * patient} visited.", stay_id=name))
        if patient < 4 or patient >= 60:
            notes.append(note(4, f"Skin warm for {SHARED_NAME} {SHARED_NAME}.", stay_id=name))
            values.append(reading(4, SHARED_NAME, "rhythm", stay_id=name))
        else:
            values.append(reading(4, "sinus", "rhythm", stay_id=name))
    values.append(reading(5, VALUE, stay_id=f"{ID}1"))
    labels = [{"stay_id": row["stay_id"], "label": n % 2} for n, row in enumerate(stays)]
    return {"stays": stays, "measurements": values, "notes": notes, "labels": labels}


def make_site(root):
    names = ["train"] * 45 + ["validation"] * 15 + ["test"] * 20
    write_tables(root, split=[{"patient_id": f"{ID}p{n}", "split": s} for n, s in enumerate(names)])
    write_tiny_encoder(root / "encoder")
    (root / "grid.toml").write_text('task = "custom"\nseeds = 1\n[grid]\nmodel = ["clock"]\n')
    vitalnotes.ingest(own(folder=root / "data", **tables()), out=root / "store")
    options = {"task": "custom", "effort": "quick", "split": root / "split.csv"}
    vitalnotes.train(root / "store", out=root / "run", cache=root / "cache", **options)
    return root


def content(path):
    """A file's bytes, those of a folder's files by name, or None."""
    path = Path(path)
    if path.is_dir():
        return {str(p.relative_to(path)): p.read_bytes() for p in path.rglob("*") if p.is_file()}
    return path.read_bytes() if path.exists() else None


def leftovers(folder="."):
    """The files in scratch folders that hold anything."""
    files = (path for scratch in Path(folder).rglob(".partial-*") for path in scratch.rglob("*"))
    return [path for path in files if path.is_file() and path.stat().st_size]
