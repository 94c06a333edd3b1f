"""The one place where a network's device and float format are chosen.

Importing torch takes seconds, so it is asked only where the answer cannot be had without it.
"""

import ctypes
import functools
import importlib.util
import platform
import runpy
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError, first_sentence

NumberFormat = Literal["float32", "bfloat16", "float16", "int8"]

_GPUS = {"cuda": "CUDA GPU", "mps": "Apple GPU (MPS)"}


@dataclass(frozen=True)
class _Fault:
    """Why a kind of GPU cannot be used."""

    cause: str
    # Whether there is such a GPU, which its owner would expect to be used.
    surprising: bool = False


def device_name(runtime: Runtime) -> str:
    """`cpu`, `cuda` or `mps`."""
    if runtime.device == "auto":
        return next((gpu for gpu in _GPUS if _fault(gpu) is None), "cpu")
    if runtime.device != "cpu" and (fault := _fault(runtime.device)):
        raise SceneError(f"No {_GPUS[runtime.device]} is usable ({fault.cause}). Use --device cpu.")
    return runtime.device


def fallback_note(runtime: Runtime) -> str | None:
    """What to tell the user if `auto` passes over a GPU that does not work."""
    if runtime.device == "auto":
        for gpu, title in _GPUS.items():
            if (fault := _fault(gpu)) and fault.surprising:
                return f"Using the CPU, because the {title} does not work ({fault.cause})."
    return None


def may_have_gpu() -> bool:
    """Whether only torch can tell."""
    return any(map(has_driver, _GPUS))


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
def has_driver(gpu: str) -> bool:
    if gpu == "mps":
        return (platform.system(), platform.machine()) == ("Darwin", "arm64")
    return _cuda_driver() is not None


def seems_usable(device: str) -> bool:
    """As far as can be told without importing torch, which alone knows whether it has code for an old card."""
    if device != "cuda":
        return device not in _GPUS or has_driver(device)
    if (driver := _cuda_driver()) is None or (needed := _torch_cuda_version()) is None:
        return False
    version, cards = ctypes.c_int(), ctypes.c_int()
    # Each call gives 0 if it succeeds.
    if driver.cuDriverGetVersion(ctypes.byref(version)) or version.value // 1000 < needed or driver.cuInit(0):
        return False
    return not driver.cuDeviceGetCount(ctypes.byref(cards)) and cards.value > 0


def _cuda_driver() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None


def _torch_cuda_version() -> int | None:
    """The major version of CUDA that torch was built for, if any."""
    spec = importlib.util.find_spec("torch")
    built_for = runpy.run_path(str(Path(spec.origin).with_name("version.py")))["cuda"] if spec and spec.origin else None
    return int(built_for.partition(".")[0]) if built_for else None


@functools.cache
def _fault(gpu: str) -> _Fault | None:
    if not has_driver(gpu):
        return _Fault("this machine has no driver for one")
    import torch

    # torch reports a driver that is too old as a warning, and a card that is too old in a page of them.
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        if not (torch.cuda if gpu == "cuda" else torch.backends.mps).is_available():
            if warned:
                return _Fault(first_sentence(warned[0].message), surprising=True)
            return _Fault(f"torch {torch.__version__} finds none")
        try:
            _run_kernels(gpu)
        except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
            return _Fault(first_sentence(error), surprising=True)
    return None


def _run_kernels(gpu: str) -> None:
    """torch calls a card available even if it has no code for it. Its own kernels, its products and its convolutions
    come from three libraries, and each drops old cards in its own time."""
    import torch

    ones = torch.ones(8, 8, 8, 8, device=gpu)
    torch.nn.functional.conv2d(ones @ ones, ones).sum().item()


def _has_bfloat16(device: str) -> bool:
    if device == "cuda":
        import torch

        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and _cpu_has("AVX512BF16")


def _cpu_has(instructions: str) -> bool:
    from numpy._core._multiarray_umath import __cpu_features__

    return __cpu_features__.get(instructions, False)
