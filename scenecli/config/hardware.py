"""The one place where a network's device and float format are chosen.

Importing torch takes seconds, so it is asked only where the answer cannot be had without it.
"""

import ctypes
import functools
import platform
import sys
from typing import TYPE_CHECKING, Literal

from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError

if TYPE_CHECKING:
    import torch

NumberFormat = Literal["float32", "bfloat16", "float16", "int8"]


def device_name(runtime: Runtime) -> str:
    """`cpu`, `cuda` or `mps`."""
    if runtime.device == "auto":
        return "cuda" if _has_cuda() else "mps" if _has_mps() else "cpu"
    if runtime.device == "cuda" and not _has_cuda():
        raise SceneError("No CUDA GPU is usable. Check its driver and that torch has CUDA, or use --device cpu.")
    if runtime.device == "mps" and not _has_mps():
        raise SceneError("No Apple GPU (MPS) is usable on this machine. Use --device cpu.")
    return runtime.device


def torch_device(runtime: Runtime) -> "torch.device":
    import torch

    return torch.device(device_name(runtime))


def float_format(runtime: Runtime) -> NumberFormat:
    """The fastest format for torch. A CPU that lacks bfloat16 emulates it, far slower than float32."""
    device = device_name(runtime)
    if runtime.precision == "float32":
        return "float32"
    if _has_bfloat16(device):
        return "bfloat16"
    return "float32" if device == "cpu" else "float16"


def has_vnni() -> bool:
    """Whether the CPU has AVX-512's products of bytes."""
    return _cpu_has("AVX512VNNI")


@functools.cache
def _has_cuda() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


@functools.cache
def _has_mps() -> bool:
    if (platform.system(), platform.machine()) != ("Darwin", "arm64"):
        return False
    import torch

    return torch.backends.mps.is_available()


def _has_bfloat16(device: str) -> bool:
    if device == "cuda":
        import torch

        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and _cpu_has("AVX512BF16")


def _cpu_has(instructions: str) -> bool:
    from numpy._core._multiarray_umath import __cpu_features__

    return __cpu_features__.get(instructions, False)
