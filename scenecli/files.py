"""Write the files that users ask for, whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from scenecli.errors import UsageError


def output_path(name: str | os.PathLike[str], *suffixes: str) -> Path:
    """Where `name` points, checked before any work. The suffix keeps a slip from overwriting another kind of file."""
    path = Path(name).expanduser().absolute()
    if suffixes and path.suffix.lower() not in suffixes:
        raise UsageError(f"The name {name} must end in {' or '.join(suffixes)}.")
    if path.is_dir():
        raise UsageError(f"{name} is a folder. Name a file.")
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent} to write {path.name} in.")
    return path


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A path to write to, whose file takes the place of `path` only once it is complete."""
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """`drafting`, with the file open."""
    with drafting(path) as draft, draft.open("wb") as file:
        yield file
