"""Getting data, and looking at what a task makes of it."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from vitalnotes.api.options import DEFAULT_CACHE, CohortOptions, Data, Frame, Place
from vitalnotes.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from vitalnotes.records.summary import Summary


def simulate(folder: Place, *, stays: int, format: str = "mimic3", seed: int = 0) -> Path:
    """Write a simulated hospital's raw files: `mimic3`, `mimic4`, `eicu` or `tables`."""
    from vitalnotes.simulator import write_hospital

    write_hospital(Path(folder), stays=stays, format=format, seed=seed)
    return Path(folder)


def download(name: str, folder: Place, *, mirror: str | None = None) -> Path:
    """Get an open data set from PhysioNet, or from a `mirror` of its `files` folder."""
    from vitalnotes.sources.open_sets import PHYSIONET, download

    return download(name, Path(folder), mirror=mirror or PHYSIONET)


def ingest(data: Data, *, out: Place, overwrite: bool = False) -> Summary:
    """Turn a folder of raw files, or frames, into a store, and account for every row."""
    from vitalnotes.records.store import MANIFEST, store_manifest
    from vitalnotes.sources import is_store, recognise, store_writer
    from vitalnotes.sources.frames import frames_writer
    from vitalnotes.storage.atomic import atomic_folder

    if isinstance(data, Mapping):
        write = frames_writer(data)
    elif is_store(Path(data)):
        mend = "Give it to other commands as it is, or name the folder of raw files"
        raise InputError(data, "this is already a store", mend)
    else:
        write = store_writer(Path(data), recognise(Path(data))[0])
    with atomic_folder(Path(out), marker=MANIFEST, overwrite=overwrite) as folder:
        write(folder)
    return store_manifest(Path(out)).summary


def cohort(
    data: Data,
    *,
    out: Place | None = None,
    as_of: str | datetime | None = None,
    config: Place | None = None,
    cache: Place = DEFAULT_CACHE,
    **options: Unpack[CohortOptions],
) -> Frame:
    """A task's labelled samples: `patient_id, stay_id, hour, target, label`."""
    from vitalnotes.api.checking import checked_settings

    settings = checked_settings(options, config)

    from vitalnotes.api.outputs import check_output
    from vitalnotes.api.preparing import like_data, prepare
    from vitalnotes.records.export import TABLE_SUFFIXES, write_table

    check_output(out, data, *TABLE_SUFFIXES)
    table = prepare(data, settings, cache, as_of, labelled=True).samples.table()
    if out:
        write_table(table, Path(out))
    return like_data(table, data)


def features(
    data: Data,
    *,
    out: Place | None = None,
    as_of: str | datetime | None = None,
    config: Place | None = None,
    cache: Place = DEFAULT_CACHE,
    **options: Unpack[CohortOptions],
) -> Frame:
    """The observed hourly values of every stay that a task scores, labelled or not."""
    from vitalnotes.api.checking import checked_settings

    settings = checked_settings(options, config)

    from vitalnotes.api.outputs import check_output
    from vitalnotes.api.preparing import like_data, prepare
    from vitalnotes.charting.reading import read_charts
    from vitalnotes.charting.table import features_table
    from vitalnotes.records.export import TABLE_SUFFIXES, write_table

    check_output(out, data, *TABLE_SUFFIXES)
    table = features_table(read_charts(*prepare(data, settings, cache, as_of, labelled=False)))
    if out:
        write_table(table, Path(out))
    return like_data(table, data)


def embed(
    data: Data,
    *,
    out: Place | None = None,
    encoder: str | None = None,
    device: str | None = None,
    config: Place | None = None,
    cache: Place = DEFAULT_CACHE,
) -> np.ndarray | None:
    """Encode the notes into the cache, so that `train` finds them there.

    With `out`, or for a folder that holds only notes, give a vector for every row instead.
    """
    from vitalnotes.api.checking import checked_settings
    from vitalnotes.api.embedding import embed_notes
    from vitalnotes.api.outputs import check_output
    from vitalnotes.settings import read_config
    from vitalnotes.storage.cache import Cache

    task = (read_config(Path(config)) if config else {}).get("task")
    options = {"encoder": encoder, "device": device, "task": None if task else "sepsis"}
    settings = checked_settings(options, config)
    check_output(out, data, ".npy")
    return embed_notes(data, Path(out) if out else None, settings, Cache(Path(cache)))
