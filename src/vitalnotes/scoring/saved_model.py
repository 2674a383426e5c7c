"""A calibrated model, and the folder that holds it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import BaseModel, TypeAdapter

from vitalnotes.charts import Charts, Rows
from vitalnotes.errors import InputError
from vitalnotes.models import find_model
from vitalnotes.models.model import Context, Model
from vitalnotes.scoring.calibration import Calibration
from vitalnotes.scoring.cautions import Usual
from vitalnotes.scoring.densities import Densities
from vitalnotes.scoring.roster import Roster
from vitalnotes.settings import Settings, make_settings
from vitalnotes.storage.cache import Cache
from vitalnotes.storage.manifests import file_checksum, read_manifest, write_manifest
from vitalnotes.tasks import find_task
from vitalnotes.version import __version__

FOLDER = "model"
MANIFEST = "model.json"
RUN_MARKER = f"{FOLDER}/{MANIFEST}"
FORMAT = 1

_ROSTER, _DENSITIES = "roster.json", "densities.json"
_MEND = "Name a folder that `vitalnotes train` wrote, or copy the run again"


class _Manifest(BaseModel):
    format: int
    version: str
    settings: Settings
    calibration: Calibration
    usual: dict[str, Usual]
    encoder_folder: str | None
    checksums: dict[str, str]


@dataclass(frozen=True)
class SavedModel:
    """All that scoring needs. `settings` names its model and its hours."""

    settings: Settings
    model: Model
    calibration: Calibration
    usual: dict[str, Usual] = field(default_factory=dict)
    roster: Roster = field(default_factory=Roster)
    densities: Densities = field(default_factory=list)

    def probabilities(self, charts: Charts, rows: Rows) -> np.ndarray:
        """`[rows, targets]`, calibrated."""
        return self.calibration.probabilities(self.model.logits(charts, rows))

    def save(self, run: Path) -> None:
        folder = run / FOLDER
        folder.mkdir()
        self.model.save(folder)
        (folder / _ROSTER).write_text(self.roster.model_dump_json(), encoding="utf-8")
        (folder / _DENSITIES).write_bytes(TypeAdapter(Densities).dump_json(self.densities))
        manifest = _Manifest(
            format=FORMAT,
            version=__version__,
            settings=self.settings,
            calibration=self.calibration,
            usual=self.usual,
            encoder_folder=encoder_folder(self.settings),
            checksums={path.name: file_checksum(path) for path in sorted(folder.iterdir())},
        )
        write_manifest(folder / MANIFEST, manifest)


def load_model(
    run: Path, cache: Cache | None, *, encoder: str | None = None, device: str | None = None
) -> SavedModel:
    """Open a run, or its model folder. `encoder` says where the same encoder lies now."""
    folder = run if (run / MANIFEST).exists() else run / FOLDER
    manifest = read_manifest(folder / MANIFEST, _Manifest, FORMAT, _MEND)
    for name, checksum in manifest.checksums.items():
        if not (folder / name).is_file() or file_checksum(folder / name) != checksum:
            raise InputError(folder / name, "this file is missing or damaged", _MEND)
    trained = manifest.settings
    here = {"encoder": encoder or _find_encoder(manifest, folder), "device": device or "auto"}
    settings = make_settings(trained.model_dump() | here)
    model = find_model(str(settings.model)).load(folder, model_context(settings, cache))
    roster = Roster.model_validate_json((folder / _ROSTER).read_bytes())
    densities = TypeAdapter(Densities).validate_json((folder / _DENSITIES).read_bytes())
    return SavedModel(settings, model, manifest.calibration, manifest.usual, roster, densities)


def encoder_folder(settings: Settings) -> str | None:
    """The whole path of an encoder that is a folder, and not a Hugging Face name."""
    folder = Path(settings.encoder).expanduser()
    return str(folder.resolve()) if folder.is_dir() else None


def _find_encoder(manifest: _Manifest, model: Path) -> str:
    """A folder may have moved with the run. One that is gone is never asked of Hugging Face."""
    if manifest.encoder_folder is None:
        return manifest.settings.encoder
    typed = Path(manifest.settings.encoder).expanduser()
    moved = [start / typed for start in (*model.resolve().parents, Path.cwd())]
    places = [Path(manifest.encoder_folder), *moved]
    return str(next((place for place in places if (place / "config.json").is_file()), places[0]))


def model_context(settings: Settings, cache: Cache | None) -> Context:
    return Context(settings, find_task(settings.task).withheld, cache)
