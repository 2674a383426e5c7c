"""What a finished run leaves in the cache."""

from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel

from vitalnotes.evaluation import Scored
from vitalnotes.evaluation.metrics import over_targets, resampled

KIND = "runs"
METRICS = (
    *("auroc", "average_precision", "auprc", "f1", "precision", "recall", "brier"),
    *("utility", "macro_auroc", "micro_auroc"),
)

_SCORECARD, _SCORES = "scorecard.json", "scores.npz"


class Scorecard(BaseModel, frozen=True):
    """Metrics by name, and None where one is undefined. `encoder` is the encoder's hash."""

    test: dict[str, float | None]
    validation: dict[str, float | None]
    method: dict[str, str]
    encoder: str | None
    rarer_class: int  # test patients, in the target that has fewest
    seconds: float


def point_metrics(scored: Scored) -> dict[str, float | None]:
    """The values of `metrics.json`, without their intervals."""
    means = over_targets(resampled(scored, seed=0, resamples=0))
    values = {name: float(means[name][0]) for name in METRICS if name in means}
    return {name: None if np.isnan(value) else value for name, value in values.items()}


def write_scorecard(folder: Path, scorecard: Scorecard, test: Scored) -> None:
    np.savez(folder / _SCORES, probabilities=test.probabilities, alerts=test.alerts)
    (folder / _SCORECARD).write_text(scorecard.model_dump_json(), encoding="utf-8")


def read_scorecard(folder: Path, encoder: str | None) -> Scorecard | None:
    """None if it is absent or damaged, or if the encoder of that name has changed since."""
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
        read_scores(folder)
        scorecard = Scorecard.model_validate_json((folder / _SCORECARD).read_bytes())
        if encoder in (None, scorecard.encoder):
            return scorecard
    return None


def read_scores(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """The test rows' probabilities and alerts, each `[rows, targets]`."""
    with (folder / _SCORES).open("rb") as file, np.load(file) as scores:
        return scores["probabilities"], scores["alerts"]
