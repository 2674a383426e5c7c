"""The training loop: a weighted loss, batches of like length, early stopping and resuming."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from vitalnotes.charts import ranges
from vitalnotes.errors import InputError
from vitalnotes.networks.checkpoints import Checkpoint, Position
from vitalnotes.networks.learner import Learner
from vitalnotes.processes import once
from vitalnotes.progress import progress, say
from vitalnotes.settings import NetworkSettings

_SCORING_BATCH = 128
_MOST_PADDED_LENGTH = 2**15  # of one batch, which bounds memory when stays are long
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

    def shuffled(self, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
        order, pool = random.permutation(len(self.lengths)), size * _BATCHES_SORTED_TOGETHER
        order = order[np.lexsort((self.lengths[order], np.arange(len(order)) // pool))]
        for batch in random.permutation(math.ceil(len(order) / size)):
            yield from self._bounded(order[batch * size : (batch + 1) * size])

    def by_length(self, items: np.ndarray) -> Iterator[np.ndarray]:
        order = items[np.argsort(self.lengths[items], kind="stable")]
        for start in range(0, len(order), _SCORING_BATCH):
            yield from self._bounded(order[start : start + _SCORING_BATCH])

    def _bounded(self, rising: np.ndarray) -> Iterator[np.ndarray]:
        while len(rising):
            fitting = max(1, _MOST_PADDED_LENGTH // max(1, int(self.lengths[rising[-1]])))
            yield rising[-fitting:]
            rising = rising[:-fitting]

    @cached_property
    def _starts(self) -> np.ndarray:
        assert self.rows is not None
        return np.cumsum(self.rows) - self.rows


@torch.no_grad()
def run_network(network: nn.Module, batches: Batches) -> Tensor:
    """The logits `[rows, targets]`, on the processor."""
    network.eval()
    parts = list(batches.by_length(np.arange(len(batches.lengths))))
    logits = torch.cat([network(batches.of(items)).cpu() for items in parts])
    return logits[np.argsort(batches.rows_of(np.concatenate(parts)))]


def train_network(
    network: nn.Module,
    train: tuple[Batches, Tensor],
    validation: tuple[Batches, Tensor],
    settings: NetworkSettings,
    seed: int,
    checkpoint: Path | None = None,
) -> int:
    """Fit to labels `[rows, targets]`, leave the best weights in place, and give their epoch."""
    batches, labels = train
    size = settings.batch_size or int(np.clip(len(batches.lengths) // 100, 32, 256))
    steps = math.ceil(len(batches.lengths) / size)
    passes = math.ceil(_FEWEST_STEPS_BETWEEN_CHECKS / steps)
    prevalence = labels.mean(dim=0).clamp(1e-3, 1 - 1e-3)
    weight = ((1 - prevalence) / prevalence).sqrt()
    if settings.positive_weight:
        weight.fill_(settings.positive_weight)
    loss = partial(_summed_loss, batches, labels, weight)

    kept = checkpoint and Checkpoint(checkpoint, _seal(network, batches, labels))
    learner, random = Learner(network, settings, steps * passes), np.random.default_rng(seed)
    at = Position(dict(random.bit_generator.state))
    if kept and (found := once(learner.launch, kept.load)):
        at, state = found
        learner.restore(state)
        random.bit_generator.state = at.shuffler
        say(f"Resuming in epoch {at.epoch}.")
    if learner.launch and not learner.launch.is_main_process:
        kept = None

    with progress("Training", unit="batches") as advance:
        while at.epoch <= min(settings.epochs, at.best_epoch + settings.patience):
            network.train()
            order = [items for _ in range(passes) for items in batches.shuffled(size, random)]
            for items in order[at.step :]:
                learner.step(loss, items, len(batches.rows_of(items)) * labels.shape[1])
                at.step += 1
                if kept and kept.due:
                    kept.save(at, learner.state())
                advance(1)
            if (judged := _judge(learner, *validation, weight)) < at.best_loss:
                at.best_loss, at.best_epoch = judged, at.epoch
                learner.keep_as_best()
            at.epoch, at.step, at.shuffler = at.epoch + 1, 0, dict(random.bit_generator.state)
    if not learner.best:
        raise InputError("network.learning_rate", "the training diverged", "Lower it")
    learner.finish()
    return at.best_epoch * passes


def _summed_loss(
    batches: Batches, labels: Tensor, weight: Tensor, network: nn.Module, items: np.ndarray
) -> Tensor:
    logits = network(batches.of(items)).float().cpu()
    truth = labels[batches.rows_of(items)]
    return binary_cross_entropy_with_logits(logits, truth, pos_weight=weight, reduction="sum")


@torch.no_grad()
def _judge(learner: Learner, batches: Batches, labels: Tensor, weight: Tensor) -> float:
    learner.judged.eval()
    own = batches.by_length(learner.share(np.arange(len(batches.lengths))))
    losses = (_summed_loss(batches, labels, weight, learner.judged, items) for items in own)
    return learner.total(sum(losses, torch.zeros((), dtype=torch.float64)))


@torch.no_grad()
def _seal(network: nn.Module, batches: Batches, labels: Tensor) -> str:
    """The untrained network's answers change with its shape, its inputs and its encoder."""
    network.eval()
    first = next(batches.by_length(np.arange(min(8, len(batches.lengths)))))
    answers = network(batches.of(first)).cpu().numpy()
    return hashlib.sha256(answers.tobytes() + labels.numpy().tobytes()).hexdigest()
