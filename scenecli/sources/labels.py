"""Names of classes and splits: when two are the same, and how they are ordered."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from scenecli.errors import unknown

Split = Literal["train", "val", "test"]

SPLIT_WORDS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
    "eval": "test",
    "evaluation": "test",
    "holdout": "test",
}

_DIGITS = re.compile(r"([0-9]{1,100})")
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


def clean_label(name: str) -> str:
    """The label as it is stored: composed, without outer spaces."""
    return unicodedata.normalize("NFC", name).strip()


def class_key(name: str) -> str:
    """Equal for names that differ only in Unicode form, case, or the kind and number of their spaces."""
    return " ".join(clean_label(unicodedata.normalize("NFD", name).casefold()).split())


def class_named(name: str, classes: Iterable[str]) -> str:
    """The class that a user means, as it is spelled in `classes`."""
    known = {class_key(each): each for each in classes}
    if class_key(name) not in known:
        raise unknown("class", name, natural_order(known.values()))
    return known[class_key(name)]


def natural_order(names: Iterable[str]) -> list[str]:
    """Sorted without regard to case, and with numbers by value: 1, 2, 10."""
    return sorted(names, key=_natural_key)


def class_order(classes: Iterable[str], leading: Iterable[str]) -> list[str]:
    """Those that are among the `leading` ones as they stand there, and then the others in natural order."""
    place = {class_key(name): number for number, name in enumerate(leading)}
    return sorted(natural_order(classes), key=lambda name: place.get(class_key(name), math.inf))


def _natural_key(name: str) -> tuple[list[str | int], str]:
    parts = _DIGITS.split(class_key(name))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def words_of(text: str) -> list[str]:
    """In lower case, without numbers: `TestImages_01` has `test` and `images`."""
    return _WORD.findall(_CAMEL_JOINT.sub(" ", text).casefold())


def split_named(text: str) -> Split | None:
    """The split that `text` names in a whole word (`seg_train`, `TestImages`), if it names just one."""
    words = [class_key(text), *words_of(text)]
    named = {SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS}
    return named.pop() if len(named) == 1 else None


def as_number(label: str) -> float | None:
    """The value of a label that is a whole number, however a spreadsheet has spelled it: 3, 3.0, 3E+00."""
    try:
        value = float(label)
    except ValueError:
        return None
    return value if value.is_integer() else None


def common_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Each label mapped to the commonest clean spelling of its class."""
    counts = Counter(labels)
    chosen: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        chosen.setdefault(class_key(label), clean_label(label))
    return {label: chosen[class_key(label)] for label in counts}
