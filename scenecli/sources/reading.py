"""How a source is read. `add` settles it, and the store keeps it with the source."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypedDict

from scenecli.errors import UsageError

# As a flag's value: forget what it said before, and work the reading out afresh.
AUTO = "auto"
# As a column: the list has none for this role.
NONE = "none"
# As the label column: there is a column of 0 and 1 for each class.
ONE_HOT = "one-hot"
# `class` is a label column whose cells are whole names, even where they look like several labels.
# `present` is a true/false column that says whether the row's label holds for its photo.
# `ignore` is any number of columns, between commas, that are to have no role.
ROLES = ("path", "label", "class", "split", "group", "present", "ignore")


class ReadingFlags(TypedDict, total=False):
    """What a user may say about how to read a source. Each takes the text of its flag, too."""

    # The level of folders that names the classes, or a range of levels such as "1-2".
    class_depth: int | str | None
    # A column's header, or its number from 1, by its role.
    columns: str | Mapping[str, str | int] | None
    # Patterns for the lists to use in a folder.
    lists: str | Sequence[str] | None
    # Patterns for the files and folders to leave out.
    exclude: str | Sequence[str] | None
    # Which three bands of a many-band TIFF are red, green and blue, counted from 1.
    bands: str | Sequence[int] | None
    # Whether a photo may have several labels, or none.
    multi_label: bool | None
    # Whether the labels are the keywords in the photos and their sidecars, and the one branch to take them from.
    keywords: bool | None
    keyword_branch: str | None


@dataclass(frozen=True)
class Layout:
    """Which folders name the class: the levels from `first` to `last`, counted from 1 without the split folders."""

    first: int
    # None takes every level that is named in words.
    last: int | None
    # Whether split folders count as levels too.
    literal: bool = False
    # The folders that wrap the classes.
    top: tuple[str, ...] = ()
    # Whether the classes lie in split folders, so that a folder beside those is no class.
    in_splits: bool = False
    # Those found when it was settled. They show when the folders have since been rearranged.
    classes: tuple[str, ...] = ()


# Each photo's own folder, at whatever level.
OWN_FOLDER = Layout(first=0, last=0, literal=True)


@dataclass(frozen=True)
class Place:
    """Where a list's photos are: under `base`, once `drop` leading names are taken off each path."""

    # Relative to the root. None is any folder, as long as only one file fits.
    base: str | None
    drop: int = 0
    # Whether the files have another suffix than the list gives them.
    by_stem: bool = False


@dataclass(frozen=True)
class Sets:
    """How a multi-label list writes a photo's labels."""

    # What divides the names in a cell, besides a semicolon. With none, a cell is one name.
    separator: str
    # Whether a row that gives no label says that its photo has none, rather than that it is not labelled yet.
    blank_is_none: bool
    # Whether a cell is a 0 or 1 for each label, whose place is its number.
    by_place: bool = False
    # Whether an empty cell among a row's one-hot cells is a no.
    empty_is_no: bool = False


@dataclass(frozen=True)
class ListPlan:
    file: str
    place: Place
    # By role, as `--columns` gives them.
    columns: dict[str, str]
    # Columns with no header are known by their numbers, which hold only while there are as many.
    width: int
    sets: Sets | None = None
    # Whether columns that are titled like the label's, such as `label 2`, hold labels too, whenever they are added.
    further: bool = False
    # The headers of the one-hot columns that are its labels.
    one_hot: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    """What was settled."""

    lists: tuple[ListPlan, ...] = ()
    # What gives a class to the photos that a list names without a label, and to those that no list names.
    listed: Layout | None = None
    unlisted: Layout | None = None
    # The names of numbered classes, and the file that gave them, unless the folders did.
    names: dict[str, str] = field(default_factory=dict)
    names_file: str | None = None
    # Whether split folders count for the photos that their list gives no split.
    folder_splits: bool = False
    multi_label: bool = False


@dataclass(frozen=True)
class Reading:
    class_depth: tuple[int, int] | None = None
    columns: dict[str, str] = field(default_factory=dict)
    lists: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    bands: tuple[int, int, int] | None = None
    multi_label: bool | None = None
    # The levels of the branch whose keywords are the labels: empty for all keywords, and None for other labels.
    keywords: tuple[str, ...] | None = None
    plan: Plan | None = None

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> "Reading":
        fields = _with_tuples(stored or {})
        plan = fields.pop("plan", None)
        return cls(**fields, plan=plan and _plan(plan))

    def as_json(self) -> dict[str, Any]:
        said = [name for name in ("multi_label", "keywords") if getattr(self, name) is not None]
        return json.loads(json.dumps({name: value for name, value in asdict(self).items() if value or name in said}))

    def with_flags(self, flags: ReadingFlags) -> "Reading":
        """What the flags leave as None stays as it is. The plan is dropped if they could change it."""
        new = self
        # The labels come from folders or from a column, whichever was asked for last.
        if (depth := flags.get("class_depth")) is not None:
            others = {role: name for role, name in new.columns.items() if role not in ("label", "class")}
            new = replace(new, class_depth=_levels(str(depth)), columns=others)
        if (columns := flags.get("columns")) is not None:
            new = replace(new, columns=columns_by_role(columns))
            if depth is None and new.label_column:
                new = replace(new, class_depth=None)
        if new.class_depth and new.label_column:
            raise UsageError("The classes come from --class-depth or from a label in --columns. Give one of them.")
        if (lists := flags.get("lists")) is not None:
            new = replace(new, lists=_patterns("--list", lists))
        if (exclude := flags.get("exclude")) is not None:
            new = replace(new, exclude=_patterns("--exclude", exclude))
        if (multi_label := flags.get("multi_label")) is not None:
            new = replace(new, multi_label=multi_label)
        if multi_label and columns is None:
            # It takes back an earlier `class=`, which said that each cell is one name.
            new = replace(new, columns={"label" if role == "class" else role: n for role, n in new.columns.items()})
        new = new._with_keywords(flags)
        if new != self or asks_afresh(flags):
            new = replace(new, plan=None)
        bands = flags.get("bands")
        return new if bands is None else replace(new, bands=_bands(bands))

    def _with_keywords(self, flags: ReadingFlags) -> "Reading":
        """Keywords take the place of folders and lists, and the reverse, whichever was asked for last."""
        branch = flags.get("keyword_branch")
        others = [flags.get("class_depth"), flags.get("columns"), flags.get("lists")]
        rivalled = any(each not in (None, AUTO, [AUTO]) for each in others) or flags.get("multi_label") is False
        if not (flags.get("keywords") or branch is not None):
            return replace(self, keywords=None) if rivalled or flags.get("keywords") is False else self
        if rivalled or flags.get("keywords") is False:
            raise UsageError(
                "Keywords go with none of --class-depth, --columns, --list, --single-label, --no-keywords."
            )
        levels = (self.keywords or ()) if branch is None else _branch(branch)
        return Reading(exclude=self.exclude, bands=self.bands, keywords=levels, plan=self.plan)

    @property
    def gives_sets(self) -> bool:
        """Whether it was settled that the source is multi-label, so that its labels are `label_sets.joined`."""
        return bool(self.plan and self.plan.multi_label)

    @property
    def label_column(self) -> str | None:
        name = self.columns.get("class") or self.columns.get("label")
        return None if name == NONE else name


def column_names(role: str, given: str) -> list[str]:
    """The columns that `role=given` names."""
    if given in (NONE, ONE_HOT):
        return []
    return [name.strip() for name in given.split(",")] if role == "ignore" else [given]


def asks_afresh(flags: ReadingFlags) -> bool:
    """`label=one-hot` takes the columns that are there now, even if it was given before."""
    if flags.get("class_depth") is not None or any(value in (AUTO, [AUTO]) for value in flags.values()):
        return True
    return columns_by_role(flags.get("columns") or {}).get("label") == ONE_HOT


def _with_tuples(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}


def _plan(stored: Mapping[str, Any]) -> Plan:
    listed, unlisted = (stored[name] and Layout(**_with_tuples(stored[name])) for name in ("listed", "unlisted"))
    lists = tuple(
        ListPlan(**each | {"place": Place(**each["place"]), "sets": each.get("sets") and Sets(**each["sets"])})
        for each in stored["lists"]
    )
    return Plan(**{**stored, "lists": lists, "listed": listed, "unlisted": unlisted})


def _levels(given: str) -> tuple[int, int] | None:
    if given == AUTO:
        return None
    found = re.fullmatch(r"([1-9][0-9]?)(?:-([1-9][0-9]?))?", given.strip())
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise UsageError(f"--class-depth takes a level from 1 to 99, a range such as 1-2, or auto, not '{given}'.")
    return int(found[1]), int(found[2] or found[1])


def columns_by_role(given: str | Mapping[str, str | int]) -> dict[str, str]:
    if given == AUTO:
        return {}
    # A header may hold commas, so only one that comes before another `role=` divides.
    pairs = (
        [pair.partition("=")[::2] for pair in re.split(r",(?=\s*\w+\s*=)", given)]
        if isinstance(given, str)
        else list(given.items())
    )
    columns = {role.strip(): str(name).strip() for role, name in pairs}
    if set(columns) - set(ROLES) or not all(columns.values()) or len(columns) < len(pairs):
        raise UsageError(
            f"--columns takes ROLE=COLUMN, such as label=choice,group=site, not '{given}'. "
            f"The roles are {', '.join(ROLES)}."
        )
    return columns


def _patterns(flag: str, given: str | Sequence[str]) -> tuple[str, ...]:
    typed = [given] if isinstance(given, str) else given
    patterns = tuple(each.replace(os.sep, "/").removeprefix("./").strip("/") for each in typed)
    if not all(patterns):
        raise UsageError(f"{flag} takes a name or a pattern, such as 'old*', or auto. It cannot be empty.")
    return () if patterns == (AUTO,) else patterns


def _branch(given: str) -> tuple[str, ...]:
    levels = tuple(filter(None, map(str.strip, given.split("|" if "|" in given else "/"))))
    if not levels:
        raise UsageError("--keyword-branch takes a keyword, such as Places/Spain, or auto. It cannot be empty.")
    return () if given == AUTO else levels


def _bands(given: str | Sequence[int]) -> tuple[int, int, int]:
    words = [str(each).strip() for each in (given.split(",") if isinstance(given, str) else given)]
    if len(words) != 3 or not all(word.isdecimal() and len(word) < 6 and int(word) > 0 for word in words):
        raise UsageError(f"--bands takes three numbers counted from 1, such as 4,3,2, not '{','.join(words)}'.")
    return int(words[0]), int(words[1]), int(words[2])
