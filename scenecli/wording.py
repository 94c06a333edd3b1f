"""Counts, figures, paths and users' text, as messages, views and documents put them."""

import os
import re
from collections.abc import Sequence
from decimal import ROUND_FLOOR, Decimal

# Control characters, the marks that reverse the direction of text, and bytes that were not valid UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
ABSENT = "–"
# An accuracy on fewer photos than this is shown with their number, and without a decimal that it cannot bear.
FEW_PHOTOS = 100


def counted(number: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def some(names: Sequence[str], most: int = 3) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def printable(text: str) -> str:
    """With every character that could steer a terminal written as an escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1].replace("\\udc", "\\x"), text)


def percent(fraction: float | None) -> str:
    return ABSENT if fraction is None else f"{fraction:.1%}"


def share(accuracy: float | None, photos: int) -> str:
    """For a place where the number of photos stands beside it."""
    return percent(accuracy) if accuracy is None or photos >= FEW_PHOTOS else f"{accuracy:.0%}"


def rating(figure: float | None, photos: int | None) -> str:
    """As `score`, for a figure that is no share of the photos, such as mean average precision."""
    return score(figure, photos).replace(" of ", " on ")


def score(accuracy: float | None, photos: int | None) -> str:
    if accuracy is None or photos is None or photos >= FEW_PHOTOS:
        return percent(accuracy)
    return f"{share(accuracy, photos)} of {photos}"


def as_threshold(confidence: float) -> Decimal:
    """Rounded down, so that "at least" is true. Near 100% it has the digits that tell it from certainty."""
    digits = next((digits for digits in range(3, 9) if confidence < 1 - 10 ** (1 - digits)), 9)
    return Decimal(str(confidence)).quantize(Decimal(10) ** -digits, ROUND_FLOOR)


def interval(bounds: Sequence[float]) -> str:
    return f"95% interval {percent(bounds[0])} to {percent(bounds[1])}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    if seconds < 99.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} m {rest:02} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} m"


def short_path(path: str | None) -> str:
    """Relative to the working folder, when it is inside it."""
    return (path or ABSENT).removeprefix(os.path.join(os.getcwd(), ""))
