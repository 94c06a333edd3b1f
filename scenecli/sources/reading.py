"""How a source is read. `add` settles it, and the store keeps it with the source."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, TypedDict

from scenecli.errors import UsageError


class ReadingFlags(TypedDict, total=False):
    """What a user may say about how to read a source. Each takes the text of its flag, too."""

    # Which three bands of a many-band TIFF are red, green and blue, counted from 1.
    bands: str | Sequence[int] | None


@dataclass(frozen=True)
class Reading:
    bands: tuple[int, int, int] | None = None

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> "Reading":
        stored = stored or {}
        return cls(bands=_bands(stored["bands"]) if stored.get("bands") else None)

    def as_json(self) -> dict[str, Any]:
        return {name: list(value) for name, value in asdict(self).items() if value is not None}

    def with_flags(self, flags: ReadingFlags) -> "Reading":
        """What the flags leave as None stays as it is."""
        bands = flags.get("bands")
        return self if bands is None else replace(self, bands=_bands(bands))


def _bands(given: str | Sequence[int]) -> tuple[int, int, int]:
    words = [str(each).strip() for each in (given.split(",") if isinstance(given, str) else given)]
    if len(words) != 3 or not all(word.isdecimal() and len(word) < 6 and int(word) > 0 for word in words):
        raise UsageError(f"--bands takes three numbers counted from 1, such as 4,3,2, not '{','.join(words)}'.")
    return int(words[0]), int(words[1]), int(words[2])
