"""From a model's scores to probabilities and alerts, fitted on validation rows."""

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat
from scipy.optimize import minimize
from scipy.special import expit, logit

# Both in log-odds per standard deviation of the scores, so that their scale does not matter.
_LEAST_SLOPE = 0.01
_SLOPE_PRIOR_SPREAD = 5.0
# Scores that differ by less than this share of their size differ by float32 rounding alone.
_ROUNDING = 1e-6
_SURE_LOG_ODDS = 15.0


class Calibration(BaseModel):
    """Platt scaling and an alert threshold for each target."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    slopes: tuple[PositiveFloat, ...]
    intercepts: tuple[float, ...]
    thresholds: tuple[float, ...]

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """[rows, targets] scores to [rows, targets] probabilities, in the same order of risk."""
        return _probabilities(logits, self.slopes, self.intercepts)

    def alerts(self, probabilities: np.ndarray) -> np.ndarray:
        """[rows, targets] booleans: whether each probability reaches its target's threshold."""
        return probabilities >= np.array(self.thresholds)


def fit_calibration(
    logits: np.ndarray,
    labels: np.ndarray,
    *,
    gains: np.ndarray | None = None,
    alert_rate: float | None = None,
) -> Calibration:
    """Fit to validation `logits` (scores on any scale) and `labels`, each [rows, targets].

    The threshold alerts on `alert_rate` of the rows if that is given. Otherwise it maximises
    utility if there are `gains` ([rows], what an alert on each row earns), and otherwise F1.
    """
    logits, labels = np.asarray(logits, dtype=float), np.asarray(labels, dtype=bool)
    if logits.ndim != 2 or logits.shape != labels.shape or not logits.size:
        raise ValueError("logits and labels must both be [rows, targets], with at least one row")
    if not np.isfinite(logits).all():
        raise ValueError("the model gave scores that are not finite")
    slopes, intercepts = zip(*map(_platt, logits.T, labels.T), strict=True)
    columns = zip(_probabilities(logits, slopes, intercepts).T, labels.T, strict=True)
    thresholds = tuple(_threshold(risks, truth, gains, alert_rate) for risks, truth in columns)
    return Calibration(slopes=slopes, intercepts=intercepts, thresholds=thresholds)


def _probabilities(
    logits: np.ndarray, slopes: tuple[float, ...], intercepts: tuple[float, ...]
) -> np.ndarray:
    log_odds = np.asarray(logits, dtype=float) * slopes + intercepts
    # Far out, the logistic function rounds to 0 or 1, which would tie the highest risks.
    # Slowing it there keeps their order, and moves no probability by as much as one in a million.
    within = log_odds.clip(-_SURE_LOG_ODDS, _SURE_LOG_ODDS)
    return expit(within + np.sign(log_odds) * np.log1p(np.abs(log_odds - within)))


def _platt(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Slope and intercept. Platt's (1999) smoothed targets keep them finite on separable rows."""
    centre, spread = scores.mean(), scores.std()
    if spread <= _ROUNDING * abs(centre):
        spread = max(abs(centre), 1.0)
    standard = (scores - centre) / spread
    positives, negatives = labels.sum(), (~labels).sum()
    smoothed = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    prior = 1 / (_SLOPE_PRIOR_SPREAD**2 * len(scores))

    def loss_and_gradient(line: np.ndarray) -> tuple[float, list[float]]:
        slope, intercept = line
        log_odds = slope * standard + intercept
        loss = np.mean(np.logaddexp(0, log_odds) - smoothed * log_odds) + prior * slope**2 / 2
        error = expit(log_odds) - smoothed
        return loss, [np.mean(error * standard) + prior * slope, error.mean()]

    slope, intercept = minimize(
        loss_and_gradient,
        [_LEAST_SLOPE, logit(smoothed.mean())],
        jac=True,
        method="L-BFGS-B",
        bounds=[(_LEAST_SLOPE, None), (None, None)],
        options={"ftol": 1e-14, "gtol": 1e-10},
    ).x
    return float(slope / spread), float(intercept - slope * centre / spread)


def _threshold(
    probabilities: np.ndarray,
    labels: np.ndarray,
    gains: np.ndarray | None,
    alert_rate: float | None,
) -> float:
    """The best cut between distinct probabilities; of equals, the one with fewest alerts."""
    falling, level = np.unique(-probabilities, return_inverse=True)

    def above_each_cut(amounts: np.ndarray | None) -> np.ndarray:
        return np.r_[0, np.bincount(level, amounts).cumsum()]

    alerts = above_each_cut(None)
    if alert_rate is not None:
        merit = -np.abs(alerts - alert_rate * len(labels))
    elif gains is not None:
        merit = above_each_cut(gains)
    else:
        merit = 2 * above_each_cut(labels) / np.maximum(alerts + labels.sum(), 1)
    best = merit.argmax()
    above, below = np.r_[1.0, -falling, 0.0][best : best + 2]
    # Midway between adjacent floats can round down to the one that must stay silent.
    return float(max((above + below) / 2, np.nextafter(below, 2)))
