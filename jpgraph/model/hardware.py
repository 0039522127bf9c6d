"""Where, and at what precision, the model computes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from jpgraph.config import Precision
from jpgraph.errors import InputError

# torch and oneDNN each keep the kernels of their last 1,024 shapes. Nearly every batch has new
# ones, so over a long input they would hold gigabytes. Both read these at their first product.
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")


def choose_device(name: str = "auto") -> torch.device:
    """The named device or, for "auto", the accelerator (CUDA or MPS) if there is one."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name == "auto":
        return accelerator or torch.device("cpu")
    usable = ["cpu"]
    if accelerator:
        numbered = (f"{accelerator.type}:{i}" for i in range(torch.accelerator.device_count()))
        usable += [accelerator.type, *numbered]
    if name not in usable:
        raise InputError(f"there is no device {name!r}. Choose from: auto, {', '.join(usable)}.")
    return torch.device(name)


def uses_bf16(device: torch.device, precision: Precision) -> bool:
    """For "auto", only where bf16 is native: emulated, it is slower than fp32."""
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(capabilities.get(f) for f in ("avx512_bf16", "amx_bf16"))


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Have CUDA add in a fixed order, as a CPU does, so that one seed trains one model."""
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("error" if device.type == "cuda" else before)
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before)
