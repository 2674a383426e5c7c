"""What a run's model is set against: the clock alone, and itself without notes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from vitalnotes.evaluation import Scored
from vitalnotes.models.model import Separable
from vitalnotes.progress import say
from vitalnotes.storage.cache import Cache
from vitalnotes.training.fitting import Fitted, calibrate_and_test, fit_on_charts

_NONE = np.zeros(0, int)


def fit_baselines(
    fitted: Fitted, cache: Cache, checkpoints: Path | None = None
) -> dict[str, Scored]:
    """Their predictions for the run's test rows, each fitted and calibrated on the run's split.

    Every process of a shared training must call this, as it may train a network.
    """
    settings, model = fitted.saved.settings, fitted.saved.model
    charts = replace(fitted.charts, notes=fitted.charts.notes.take(_NONE))
    baselines = {}
    if settings.model != "clock":
        blank = replace(charts, cells=charts.cells.take(_NONE))
        clock = settings.model_copy(update={"model": "clock"})
        baselines["clock"] = fit_on_charts(blank, fitted.division, clock, cache).test
    if "notes" in model.variables and len(model.variables) > 1:
        say(f"Fitting {settings.model} again without notes, to measure what they add.")
        if isinstance(model, Separable):
            alone = calibrate_and_test(model.without_notes(), charts, fitted.division, settings)
        else:
            own = checkpoints and checkpoints / "series_alone"
            alone = fit_on_charts(charts, fitted.division, settings, cache, own)
        baselines["series_alone"] = alone.test
    return baselines
