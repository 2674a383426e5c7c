"""Bounded samples, so that a check takes about as long on any cohort."""

import numpy as np

from vitalnotes.tasks.samples import Samples


def at_most(places: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    return np.sort(random.permutation(places)[:most])


def both_classes(positive: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    """Places in a mask. Up to half are positive, since the rarer class limits what is known."""
    some = at_most(np.flatnonzero(positive), max(most // 2, most - np.sum(~positive)), random)
    return np.union1d(some, at_most(np.flatnonzero(~positive), most - len(some), random))


def one_of_each(groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random place for each distinct value, in the order of the values."""
    order = random.permutation(len(groups))
    return order[np.unique(groups[order], return_index=True)[1]]


def ever_positive(samples: Samples) -> np.ndarray:
    """`[stays]`: whether any of a stay's rows has any positive label."""
    positive = samples.rows.stay[samples.labels.any(axis=1)]
    return np.bincount(positive, minlength=len(samples.stays)) > 0
