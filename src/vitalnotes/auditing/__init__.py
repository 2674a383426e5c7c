"""Checks of a model and its data for leakage, each with a plain verdict and its evidence."""

from vitalnotes.auditing.quick import quick_checks
from vitalnotes.auditing.verdicts import Verdict

__all__ = ["Verdict", "quick_checks"]
