"""One stay's page. The template writes its text, and its script draws what moves with the hour."""

import hashlib
from base64 import b64encode
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from vitalnotes.explaining.attention import EncoderAttention
from vitalnotes.explaining.explanation import Explanation
from vitalnotes.models.network_settings import chunking
from vitalnotes.records.schema import HOUR
from vitalnotes.report.page import write_page
from vitalnotes.report.stay_notes import heads_data, note_views
from vitalnotes.report.stay_variables import variable_views
from vitalnotes.report.titles import variable_title
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.tasks import find_task
from vitalnotes.tasks.samples import UNKNOWN, Samples

_SCRIPTS = "stay_drawing.js", "stay_figures.js", "stay.js"
_EVENTS = {"death": "Death", "sepsis_onset": "Sepsis onset"}
_LEAST_DRIVER = 0.05  # log-odds
_LONGEST_QUOTE = 80


class Driver(NamedTuple):
    """A note or a variable, as the first sentence names it."""

    contribution: float
    anchor: str
    name: str
    detail: str


def write_stay_page(
    path: Path,
    explanation: Explanation,
    attention: EncoderAttention | None,
    saved: SavedModel,
    samples: Samples,
    source: str,
    cautions: Sequence[str],
) -> None:
    """`samples` are this stay's, and `source` is the data's title."""
    settings, task = saved.settings, find_task(saved.settings.task)
    notes = note_views(explanation, attention)
    variables = variable_views(explanation, saved.densities)
    drivers = sorted(_drivers(notes, variables), key=lambda one: -one.contribution)
    [stay] = samples.stays.to_pylist()
    labels = dict(
        zip(samples.rows.hour.tolist(), samples.labels[:, explanation.target].tolist(), strict=True)
    )
    event = None
    if task.warns_of and stay[task.warns_of[0]] is not None:
        event = {"name": _EVENTS[task.warns_of[0]], "hour": stay[task.warns_of[0]] / HOUR}
    without = explanation.without_notes
    data = {
        "hours": explanation.hours.tolist(),
        "risks": explanation.probabilities.round(6).tolist(),
        "withoutNotes": None if without is None else without.round(6).tolist(),
        "calibrated": explanation.calibrated.tolist(),
        "positive": [labels.get(hour) == 1 for hour in explanation.hours.tolist()],
        "threshold": explanation.threshold,
        "event": event,
        "measuredHours": explanation.measured_hours,
        "notes": [{key: note[key] for key in ("hour", "category", "byHour")} for note in notes],
        "variables": variables,
        "attention": _cross_attention(explanation),
        **heads_data(attention),
    }
    folder = files("vitalnotes.report") / "templates"
    script = "\n".join((folder / name).read_text("utf-8") for name in _SCRIPTS)
    write_page(
        path,
        "stay.html",
        explanation=explanation,
        stay=stay,
        model=settings.model,
        source=source,
        title=task.targets.get(explanation.target_id, task.name.replace("-", " ")),
        question=task.question.format(hours=settings.hours),
        cautions=cautions,
        task_caution=task.caution if not task.gains else "",
        withheld=task.withheld,
        label=labels.get(explanation.hour if len(labels) > 1 else max(labels), UNKNOWN),
        own_hour=max(labels) if len(labels) == 1 else None,
        event=event,
        raising=[one for one in drivers if one.contribution > _LEAST_DRIVER][:2],
        lowering=[one for one in drivers[::-1] if one.contribution < -_LEAST_DRIVER][:2],
        reads_notes="notes" in saved.model.variables,
        joins_notes=chunking(settings) == "joined",
        notes=notes,
        variables=variables,
        uncharted=sorted(
            map(variable_title, saved.model.variables - {"notes", *explanation.variables})
        ),
        has_encoder=attention is not None,
        data=data,
        script=Markup(script),
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _drivers(notes: list[dict[str, Any]], variables: list[dict[str, Any]]) -> Iterator[Driver]:
    """Of notes that say the same, only the first in size is named."""
    for note in notes:
        size = abs(note["contribution"]), -note["number"]
        if all(size > (abs(notes[n]["contribution"]), -n) for n in note["shared_with"]):
            name = f"the {note['category']} note of hour {note['hour']}".replace("  ", " ")
            quote = note["quote"]
            if len(quote) > _LONGEST_QUOTE:
                quote = quote[:_LONGEST_QUOTE].rpartition(" ")[0] + "\u2026"
            total = sum(notes[n]["contribution"] for n in (note["number"], *note["shared_with"]))
            details = [f"\u201c{quote.rstrip('.')}\u201d"] if quote else []
            if alike := len(note["shared_with"]):
                details.append(f"with {alike} more that point{'s' * (alike == 1)} the same way")
            yield Driver(total, f"note-{note['number']}", name, ", ".join(details))
    for number, one in enumerate(variables):
        yield Driver(one["byHour"][-1], f"variable-{number}", one["title"], one["range"])


def _cross_attention(explanation: Explanation) -> dict[str, Any] | None:
    """`weights` is `[keys, hours]` in bytes of the square root, which keeps small ones apart."""
    found = explanation.attention
    if not found or not len(found.note):
        return None
    texts, note, weights = explanation.charts.notes.text, found.note, found.weights.T
    quotes = [
        " ".join(texts[n][a:b].split())[:_LONGEST_QUOTE] for n, a, b in zip(*found[:3], strict=True)
    ]
    by_chunk = len(set(note.tolist())) < len(note)
    return {
        "note": note.tolist(),
        "quotes": quotes if by_chunk else None,
        "weights": b64encode((np.sqrt(weights) * 255).round().astype(np.uint8).tobytes()).decode(),
    }
