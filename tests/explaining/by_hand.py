"""A model whose log-odds are a function that a test writes, and the chart of one stay for it."""

from dataclasses import dataclass

import numpy as np

from vitalnotes.charts import Cells, Charts, Notes, Series
from vitalnotes.explaining.stay import explain_stay
from vitalnotes.scoring.calibration import Calibration
from vitalnotes.scoring.densities import Classes, Density
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.settings import Settings


@dataclass
class Rule:
    """`log_odds` takes the lower-cased text so far, and the latest value of each series."""

    log_odds: object
    variables: frozenset

    def logits(self, charts, rows):
        found = []
        for stay, hour in zip(*rows, strict=True):
            notes, cells = charts.notes, charts.cells
            text = " ".join(notes.text[(notes.stay == stay) & (notes.hour <= hour)]).lower()
            own = cells.take((cells.stay == stay) & (cells.hour <= hour))
            values = {str(charts.series[s]): v for s, v in zip(own.series, own.value, strict=True)}
            found.append([self.log_odds(text, values)])
        return np.array(found, float)


def chart(notes=(), values=()):
    """A note an hour from hour 1, and values as `(hour, name or name=level, value)`."""
    series = sorted({name for _, name, _ in values})
    hours = np.array([hour for hour, _, _ in values], np.int32)
    cells = Cells(
        0 * hours,
        hours,
        np.array([series.index(name) for _, name, _ in values], np.int32),
        np.array([value for _, _, value in values], np.float32),
        3600 * hours,
    )
    count = np.arange(1, len(notes) + 1, dtype=np.int32)
    texts = Notes(0 * count, count, np.full(len(notes), "Nursing", object), np.array(notes, object))
    return Charts(("1",), tuple(Series(*name.split("=")) for name in series), cells, texts)


def saved_rule(log_odds, charts, usual=None, slope=1.0):
    """`usual` gives the typical value of a variable, or its `Density`."""
    usual = {
        name: one if isinstance(one, Density) else Density(charted=1, typical=one)
        for name, one in (usual or {}).items()
    }
    return SavedModel(
        Settings(task="sepsis", model="boosted"),
        Rule(log_odds, frozenset({"notes", *(series.variable for series in charts.series)})),
        Calibration(slopes=(slope,), intercepts=(0.0,), thresholds=(0.5,)),
        densities=[{name: Classes(one, one) for name, one in usual.items()}],
    )


def explained(log_odds, notes=(), values=(), hour=6, full=False, **more):
    charts = chart(notes, values)
    saved = saved_rule(log_odds, charts, **more)
    return explain_stay(saved, charts, np.array([hour]), hour, full=full)
