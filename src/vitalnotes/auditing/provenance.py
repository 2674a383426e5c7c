"""Whether some data is a run's own, so that its split can be rebuilt."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from vitalnotes.errors import InputError
from vitalnotes.evaluation.prediction_files import read_predictions
from vitalnotes.records.schema import Records
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.tasks.samples import Samples
from vitalnotes.tasks.splits import split_stays


class RunSplit(NamedTuple):
    split: np.ndarray  # of each of the samples' stays
    tested: list[str]  # the patients in the run's predictions


def rebuild_split(
    run: Path, saved: SavedModel, records: Records, samples: Samples, trained_on: np.ndarray
) -> RunSplit | str:
    """The run's split, or why it cannot be had. `trained_on` masks the stays of its roster."""
    path = run / "predictions.csv"
    if not path.is_file():
        return f"The run has no {path.name}, so its test patients are unknown."
    predictions = read_predictions(path).table
    tested = predictions["patient_id"].unique().drop_null()
    is_tested = pc.is_in(samples.stays["patient_id"], tested).to_numpy()
    own = samples.of_stays(is_tested, "Tested").table()
    wanted = predictions.select(own.column_names).cast(own.schema)
    if missing := len(wanted.join(own, own.column_names, join_type="left anti")):
        return (
            f"This is not the run's data: {missing:,} of its {len(wanted):,} test predictions have "
            "no sample here with the same ids, hour and label."
        )
    if missing := len(saved.roster.stays.split()) - trained_on.sum():
        return f"This is not the run's data: it lacks {missing:,} stays that the model learnt from."
    try:
        split = split_stays(samples, records, saved.settings)
    except InputError as error:
        return f"The run's split cannot be rebuilt: {error.args[1]}."
    if moved := np.sum(trained_on != np.isin(split, ("train", "validation"))):
        return (
            f"The run's split cannot be rebuilt: {moved:,} stays now fall elsewhere, so the data "
            "or the split file has changed."
        )
    return RunSplit(split, tested.to_pylist())
