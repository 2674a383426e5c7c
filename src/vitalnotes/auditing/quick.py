"""The checks that need no refit, on samples small enough for every training run."""

import numpy as np

from vitalnotes.auditing.future import check_future
from vitalnotes.auditing.one_variable import check_one_variable
from vitalnotes.auditing.outcome_sentences import check_outcome_sentences
from vitalnotes.auditing.splits import check_splits
from vitalnotes.auditing.verdicts import Verdict
from vitalnotes.charts import Charts
from vitalnotes.records.schema import Records
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.tasks.samples import Samples


def quick_checks(
    saved: SavedModel, records: Records, samples: Samples, split: np.ndarray, charts: Charts
) -> tuple[Verdict, ...]:
    """Four verdicts. `split` and `charts` are those of the labelled samples' stays."""
    return (
        check_future(saved, records, samples, most_stays=100, one_shard=True),
        check_splits(samples, split, charts, most_words=1_500_000),
        check_outcome_sentences(saved, samples, charts, split == "test", most_stays=600),
        check_one_variable(samples, charts, saved.settings, most_stays=1500),
    )
