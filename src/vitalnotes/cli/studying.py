"""The command that runs a study."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, echo

from vitalnotes.api import studying
from vitalnotes.cli import options as o
from vitalnotes.cli.app import app
from vitalnotes.cli.settings import TRAINING, with_settings
from vitalnotes.studies import STUDIES

if TYPE_CHECKING:
    from vitalnotes.report.study import Table
    from vitalnotes.studies.estimate import Estimate

_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60))


@app.command()
@with_settings(TRAINING)
def study(
    name: Annotated[
        str,
        Argument(
            metavar="NAME",
            help=f"{', '.join(STUDIES)}, or a .toml file with a grid.",
            autocompletion=lambda: STUDIES,
        ),
    ],
    data: o.Data,
    out: Annotated[Path | None, Option(help="The study folder.")] = None,
    seeds: Annotated[int | None, Option(help="How many runs of each variant. Default: 5.")] = None,
    variants: Annotated[
        str | None, Option(help="Only these, as in --variants=none,+Nursing.")
    ] = None,
    trials: Annotated[
        str, Option(help="For sepsis-search: trials for each model, or all for the full grid.")
    ] = str(studying.TRIALS),
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only count the runs and estimate their time.")
    ] = False,
    workers: Annotated[
        int | None, Option(help="Runs at once. Default: one for each GPU, or else each core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(help="A Dask scheduler's address. Its workers must share --cache.")
    ] = None,
    hours: Annotated[
        str | None, Option(help="Prediction hours, such as 24 or 12,24. Default: the study's.")
    ] = None,
    model: Annotated[str | None, Option(help="Only this model. Default: the study's.")] = None,
    seed: Annotated[int | None, Option(help="The first seed. Default: 0.")] = None,
    *,
    overwrite: o.Overwrite = False,
    cache: o.CacheFolder = o.CACHE,
    **settings: Any,
) -> None:
    """Rerun a paper's table, or a grid of your own. Exit 1 if some of its runs fail."""
    options: dict[str, Any] = dict(locals(), trials=_number(trials))
    options |= options.pop("settings")
    options["hours"] = list(map(_number, hours.split(","))) if hours else None
    result = studying.study(**options)
    from vitalnotes.studies.folder import StudyResult

    if isinstance(result, StudyResult):
        for section in result.sections:
            if section.table:
                echo("\n".join([section.title, *_table_lines(section.table), ""]))
        echo(f"Report: {result.report}")
    else:
        echo("\n".join(_estimate_lines(result)))
    for cause, runs in result.failures.items():
        more = f" and {len(runs) - 1:,} more" if runs[1:] else ""
        echo(f"{'Will fail' if dry_run else 'Failed'} ({runs[0]}{more}): {cause}", err=True)
    if result.failures and not dry_run:
        raise Exit(1)


def _number(text: str) -> int | str:
    """What is no number is left for the API to take or refuse."""
    return int(text) if text.strip().isdecimal() else text


def _table_lines(table: Table) -> Iterator[str]:
    groups = [name if not place else "" for name, span in table.groups for place in range(span)]
    rows = [[""] * table.labels + groups] * bool(groups) + [list(table.columns)]
    rows += [
        [f"{text} (published {published})" if published else text for text, published, _ in row]
        for row in table.rows
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def _estimate_lines(estimate: Estimate) -> Iterator[str]:
    yield f"{estimate.runs:,} runs, of which {estimate.to_do:,} are still to do."
    if estimate.to_do:
        yield f"Estimated time: {_duration(estimate.seconds)}, with {estimate.workers} at once."
    if untimed := estimate.to_do - estimate.timed:
        yield f"For {untimed:,} it assumes one core's usual pace, and may be several times off."
    if estimate.notes:
        yield (
            f"{estimate.notes:,} notes are encoded first, unless the cache has them: "
            f"{_duration(estimate.encoding_seconds)} with a BERT-base on one core."
        )


def _duration(seconds: float) -> str:
    unit, size = next((one for one in _UNITS if seconds >= 2 * one[1]), ("seconds", 1))
    return f"about {max(2, round(seconds / size)):,} {unit}"
