"""Curves as SVG to put inside a page. The same curve gives the same bytes."""

import io
import re
import warnings
from collections.abc import Callable

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vitalnotes.evaluation.curves import CalibrationCurve, RankingCurve

# Okabe and Ito's colours. Each mark also has its own shape, for print without colour.
BLUE, VERMILION, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#6b7280"
COLOURS = (BLUE, VERMILION, GREEN, "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_BLUE, _VERMILION, _GREY = BLUE, VERMILION, GREY
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "vitalnotes",
    "text.parse_math": False,
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8eaed",
    "legend.frameon": False,
    "legend.fontsize": 9,
}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_MARGIN = 0.02
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ID = re.compile(r'( id="|href="#|url\(#)')


def roc_figure(curve: RankingCurve, at_threshold: tuple[float, float] | None) -> Markup:
    """`at_threshold` is the alerts' false positive rate and recall."""

    def draw(axes: Axes) -> None:
        _draw_model(axes, np.r_[0, curve.false_positive_rate], np.r_[0, curve.recall], at_threshold)
        _draw_reference(axes, (0, 1), "Chance")

    return _svg("roc", "False positive rate (1 - specificity)", "Recall (sensitivity)", draw)


def precision_recall_figure(
    curve: RankingCurve, at_threshold: tuple[float, float] | None
) -> Markup:
    """`at_threshold` is the alerts' recall and precision."""

    def draw(axes: Axes) -> None:
        _draw_model(axes, curve.recall, curve.precision, at_threshold)
        _draw_reference(axes, (curve.precision[-1], curve.precision[-1]), "Chance")

    return _svg("pr", "Recall (sensitivity)", "Precision (positive predictive value)", draw)


def calibration_figure(curve: CalibrationCurve) -> Markup:
    """The axes end just past the highest bin, so that rare outcomes can be read."""

    def draw(axes: Axes) -> None:
        axes.vlines(curve.predicted, curve.low, curve.high, color=_BLUE, linewidth=1)
        axes.plot(curve.predicted, curve.observed, "o", color=_BLUE, markersize=4.5, label="Model")
        _draw_reference(axes, (0, 1), "Perfect calibration")

    top = min(1.0, 1.1 * max(curve.high.max(), curve.predicted.max()))
    return _svg("calibration", "Mean predicted probability", "Observed share positive", draw, top)


def _draw_model(
    axes: Axes, x: np.ndarray, y: np.ndarray, at_threshold: tuple[float, float] | None
) -> None:
    axes.plot(x, y, color=_BLUE, linewidth=1.8, marker="o" if len(x) == 1 else "", label="Model")
    if at_threshold:
        axes.plot(*at_threshold, "D", color=_VERMILION, markeredgecolor="white", label="Alerts")


def _draw_reference(axes: Axes, heights: tuple[float, float], label: str) -> None:
    axes.plot((0, 1), heights, "--", color=_GREY, linewidth=1, zorder=1.5, label=label)


def _svg(
    name: str, x_label: str, y_label: str, draw: Callable[[Axes], None], top: float = 1.0
) -> Markup:
    def draw_square(figure: Figure) -> None:
        axes = figure.add_axes((0.19, 0.14, 0.77, 0.748))
        draw(axes)
        limits = -_MARGIN * top, (1 + _MARGIN) * top
        axes.set(xlabel=x_label, ylabel=y_label, xlim=limits, ylim=limits)
        axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
        figure.legend(loc="upper right", ncols=3, columnspacing=1, handletextpad=0.5)

    return svg_figure(name, (3.4, 3.5), draw_square)


def svg_figure(name: str, inches: tuple[float, float], draw: Callable[[Figure], None]) -> Markup:
    """Draw in the pages' style. `name` is ours, never a user's, and unique on its page."""
    text = io.StringIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text stays text, so it is the reader's fonts that need the glyphs.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=inches)
        draw(figure)
        figure.savefig(text, format="svg", metadata=_NO_METADATA)
    svg = _NOT_XML.sub(" ", text.getvalue())
    svg = svg[svg.index("<svg") :].replace("<svg", '<svg stroke-linejoin="round"', 1)
    # Figures share a page, where ids must be unique and a style sheet would apply to everything.
    svg = re.sub(r"<style.*?</style>", "", svg, flags=re.DOTALL)
    return Markup(re.sub(r"<[^>]+>", lambda tag: _ID.sub(rf"\1{name}-", tag[0]), svg))
