"""Results as lines of text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vitalnotes.records.summary import Summary
    from vitalnotes.training.results import Run

_HEADLINES = {
    "auroc": "AUROC",
    "micro_auroc": "Micro AUROC",
    "average_precision": "Average precision",
    "utility": "Utility",
    "observed_expected": "Observed/expected",
    "alerts_per_patient_day": "Alerts a day",
    "events_caught": "Events caught",
    "lead_time_hours": "Lead time, hours",
}


def interval(metric: Mapping[str, float | None], spec: str = ".3f") -> str:
    value, low, high = (
        "undefined" if metric[key] is None else format(metric[key], spec)
        for key in ("value", "low", "high")
    )
    return f"{value} (95% interval {low} to {high})"


def run_lines(run: Run) -> Iterator[str]:
    yield f"On {run.metrics['test']['resampling']['patients']:,} test patients:"
    for key, title in _HEADLINES.items():
        if key in run.metrics["test"]:
            yield f"  {title:<18} {interval(run.metrics['test'][key])}"
    for name, gain in run.metrics["gain"].items():
        difference = interval(gain["difference"]["auroc"], "+.3f")
        yield f"AUROC over {name.replace('_', ' ')}: {difference}"
    yield f"Report: {run.report}"


def summary_lines(summary: Summary) -> Iterator[str]:
    yield f"{summary.stays:,} stays of {summary.patients:,} patients."
    for name, count in summary.tables.items():
        yield f"{name}: {count.rows_read:,} rows read, {count.kept:,} {count.unit} kept"
        for reason, dropped in count.dropped.items():
            yield f"  {dropped:>12,} dropped: {reason}"
    yield f"{'variable':<24} {'values':>12} {'clipped':>9} {'stays':>7}  unit"
    for name, cover in summary.variables.items():
        unit = cover.unit or "not in the catalogue: used as it is"
        counts = f"{cover.values:>12,} {cover.clipped:>9,} {cover.stays / summary.stays:>7.1%}"
        yield f"{name:<24} {counts}  {unit}"
    yield from (f"Caution: {doubt}" for doubt in summary.doubts)
