"""The processes that share one training under `accelerate launch`. Usually there is only one."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from accelerate import Accelerator

Result = TypeVar("Result")


def launched(device: str) -> "Accelerator | None":
    """This process's part in a launch. Joining one also gives the process its own GPU."""
    if not {"ACCELERATE_MIXED_PRECISION", "LOCAL_RANK"} & os.environ.keys():
        return None
    import torch
    from accelerate import Accelerator, DistributedDataParallelKwargs

    # A batch without notes leaves the weights that read them unused.
    sharing = DistributedDataParallelKwargs(find_unused_parameters=True)
    on_processor = device == "cpu" or not torch.accelerator.is_available()
    return Accelerator(cpu=on_processor, kwargs_handlers=[sharing])


def once(launch: "Accelerator | None", work: Callable[[], Result]) -> Result:
    """The main process does the work, and all are given its result."""
    if launch is None:
        return work()
    from accelerate.utils import broadcast_object_list

    return broadcast_object_list([work() if launch.is_main_process else None])[0]
