"""What all work in torch must heed on a GPU, whether it extracts features or trains."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from scenecli.config.hardware import device_name
from scenecli.config.runtime import Runtime
from scenecli.features.engines.device_faults import explained

# For each block that has TF32 off, the switches to turn on again after the last of them.
_turned_off: list[list[Any]] = []
_switching = threading.Lock()


@contextlib.contextmanager
def working_on(runtime: Runtime, work: str, remedy: str) -> Iterator[torch.device]:
    """The chosen device, at the chosen precision, with its faults `explained`."""
    device = device_name(runtime)
    with explained(device, work, remedy), without_tf32(device, runtime.precision):
        yield torch.device(device)


def memory_format(device: str | torch.device) -> torch.memory_format:
    """Convolutions are fastest with the channels last. On MPS, torch's batch normalisation and pooling then give wrong
    numbers (pytorch/pytorch#174345 and #175189)."""
    return torch.contiguous_format if torch.device(device).type == "mps" else torch.channels_last


def batch_on(device: str | torch.device, pixels: np.ndarray) -> torch.Tensor:
    """Pixels shaped (photos, height, width, 3) as a tensor shaped (photos, 3, height, width)."""
    return torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous(memory_format=memory_format(device)).to(device)


@contextlib.contextmanager
def without_tf32(device: str, precision: str) -> Iterator[None]:
    """Where float32 is asked for on CUDA, which would otherwise round its factors to 10 bits.

    The switches are the whole process's, so of blocks that overlap, the first turns them off and the last turns them
    back on. torch's older `allow_tf32` switches cannot even be read once a program has set these.
    """
    if (device, precision) != ("cuda", "float32"):
        yield
        return
    switches: list[Any] = [torch.backends.cuda.matmul, torch.backends.cudnn.conv]  # type: ignore[attr-defined]
    with _switching:
        _turned_off.append(_turned_off[0] if _turned_off else [s for s in switches if s.fp32_precision == "tf32"])
        for switch in _turned_off[0]:
            switch.fp32_precision = "ieee"
    try:
        yield
    finally:
        with _switching:
            turned_off = _turned_off.pop()
            if not _turned_off:
                for switch in turned_off:
                    switch.fp32_precision = "tf32"


@contextlib.contextmanager
def deterministic_convolutions() -> Iterator[None]:
    """`torch.backends.cudnn.flags` would also turn TF32 on, and fails in a program that has turned it off."""
    cudnn = torch.backends.cudnn
    before = cudnn.deterministic, cudnn.benchmark
    cudnn.deterministic, cudnn.benchmark = True, False
    try:
        yield
    finally:
        cudnn.deterministic, cudnn.benchmark = before
