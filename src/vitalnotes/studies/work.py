"""One run of a study, in any process that can see the cache."""

import hashlib
import shutil
import socket
import time
import traceback
from functools import cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np

from vitalnotes.errors import InputError
from vitalnotes.evaluation import Scored
from vitalnotes.models import find_model
from vitalnotes.settings import Settings
from vitalnotes.storage.cache import Cache, cache_key
from vitalnotes.studies import scorecards, shared_charts
from vitalnotes.studies.turns import gpus_for, one_thread, take_turn
from vitalnotes.tasks.splits import SPLITS
from vitalnotes.training.fitting import Division, divide, fit_on_charts

# The code between charts and metrics.
_DECIDING = (
    *("grids.py", "charts.py", "training/fitting.py", "tasks/sepsis*.py"),
    *(f"{part}/**/*.py" for part in ("clinical", "text", "networks", "models", "scoring")),
    *("evaluation/metrics.py", "evaluation/weighted.py", "evaluation/labelled.py"),
)

# Seeds and thread limits belong to a whole process, so a worker's threads take turns.
_ONE_AT_A_TIME = Lock()


class Order(NamedTuple):
    """All that is sent to a worker. It holds no patient data: `split` is a byte for each stay."""

    key: str
    cache: Cache
    cohort: str
    split: bytes
    settings: Settings
    encoder: str | None
    code: str

    @property
    def folder(self) -> Path:
        return self.cache.root / scorecards.KIND / self.key

    @property
    def charts(self) -> Path:
        return self.cache.root / shared_charts.KIND / self.cohort

    def division(self) -> Division:
        split = np.array(SPLITS, object)[np.frombuffer(self.split, np.uint8)]
        return divide(shared_charts.open_samples(self.charts), split, self.settings.task)


@cache
def code_hash() -> str:
    """The same wherever the same source is installed."""
    package = Path(__file__).parents[1]
    paths = sorted(path for pattern in _DECIDING for path in package.glob(pattern))
    texts = "".join(path.read_text(encoding="utf-8") for path in paths)
    return hashlib.sha256(texts.encode()).hexdigest()[:32]


def carry_out(order: Order) -> InputError | None:
    """Leave the run's scorecard in the cache, or say why not. Nothing is raised for Dask to log."""
    where = f"the worker on {socket.gethostname()}"
    if not order.charts.is_dir():
        mend = "Name a --cache that every machine has at the same path"
        return InputError(where, f"it cannot see {order.cache.root}", mend)
    if order.code != code_hash():
        return InputError(where, "it has another vitalnotes", "Install the same one everywhere")
    try:
        with _ONE_AT_A_TIME:
            order.cache.entry(
                scorecards.KIND,
                order.key,
                lambda folder: _fit(order, folder),
                is_whole=lambda folder: (
                    scorecards.read_scorecard(folder, order.encoder) is not None
                ),
            )
    except InputError as error:
        return InputError(*map(str, error.args))
    except Exception as error:
        # Its message could quote patient data, so it stays in the cache.
        log = order.cache.folder("failures") / f"{order.key}.txt"
        log.write_text(traceback.format_exc(), encoding="utf-8")
        return InputError(type(error).__name__, "the run stopped", f"Read the traceback in {log}")
    return None


def _fit(order: Order, folder: Path) -> None:
    division = order.division()
    charts = shared_charts.open_charts(order.charts, order.settings.note_types)
    checkpoints = order.cache.folder("checkpoints") / cache_key(order.key, order.encoder)
    find_model(str(order.settings.model))  # its libraries must be loaded to be given one thread
    with one_thread(), take_turn(gpus_for(order.settings.device), order.cache) as device:
        started = time.monotonic()
        settings = order.settings.model_copy(update={"device": device or order.settings.device})
        fitted = fit_on_charts(charts, division, settings, order.cache, checkpoints)
        judged, risks = division.examples["validation"], fitted.validation_probabilities
        alerts, targets = fitted.saved.calibration.alerts(risks), division.samples.targets
        validation = Scored(judged.patients, targets, judged.labels, risks, alerts, judged.gains)
        scorecard = scorecards.Scorecard(
            test=scorecards.point_metrics(fitted.test),
            validation=scorecards.point_metrics(validation),
            method=fitted.saved.model.method,
            encoder=order.encoder,
            rarer_class=min(fitted.test.patients_in_rarer_class()),
            seconds=time.monotonic() - started,
        )
    scorecards.write_scorecard(folder, scorecard, fitted.test)
    shutil.rmtree(checkpoints, ignore_errors=True)
