"""Metrics with intervals, and curves, from the predictions for test patients."""

from vitalnotes.evaluation.scored import Scored

__all__ = ["Scored"]
