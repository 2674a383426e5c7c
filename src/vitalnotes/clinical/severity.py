"""Bedside scores and ratios, from whichever of their variables a data set has.

NEWS is the Royal College of Physicians' (2012), SOFA is Vincent et al.'s (1996), qSOFA is Seymour
et al.'s (2016) and SIRS is Bone et al.'s (1992). They are inputs for a model, not for the ward:
drugs, urine and ventilation are left out, and a variable that was not measured scores nothing.
"""

from collections.abc import Iterator, Mapping

import numpy as np

# score -> variable -> (edges, points): the points for each band that the edges make.
_SCORES: dict[str, dict[str, tuple[tuple[float, ...], tuple[int, ...]]]] = {
    "news": {
        "resp_rate": ((8.5, 11.5, 20.5, 24.5), (3, 1, 0, 2, 3)),
        "spo2": ((91.5, 93.5, 95.5), (3, 2, 1, 0)),
        "fio2": ((0.22,), (0, 2)),
        "temperature": ((35.05, 36.05, 38.05, 39.05), (3, 1, 0, 1, 2)),
        "sbp": ((90.5, 100.5, 110.5, 219.5), (3, 2, 1, 0, 3)),
        "heart_rate": ((40.5, 50.5, 90.5, 110.5, 130.5), (3, 1, 0, 1, 2, 3)),
        "gcs_total": ((14.5,), (3, 0)),
    },
    "sofa": {
        "po2/fio2": ((100, 200, 300, 400), (4, 3, 2, 1, 0)),
        "platelets": ((20, 50, 100, 150), (4, 3, 2, 1, 0)),
        "bilirubin_total": ((1.15, 1.95, 5.95, 11.95), (0, 1, 2, 3, 4)),
        "map": ((70,), (1, 0)),
        "gcs_total": ((5.5, 9.5, 12.5, 14.5), (4, 3, 2, 1, 0)),
        "creatinine": ((1.15, 1.95, 3.45, 4.95), (0, 1, 2, 3, 4)),
    },
    "qsofa": {
        "resp_rate": ((21.5,), (0, 1)),
        "sbp": ((100.5,), (1, 0)),
        "gcs_total": ((14.5,), (1, 0)),
    },
    "sirs": {
        "temperature": ((36, 38.05), (1, 0, 1)),
        "heart_rate": ((90.5,), (0, 1)),
        "resp_rate": ((20.5,), (0, 1)),
        "wbc": ((4, 12.05), (1, 0, 1)),
    },
}

_RATIOS = (
    ("heart_rate", "sbp"),  # the shock index
    ("dbp", "sbp"),
    ("po2", "fio2"),
    ("spo2", "fio2"),
    ("bun", "creatinine"),
)


def severity(values: Mapping[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    """Each ratio and score that `values` allow. All arrays have one shape, NaN if unknown."""
    known = dict(values)
    for above, below in _RATIOS:
        if above in known and below in known:
            name = f"{above}/{below}"
            known[name] = known[above] / np.where(known[below] > 0, known[below], np.nan)
            yield name, known[name]
    for name, bands in _SCORES.items():
        points = [_points(known[part], *bands[part]) for part in bands if part in known]
        if points:
            yield name, np.stack(points).sum(axis=0)


def _points(values: np.ndarray, edges: tuple[float, ...], points: tuple[int, ...]) -> np.ndarray:
    """A missing value sorts after infinity, into a last band that scores nothing."""
    band = np.searchsorted(np.array([*edges, np.inf], np.float32), values, side="right")
    return np.array([*points, 0], np.float32)[band]
