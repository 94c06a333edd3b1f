"""A backbone that is a plain vision transformer. On a CPU it runs in int8 under ONNX Runtime, with no torch."""

from abc import abstractmethod
from pathlib import Path
from typing import ClassVar

import numpy as np

from scenecli.features.backbones.base import Backbone, Network
from scenecli.features.base import S
from scenecli.features.engines.transformer import Tensors, patches
from scenecli.parallel import interruptible, one_blas_thread
from scenecli.progress import Progress
from scenecli.user_cache import remembered


class VisionBackbone(Backbone[S]):
    version = 1
    offers_int8 = True
    patch_side: ClassVar[int]

    @abstractmethod
    def build_torch(self, tensors: Path) -> Network:
        """The stock model, for GPUs and for float32."""

    @abstractmethod
    def convert(self, tensors: Tensors) -> bytes:
        """The same model through `int8_graph`."""

    def build(self, tensors: Path, progress: Progress) -> Network:
        if self.precision != "int8":
            return self.build_torch(tensors)

        def convert() -> bytes:
            progress.stage(f"Preparing {self.repository} for this CPU (once)")
            # BLAS's threads spin against each other on these small matrices when the cores are busy.
            with one_blas_thread():
                return interruptible(lambda: self.convert(open_tensors(tensors)))

        key = [self.weights_id(progress), self.descriptor_key(), self.version]
        return _run_graph(remembered("networks", key, convert), self.patch_side)


def open_tensors(path: Path) -> Tensors:
    from safetensors import safe_open

    file = safe_open(path, "numpy")
    return lambda name: file.get_tensor(name).astype(np.float32, copy=False)


def _run_graph(graph: bytes, patch_side: int) -> Network:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # The graph is already written with the fused operators that pay.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def describe(pixels: np.ndarray) -> np.ndarray:
        return session.run(None, {"patches": patches(pixels, patch_side)[None]})[0].ravel()

    # One photo a run: the rounding step follows the largest activation, and must not depend on other photos.
    return lambda batch: np.stack([describe(pixels) for pixels in batch])
