"""Which texts `embed` encodes, and how."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from vitalnotes.api.options import Data
from vitalnotes.api.preparing import all_records
from vitalnotes.errors import InputError
from vitalnotes.models.network_settings import chunking
from vitalnotes.progress import say
from vitalnotes.records.availability import may_be_read
from vitalnotes.settings import Settings
from vitalnotes.sources import is_store, load_records, recognise
from vitalnotes.sources.frames import own_frames
from vitalnotes.sources.own_tables import note_texts, own_files, own_note_texts
from vitalnotes.storage.atomic import atomic_file
from vitalnotes.storage.cache import Cache
from vitalnotes.tasks import find_task
from vitalnotes.text.encoder import load_encoder
from vitalnotes.text.vectors import chunk_vectors, note_vectors


def embed_notes(
    data: Data, out: Path | None, settings: Settings, cache: Cache
) -> np.ndarray | None:
    encoder = partial(load_encoder, settings.encoder, device=settings.device, cache=cache)
    if out is None and not _only_notes(data):
        notes = all_records(data, cache).notes.to_table()
        texts = notes["text"].filter(may_be_read(notes, settings)).to_pylist()
        if texts:
            chunk_vectors(
                encoder(),
                texts,
                withheld=find_task(settings.task).withheld,
                chunk_tokens=settings.network.chunk_tokens,
                cleaned=chunking(settings) != "written",
            )
        say(f"{len(texts):,} notes are encoded in {cache.root}.")
        return None

    texts = _rows_in_order(data, cache)
    if not texts:
        where = "notes" if isinstance(data, Mapping) else data
        raise InputError(where, "it has no notes", "Add a notes table with a text column")
    vectors = note_vectors(encoder(), texts)
    if out:
        with atomic_file(out) as partial_file, partial_file.open("wb") as file:
            np.save(file, vectors)
    say(f"{len(texts):,} notes are encoded in {out or cache.root}.")
    return vectors


def _only_notes(data: Data) -> bool:
    tables = (
        own_frames(data, needed="notes") if isinstance(data, Mapping) else own_files(Path(data))
    )
    return "notes" in tables and not tables.keys() >= {"stays", "measurements"}


def _rows_in_order(data: Data, cache: Cache) -> list[str]:
    """The raw table's rows where a source has one, and otherwise those of the store."""
    if isinstance(data, Mapping):
        return note_texts(own_frames(data, needed="notes")["notes"])
    data = Path(data)
    if not is_store(data) and (texts := own_note_texts(data)) is not None:
        return texts
    if not is_store(data) and (raw_texts := recognise(data)[0].note_texts):
        return raw_texts(data)
    return load_records(data, cache).notes.to_table(["text"])["text"].to_pylist()
