"""A study's report: tables and figures of metrics and counts, and no patient's row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from vitalnotes.report.figures import COLOURS, svg_figure
from vitalnotes.report.page import write_page

_MARKERS = "osD^vPX"
_LONGEST_LEVEL_TICK = 4


class Cell(NamedTuple):
    """`published` is a paper's value for the same thing."""

    text: str
    published: str = ""
    strong: bool = False


class Table(NamedTuple):
    """Each row is its `labels` names and then its cells. `groups` span the columns after those."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    labels: int = 1
    groups: Sequence[tuple[str, int]] = ()


class Plot(NamedTuple):
    """Each line is `[2, ticks]`: its values, and the half-lengths of their bars. NaN is a gap."""

    title: str
    x_label: str
    y_label: str
    ticks: Sequence[str]
    lines: Mapping[str, np.ndarray]
    caption: str
    joined: bool = True


class Section(NamedTuple):
    title: str
    text: str
    table: Table | None = None
    plots: Sequence[Plot] = ()


@dataclass(frozen=True)
class StudySummary:
    """`failures` gives each cause the runs that it stopped."""

    title: str
    lead: str
    paper_protocol: bool
    sections: Sequence[Section]
    failures: Mapping[str, Sequence[str]]
    cautions: Sequence[str]
    method: Mapping[str, str]


def write_study_report(path: Path, study: StudySummary) -> None:
    """Write one HTML file that opens offline."""
    figures = [
        [
            svg_figure(f"plot-{number}-{place}", _inches(plot), partial(_draw, plot))
            for place, plot in enumerate(section.plots)
        ]
        for number, section in enumerate(study.sections)
    ]
    write_page(path, "study.html", study=study, figures=figures)


def _inches(plot: Plot) -> tuple[float, float]:
    return (6.4, 3.6) if len(plot.lines) > 1 else (3.6, 3.6)


def _draw(plot: Plot, figure: Figure) -> None:
    figure.set_layout_engine("constrained")
    axes, count = figure.add_subplot(), len(plot.lines)
    styles = zip(cycle(COLOURS), cycle(_MARKERS))
    for number, (name, (values, bars)) in enumerate(plot.lines.items()):
        colour, marker = next(styles)
        # Side by side, so that the bars do not hide each other.
        places = np.arange(len(plot.ticks)) + (number - (count - 1) / 2) * 0.3 / count
        shape = marker + "-" * plot.joined
        axes.errorbar(
            places, values, bars, fmt=shape, color=colour, label=name, markersize=4.5, elinewidth=1
        )
    slanted = max(map(len, plot.ticks)) > _LONGEST_LEVEL_TICK
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(range(len(plot.ticks)), plot.ticks, minor=False, **slant)
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label, xlim=(-0.5, len(plot.ticks) - 0.5))
    axes.grid(False, axis="x")
    if count > 1:
        figure.legend(loc="outside right upper")
