"""The engines, and the one place where a network's engine is chosen.

Raise an engine's `version` whenever it gives other numbers. That renews the cached descriptors and converted graphs
of every backbone that runs on it, and stored models load as before.

A hand-made feature's `engine_version` does the same. A feature's own `version` is for a descriptor that means something
else: stored models then refuse to load, so prefer a new setting.

A new vision transformer fills in a `VisionTransformer`. If it needs a step that is missing, add a field there, and
translate it in `int8_graph.py` and in `vnni/`.
"""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from scenecli.config.hardware import NumberFormat, device_name, float_format, has_vnni
from scenecli.config.runtime import Runtime
from scenecli.features.engines.network import Network, Runner, open_tensors
from scenecli.features.engines.transformer import VisionTransformer, patches
from scenecli.parallel import interruptible, one_blas_thread
from scenecli.progress import Progress
from scenecli.user_cache import TUNED, mapped, remembered


@dataclass(frozen=True)
class Engine(ABC):
    version: ClassVar[int]
    network: Network
    device: str
    precision: NumberFormat

    @abstractmethod
    def start(self, weights: Path, key: list[Any], progress: Progress) -> Runner:
        """`key` is all that shapes the result, as JSON, for an engine that keeps its work on disk."""


def choose_engine(network: Network, runtime: Runtime) -> Engine:
    if network.layers:
        return NumpyEngine(network, "cpu", "float32")
    device = device_name(runtime)
    if network.transformer and (device, runtime.precision) == ("cpu", "auto"):
        return (VnniEngine if runtime.own_kernels and has_vnni() else OnnxEngine)(network, device, "int8")
    return TorchEngine(network, device, float_format(runtime))


class NumpyEngine(Engine):
    version = 1

    def start(self, weights: Path, key: list[Any], progress: Progress) -> Runner:
        assert self.network.layers
        layers = list(self.network.layers(open_tensors(weights)))
        return lambda pixels: functools.reduce(lambda values, layer: layer(values), layers, pixels)


class TorchEngine(Engine):
    version = 1

    def start(self, weights: Path, key: list[Any], progress: Progress) -> Runner:
        from scenecli.features.engines.torch_network import TorchNetwork

        assert self.network.module
        return TorchNetwork(self.network.module(weights), self.network.forward, self.device, self.precision)


class Int8Engine(Engine):
    """On a CPU, with no torch. The two engines share a precision, so no version may be given to both."""

    def shelf(self, usual: str) -> str:
        """The folder of the user's cache for this network. A tuned one has its own, which goes with its run."""
        return f"{TUNED}/{self.network.tuning}" if self.network.tuning else usual

    def converted(self, convert: Callable[[VisionTransformer], bytes], weights: Path, progress: Progress) -> bytes:
        read = self.network.transformer
        assert read
        progress.stage("Preparing the network for this CPU (once)")
        # BLAS's threads spin against each other on these small matrices when the cores are busy.
        with one_blas_thread():
            return interruptible(lambda: convert(read(open_tensors(weights))))


class VnniEngine(Int8Engine):
    version = 2

    def start(self, weights: Path, key: list[Any], progress: Progress) -> Runner:
        from scenecli.features.engines.vnni.layout import ALIGNMENT, Packed
        from scenecli.features.engines.vnni.runner import VnniRunner

        def pack() -> bytes:
            return self.converted(lambda network: Packed.of(network).to_bytes(), weights, progress)

        return VnniRunner(Packed.from_bytes(mapped(self.shelf("packed"), key, pack, ALIGNMENT)))


class OnnxEngine(Int8Engine):
    version = 1

    def start(self, weights: Path, key: list[Any], progress: Progress) -> Runner:
        import onnxruntime

        def write_graph() -> bytes:
            from scenecli.features.engines.int8_graph import int8_graph

            return self.converted(int8_graph, weights, progress)

        graph = remembered(self.shelf("networks"), key, write_graph)
        # For a program that imported ONNX Runtime before scenecli could turn its telemetry off.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        # The graph is already written with the fused operators that pay.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        patch_side = math.isqrt(session.get_inputs()[0].shape[-1] // 3)

        def describe(pixels: np.ndarray) -> np.ndarray:
            return session.run(None, {"patches": patches(pixels, patch_side)[None]})[0].ravel()

        # One photo a run: the rounding step follows the largest activation, and must not depend on other photos.
        return lambda batch: np.stack([describe(pixels) for pixels in batch])
