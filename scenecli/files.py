"""Read or write a file whole. The files that users ask for go through `outputs`, which guards theirs."""

import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def read_whole(path: str | Path, most_bytes: int, too_large: str, fault: type[Exception]) -> bytes:
    """Raises `fault` with the reason, which leaves out the path."""
    try:
        # Asked before opening, because opening a named pipe waits for a writer.
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise fault("not a regular file")
        if status.st_size > most_bytes:
            raise fault(too_large)
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError as error:
        raise fault((error.strerror or "cannot be read").lower()) from error
    except ValueError as error:
        raise fault("not a possible file name") from error


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A path to write to, whose file takes the place of `path` only once it is complete.

    It follows the umask, whatever the writer does, and is no more open to others than the file that it replaces.
    """
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        draft.touch()
        mode = draft.stat().st_mode & (path.stat().st_mode | 0o700 if path.exists() else 0o777)
        yield draft
        # Some file systems, such as a memory card's, have no modes to set.
        with suppress(OSError):
            draft.chmod(mode & 0o777)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """`drafting`, with the file open."""
    with drafting(path) as draft, draft.open("wb") as file:
        yield file
