"""A network's weights in a file."""

from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import nn


def save_weights(network: nn.Module, path: Path) -> None:
    # On a GPU an LSTM's weights share one buffer, which safetensors refuses.
    save_file({name: weight.cpu() for name, weight in network.state_dict().items()}, path)


def load_weights(network: nn.Module, path: Path) -> None:
    network.load_state_dict(load_file(path))
