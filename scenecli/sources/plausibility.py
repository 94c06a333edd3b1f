"""Last checks on a reading, for whatever the rules that made it have missed."""

from collections import defaultdict
from collections.abc import Sequence

from scenecli.sources.contents import Contents, folder_of
from scenecli.sources.entries import NOTHING, Entry, quoted
from scenecli.sources.folder_names import plain_split
from scenecli.sources.labels import class_key, split_named
from scenecli.sources.locate import split_of_list
from scenecli.sources.reading import NONE, Plan, Reading
from scenecli.sources.refusals import Ambiguous, column_flag, naming

# Splits of fewer photos may share no class by chance.
_TELLING_PHOTOS = 3


def refuse_implausible(contents: Contents, reading: Reading, plan: Plan, entries: Sequence[Entry]) -> None:
    """What a user has said in so many words is not doubted."""
    if reading.class_depth:
        return
    entries = [entry for entry in entries if entry.label != NOTHING]
    labels = {entry.label for entry in entries if entry.label}
    if len(labels) > 1 and all(map(plain_split, labels)) and "class" not in reading.columns:
        column = plan.lists[0].columns.get("label", NONE) if plan.lists else NONE
        flag = "--class-depth 1" if column == NONE else column_flag("class", column)
        raise Ambiguous(f"The classes of {contents.root} would be the names of splits.", {flag: labels})
    if "split" not in reading.columns:
        _refuse_strangers(contents, plan, entries)


def _refuse_strangers(contents: Contents, plan: Plan, entries: Sequence[Entry]) -> None:
    """A split that shares no class with train was read in another way than train was."""
    by_split = defaultdict(list)
    for entry in entries:
        if entry.label:
            by_split[entry.split].append(entry)
    labels = {
        split: {entry.label or "" for entry in own} for split, own in by_split.items() if len(own) >= _TELLING_PHOTOS
    }
    for split in ("val", "test"):
        if (
            "train" in labels
            and split in labels
            and set(map(class_key, labels["train"])).isdisjoint(map(class_key, labels[split]))
        ):
            everything = {entry.label or "" for entry in entries}
            flag = _without(plan, split, by_split[split])
            raise Ambiguous(
                f"In {contents.root / (contents.only_list or '')}, train has the classes {quoted(labels['train'])}, "
                f"but {split} has only {quoted(labels[split])}.",
                {flag: everything - labels[split]} if flag else {column_flag("split", NONE): everything},
                "Or add each part by itself, with --dataset NAME --split SPLIT.",
            )


def _without(plan: Plan, split: str, entries: Sequence[Entry]) -> str | None:
    """The flags that leave a split out, unless it is a column that gives it."""
    if any(each.columns.get("split", NONE) != NONE for each in plan.lists):
        return None
    if files := [each.file for each in plan.lists if split_named(split_of_list(each.file) or "") == split]:
        return naming("--exclude", files)
    folders = {folder_of(entry.path) for entry in entries}
    return naming("--exclude", sorted({name for parts in folders for name in parts if split_named(name) == split}))
