"""Which texts `embed` encodes, and how."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from vitalnotes.api.options import Data
from vitalnotes.errors import InputError
from vitalnotes.progress import say
from vitalnotes.records.availability import may_be_read
from vitalnotes.settings import Settings
from vitalnotes.sources import is_store, load_records, recognise
from vitalnotes.sources.frames import own_frames
from vitalnotes.sources.own_tables import note_texts, own_note_texts
from vitalnotes.storage.atomic import atomic_file
from vitalnotes.storage.cache import Cache
from vitalnotes.tasks import find_task
from vitalnotes.text.encoder import load_encoder
from vitalnotes.text.vectors import chunk_vectors, note_vectors


def embed_notes(
    data: Data, out: Path | None, settings: Settings, cache: Cache
) -> np.ndarray | None:
    encoder = partial(load_encoder, settings.encoder, device=settings.device, cache=cache)
    texts: list[str] | None
    if isinstance(data, Mapping):
        texts, data = note_texts(own_frames(data, needed="notes")["notes"]), Path("notes")
    else:
        data = Path(data)
        texts = own_note_texts(data) if data.is_dir() and not is_store(data) else None
    if texts is None and out is None:
        notes = load_records(data, cache).notes.to_table()
        texts = notes["text"].filter(may_be_read(notes, settings)).to_pylist()
        if texts:
            withheld, tokens = find_task(settings.task).withheld, settings.network.chunk_tokens
            chunk_vectors(encoder(), texts, withheld=withheld, chunk_tokens=tokens)
        say(f"{len(texts):,} notes are encoded in {cache.root}.")
        return None

    texts = _rows_in_order(data, cache) if texts is None else texts
    if not texts:
        raise InputError(data, "it has no notes", "Add a notes table with a text column")
    vectors = note_vectors(encoder(), texts)
    if out:
        with atomic_file(out) as partial_file, partial_file.open("wb") as file:
            np.save(file, vectors)
    say(f"{len(texts):,} notes are encoded in {out or cache.root}.")
    return vectors


def _rows_in_order(data: Path, cache: Cache) -> list[str]:
    """The raw table's rows where a source has one, and otherwise those of the store."""
    if not is_store(data) and (raw_texts := recognise(data)[0].note_texts):
        return raw_texts(data)
    return load_records(data, cache).notes.to_table(["text"])["text"].to_pylist()
