"""Run a torch module as a backbone's network, on the chosen device and in the chosen precision."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from scenecli.config.hardware import NumberFormat
from scenecli.features.engines import winograd
from scenecli.features.engines.device_faults import is_out_of_memory
from scenecli.features.engines.network import WrongWeights
from scenecli.features.engines.torch_device import batch_on, memory_format, without_tf32

# A GPU takes one batch at a time, while the other threads resize photos. MPS is not safe across threads.
_gpu_turn = threading.Lock()


class TorchNetwork:
    def __init__(self, module: Any, forward: Callable[[Any, Any], Any], device: str, precision: NumberFormat) -> None:
        self._forward = functools.partial(forward, module)
        self._device = device
        self._precision = precision
        self._dtype = getattr(torch, precision)
        self._threads = ThreadpoolController().select(user_api="openmp")
        self._turn = contextlib.nullcontext() if device == "cpu" else _gpu_turn
        module.eval().requires_grad_(False).to(device)
        for name, layer in list(module.named_modules()):
            # Only products run in the short format. Casting their weights here spares autocast doing so at each call.
            if type(layer) is torch.nn.Linear:
                layer.to(self._dtype)
            elif type(layer) is torch.nn.Conv2d:
                layer.to(self._dtype, memory_format=memory_format(device))  # type: ignore[call-overload]
                if (device, precision) == ("cpu", "float32") and winograd.suits(layer):
                    module.set_submodule(name, winograd.Convolution(layer))

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        try:
            return self._run(pixels)
        except (RuntimeError, MemoryError) as error:
            if len(pixels) == 1 or not is_out_of_memory(error):
                raise
        # Not in the handler, where the error's traceback still holds the tensors of the failed pass.
        return np.concatenate([self(half) for half in np.array_split(pixels, 2)])

    def _run(self, pixels: np.ndarray) -> np.ndarray:
        # torch sets a thread's team size on first use, which would undo the limit below.
        torch.get_num_threads()
        short = torch.autocast(self._device, self._dtype) if self._dtype != torch.float32 else None
        rounding = short or without_tf32(self._device, self._precision)
        with self._turn, self._threads.limit(limits=1), torch.inference_mode(), rounding:
            return self._forward(batch_on(self._device, pixels)).float().cpu().numpy()


def timm_module(name: str, tensors: Path, **options: Any) -> Any:
    """timm's model of this name without its classifier, with the weights of a safetensors file."""
    import psutil
    import timm
    from safetensors.torch import load_file

    # timm holds the weights twice while it loads them, and Linux kills a process that overreaches, with no error.
    free = psutil.virtual_memory().available
    # Windows cannot tell its swap where the performance counters are switched off.
    with contextlib.suppress(RuntimeError):
        free += psutil.swap_memory().free
    if 2 * tensors.stat().st_size > free:
        raise MemoryError
    source = {"state_dict": load_file(tensors), "custom_load": False}
    with torch.device("meta"):
        with_classifier = set(timm.create_model(name, **options).state_dict())
    with _fitting_weights(), _loading_strictly(spare=with_classifier):
        return timm.create_model(name, pretrained=True, pretrained_cfg_overlay=source, num_classes=0, **options).eval()


@contextlib.contextmanager
def _loading_strictly(spare: set[str]) -> Iterator[None]:
    """Modules that are made meanwhile refuse to load if a tensor is missing, or is left over and not `spare`.

    When it drops a classifier, timm overlooks both, and a layer that it cannot fill stays random.
    """

    def refuse(_: Any, keys: Any) -> None:
        if keys.missing_keys:
            raise WrongWeights(f"it lacks {keys.missing_keys[0]}")
        if foreign := set(keys.unexpected_keys) - spare:
            raise WrongWeights(f"the model has no {min(foreign)}")

    def watch(parent: torch.nn.Module, *_: Any) -> None:
        parent.register_load_state_dict_post_hook(refuse)

    with torch.nn.modules.module.register_module_module_registration_hook(watch):
        yield


def filled_module(make: Callable[[], Any], parameters: Mapping[str, np.ndarray]) -> Any:
    """The module that `make` gives, holding these very arrays."""
    with torch.device("meta"):
        module = make()
    with _fitting_weights():
        module.load_state_dict({name: torch.from_numpy(values) for name, values in parameters.items()}, assign=True)
    return module.eval()


@contextlib.contextmanager
def _fitting_weights() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        # torch has no error type for tensors of the wrong names or shapes.
        if "loading state_dict" in str(error):
            raise WrongWeights(error) from error
        raise
