"""One head of attention, in which an hour sees only what was available by then."""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch.utils.checkpoint import checkpoint

from vitalnotes.networks.timelines import Timeline

# Pairs of a query and a key whose mask is in memory at once.
MOST_PAIRS = 2**23


class Attention(nn.Module):
    """softmax(QK' / sqrt(width)) V, and a linear map. With no key yet, the sum over V is zero."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)  # a bias would cancel in the softmax
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def forward(self, states: Tensor, at: Timeline, sources: Tensor, since: Timeline) -> Tensor:
        """`[queries, width]` attend to `[keys, width]`, giving `[queries, width]`."""
        queries = at.padded(self.query(states))
        keys, values = since.padded(self.key(sources)), since.padded(self.value(sources))
        if at is since:
            mixed = map(_mix, queries, keys, values)
        else:
            hours = at.padded(at.hour)
            mixed = map(_mix_in_time, queries, keys, values, hours, since.available_from())
        return self.output(at.packed(mixed))

    def weights(self, states: Tensor, at: Timeline, sources: Tensor, since: Timeline) -> Tensor:
        """`[queries, keys]` for one stay."""
        scores = self.query(states) @ self.key(sources).T / states.shape[1] ** 0.5
        late = since.hour > at.hour[:, None]
        return scores.masked_fill_(late, -torch.inf).softmax(dim=1).masked_fill_(late, 0)


def _mix(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
    """Causal, if there is no mask. The fused kernel never holds all the weights at once."""
    one_head = queries[:, None], keys[:, None], values[:, None]
    return scaled_dot_product_attention(*one_head, mask, is_causal=mask is None).squeeze(1)


def _mix_in_time(
    queries: Tensor, keys: Tensor, values: Tensor, now: Tensor, since: Tensor
) -> Tensor:
    def mix(some: Tensor, hours: Tensor) -> Tensor:
        return _mix(some, keys, values, since[:, None, None, :] <= hours[:, None, :, None])

    size = max(1, MOST_PAIRS // since.numel())
    if size >= now.shape[1]:
        return mix(queries, now)
    # The backward pass makes each block's mask again, where it would otherwise keep them all.
    blocks = zip(queries.split(size, dim=1), now.split(size, dim=1), strict=True)
    return torch.cat([checkpoint(mix, *block, use_reentrant=False) for block in blocks], dim=1)
