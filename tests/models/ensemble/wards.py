"""Seeded charts with a planted signal."""

import numpy as np

from vitalnotes.charts import Cells, Charts, Notes, Rows, Series
from vitalnotes.models.ensemble import ENSEMBLE
from vitalnotes.models.model import Context, Examples
from vitalnotes.settings import make_settings

SERIES = (Series("heart_rate"), Series("sbp"))
FILLER = ["Lungs clear.", "Skin warm.", "Family care plan unchanged.", "Resting.", "Urine clear."]


def charts_of(cells=(), notes=(), stays=1):
    """Cells are (stay, hour, series, value), observed at the hour; notes are (stay, hour, text)."""
    stay, hour, number, value = np.array(cells, np.int32).reshape(-1, 4).T
    owner, written, text = np.array(notes, object).reshape(-1, 3).T
    return Charts(
        tuple(map(str, range(stays))),
        SERIES,
        Cells(stay, hour, number, value.astype(np.float32), hour * 3600),
        Notes(owner.astype(np.int32), written.astype(np.int32), text, text),
    )


def rows_of(stays, hours):
    return Rows(*np.array([(stay, hour) for stay in stays for hour in hours], np.int32).T)


def ward(stays=200, *, pulse=0, ill="", well="", hours=(8,), filler=3):
    """Ill stays have a pulse that is higher by `pulse`, and the sentence `ill` in a note."""
    random = np.random.default_rng(0)
    is_ill = random.random(stays) < 0.4
    cells, notes = [], []
    for stay, sick in enumerate(is_ill):
        for hour in range(1, 9):
            cells.append((stay, hour, 0, random.normal(80 + pulse * sick, 10)))
            cells.append((stay, hour, 1, random.normal(120, 10)))
        for hour, end in ((2, ""), (5, ill if sick else well)):
            notes.append((stay, hour, " ".join([*random.choice(FILLER, filler), end])))
    rows = rows_of(range(stays), hours)
    return charts_of(cells, notes, stays), Examples(rows, rows.stay, np.c_[is_ill[rows.stay]], None)


def context(withheld=(), **settings):
    return Context(make_settings({"task": "custom", **settings}), withheld, None)


def fit(charts, examples, **options):
    """Of every five stays, three train, one validates and the last is left for `unseen`."""
    turn = examples.rows.stay % 5
    train, validation = examples.take(turn < 3), examples.take(turn == 3)
    return ENSEMBLE.fit(charts, train, validation, context(**options))


def unseen(examples):
    return examples.take(examples.rows.stay % 5 == 4)
