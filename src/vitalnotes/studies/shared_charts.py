"""A cohort's samples and charts in the cache, where the workers of a study map them."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vitalnotes.charts import Cells, Charts, Notes, Rows, Series
from vitalnotes.storage.cache import Cache, cache_key
from vitalnotes.storage.manifests import file_checksum
from vitalnotes.storage.scratch import NEW, scratch_in
from vitalnotes.tasks.samples import Samples, Step

KIND = "cohorts"


def share_charts(samples: Samples, charts: Charts, cache: Cache) -> str:
    """Store them under a hash of their content, which then stands for the data in a run's key."""
    with scratch_in(cache.folder(KIND)) as scratch:
        written = scratch / NEW
        _write(written, samples, charts)
        key = _digest(written)

        def move(folder: Path) -> None:
            for path in list(written.iterdir()):
                path.rename(folder / path.name)

        cache.entry(KIND, key, move, is_whole=lambda folder: _digest(folder) == key)
    return key


def open_samples(folder: Path) -> Samples:
    names = json.loads((folder / "names.json").read_bytes())
    return Samples(
        pq.read_table(folder / "stays.parquet"),
        Rows(*(_mapped(folder, f"rows.{name}") for name in Rows._fields)),
        tuple(names["targets"]),
        _mapped(folder, "labels"),
        _mapped(folder, "conditions"),
        tuple(Step(*step) for step in names["steps"]),
    )


def open_charts(folder: Path, note_types: tuple[str, ...] | None) -> Charts:
    """The charts as `read_charts` gives them for these categories of notes."""
    names = json.loads((folder / "names.json").read_bytes())
    return Charts(
        tuple(names["stay_ids"]),
        tuple(Series(*one) for one in names["series"]),
        Cells(*(_mapped(folder, f"cells.{name}") for name in Cells._fields)),
        open_notes(folder, note_types),
    )


def open_notes(folder: Path, note_types: tuple[str, ...] | None) -> Notes:
    notes = pq.read_table(folder / "notes.parquet")
    if note_types is not None:
        notes = notes.filter(pc.is_in(notes["category"], pa.array(note_types, pa.string())))
    return Notes(*(notes[name].to_numpy().copy() for name in Notes._fields))


def count_notes(folder: Path) -> int:
    return pq.read_metadata(folder / "notes.parquet").num_rows


def _write(folder: Path, samples: Samples, charts: Charts) -> None:
    arrays = {f"rows.{name}": array for name, array in samples.rows._asdict().items()}
    arrays |= {f"cells.{name}": array for name, array in charts.cells._asdict().items()}
    arrays |= {"labels": samples.labels, "conditions": samples.conditions}
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)
    kinds = pa.int32(), pa.int32(), pa.string(), pa.large_string()
    notes = pa.table(list(map(pa.array, charts.notes, kinds)), Notes._fields)
    pq.write_table(notes, folder / "notes.parquet")
    pq.write_table(samples.stays.combine_chunks(), folder / "stays.parquet")
    names = {"stay_ids": charts.stay_ids, "series": charts.series}
    spelled = json.dumps(names | {"targets": samples.targets, "steps": samples.steps})
    (folder / "names.json").write_text(spelled, encoding="utf-8")


def _mapped(folder: Path, name: str) -> np.ndarray:
    """Copied on writing, so that workers share the pages and none can change the file."""
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c"))


def _digest(folder: Path) -> str:
    return cache_key({path.name: file_checksum(path) for path in folder.iterdir()})
