"""The kernels as functions that Python can call. They are compiled once, and kept in the user's cache folder."""

import ctypes
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path

import llvmlite
from llvmlite import binding

from scenecli.user_cache import remembered


@functools.cache
def kernel(name: str, parameters: int) -> Callable[..., None]:
    """It takes addresses and counts, and releases the GIL."""
    address = _library().get_function_address(name)
    assert address, name
    return ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * parameters)(address)


def prepare() -> None:
    """Call this on one thread, before any asks for a kernel."""
    _library()


@functools.cache
def _library() -> binding.ExecutionEngine:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    # The first CPU that had these instructions. Every later one runs the same code, and gets the same numbers.
    machine = binding.Target.from_default_triple().create_target_machine("cascadelake", "-prefer-256-bit", jit=True)

    def build() -> bytes:
        from scenecli.features.engines.vnni.code import object_file
        from scenecli.features.engines.vnni.kernels import KERNELS

        return object_file(KERNELS, machine)

    sources = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
    compiled = remembered("kernels", [sources.hexdigest(), llvmlite.__version__, machine.triple], build)
    library = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    library.add_object_file(binding.ObjectFileRef.from_data(compiled))
    library.finalize_object()
    return library
