"""Predict ICU outcomes from vital signs, labs and clinical notes."""
