"""Write the files that users ask for, whole or not at all."""

import mmap
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from scenecli.errors import UsageError

# What each kind of file holds when we wrote it.
_MARKS = {
    ".png": b"Software\0scene",
    ".svg": b"<dc:title>scene</dc:title>",
    ".pdf": b"/Creator (scene)",
    ".html": b'<meta name="generator" content="scene">',
    ".htm": b'<meta name="generator" content="scene">',
    ".npz": b"splits.npy",
    ".csv": b"path,label,split,group,label_origin\n",
    "model": b'"format":"scene-model"',
}


def output_path(name: str | os.PathLike[str], *suffixes: str) -> Path:
    """Where `name` points, checked before any work. Only an earlier output of ours may be replaced, since any other
    file may be a photo or a list of labels."""
    path = Path(name).expanduser().absolute()
    if suffixes and path.suffix.lower() not in suffixes:
        raise UsageError(f"The name {name} must end in {' or '.join(suffixes)}.")
    if path.is_dir():
        raise UsageError(f"{name} is a folder. Name a file.")
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent} to write {path.name} in.")
    if path.exists() and not (path.is_file() and _holds(path, _MARKS[path.suffix.lower() if suffixes else "model"])):
        raise UsageError(f"{name} exists and scene did not write it, so it was left alone. Choose another name.")
    return path


def _holds(path: Path, mark: bytes) -> bool:
    """An empty file passes too, as one from `mktemp` should."""
    if not path.stat().st_size:
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(mark) >= 0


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
