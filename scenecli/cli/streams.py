"""The standard streams, which a caller may have closed or pointed at a full disk."""

import io
import os
import sys
from typing import Any


class _Notes(io.FileIO):
    """Standard error. A note that cannot be written is no reason to stop the work."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def prepare_streams() -> None:
    # A closed stream's number would go to the next file that is opened. Read-only, it still refuses every write.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDONLY), mode, closefd=False))
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            # File names pass through as the bytes that they are.
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    notes = io.BufferedWriter(_Notes(sys.stderr.fileno(), "w", closefd=False))
    sys.stderr = io.TextIOWrapper(notes, sys.stderr.encoding, "backslashreplace", line_buffering=True)


def finish_output() -> None:
    """Drop what cannot be written. The command has already failed on it, and Python would try again on exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
