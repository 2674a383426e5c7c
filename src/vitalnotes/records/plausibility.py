"""Measurements against the catalogue: the scale that a value's size shows, and its range."""

from dataclasses import astuple
from types import EllipsisType
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.clinical.scores import SCORE_WORDS
from vitalnotes.clinical.variables import OTHER_SCALES, USUAL_MEDIANS, VARIABLES
from vitalnotes.records.columns import coded, is_blank, numbers, texts
from vitalnotes.records.sieve import Sieve

_LARGEST = 1e30  # The records hold float32.
_APART = "\x1f"
_SPELLINGS = pa.array([f"{variable}{_APART}{spelling}" for variable, spelling, _ in SCORE_WORDS])
_SCORES = np.array([*(score for *_, score in SCORE_WORDS), np.nan])


_LIMIT_NAMES = (
    *("outlier_low", "valid_low", "valid_high", "outlier_high", "can_be_zero"),
    *("other_low", "other_high", "factor", "shift"),
    *("usual_low", "usual_high"),
)
_NO_LIMITS = (np.nan,) * len(_LIMIT_NAMES)
_LIMITS = {
    name: (
        *astuple(variable)[1:],
        *OTHER_SCALES.get(name, _NO_LIMITS[:4]),
        *USUAL_MEDIANS.get(name, _NO_LIMITS[:2]),
    )
    for name, variable in VARIABLES.items()
}


class Judged(NamedTuple):
    """`variable` is each row's place in `names`. `marks` are masks of the rows worth counting."""

    names: list[str]
    variable: np.ndarray
    value: np.ndarray
    level: pa.ChunkedArray
    marks: dict[str, np.ndarray]


def judge_values(rows: pa.Table, sieve: Sieve) -> Judged:
    """Drop the measurements that cannot be, and clip those that are only implausible."""
    named, words = texts(rows, "variable"), texts(rows, "words")
    variable, names = coded(named)
    by_name = np.array([_LIMITS.get(name, _NO_LIMITS) for name in names]).T.copy()

    def limit(name: str, of: np.ndarray | EllipsisType = ...) -> np.ndarray:
        return by_name[_LIMIT_NAMES.index(name)].take(variable[of])

    number = numbers(rows, "value")
    number = np.where(np.abs(number) < _LARGEST, number, _scores(named, words))
    other = np.flatnonzero((number >= limit("other_low")) & (number <= limit("other_high")))
    number[other] = number[other] * limit("factor", other) + limit("shift", other)

    is_text, low, high = np.isnan(number), limit("valid_low"), limit("valid_high")
    sieve.drop("no variable name", is_blank(named))
    sieve.drop("no value", is_text & is_blank(words))
    sieve.drop("not a number", is_text & ~np.isnan(low))
    is_outlier = (number < limit("outlier_low")) | (number > limit("outlier_high"))
    is_failed = (number == 0) & (limit("can_be_zero") == 0)
    outliers = sieve.drop("out of range", is_outlier | is_failed)
    implausible, usual_low = (number != 0) & ((number < low) | (number > high)), limit("usual_low")
    marks = {
        "values": sieve.kept,
        "clipped": sieve.kept & implausible,
        "out_of_range": outliers & implausible,
        "far_below": sieve.kept & (number < usual_low / 3),
        "below": sieve.kept & (number < usual_low),
        "above": sieve.kept & (number > limit("usual_high")),
    }
    value = np.fmin(np.fmax(number, low), high)
    value[is_text] = 1
    return Judged(names, variable, value, pc.if_else(is_text, words, None), marks)


def _scores(variable: pa.ChunkedArray, words: pa.ChunkedArray) -> np.ndarray:
    spelled = pc.binary_join_element_wise(variable, pc.utf8_lower(words), _APART)
    return _SCORES[pc.index_in(spelled, _SPELLINGS).fill_null(len(_SPELLINGS)).to_numpy()]
