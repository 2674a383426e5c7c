"""Training batches of stays of any length, for networks that pack them."""

import math
from collections.abc import Iterator

import numpy as np

from vitalnotes.networks.loop import Batches

_USUAL_MOST_HOURS = 2**15  # a batch may exceed it by one stay


class MixedBatches(Batches):
    """A batch is a random draw of stays, in order of length.

    Every batch moves the weights as far, so batches of like length would count an hour of a long
    stay for less than one of a short stay. Length goes with the outcome, and the risks would bend.
    """

    def shuffled(self, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
        order = random.permutation(len(self.lengths))
        for drawn in np.array_split(order, math.ceil(len(order) / size)):
            part = (self.lengths[drawn].cumsum() - self.lengths[drawn]) // _USUAL_MOST_HOURS
            for stays in np.split(drawn, np.flatnonzero(np.diff(part)) + 1):
                yield stays[np.argsort(self.lengths[stays], kind="stable")]
