"""Commands that judge a model on other data, and beside other models."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from vitalnotes.api import judging
from vitalnotes.cli import options as o
from vitalnotes.cli.app import app
from vitalnotes.cli.printing import interval, run_lines


@app.command()
def evaluate(
    run: o.Run,
    data: o.Data,
    out: Annotated[Path, Option(help="The folder to write.")],
    by: Annotated[
        list[str] | None, Option(help="A further column of stays to group by. May be repeated.")
    ] = None,
    predictions: Annotated[
        Path | None, Option(help="Logged scores to judge: stay_id, hour, probability.")
    ] = None,
    as_of: o.AsOf = None,
    encoder: o.MovedEncoder = None,
    device: o.Device = None,
    overwrite: o.Overwrite = False,
    cache: o.CacheFolder = o.CACHE,
) -> None:
    """Test a saved model on labelled patients that it was not trained on."""
    echo("\n".join(run_lines(judging.evaluate(**locals()))))


@app.command()
def compare(
    predictions: Annotated[
        list[Path], Argument(metavar="A B...", help="Run folders or predictions files.")
    ],
    out: Annotated[Path | None, Option(help="A .json file to write.")] = None,
    seed: int = 0,
) -> None:
    """Give paired differences from the first, on the samples that all share."""
    echo("\n".join(_comparison_lines(judging.compare(*predictions, out=out, seed=seed))))


def _comparison_lines(comparison: Mapping[str, Any]) -> Iterator[str]:
    unit, models, baseline = comparison["resampled"], comparison["models"], comparison["baseline"]
    yield f"{comparison['samples']:,} shared samples from {comparison[unit]:,} {unit}."
    if comparison["without_label"]:
        yield f"{comparison['without_label']:,} more are shared, but have no label."
    if unit == "stays":
        yield "No file has patient_id, so stays are resampled: intervals may be too narrow."
    for name, model in models.items():
        yield f"  {name}: {model['samples']:,} samples, {model['not_shared']:,} not shared"
    for name, differences in comparison["differences"].items():
        yield f"\nA: {baseline}\nB: {name}"
        yield f"{'':<18} {'A':>9} {'B':>9}  B - A"
        for metric, difference in differences.items():
            values = (models[one][metric]["value"] for one in (baseline, name))
            cells = " ".join("undefined" if v is None else f"{v:>9.3f}" for v in values)
            yield f"{metric:<18} {cells}  {interval(difference, '+.3f')}"
