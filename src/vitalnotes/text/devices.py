"""The device that `--device` names."""

import torch

from vitalnotes.errors import InputError


def find_device(name: str) -> torch.device:
    present = ["cpu", *(["mps"] if torch.backends.mps.is_available() else [])]
    if gpus := torch.cuda.device_count():
        present += ["cuda", *(f"cuda:{gpu}" for gpu in range(gpus))]
    if name == "auto":
        return torch.device("cuda" if gpus else "cpu")
    if name not in present:
        mend = f"Choose one of: auto, {', '.join(present)}"
        raise InputError("--device", f"this machine has no '{name}'", mend)
    return torch.device(name)
