"""A stay's variables, with their values by hour and the training patients' densities."""

from typing import Any

import numpy as np

from vitalnotes.explaining.explanation import Explanation
from vitalnotes.report.titles import variable_title, variable_unit
from vitalnotes.scoring.densities import Densities

_SEXES = "female", "male"


def variable_views(explanation: Explanation, densities: Densities) -> list[dict[str, Any]]:
    """By falling size of contribution. A category's values are its levels."""
    charts, shares = explanation.charts, explanation.variables
    cells = charts.cells.take(np.lexsort((charts.cells.observed, charts.cells.hour)))
    names = np.array([series.variable for series in charts.series], str)
    views = []
    for name in sorted(shares, key=lambda name: -abs(shares[name].contribution)):
        own = cells.take((names == name)[cells.series])
        values = [
            charts.series[series].level or float(f"{value:.5g}")
            for series, value in zip(own.series.tolist(), own.value.tolist(), strict=True)
        ]
        classes = densities[explanation.target].get(name) if densities else None
        densities_view = classes and [density.model_dump() for density in classes]
        typical, unit = explanation.stand_ins[name], variable_unit(name)
        if name == "sex":
            values, unit, densities_view = [_SEXES[bool(value)] for value in values], "", None
            typical = None if typical is None else _SEXES[bool(typical)]
        views.append(
            {
                "title": variable_title(name),
                "unit": unit,
                "hours": own.hour.tolist(),
                "values": values,
                "range": f"{_range(values)}\u00a0{unit}".strip(),
                "typical": typical,
                "byHour": shares[name].by_hour.round(4).tolist(),
                "shared": bool(shares[name].shared_with),
                "classes": densities_view,
            }
        )
    return views


def _range(values: list[Any]) -> str:
    """All of a variable's values are in its contribution, so no single one stands for it."""
    if any(isinstance(value, str) for value in values):
        return ", ".join(list(dict.fromkeys(map(str, reversed(values))))[:3])
    ends = (
        np.format_float_positional(end(values), 3, fractional=False, trim="-") for end in (min, max)
    )
    return " to ".join(dict.fromkeys(ends))
