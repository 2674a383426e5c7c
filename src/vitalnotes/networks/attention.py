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
        # The fused kernel, which never holds all the weights, wants an axis of heads.
        queries = at.padded(self.query(states))[:, None]
        keys, values = (since.padded(of(sources))[:, None] for of in (self.key, self.value))
        if at is since:
            mixed = scaled_dot_product_attention(queries, keys, values, is_causal=True)
        else:
            mixed = _in_blocks(queries, keys, values, at.padded(at.hour), since.available_from())
        return self.output(at.packed(mixed[:, 0]))

    def weights(self, states: Tensor, at: Timeline, sources: Tensor, since: Timeline) -> Tensor:
        """`[queries, keys]` for one stay."""
        scores = self.query(states) @ self.key(sources).T / states.shape[1] ** 0.5
        late = since.hour > at.hour[:, None]
        return scores.masked_fill_(late, -torch.inf).softmax(dim=1).masked_fill_(late, 0)


def _in_blocks(queries: Tensor, keys: Tensor, values: Tensor, now: Tensor, since: Tensor) -> Tensor:
    def attend(some: Tensor, hours: Tensor) -> Tensor:
        in_time = since[:, None, None, :] <= hours[:, None, :, None]
        return scaled_dot_product_attention(some, keys, values, in_time)

    size = max(1, MOST_PAIRS // since.numel())
    if size >= now.shape[1]:
        return attend(queries, now)
    # The backward pass makes each block's mask again, where it would otherwise keep them all.
    blocks = zip(queries.split(size, dim=2), now.split(size, dim=1), strict=True)
    return torch.cat([checkpoint(attend, *block, use_reentrant=False) for block in blocks], dim=2)
