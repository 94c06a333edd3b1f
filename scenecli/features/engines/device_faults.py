"""A device that runs out of memory or fails becomes one line for the user. This imports no torch."""

import contextlib
from collections.abc import Iterator

from scenecli.errors import SceneError, first_sentence

# Only CUDA's allocator has an error type of its own. The rest are told by their words.
_NO_MEMORY = (
    "out of memory",  # CUDA and MPS
    "_alloc_failed",  # cuBLAS, and cuDNN 8
    "_allocation_failed",  # cuDNN 9
    "invalid buffer size",  # MPS, for one tensor that is too large
    "allocate memory",  # torch on a CPU, and ONNX Runtime
    "not enough memory",  # torch on Windows
    "bad_alloc",
)
_GPU_FAILED = ("CUDA", "CUBLAS", "cuDNN", "CUDNN", "MPS", "unable to find an engine")


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in _NO_MEMORY)


@contextlib.contextmanager
def explained(device: str, work: str, remedy: str) -> Iterator[None]:
    """`work` is a noun, such as "training". `remedy` says how it could take less memory: "lower batch_size"."""
    try:
        yield
    except SceneError:
        raise
    except Exception as error:
        if is_out_of_memory(error):
            place, other = ("CPU", "") if device == "cpu" else ("GPU", ", or use --device cpu")
            raise SceneError(
                f"Too little memory on the {place} for {work}. Close other programs, or {remedy}{other}. "
                "Finished work is kept."
            ) from error
        if device != "cpu" and isinstance(error, RuntimeError) and any(sign in str(error) for sign in _GPU_FAILED):
            raise SceneError(f"The GPU failed in {work} ({first_sentence(error)}). Use --device cpu.") from error
        raise
