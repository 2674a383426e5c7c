"""Keeps a small store and models of today's format, which every later release must open.

    python -m tests.formats.keep NAME

Run it once for each new format. An archive that a release has held is never made again.
"""

import contextlib
import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

import vitalnotes
from tests.hospitals import note, own, reading, stay
from tests.tiny_encoder import write_tiny_encoder
from vitalnotes.scoring.saved_model import _Manifest
from vitalnotes.storage.manifests import write_manifest

NETWORK = {"network": {"width": 8, "layers": 1, "epochs": 5, "learning_rate": 0.01}}
MODELS = {
    "ensemble": {},
    "boosted": {},
    "ptsm+cnm": NETWORK | {"encoder": "encoder"},
    "crossmodal": NETWORK | {"encoder": "encoder"},
    "lstm": NETWORK,
    "ptsm+word2vec": NETWORK,
}


def write_hospital():
    draw, stays, readings, notes, labels = random.Random(0), [], [], [], []
    for number in map(str, range(80)):
        ill = draw.random() < 0.4
        stays.append(stay(number, age=draw.randint(20, 90)))
        labels.append({"stay_id": number, "label": int(ill)})
        for hour in (1, 3, 5):
            rate, rhythm = round(draw.gauss(80 + 12 * ill, 10)), draw.choice(["AF", "Sinus"])
            readings.append(reading(hour, rate, entered=hour + 0.5, stay_id=number))
            readings.append(reading(hour, rhythm, "rhythm", stay_id=number))
        text = "Fever and rigors." if draw.random() < 0.2 + 0.6 * ill else "No fever. Skin warm."
        notes.append(note(2, text, stay_id=number))
    return own(stays, readings, notes=notes, labels=labels)


def main(archive):
    write_tiny_encoder("encoder")
    vitalnotes.ingest(write_hospital(), out="kept/store")
    expected = {}
    for model, options in MODELS.items():
        vitalnotes.train("kept/store", out=model, task="custom", hours=6, model=model, **options)
        expected[model] = vitalnotes.predict(model, "kept/store")["probability"].to_pylist()
        path = Path(shutil.copytree(f"{model}/model", f"kept/{model}"), "model.json")
        manifest = _Manifest.model_validate_json(path.read_bytes())
        if manifest.encoder_folder:
            write_manifest(path, manifest.model_copy(update={"encoder_folder": "encoder"}))
    Path("kept/expected.json").write_text(json.dumps(expected))
    shutil.make_archive(archive, "zip", "kept")


if __name__ == "__main__":
    target = str(Path(__file__).resolve().with_name(sys.argv[1]))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main(target)
