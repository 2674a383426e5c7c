"""Calibration and the saved model."""
