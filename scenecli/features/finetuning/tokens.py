"""The tokens of many photos, kept on disk so that memory holds only a batch of them."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from scenecli.errors import SceneError


class Tokens:
    """Room for `count` photos in a file that has no name, so it goes however the process ends.

    The disk must have `spare` bytes more.
    """

    def __init__(self, folder: Path, count: int, spare: int) -> None:
        self._folder, self._count, self._spare = folder, count, spare
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._shape: tuple[int, ...] = ()

    def close(self) -> None:
        self._file.close()

    def append(self, tokens: np.ndarray) -> None:
        """Shaped (photos, tokens, width). All are appended before any is read."""
        short = tokens.astype(np.float16)
        if not self._shape:
            self._shape = short.shape[1:]
            self._check_room(self._count * short[0].nbytes + self._spare)
        self._file.write(short.tobytes())

    def read(self, rows: Iterable[int]) -> np.ndarray:
        places = list(rows)
        tokens = np.empty((len(places), *self._shape), np.float16)
        for place, own in zip(places, tokens, strict=True):
            self._file.seek(int(place) * own.nbytes)
            self._file.readinto(own.data)
        return tokens

    def _check_room(self, needed: int) -> None:
        if needed > (free := shutil.disk_usage(self._folder).free):
            raise SceneError(
                f"Fine-tuning needs {needed / 1e6:,.0f} MB on the disk of {self._folder} while it runs, and "
                f"{free / 1e6:,.0f} MB are free. Make room, or use fewer photos with --per-class."
            )
