"""The forms in which a Python program may give photos. Nothing here imports NumPy until an array is given."""

import os
from collections.abc import Iterable, Iterator, Sized
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, cast

from scenecli.errors import WrongType

if TYPE_CHECKING:
    import numpy as np
    from PIL.Image import Image


class BinaryFile(Protocol):
    """A binary file."""

    def read(self) -> bytes: ...


class PillowImage(Protocol):
    """A Pillow image."""

    def getbands(self) -> tuple[str, ...]: ...


class Array(Protocol):
    """An array."""

    def __array__(self) -> Any: ...


Photo = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryFile | PillowImage | Array
Photos = Photo | Iterable[Photo]
# One photo, once files are read and batches are taken apart.
Single: TypeAlias = "str | bytes | Image | np.ndarray"


def singles(photos: Photos) -> Iterable[Single]:
    """A list, unless they come from a generator, which is then drawn on only as photos are needed."""
    if isinstance(photos, Iterator) and not hasattr(photos, "read"):
        return _taken_apart(photos)
    return list(_taken_apart(photos))


def count_of(photos: Iterable[object]) -> int | None:
    """None for a generator."""
    return len(photos) if isinstance(photos, Sized) else None


def path_of(photo: object) -> str | None:
    return os.fspath(photo) if isinstance(photo, str | os.PathLike) else None


def name_of(photo: object) -> str:
    """For a message."""
    return path_of(photo) or "the photo"


def _taken_apart(photos: Any) -> Iterator[Single]:
    if isinstance(photos, str | os.PathLike):
        yield os.fsdecode(photos)
    elif isinstance(photos, bytes | bytearray | memoryview):
        yield bytes(photos)
    elif isinstance(photos, list | set | Iterator) and not hasattr(photos, "read"):
        for each in photos:
            yield from _taken_apart(each)
    elif hasattr(photos, "columns"):
        raise WrongType('A data frame is not a photo. Give its column of paths, as in frame["path"].')
    elif hasattr(photos, "getbands"):
        # Pillow keeps `tile` until it has read the pixels, and drops `fp` when its file is closed.
        if getattr(photos, "tile", None) and photos.fp is None:
            raise WrongType(
                "This image's file was closed before it was read. Give it inside its `with`, or give its path."
            )
        yield cast("Image", photos)
    elif hasattr(photos, "read"):
        yield _content(photos)
    elif hasattr(photos, "__array__"):
        yield from _in_array(photos)
    else:
        raise WrongType(f"An array or a column holds {photos!r:.40}, which is not a photo.")


def _content(file: Any) -> bytes:
    """From the start, as Pillow reads it: a buffer that has just been written to stands at its end."""
    if getattr(file, "closed", False):
        raise WrongType("This file is closed. Give it while it is open, or give its path.")
    if getattr(file, "seekable", bool)():
        file.seek(0)
    if hasattr(file, "encoding") and isinstance(file.read(0), str):
        raise WrongType('This file is open as text. Open it with "rb".')
    if not isinstance(content := file.read(), bytes | bytearray):
        raise WrongType(f"This file's read() gives {type(content).__name__}. Read it yourself, and give the bytes.")
    return bytes(content)


def _in_array(given: Array) -> Iterator[Single]:
    import numpy as np

    array = np.asarray(given)
    if array.ndim == 1 and array.dtype.kind in "OUT":
        yield from _taken_apart(array.tolist())
    else:
        yield from array if array.ndim == 4 else [array]
