"""VLFeat's dense SIFT through ctypes: the peer in the benchmark, and the judge in a test."""

import ctypes
import ctypes.util
from functools import cache

import numpy as np

LIBRARY = ctypes.util.find_library("vl")


class _Filter(ctypes.Structure):
    """The start of `VlDsiftFilter`. Its accessors are inline, so the library does not export them."""

    _fields_ = [
        ("size_steps_bounds_geometry", ctypes.c_int * 13),
        ("flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("frames", ctypes.c_int),
        ("length", ctypes.c_int),
        ("keypoints", ctypes.POINTER(ctypes.c_double)),
        ("descriptors", ctypes.POINTER(ctypes.c_float)),
    ]


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(LIBRARY)
    library.vl_dsift_new_basic.restype = ctypes.POINTER(_Filter)
    library.vl_dsift_process.argtypes = [ctypes.POINTER(_Filter), np.ctypeslib.ndpointer(np.float32, flags="C")]
    return library


class DenseSift:
    """A filter for images of one size. It keeps its buffers, so each call overwrites the last result."""

    def __init__(self, shape: tuple[int, int], step: int, bin_size: int, fast: bool) -> None:
        self._filter = _library().vl_dsift_new_basic(shape[1], shape[0], step, bin_size)
        self._filter.contents.flat_window = fast

    def __call__(self, grey: np.ndarray) -> np.ndarray:
        _library().vl_dsift_process(self._filter, grey)
        state = self._filter.contents
        return np.ctypeslib.as_array(state.descriptors, (state.frames, state.length))

    def centres(self) -> np.ndarray:
        """The x and y of each frame of the last call."""
        state = self._filter.contents
        return np.ctypeslib.as_array(state.keypoints, (state.frames, 4))[:, :2]

    def close(self) -> None:
        _library().vl_dsift_delete(self._filter)
