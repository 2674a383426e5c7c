"""What a reader must know before believing one stay's explanation."""

import numpy as np

from vitalnotes.charts import Rows
from vitalnotes.explaining.explanation import Explanation
from vitalnotes.progress import say
from vitalnotes.records.schema import Records
from vitalnotes.scoring.cautions import data_cautions
from vitalnotes.scoring.roster import familiar_stays
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.tasks.samples import Samples


def stay_cautions(
    saved: SavedModel, records: Records, samples: Samples, explanation: Explanation
) -> list[str]:
    """They are printed too, and quote none of the patient's values."""
    cautions, hour = [], explanation.hour
    if not explanation.calibrated[-1]:
        cautions.append(
            f"The model was not trained or calibrated for hour {hour}, so its risk then is only "
            "a rough guide."
        )
    if saved.settings.protocol == "paper":
        cautions.append(
            "The model follows the paper protocol: it may read facts before they were available."
        )
    if familiar_stays(saved.roster, samples.stays).trained_on[0]:
        cautions.append(
            "The model was trained or calibrated on this stay, so it may do better here than on a "
            "new patient."
        )
    now = Rows(np.zeros(1, np.int32), np.array([hour], np.int32))
    cautions += data_cautions(saved.usual, explanation.charts, now)
    for caution in cautions:
        say(f"Caution: {caution}")
    return [*cautions, *records.doubts]
