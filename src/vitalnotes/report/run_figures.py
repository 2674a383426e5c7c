"""The figures of a run's report. Each line has its own dashes, for print without colour."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vitalnotes.evaluation.curves import CalibrationCurve, RankingCurve
from vitalnotes.report.figures import BLUE, GREEN, GREY, VERMILION, svg_figure

Point = tuple[float, float]

_BASELINES: dict[str, dict[str, Any]] = {
    "series_alone": {"label": "Series alone", "color": GREEN, "linestyle": "-."},
    "clock": {"label": "Clock", "color": "#000000", "linestyle": ":"},
}
_REFERENCE: dict[str, Any] = {"color": GREY, "linewidth": 1, "zorder": 1.5}
_MARGIN = 0.02
_LONGEST_LABEL = 22


def roc_figure(
    curve: RankingCurve, baselines: Mapping[str, RankingCurve], at_threshold: Point | None
) -> Markup:
    """`at_threshold` is the alerts' false positive rate and recall."""

    def from_origin(values: np.ndarray) -> np.ndarray:
        return np.insert(values, 0, 0, axis=-1)

    def draw(axes: Axes) -> None:
        columns = curve.false_positive_rate, curve.recall, curve.recall_band
        _draw_model(axes, *map(from_origin, columns))
        for name, other in baselines.items():
            x, y = from_origin(other.false_positive_rate), from_origin(other.recall)
            axes.plot(x, y, linewidth=1.2, **_BASELINES[name])
        _draw_alerts(axes, at_threshold)
        axes.plot((0, 1), (0, 1), "--", label="Chance", **_REFERENCE)

    return _square("roc", "False positive rate (1 - specificity)", "Recall (sensitivity)", draw)


def precision_recall_figure(
    curve: RankingCurve, baselines: Mapping[str, RankingCurve], at_threshold: Point | None
) -> Markup:
    """`at_threshold` is the alerts' recall and precision."""

    def draw(axes: Axes) -> None:
        _draw_model(axes, curve.recall, curve.precision, curve.precision_band)
        for name, other in baselines.items():
            axes.plot(other.recall, other.precision, linewidth=1.2, **_BASELINES[name])
        _draw_alerts(axes, at_threshold)
        axes.plot((0, 1), curve.precision[[-1, -1]], "--", label="Chance", **_REFERENCE)

    return _square("pr", "Recall (sensitivity)", "Precision (positive predictive value)", draw)


def calibration_figure(curve: CalibrationCurve) -> Markup:
    """The axes end just past the highest bin, so that rare outcomes can be read."""

    def draw(axes: Axes) -> None:
        axes.vlines(curve.predicted, curve.low, curve.high, color=BLUE, linewidth=1)
        axes.plot(curve.predicted, curve.observed, "o", color=BLUE, markersize=4.5, label="Model")
        axes.plot((0, 1), (0, 1), "--", label="Perfect calibration", **_REFERENCE)

    top = min(1.0, 1.1 * max(curve.high.max(), curve.predicted.max()))
    labels = "Mean predicted probability", "Observed share positive"
    return _square("calibration", *labels, draw, (top, top))


def decision_figure(
    curve: Mapping[str, list[float]], baselines: Mapping[str, Mapping[str, list[float]]], top: float
) -> Markup:
    """`top` is the highest threshold."""
    x, most = np.array(curve["threshold"]), 100 * curve["alert_all"][0]

    def draw(axes: Axes) -> None:
        heights = 100 * np.array([curve[key] for key in ("net_benefit", "low", "high")])
        _draw_model(axes, x, heights[0], heights[1:])
        for name, other in baselines.items():
            benefit = 100 * np.array(other["net_benefit"])
            axes.plot(other["threshold"], benefit, linewidth=1.2, **_BASELINES[name])
        axes.plot(x, 100 * np.array(curve["alert_all"]), "--", label="Alert on all", **_REFERENCE)
        axes.plot((0, top), (0, 0), label="On none", **_REFERENCE)

    labels = "Threshold probability", "Net benefit per 100 predictions"
    return _square("decision", *labels, draw, (top, 100 * max(curve["high"])), bottom=-0.2 * most)


def importance_figure(name: str, bars: Sequence[tuple[str, Mapping[str, float]]]) -> Markup:
    """Each bar is a title, with its `size`, `low` and `high`."""

    def draw(axes: Axes) -> None:
        size, low, high = ([bar[key] for _, bar in bars] for key in ("size", "low", "high"))
        axes.barh(range(len(bars)), size, height=0.65, color=BLUE, alpha=0.55)
        axes.hlines(range(len(bars)), low, high, color="#000000", linewidth=1)

    titles = [t if len(t) <= _LONGEST_LABEL else f"{t[: _LONGEST_LABEL - 1]}…" for t, _ in bars]
    return _bars(name, titles, 0.24, draw)


def trials_figure(trials: Sequence[Mapping[str, Any]]) -> Markup:
    def draw(axes: Axes) -> None:
        places = np.arange(len(trials))
        moved, at_random = ([trial[key] for trial in trials] for key in ("moved", "at_random"))
        axes.barh(places - 0.19, moved, height=0.36, color=BLUE, label="Ranked first")
        axes.barh(places + 0.19, at_random, height=0.36, fc="white", ec=GREY, label="At random")
        axes.figure.legend(loc="upper right", ncols=2, borderaxespad=0)

    titles = [f"{trial['removed'].capitalize()}, by\n{trial['ranking']}" for trial in trials]
    return _bars("trials", titles, 0.45, draw, above=0.3)


def _draw_model(axes: Axes, x: np.ndarray, y: np.ndarray, band: np.ndarray) -> None:
    axes.fill_between(x, *band, color=BLUE, alpha=0.16, linewidth=0)
    axes.plot(x, y, color=BLUE, linewidth=1.8, marker="o" if len(x) == 1 else "", label="Model")


def _draw_alerts(axes: Axes, point: Point | None) -> None:
    if point:
        axes.plot(*point, "D", color=VERMILION, markeredgecolor="white", label="Alerts")


def _square(
    name: str,
    x_label: str,
    y_label: str,
    draw: Callable[[Axes], None],
    tops: Point = (1.0, 1.0),
    bottom: float | None = None,
) -> Markup:
    def draw_square(figure: Figure) -> None:
        axes = figure.add_axes((0.19, 0.13, 0.77, 0.72))
        draw(axes)
        xlim, ylim = ((-_MARGIN * top, (1 + _MARGIN) * top) for top in tops)
        axes.set(xlabel=x_label, ylabel=y_label, xlim=xlim, ylim=(bottom or ylim[0], ylim[1]))
        axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
        # A label with a fixed place spares Matplotlib from measuring every tick's text.
        axes.xaxis.set_label_coords(0.5, -0.11)
        axes.yaxis.set_label_coords(-0.18, 0.5)
        spacing = {"columnspacing": 0.8, "handletextpad": 0.4, "handlelength": 1.8}
        figure.legend(loc="lower center", bbox_to_anchor=(0.52, 0.85), ncols=3, **spacing)

    return svg_figure(name, (3.4, 3.65), draw_square)


def _bars(
    name: str, titles: Sequence[str], each: float, draw: Callable[[Axes], None], above: float = 0.05
) -> Markup:
    """`each` bar's height and the room `above` them are in inches."""
    below, bars = 0.5, each * len(titles)
    height = below + bars + above

    def draw_bars(figure: Figure) -> None:
        axes = figure.add_axes((0.38, below / height, 0.58, bars / height))
        draw(axes)
        axes.set_yticks(range(len(titles)), titles, fontsize=9)
        axes.set(xlabel="Mean change in log-odds", xlim=(0, None), ylim=(len(titles) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
        axes.tick_params(axis="y", length=0, grid_alpha=0)

    return svg_figure(name, (4.2, height), draw_bars)
