"""Records with another future. `cut` is each stay's present, in seconds from its admission.

The future is what the safe rules make available after the cut, whatever the run's own protocol.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from vitalnotes.records.availability import available_at, may_be_read
from vitalnotes.records.database import connect
from vitalnotes.records.schema import DAY, Records
from vitalnotes.settings import Settings

_DELETED = """
SELECT * EXCLUDE (cut, soon, coin) REPLACE (
    if(discharge <= cut, discharge, NULL) AS discharge,
    if(discharge <= cut, as_of, least(as_of, cut)) AS as_of,
    if(discharge <= cut, transferred, NULL) AS transferred,
    if(left_hospital <= cut, left_hospital, NULL) AS left_hospital,
    if(death <= cut, death, NULL) AS death,
    if(coalesce(death, left_hospital, discharge) <= cut, died, NULL) AS died,
    if(sepsis_onset <= cut, sepsis_onset, NULL) AS sepsis_onset)
FROM stays
"""

_SCRAMBLED = """
SELECT * EXCLUDE (cut, soon, coin) REPLACE (
    if(discharge > cut, soon, discharge) AS discharge,
    if(discharge > cut, NOT transferred, transferred) AS transferred,
    if(left_hospital > cut, soon, left_hospital) AS left_hospital,
    if(coalesce(death, left_hospital, discharge) > cut, if(coin, soon, NULL), death) AS death,
    if(coalesce(death, left_hospital, discharge) > cut, coin, died) AS died,
    if(sepsis_onset <= cut, sepsis_onset, if(coin, soon, NULL)) AS sepsis_onset)
FROM stays
"""


def of_stays(records: Records, numbers: np.ndarray) -> Records:
    """The records of some stays, in memory, and numbered afresh in the same order."""
    stay = ds.field("stay")
    wanted = (stay >= int(numbers[0])) & (stay <= int(numbers[-1])) & stay.isin(numbers)

    def renumbered(table: pa.Table) -> pa.Table:
        return _with(table, "stay", np.searchsorted(numbers, table["stay"].to_numpy()))

    return replace(
        records,
        stays=renumbered(records.stays.take(numbers)),
        measurements=ds.dataset(renumbered(records.measurements.to_table(filter=wanted))),
        notes=ds.dataset(renumbered(records.notes.to_table(filter=wanted))),
        codes=renumbered(records.codes.filter(wanted)),
    )


def future_deleted(records: Records, cut: np.ndarray, settings: Settings) -> Records:
    """As a live feed would show them. The user's labels stay, as they name the hours to score."""
    (values, later_values), (notes, later_notes) = _facts(records, cut, settings)
    return replace(
        records,
        stays=_stays(records, _DELETED, cut, np.random.default_rng(settings.seed)),
        measurements=ds.dataset(values.filter(~later_values)),
        notes=ds.dataset(notes.filter(~later_notes)),
        codes=records.codes.filter(_is_label(records)),
    )


def future_scrambled(records: Records, cut: np.ndarray, settings: Settings) -> Records:
    """Later values, notes, codes and labels change places, and stays end in other ways."""
    random = np.random.default_rng(settings.seed)

    def mixed(table: pa.Table, name: str, among: np.ndarray) -> pa.Table:
        order = np.arange(len(table))
        order[among] = random.permutation(order[among])
        return _with(table, name, table[name].take(order))

    (values, later_values), (notes, later_notes) = _facts(records, cut, settings)
    is_label = _is_label(records)
    return replace(
        records,
        stays=_stays(records, _SCRAMBLED, cut, random),
        measurements=ds.dataset(mixed(values, "value", later_values)),
        notes=ds.dataset(mixed(notes, "text", later_notes)),
        codes=mixed(mixed(records.codes, "code", is_label), "code", ~is_label),
    )


def _facts(
    records: Records, cut: np.ndarray, settings: Settings
) -> list[tuple[pa.Table, np.ndarray]]:
    """Measurements and then notes, each with a mask of the future."""
    safe = settings.model_copy(update={"protocol": "safe"})
    values, notes = records.measurements.to_table(), records.notes.to_table()
    later = [available_at(facts, safe) > cut[facts["stay"].to_numpy()] for facts in (values, notes)]
    return [(values, later[0]), (notes, later[1] | ~may_be_read(notes, safe))]


def _stays(records: Records, query: str, cut: np.ndarray, random: np.random.Generator) -> pa.Table:
    soon = np.maximum(cut, 0) + random.integers(1, 2 * DAY, len(cut))
    stays = records.stays
    for name, column in {"cut": cut, "soon": soon, "coin": random.random(len(cut)) < 0.5}.items():
        stays = stays.append_column(name, pa.array(column))
    with connect() as db:
        db.register("stays", stays)
        return db.sql(query).to_arrow_table()


def _is_label(records: Records) -> np.ndarray:
    return pc.is_in(records.codes["system"], pa.array(["label"])).to_numpy()


def _with(table: pa.Table, name: str, column: np.ndarray | pa.ChunkedArray) -> pa.Table:
    field = table.field(name)
    if isinstance(column, np.ndarray):
        column = pa.array(column, field.type)
    return table.set_column(table.column_names.index(name), field, column)
