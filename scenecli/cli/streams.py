"""The standard streams, which a caller may have closed or pointed at a full disk."""

import io
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from scenecli import command_line

_NOT_UTF8 = re.compile("[\udc80-\udcff]")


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
    if command_line.WINDOWS and sys.stderr.isatty():
        # Python writes to the console in Unicode. Bytes that went straight to it would be read in its code page.
        return
    notes = io.BufferedWriter(_Notes(sys.stderr.fileno(), "w", closefd=False))
    encoding = "utf-8" if command_line.WINDOWS else sys.stderr.encoding
    sys.stderr = io.TextIOWrapper(notes, encoding, "backslashreplace", line_buffering=True)


def piped_lines() -> Iterator[str]:
    """The lines of standard input. On Windows, `scene` pipes UTF-8, `dir` the console's code page, and many other
    programs the system's. A name is taken in the one that finds its file."""
    for line in sys.stdin:
        text = line.removeprefix("\ufeff").rstrip("\r\n")
        if command_line.WINDOWS and _NOT_UTF8.search(text):
            readings = [text.encode(errors="surrogateescape").decode(page, "replace") for page in _code_pages()]
            text = next(filter(os.path.lexists, readings), readings[0])
        yield text


def _code_pages() -> list[str]:
    import ctypes

    console = ctypes.windll.kernel32.GetConsoleOutputCP()  # type: ignore[attr-defined]
    return [f"cp{console}" if console else "oem", "ansi"]


def finish_output() -> None:
    """Drop what cannot be written. The command has already failed on it, and Python would try again on exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
