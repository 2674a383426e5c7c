"""LightGBM's trees as the text that a saved model holds."""

import re

import lightgbm

_RANGES = re.compile(r"^feature_infos=.*$", re.MULTILINE)


def tree_text(booster: lightgbm.Booster) -> str:
    """Without the features' ranges, whose ends are single patients' values. Scoring reads none."""
    blank = " ".join(["none"] * booster.num_feature())
    return _RANGES.sub(f"feature_infos={blank}", booster.model_to_string(), count=1)
