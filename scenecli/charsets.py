"""Text whose encoding is not declared."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch


def likeliest_text(data: bytes, encodings: list[str]) -> "CharsetMatch | None":
    """Of two encodings that fit equally well, the earlier is taken."""
    from charset_normalizer import from_bytes

    # Paths and labels are not prose, so no text is turned down for looking like a jumble.
    # No language can pass a threshold above 1. If one did, the code pages after it would not be tried.
    texts = from_bytes(data, cp_isolation=encodings, threshold=1.0, language_threshold=2.0)
    tidiest = min(texts, key=lambda each: (each.chaos, encodings.index(each.encoding)), default=None)
    # A code page can look likelier for a few short names, but bytes are never valid UTF-8 by chance.
    return next((each for each in texts if "utf_8" in each.could_be_from_charset and b"\0" not in data), tidiest)
