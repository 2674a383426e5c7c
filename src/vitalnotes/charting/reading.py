"""The one way from records to charts, for a single stay or a shard, with or without files."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from vitalnotes.charting.binning import Readings, bin_readings
from vitalnotes.charting.derived import with_derived
from vitalnotes.charts import Charts, Notes, Series, concatenate
from vitalnotes.clinical.variables import VARIABLE_SETS
from vitalnotes.errors import InputError
from vitalnotes.progress import progress
from vitalnotes.records.availability import available_at, hour_of, may_be_read
from vitalnotes.records.columns import coded, flags
from vitalnotes.records.schema import HOUR, SHARD_STAYS, Records
from vitalnotes.settings import Settings
from vitalnotes.tasks import find_task
from vitalnotes.tasks.samples import Samples


def read_charts(records: Records, samples: Samples, settings: Settings) -> Charts:
    """The charts of the samples' stays, up to each one's last sample, read a shard at a time."""
    last_hours = samples.rows.last_hours(len(samples.stays))
    shards = samples.stays["stay"].to_numpy() // SHARD_STAYS
    starts = np.flatnonzero(np.diff(shards, prepend=-1))
    parts = []
    with progress("Building charts", len(shards), "stays") as advance:
        for start, end in pairwise([*starts, len(shards)]):
            stays = samples.stays[start:end]
            numbers = stays["stay"]
            wanted = (ds.field("stay") >= numbers[0]) & (ds.field("stay") <= numbers[-1])
            wanted &= ds.field("stay").isin(numbers)
            in_time = ds.field("observed") <= int(last_hours[start:end].max()) * HOUR
            try:
                measurements = records.measurements.to_table(filter=wanted & in_time)
                notes = records.notes.to_table(filter=wanted)
            except (OSError, pa.ArrowInvalid):
                mend = "Ingest the raw files again, or delete the cache"
                raise InputError(records.origin, "its stored records are damaged", mend) from None
            parts.append(to_charts(stays, measurements, notes, last_hours[start:end], settings))
            advance(len(stays))
    return concatenate(parts)


def to_charts(
    stays: pa.Table,
    measurements: pa.Table,
    notes: pa.Table,
    last_hours: np.ndarray,
    settings: Settings,
) -> Charts:
    """Chart some stays, in the order of `stay`, from their facts. `stays` is `seen_at` a time."""
    task = find_task(settings.task)
    as_benchmark = settings.protocol == "paper" and task.from_benchmark
    numbers = stays["stay"].to_numpy()
    cut = pc.min_element_wise(stays["as_of"], last_hours.astype(np.int64) * HOUR).to_numpy()

    series, readings = _readings(measurements, numbers, settings)
    used = readings.available <= cut[readings.stay]
    if as_benchmark:
        used &= readings.observed >= 0
    elif settings.variables != "benchmark":
        used &= ~flags(measurements["benchmark_only"])
    charts = Charts(
        tuple(stays["stay_id"].to_pylist()),
        series,
        bin_readings(readings, used, average=task.averages),
        _notes(notes, numbers, cut, settings, mask_last=as_benchmark),
    )
    charts = with_derived(charts, stays, last_hours)
    chosen = VARIABLE_SETS[settings.variables]
    is_chosen = np.array([chosen is None or one.variable in chosen for one in charts.series])
    cells = charts.cells
    is_wanted = is_chosen[cells.series] & (cells.hour <= last_hours[cells.stay])
    return charts if is_wanted.all() else replace(charts, cells=cells.take(is_wanted))


def _places(numbers: np.ndarray, facts: pa.Table) -> np.ndarray:
    """Each fact's stay, as a place in `numbers`."""
    place = np.zeros(numbers.max(initial=0) + 1, np.int32)
    place[numbers] = np.arange(len(numbers))
    return place[facts["stay"].to_numpy()]


def _readings(
    measurements: pa.Table, numbers: np.ndarray, settings: Settings
) -> tuple[tuple[Series, ...], Readings]:
    variable, variables = coded(measurements["variable"])
    level, levels = coded(measurements["level"])
    pairs = pc.dictionary_encode(pa.array(variable.astype(np.int64) * len(levels) + level))
    met = [
        Series(variables[pair // len(levels)], levels[pair % len(levels)])
        for pair in pairs.dictionary.to_pylist()
    ]
    number = {one: place for place, one in enumerate(sorted(set(met)))}
    return tuple(number), Readings(
        stay=_places(numbers, measurements),
        variable=variable,
        series=np.array([number[one] for one in met], np.int32)[pairs.indices.to_numpy()],
        value=measurements["value"].to_numpy(),
        observed=measurements["observed"].to_numpy(),
        available=available_at(measurements, settings),
        entered=pc.coalesce(measurements["entered"], measurements["observed"]).to_numpy(),
        revisable=flags(measurements["revisable"]),
    )


def _notes(
    notes: pa.Table, numbers: np.ndarray, cut: np.ndarray, settings: Settings, *, mask_last: bool
) -> Notes:
    table = pa.table(
        {
            "stay": _places(numbers, notes),
            "available": available_at(notes, settings),
            "category": notes["category"].cast(pa.string()),
            "text": notes["text"],
        }
    ).filter(may_be_read(notes, settings))
    # Sorting on every column makes the order the same however the raw rows lay.
    table = table.sort_by([(name, "ascending") for name in table.column_names])
    stay = table["stay"].to_numpy()
    used = table["available"].to_numpy() <= cut[stay]
    if mask_last:
        used &= np.diff(stay, append=-1) == 0
    if settings.note_types is not None:
        chosen = pa.array(settings.note_types, pa.string())
        used &= pc.is_in(table["category"], chosen).to_numpy()
    table = table.filter(used)
    return Notes(
        stay[used].astype(np.int32),
        hour_of(table["available"].to_numpy()).astype(np.int32),
        table["category"].to_numpy(),
        table["text"].to_numpy(),
    )
