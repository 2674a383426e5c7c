from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from vitalnotes.networks import checkpoints
from vitalnotes.networks.loop import Batches, run_network, train_network
from vitalnotes.settings import NetworkSettings

INPUTS = torch.randn(90, 4, generator=torch.Generator().manual_seed(1))
LABELS = (INPUTS[:, :1] > 0.5).float()


class KilledError(Exception):
    pass


def trained(inputs=INPUTS, checkpoint=None, killed_at=None, **options):
    """The weights, and how many batches were read."""
    read = []

    def of(items):
        read.append(items)
        if len(read) == killed_at:
            raise KilledError
        return inputs[items]

    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(4, 8), nn.Dropout(0.3), nn.Linear(8, 1))
    examples = Batches(of, np.ones(90, int)), LABELS
    settings = NetworkSettings(epochs=3, **options)
    train_network(network, examples, examples, settings, 0, checkpoint)
    return torch.cat([weights.flatten() for weights in network.parameters()]), len(read)


@pytest.fixture
def checkpoint(monkeypatch):
    monkeypatch.setattr(checkpoints.Checkpoint, "due", True)
    return Path("network")


@pytest.mark.parametrize("killed_at", [9, 23, 24, 50])
@pytest.mark.parametrize("average", [True, False])
def test_a_killed_training_ends_as_an_unbroken_one(checkpoint, killed_at, average):
    whole, batches = trained(average_weights=average)
    with pytest.raises(KilledError):
        trained(checkpoint=checkpoint, killed_at=killed_at, average_weights=average)
    resumed, rest = trained(checkpoint=checkpoint, average_weights=average)
    assert torch.equal(resumed, whole)
    again = 4  # the seal, the broken batch, and at most a validation and its step
    assert rest <= batches - killed_at + again


def test_a_checkpoint_of_other_inputs_or_a_damaged_one_is_not_believed(checkpoint):
    with pytest.raises(KilledError):
        trained(2 * INPUTS, checkpoint, killed_at=30)
    whole, _ = trained()
    assert torch.equal(trained(checkpoint=checkpoint)[0], whole)
    checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
    assert torch.equal(trained(checkpoint=checkpoint)[0], whole)


def test_long_stays_get_small_batches_and_rows_keep_their_order():
    lengths, rows = np.array([20_000, 3, 9000, 9000, 5]), np.array([2, 1, 3, 1, 2])
    seen = []

    def of(items):
        seen.append(sorted(items))
        return torch.tensor(batches.rows_of(items))[:, None]

    batches = Batches(of, lengths, rows)
    assert run_network(nn.Identity(), batches).flatten().tolist() == list(range(9))
    assert seen == [[0], [2, 3, 4], [1]]
