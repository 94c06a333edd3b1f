"""One entry a photo, from the rows of one list or several."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scenecli.results.datasets import SPLITS
from scenecli.sources.entries import Entry, is_widespread
from scenecli.sources.folder_names import splits_among
from scenecli.sources.labels import class_key, words_of
from scenecli.sources.lists import Listed
from scenecli.sources.locate import split_of_list


@dataclass
class Combined:
    # By path. Those that no list gives a label are here too.
    entries: dict[str, Entry] = field(default_factory=dict)
    # Why each photo that was given two labels is left out.
    disputed: dict[str, str] = field(default_factory=dict)
    # Those that were given two splits.
    straddling: set[str] = field(default_factory=set)
    # Where the lists are multi-label: all the labels of each photo.
    labels: dict[str, list[str]] = field(default_factory=dict)

    def is_widespread(self, photos: int) -> bool:
        return is_widespread(photos, len(self.entries) + len(self.disputed))

    def spread(self) -> list[Entry]:
        """One entry for each photo and label."""
        others = [entry for path, entry in self.entries.items() if path not in self.labels]
        return others + [self.entries[path]._replace(label=name) for path, own in self.labels.items() for name in own]


def combine(lists: Sequence[Listed], multi_label: bool = False) -> Combined:
    """One entry a photo. One that is given two splits takes the earlier."""
    combined = Combined()
    kept = combined.entries
    labelled_at: dict[str, tuple[str, int]] = {}
    by_name = splits_among(filter(None, (split_of_list(listed.file) for listed in lists)))
    for listed in lists:
        own_split = by_name.get(split_of_list(listed.file) or "")
        for line, entry in listed.entries:
            if own_split and not entry.split:
                entry = entry._replace(split=own_split)
            if entry.label:
                labelled_at.setdefault(entry.path, (listed.file, line))
                if multi_label:
                    combined.labels.setdefault(entry.path, []).append(entry.label)
            if (first := kept.setdefault(entry.path, entry)) is entry:
                continue
            if not multi_label and first.label and entry.label and class_key(first.label) != class_key(entry.label):
                first_file, first_line = labelled_at[entry.path]
                combined.disputed[entry.path] = (
                    f"labelled both '{first.label}' ({first_file}, line {first_line}) "
                    f"and '{entry.label}' ({listed.file}, line {line})"
                )
            splits = [split for split in SPLITS if split in (first.split, entry.split)]
            if len(splits) > 1:
                combined.straddling.add(entry.path)
            leading = first if first.label else entry
            kept[entry.path] = leading._replace(split=next(iter(splits), None), group=first.group or entry.group)
    # `trainval` is train, but for the photos that another list calls val.
    for listed in lists:
        if "trainval" in words_of(listed.file):
            kept |= {e.path: kept[e.path]._replace(split=kept[e.path].split or "train") for _, e in listed.entries}
    for path in combined.disputed:
        del kept[path]
    return combined
