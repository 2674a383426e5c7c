"""The command that checks for leakage."""

from collections import Counter
from pathlib import Path
from textwrap import fill
from typing import Annotated

from typer import Exit, Option, echo

from vitalnotes.api import auditing
from vitalnotes.cli import options as o
from vitalnotes.cli.app import app


@app.command()
def audit(
    run: o.Run,
    data: o.Data,
    out: Annotated[Path | None, Option(help="Also write the verdicts to this .json file.")] = None,
    encoder: o.MovedEncoder = None,
    device: o.Device = None,
    cache: o.CacheFolder = o.CACHE,
) -> None:
    """Check a model and its data for leakage. Exits 1 on a finding."""
    verdicts = auditing.audit(**locals())
    for verdict in verdicts:
        echo(f"{verdict.result.upper()}: {verdict.question}")
        echo(fill(verdict.evidence, 100, initial_indent="  ", subsequent_indent="  "))
    counts = Counter(verdict.result for verdict in verdicts)
    echo(
        f"Findings: {counts['finding']}. Passed: {counts['passed']}. "
        f"Not applicable: {counts['not applicable']}."
    )
    raise Exit(1 if counts["finding"] else 0)
