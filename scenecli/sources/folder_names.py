"""What the name of a folder or a list says about its part in a dataset."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from scenecli.sources.labels import SPLIT_WORDS, split_named, words_of

# Names that say only that there are photos inside. The second kind can be a class too, as beside `drawings`.
_NEVER_CLASSES = frozenset({"image", "images", "img", "imgs", "jpg", "jpeg", "jpegimages", "png"})
_CONTAINERS = _NEVER_CLASSES | {"photos", "pictures", "pics", "data", "dataset", "files", "upload", "uploads"}
_FILLERS = _CONTAINERS | {"set", "split", "seg"}
_UNLABELLED = frozenset({"pred", "predict", "prediction", "predictions", "inference", "unlabeled", "unlabelled"})
# What comes before the number in `class3`, `c3` and WordNet's `n01440764`.
_NUMBERED_CLASSES = frozenset({"class", "label", "category", "c", "n"})
_MONTH = re.compile(
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
_WEEKDAY = re.compile("(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?")
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(\d{4})?(?!\d)")


def is_container(name: str) -> bool:
    words = words_of(name)
    return bool(words) and _CONTAINERS.issuperset(words)


def is_never_a_class(name: str) -> bool:
    """Such as `images`, or the `Photos from 2023` that holds a whole year of an export."""
    return name.casefold() in _NEVER_CLASSES or (words_of(name) == ["photos", "from"] and bool(_YEAR.search(name)))


def is_for_prediction(name: str) -> bool:
    """Whether it names the part of a dataset that has no labels."""
    words = words_of(name)
    return not _UNLABELLED.isdisjoint(words) or words == ["no", "label"]


def is_set_aside(name: str) -> bool:
    """Whether a folder of this name, among class folders, more likely holds photos that have no class yet."""
    return plain_split(name) == "test" or is_for_prediction(name)


def beside_split(name: str) -> str:
    """What it says besides a split: nothing for `seg_train` and `val2017`, but `station` for `train_station`."""
    return " ".join(word for word in words_of(name) if word not in SPLIT_WORDS and word not in _FILLERS)


def plain_split(name: str) -> str | None:
    """The split that it names, if it names nothing else."""
    split = split_named(name)
    return split if split and not beside_split(name) else None


def splits_among(names: Iterable[str]) -> dict[str, str]:
    """The split of each name that has one. `eval` is the test split, unless it stands in for val beside one."""
    splits: dict[str, str] = {name: split for name in names if (split := split_named(name))}
    evaluations = {name for name in splits if {"eval", "evaluation"} & set(words_of(name))}
    others = {split for name, split in splits.items() if name not in evaluations}
    return splits | dict.fromkeys(evaluations, "val") if "test" in others and "val" not in others else splits


def is_date(name: str) -> bool:
    words = words_of(name)
    return all(map(_MONTH.fullmatch, words)) and bool(words or _YEAR.search(name))


def is_weekday(name: str) -> bool:
    return bool(_WEEKDAY.fullmatch(" ".join(words_of(name))))


def worded(names: Collection[str]) -> set[str]:
    """Those of some sibling folders that could be classes, unlike dates, numbers, and `trip1` beside `trip2`."""
    words = {name: " ".join(words_of(name)) for name in names}
    series = Counter(words[name] for name in names if re.search(r"\d", name))
    return {
        name
        for name, text in words.items()
        if text in _NUMBERED_CLASSES
        or (text and series[text] < 2 and not (is_date(name) or _YEAR.search(name) or is_container(name)))
    }
