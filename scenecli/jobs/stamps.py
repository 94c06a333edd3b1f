"""Telling that a file is unchanged, without reading it."""

import os
from collections.abc import Iterable

import numpy as np

# The coarsest clock of a common file system. A file changed this lately could change again and keep its times.
TICK_NS = 2 * 10**9
# Stamps that no file has.
ABSENT, UNSETTLED = 0, -1


def stamps_of(paths: Iterable[str], read_at_ns: int = 2**64) -> np.ndarray:
    """A number for each path, which changes when the file or folder does. For stamps that are to be kept with what
    was read from the files, give the time when the reading began."""
    stamps = []
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            stamps.append(ABSENT)
        else:
            settled = status.st_ctime_ns < read_at_ns - TICK_NS
            stamps.append(hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns)) if settled else UNSETTLED)
    return np.array(stamps, np.int64)
