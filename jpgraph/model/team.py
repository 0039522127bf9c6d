"""Training in the several processes that torchrun starts.

The first process leads: it alone reads and writes files. The others wait for it to send them a
training job, in which each takes its share of every batch.
"""

import os
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor

PATIENCE = timedelta(days=30)
"""The others wait through whole stages. If the leader fails, torchrun ends them."""

_state: Any = None


def led[T](work: Callable[[], T]) -> T:
    """Do `work` in the first process, with the help of any others. All get its result."""
    global _state
    if _state or not torch.distributed.is_torchelastic_launched():
        return work()
    from accelerate import PartialState

    # Processes can talk through GPUs only if each has its own.
    too_few_gpus = torch.cuda.device_count() < int(os.environ["LOCAL_WORLD_SIZE"])
    _state = PartialState(cpu=too_few_gpus, timeout=PATIENCE)
    try:
        if _state.is_main_process:
            return _shared(("result", work()))[1]
        while (message := _shared(None))[0] == "job":
            message[1]()
        return message[1]
    finally:
        _state = None


def size() -> int:
    return _state.num_processes if _state else 1


def rank() -> int:
    return _state.process_index if _state else 0


def send(job: Callable[[], None]) -> None:
    """Have every other process start `job`."""
    _shared(("job", job))


def add_up(tensors: Iterable[Tensor]) -> None:
    """Replace each tensor with its sum over the processes."""
    if size() > 1:
        from accelerate.utils import reduce

        for tensor in tensors:
            tensor.copy_(reduce(tensor.to(_state.device), "sum"))


def _shared(message: Any) -> Any:
    from accelerate.utils import broadcast_object_list

    return broadcast_object_list([message])[0]
