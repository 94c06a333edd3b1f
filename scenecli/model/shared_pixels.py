"""Decode a photo once for all the parts of a joined method. Decoding is most of a large photo's time."""

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterator

from PIL.Image import Image

# 128 MB in Pillow. Photos past this are decoded again.
MOST_PIXELS = 1 << 25


class SharedPixels:
    """The decoded photos of one window."""

    def __init__(self) -> None:
        self._images: dict[Hashable, Image] = {}
        self._pixels = 0
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def opened(self, key: Hashable, decode: Callable[[], contextlib.AbstractContextManager[Image]]) -> Iterator[Image]:
        if key in self._images:
            yield self._images[key]
            return
        with decode() as image:
            with self._lock:
                if self._pixels + image.width * image.height <= MOST_PIXELS:
                    self._images[key] = image
                    self._pixels += image.width * image.height
            yield image

    def clear(self) -> None:
        self._images, self._pixels = {}, 0
