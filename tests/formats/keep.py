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
from unittest.mock import patch

import vitalnotes
from tests.hospitals import at, note, own, reading, stay
from tests.tiny_encoder import write_tiny_encoder
from vitalnotes.scoring.saved_model import _Manifest
from vitalnotes.storage.manifests import write_manifest

NETWORK = {"network": {"width": 8, "layers": 1, "epochs": 5, "learning_rate": 0.01}}
MODELS = {
    "ensemble": {"effort": "quick"},
    "ensemble.conditions": {"task": "sepsis", "effort": "quick"},
    "ensemble.hourly": {"task": "sepsis-onset", "hours": None},
    "boosted": {},
    "ptsm+cnm": NETWORK | {"encoder": "encoder"},
    "crossmodal": NETWORK | {"encoder": "encoder"},
    "lstm": NETWORK,
    "ptsm+word2vec": NETWORK,
}


def write_hospital():
    draw, stays, readings, notes, labels, codes = random.Random(0), [], [], [], [], []
    for number in map(str, range(80)):
        ill = draw.random() < 0.4
        onset = at(10) if ill else None
        stays.append(stay(number, 12, age=draw.randint(20, 90), sepsis_time=onset))
        code = "99592" if ill else ("486", "5849", "4019")[int(number) % 3]
        codes.append({"stay_id": number, "code": code, "system": "icd9"})
        labels.append({"stay_id": number, "label": int(ill)})
        for hour in (1, 3, 5):
            rate, rhythm = round(draw.gauss(80 + 12 * ill, 10)), draw.choice(["AF", "Sinus"])
            readings.append(reading(hour, rate, entered=hour + 0.5, stay_id=number))
            readings.append(reading(hour, rhythm, "rhythm", stay_id=number))
        text = "Fever and rigors." if draw.random() < 0.2 + 0.6 * ill else "No fever. Skin warm."
        notes.append(note(2, text, stay_id=number))
    return own(stays, readings, notes=notes, labels=labels, codes=codes)


# So that a hospital this small gets every part of the ensemble.
@patch("vitalnotes.models.ensemble.fitting.ROWS_FOR_TRENDS", 500)
@patch("vitalnotes.models.ensemble.sizing._FEW_LABELS", 10)
def main(archive):
    write_tiny_encoder("encoder")
    vitalnotes.ingest(write_hospital(), out="kept/store")
    expected = {}
    for model, options in MODELS.items():
        asked = {"task": "custom", "hours": 6, "model": model.split(".")[0]} | options
        vitalnotes.train("kept/store", out=model, **asked)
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
