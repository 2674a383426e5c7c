"""The calibration slope and intercept, as in Van Calster et al., BMC Medicine 17:230 (2019)."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from vitalnotes.evaluation.weighted import Weighted, ratio

_SUREST = 1e-7
_MOST_STEPS = 60


def calibration_line(
    patients: np.ndarray, labels: np.ndarray, probabilities: np.ndarray
) -> Weighted:
    """Logistic regressions of the labels on the log-odds: one with a free slope, one with slope 1.

    Both are fitted exactly once. A resample takes one Newton step from there, which needs only
    sums by patient, where a refit would read every row several times.
    """
    x = logit(probabilities.clip(_SUREST, 1 - _SUREST))
    centred, ones = x - x.mean(), np.ones_like(x)
    intercept = base = slope = np.nan
    if labels.any() and not labels.all():
        [intercept] = _regress(labels, [ones], x, [logit(labels.mean()) - x.mean()])
        # Where the classes do not overlap, the likelihood grows with the slope for ever.
        if x[labels].min() < x[~labels].max() and x[~labels].min() < x[labels].max():
            base, slope = _regress(labels, [ones, centred], 0 * x, [logit(labels.mean()), 0])
    shifted, fitted = expit(x + intercept), expit(base + slope * centred)
    spread, error = fitted * (1 - fitted), labels - fitted
    amounts = [labels - shifted, shifted * (1 - shifted), error, error * centred]
    amounts += [spread, spread * centred, spread * centred**2]
    tallies = csr_array(np.array([np.bincount(patients, amount) for amount in amounts]))

    def under(weights: np.ndarray) -> dict[str, np.ndarray]:
        pull, curve, pull_0, pull_1, curve_00, curve_01, curve_11 = tallies @ weights
        determinant = curve_00 * curve_11 - curve_01**2
        determinant[determinant < 1e-9 * curve_00 * curve_11] = 0  # a single distinct score
        return {
            "calibration_slope": slope + ratio(curve_00 * pull_1 - curve_01 * pull_0, determinant),
            "calibration_intercept": intercept + ratio(pull, curve),
        }

    return under


def _regress(
    labels: np.ndarray, columns: list[np.ndarray], offset: np.ndarray, start: list[float]
) -> np.ndarray:
    """Newton's method, with each step halved until it gains."""
    design, line = np.array(columns), np.array(start, float)

    def log_odds(line: np.ndarray) -> np.ndarray:
        return np.einsum("c,cr->r", line, design) + offset

    def loss(line: np.ndarray) -> float:
        return np.logaddexp(0, np.where(labels, -1, 1) * log_odds(line)).sum()

    for _ in range(_MOST_STEPS):
        fitted, before = expit(log_odds(line)), loss(line)
        curvature = np.einsum("cr,dr->cd", design * fitted * (1 - fitted), design)
        step = np.linalg.lstsq(curvature, np.einsum("cr,r->c", design, labels - fitted))[0]
        while np.abs(step).max() > 1e-6 and loss(line + step) > before:
            step /= 2
        line += step
        if np.abs(step).max() <= 1e-6:
            break
    return line
