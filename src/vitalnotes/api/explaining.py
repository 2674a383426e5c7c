"""Explaining one stay."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vitalnotes.api.options import DEFAULT_CACHE, Data, Place
from vitalnotes.errors import InputError, unknown_value

if TYPE_CHECKING:
    from vitalnotes.records.schema import Records
    from vitalnotes.settings import Settings
    from vitalnotes.tasks.samples import Samples


def explain(
    run: Place,
    data: Data,
    *,
    stay: str | int,
    out: Place | None = None,
    hour: int | None = None,
    target: str | None = None,
    full: bool = False,
    as_of: str | datetime | None = None,
    encoder: str | None = None,
    device: str | None = None,
    cache: Place = DEFAULT_CACHE,
) -> dict[str, Any]:
    """Measure what one stay's prediction rests on, and return it as the `.json` file holds it.

    `hour` defaults to the last that is scored, and `target` to the likeliest. `full` measures
    every note and word of a long stay, however long that takes.
    """
    from vitalnotes.api.outputs import check_output, write_json
    from vitalnotes.api.preparing import open_records
    from vitalnotes.charting.reading import read_charts
    from vitalnotes.explaining.cautions import stay_cautions
    from vitalnotes.explaining.stay import explain_stay
    from vitalnotes.scoring.saved_model import load_model
    from vitalnotes.storage.cache import Cache
    from vitalnotes.tasks import find_task

    check_output(out, data, ".html", ".json")
    saved = load_model(Path(run), Cache(Path(cache)), encoder=encoder, device=device)
    targets = find_task(saved.settings.task).target_ids
    if target is not None and str(target) not in targets:
        raise unknown_value("--target", target, targets)
    records = open_records(data, cache, as_of)
    samples = _samples_of(str(stay), records, saved.settings)
    last = int(samples.rows.hour[-1])
    hour = last if hour is None else hour
    if not 1 <= hour <= last:
        raise InputError("--hour", f"this stay is scored up to hour {last}", f"Give 1 to {last}")

    moment = samples.rows.take(samples.rows.hour == last)
    until_then = replace(samples, rows=moment._replace(hour=0 * moment.hour + hour))
    charts = read_charts(records, until_then, saved.settings)
    number = None if target is None else targets.index(str(target))
    explanation = explain_stay(saved, charts, samples.rows.hour, hour, number, full=full)
    result = explanation.as_json()
    result["cautions"] = stay_cautions(saved, records, samples, explanation)
    if out and Path(out).suffix.lower() == ".json":
        write_json(result, out)
    elif out:
        from vitalnotes.explaining.attention import encoder_attention
        from vitalnotes.report.stay import write_stay_page

        attention = encoder_attention(saved, explanation, full=full)
        write_stay_page(
            Path(out), explanation, attention, saved, samples, records.title, result["cautions"]
        )
    return result


def _samples_of(stay: str, records: Records, settings: Settings) -> Samples:
    """The task's samples of one stay, with their labels where those are known."""
    import numpy as np

    from vitalnotes.auditing.rewriting import of_stays
    from vitalnotes.tasks import find_task
    from vitalnotes.tasks.cohort import draw_samples

    numbers = np.flatnonzero(records.stays["stay_id"].to_numpy() == stay)
    if not len(numbers):
        raise InputError("--stay", f"{records.origin} has no such stay", "Give one of its stay ids")
    task = find_task(settings.task)
    samples = draw_samples(task, records, settings, labelled=False)
    samples = samples.of_stays(samples.stays["stay"].to_numpy() == numbers[0], "Explained")
    if not len(samples.stays):
        steps = draw_samples(task, of_stays(records, numbers), settings, labelled=False).steps
        rule = next((f": it fails '{step.rule}'" for step in steps if not step.stays), "")
        cause = f"the {task.name} task does not score this stay{rule}"
        raise InputError("--stay", cause, "Give a stay that `vitalnotes predict` scores")
    return samples
