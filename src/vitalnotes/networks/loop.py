"""The training loop: a weighted loss, Adam, averaged weights and early stopping."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from vitalnotes.charts import ranges
from vitalnotes.errors import InputError
from vitalnotes.progress import progress
from vitalnotes.settings import NetworkSettings

_SCORING_BATCH = 128
_BATCHES_SORTED_TOGETHER = 16
_FEWEST_STEPS_BETWEEN_CHECKS = 20


@dataclass(frozen=True)
class Batches:
    """`of` gives the network's input for some items. Items of like length share a batch.

    An item is one row, or with `rows` a stay: that many rows, which follow the previous item's.
    The network gives `[rows, targets]` for its items, one item after another.
    """

    of: Callable[[np.ndarray], Any]
    lengths: np.ndarray
    rows: np.ndarray | None = None

    def rows_of(self, items: np.ndarray) -> np.ndarray:
        return items if self.rows is None else ranges(self._starts[items], self.rows[items])

    @cached_property
    def _starts(self) -> np.ndarray:
        assert self.rows is not None
        return np.cumsum(self.rows) - self.rows

    def shuffled(self, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
        order, pool = random.permutation(len(self.lengths)), size * _BATCHES_SORTED_TOGETHER
        order = order[np.lexsort((self.lengths[order], np.arange(len(order)) // pool))]
        for batch in random.permutation(math.ceil(len(order) / size)):
            yield order[batch * size : (batch + 1) * size]


@torch.no_grad()
def run_network(network: nn.Module, batches: Batches) -> Tensor:
    """The logits `[rows, targets]`, on the processor."""
    network.eval()
    order = np.argsort(batches.lengths, kind="stable")
    some = np.array_split(order, math.ceil(len(order) / _SCORING_BATCH))
    return torch.cat([network(batches.of(rows)).cpu() for rows in some])[
        np.argsort(batches.rows_of(order))
    ]


def train_network(
    network: nn.Module,
    train: tuple[Batches, Tensor],
    validation: tuple[Batches, Tensor],
    settings: NetworkSettings,
    seed: int,
    checkpoint: Path | None = None,
) -> int:
    """Fit to labels `[rows, targets]`, leave the best weights in place, and give their epoch.

    The weights that are judged and kept are a running average over about two epochs, which is
    far steadier on a small cohort than those of any one step.
    """
    batches, labels = train
    size = settings.batch_size or int(np.clip(len(batches.lengths) // 100, 32, 256))
    steps = math.ceil(len(batches.lengths) / size)
    passes = math.ceil(_FEWEST_STEPS_BETWEEN_CHECKS / steps)
    prevalence = labels.mean(dim=0).clamp(1e-3, 1 - 1e-3)
    weight = ((1 - prevalence) / prevalence).sqrt()
    if settings.positive_weight:
        weight.fill_(settings.positive_weight)
    loss = nn.BCEWithLogitsLoss(pos_weight=weight)
    optimiser = torch.optim.AdamW(
        network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 0.5 / (steps * passes)))
    random = np.random.default_rng(seed)

    best_loss, best_epoch, best_weights = math.inf, 0, None
    with progress("Training", unit="batches") as advance:
        for epoch in range(1, settings.epochs + 1):
            network.train()
            for rows in (rows for _ in range(passes) for rows in batches.shuffled(size, random)):
                optimiser.zero_grad()
                loss(network(batches.of(rows)).cpu(), labels[batches.rows_of(rows)]).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
                average.update_parameters(network)
                advance(1)
            judged = loss(run_network(average.module, validation[0]), validation[1]).item()
            if judged < best_loss:
                best_loss, best_epoch = judged, epoch
                best_weights = copy.deepcopy(average.module.state_dict())
            elif epoch - best_epoch >= settings.patience:
                break
    if best_weights is None:
        raise InputError("network.learning_rate", "the training diverged", "Lower it")
    network.load_state_dict(best_weights)
    return best_epoch * passes
