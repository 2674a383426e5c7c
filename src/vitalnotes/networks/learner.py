"""A network while it learns: its optimiser, its averaged weights, and its share of each batch."""

import copy
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from vitalnotes.networks.checkpoints import Tensors
from vitalnotes.processes import launched
from vitalnotes.settings import NetworkSettings

# The summed loss of a network on some items.
Loss = Callable[[nn.Module, np.ndarray], Tensor]


class Learner:
    """Adam on a network's weights, or on its `parameter_groups()` if it has that method.

    The weights that are judged and kept are a running average over about two epochs, which is
    far steadier on a small cohort than those of any one step.
    """

    def __init__(self, network: nn.Module, settings: NetworkSettings, steps: int) -> None:
        self.network = self._shared = self.judged = network
        self.best: dict[str, Tensor] = {}
        self._device = next(network.parameters()).device
        self._optimiser = self._stepper = torch.optim.AdamW(
            getattr(network, "parameter_groups", network.parameters)(),
            settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self._average = None
        if settings.average_weights:
            decay = get_ema_multi_avg_fn(1 - 0.5 / steps)
            self._average = AveragedModel(network, multi_avg_fn=decay)
            self.judged = self._average.module
        self.launch = launched(self._device.type)
        self._rank, self._processes = 0, 1
        if self.launch:
            self._rank, self._processes = self.launch.process_index, self.launch.num_processes
            self._shared, self._stepper = self.launch.prepare(network, self._optimiser)

    def step(self, loss: Loss, items: np.ndarray, terms: int) -> None:
        """Lower the mean of the `terms` that make up the items' loss."""
        own = self.share(items)
        # Processes average their gradients, and one with no share must still take part.
        scale = self._processes / terms if len(own) else 0
        halved = not self.launch and self._device.type == "cuda"
        self._stepper.zero_grad()
        with torch.autocast(
            self._device.type, torch.bfloat16, halved and torch.cuda.is_bf16_supported(False)
        ):
            mean = loss(self._shared, own if len(own) else items[:1]) * scale
        (self.launch.backward if self.launch else Tensor.backward)(mean)
        (self.launch or nn.utils).clip_grad_norm_(self.network.parameters(), 1.0)
        self._stepper.step()
        if self._average:
            self._average.update_parameters(self.network)

    def share(self, items: np.ndarray) -> np.ndarray:
        return items[self._rank :: self._processes]

    def total(self, own: Tensor) -> float:
        """The sum over processes, so that all stop at the same epoch."""
        return float(self.launch.reduce(own.to(self._device), "sum") if self.launch else own)

    def keep_as_best(self) -> None:
        self.best = copy.deepcopy(self.judged.state_dict())

    def finish(self) -> None:
        """Leave the network with the best weights, scoring in full precision."""
        if self.launch:
            self.launch.unwrap_model(self._shared, keep_fp32_wrapper=False)
        self.network.load_state_dict(self.best)

    def state(self) -> Tensors:
        moments = self._optimiser.state_dict()["state"]
        random = {"cpu": torch.get_rng_state()}
        if self._device.type == "cuda":
            random["cuda"] = torch.cuda.get_rng_state(self._device)
        return {
            "network": self.network.state_dict(),
            "average": self._average.state_dict() if self._average else {},
            "best": self.best,
            "random": random,
            **{str(parameter): moments[parameter] for parameter in moments},
        }

    def restore(self, state: Tensors) -> None:
        self.network.load_state_dict(state["network"])
        if self._average:
            self._average.load_state_dict(state["average"])
        self.best = state.get("best", {})
        torch.set_rng_state(state["random"]["cpu"])
        if "cuda" in state["random"]:
            torch.cuda.set_rng_state(state["random"]["cuda"], self._device)
        moments = {int(part): named for part, named in state.items() if part.isdigit()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
