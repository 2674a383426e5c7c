"""Measurements against the catalogue: the scale that a value's size shows, and its range."""

from dataclasses import astuple
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vitalnotes.clinical.scores import SCORE_WORDS
from vitalnotes.clinical.variables import OTHER_SCALES, USUAL_MEDIANS, VARIABLES
from vitalnotes.records.columns import coded, flags, numbers, texts
from vitalnotes.records.sieve import Sieve

_LARGEST = 1e30  # The records hold float32.
_APART = "\x1f"
_SPELLINGS = pa.array([f"{variable}{_APART}{spelling}" for variable, spelling, _ in SCORE_WORDS])
_SCORES = np.array([*(score for *_, score in SCORE_WORDS), np.nan])


class _Limits(NamedTuple):
    """A catalogue's `Variable`, its `OTHER_SCALES` and its `USUAL_MEDIANS`, for each row."""

    outlier_low: np.ndarray
    valid_low: np.ndarray
    valid_high: np.ndarray
    outlier_high: np.ndarray
    can_be_zero: np.ndarray
    other_low: np.ndarray
    other_high: np.ndarray
    factor: np.ndarray
    shift: np.ndarray
    usual_low: np.ndarray
    usual_high: np.ndarray


_NO_LIMITS = (np.nan,) * len(_Limits._fields)
_LIMITS = {
    name: (
        *astuple(variable)[1:],
        *OTHER_SCALES.get(name, _NO_LIMITS[:4]),
        *USUAL_MEDIANS.get(name, _NO_LIMITS[:2]),
    )
    for name, variable in VARIABLES.items()
}


class Ranged(NamedTuple):
    """`variable` is each row's place in `names`. `marks` are masks of the rows worth counting."""

    names: list[str]
    variable: np.ndarray
    value: np.ndarray
    level: pa.ChunkedArray
    marks: dict[str, np.ndarray]


def check_ranges(rows: pa.Table, sieve: Sieve) -> Ranged:
    """Drop the measurements that cannot be, and clip those that are only implausible."""
    named, words = texts(rows, "variable"), texts(rows, "words")
    variable, names = coded(named)
    by_name = np.array([_LIMITS.get(name, _NO_LIMITS) for name in names])
    limits = _Limits(*(limit[variable] for limit in by_name.T))

    number = numbers(rows, "value")
    number = np.where(np.abs(number) < _LARGEST, number, _scores(named, words))
    rescaled = np.flatnonzero((number >= limits.other_low) & (number <= limits.other_high))
    number[rescaled] = number[rescaled] * limits.factor[rescaled] + limits.shift[rescaled]

    is_text = np.isnan(number)
    sieve.drop("no variable name", flags(named.is_null()))
    sieve.drop("no value", is_text & flags(words.is_null()))
    sieve.drop("not a number", is_text & ~np.isnan(limits.valid_low))
    is_outlier = (number < limits.outlier_low) | (number > limits.outlier_high)
    outliers = sieve.drop("out of range", is_outlier | ((number == 0) & (limits.can_be_zero == 0)))
    implausible = (number != 0) & ((number < limits.valid_low) | (number > limits.valid_high))
    marks = {
        "values": sieve.kept,
        "clipped": sieve.kept & implausible,
        "out_of_range": outliers & implausible,
        "far_below": sieve.kept & (number < limits.usual_low / 3),
        "below": sieve.kept & (number < limits.usual_low),
        "above": sieve.kept & (number > limits.usual_high),
    }
    value = np.fmin(np.fmax(number, limits.valid_low), limits.valid_high)
    value[is_text] = 1
    return Ranged(names, variable, value, pc.if_else(is_text, words, None), marks)


def _scores(variable: pa.ChunkedArray, words: pa.ChunkedArray) -> np.ndarray:
    spelled = pc.binary_join_element_wise(variable, pc.utf8_lower(words), _APART)
    return _SCORES[pc.index_in(spelled, _SPELLINGS).fill_null(len(_SPELLINGS)).to_numpy()]
