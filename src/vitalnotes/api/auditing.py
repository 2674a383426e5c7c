"""Checking a run and its data for leakage."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from vitalnotes.api.options import DEFAULT_CACHE, Data, Place
from vitalnotes.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from vitalnotes.auditing import Verdict
    from vitalnotes.settings import Settings
    from vitalnotes.tasks.samples import Samples


def audit(
    run: Place,
    data: Data,
    *,
    out: Place | None = None,
    encoder: str | None = None,
    device: str | None = None,
    cache: Place = DEFAULT_CACHE,
) -> tuple[Verdict, ...]:
    """Five verdicts, each with a `result`: passed, finding or not applicable."""
    from vitalnotes.api.preparing import check_output, open_records
    from vitalnotes.auditing.full import all_checks
    from vitalnotes.scoring.saved_model import FOLDER, load_model
    from vitalnotes.storage.atomic import atomic_file
    from vitalnotes.storage.cache import Cache
    from vitalnotes.training.fitting import fit_and_test

    check_output(out, data, ".json")
    own = Path(run, "metrics.json"), *Path(run, FOLDER).glob("*"), *Path(run).glob("model.json")
    if out and Path(out).resolve() in {path.resolve() for path in own}:
        raise InputError(out, "it is one of the run's own files", "Name another file to write")
    saved = load_model(Path(run), Cache(Path(cache)), encoder=encoder, device=device)
    records = open_records(data, cache)

    def refit(samples: Samples, settings: Settings) -> tuple[Samples, np.ndarray]:
        fitted = fit_and_test(records, samples, settings, Cache(Path(cache)))
        return fitted.samples.of_stays(fitted.split == "test", "Tested"), fitted.test.probabilities

    verdicts = all_checks(Path(run), saved, records, refit)
    if out:
        with atomic_file(Path(out)) as partial:
            partial.write_text(json.dumps([*map(asdict, verdicts)], indent=1), encoding="utf-8")
    return verdicts
