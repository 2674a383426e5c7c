"""Checking a run and its data for leakage."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from vitalnotes.api.options import DEFAULT_CACHE, Data, Place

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
    from vitalnotes.api.outputs import check_output, write_json
    from vitalnotes.api.preparing import open_records
    from vitalnotes.auditing.full import all_checks
    from vitalnotes.scoring.saved_model import load_model
    from vitalnotes.storage.cache import Cache
    from vitalnotes.training.fitting import fit_and_test

    check_output(out, data, ".json")
    saved = load_model(Path(run), Cache(Path(cache)), encoder=encoder, device=device)
    records = open_records(data, cache)

    def refit(samples: Samples, settings: Settings) -> tuple[Samples, np.ndarray]:
        fitted = fit_and_test(records, samples, settings, Cache(Path(cache)))
        return fitted.tested, fitted.test.probabilities

    verdicts = all_checks(Path(run), saved, records, refit)
    if out:
        write_json([*map(asdict, verdicts)], out)
    return verdicts
