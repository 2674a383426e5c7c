"""Where a training keeps its checkpoints until its run is written."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vitalnotes.records.schema import Records
from vitalnotes.settings import Settings
from vitalnotes.storage.cache import Cache, cache_key, file_states
from vitalnotes.tasks.splits import is_split_file


@contextmanager
def checkpoint_folder(records: Records, settings: Settings, cache: Cache) -> Iterator[Path | None]:
    """The same folder for the same files and settings. Data frames leave nothing on disk."""
    if records.folder is None:
        yield None
        return
    inputs = [Path(file) for file in (*records.measurements.files, *records.notes.files)]
    if settings.split and is_split_file(settings.split) and Path(settings.split).is_file():
        inputs.append(Path(settings.split))
    folder = cache.folder("checkpoints") / cache_key(settings.model_dump(), file_states(inputs))
    yield folder
    shutil.rmtree(folder, ignore_errors=True)
