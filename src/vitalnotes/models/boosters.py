"""LightGBM as every model here uses it: silent, repeatable, and saved with no patient's value."""

import re

import lightgbm

_RANGES = re.compile(r"^feature_infos=.*$", re.MULTILINE)


def repeatable(seed: int) -> dict[str, object]:
    """Parameters under which the seed alone decides the trees, whatever the number of threads."""
    return {
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "feature_pre_filter": False,
        "verbosity": -1,
    }


def tree_text(booster: lightgbm.Booster) -> str:
    """Without the features' ranges, whose ends are single patients' values. Scoring reads none."""
    blank = " ".join(["none"] * booster.num_feature())
    return _RANGES.sub(f"feature_infos={blank}", booster.model_to_string(), count=1)
