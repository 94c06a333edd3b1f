"""Which of a folder's lists to use, weighed against what its folders say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scenecli.sources.columns import label_choices
from scenecli.sources.contents import folder_of
from scenecli.sources.discovery import Candidate
from scenecli.sources.folder_names import beside_split, plain_split
from scenecli.sources.labels import as_number, class_key, split_named, words_of
from scenecli.sources.layout import Classed
from scenecli.sources.reading import Layout
from scenecli.sources.refusals import Ambiguous, depth_flag, naming
from scenecli.sources.split_folders import Parts


@dataclass
class Folders:
    """What a source's folders say by themselves."""

    layout: Layout | None = None
    classed: dict[Parts, Classed] = field(default_factory=dict)
    # How many photos each holds.
    sizes: Mapping[Parts, int] = field(default_factory=dict)
    # Why they have no layout.
    doubt: Ambiguous | None = None

    @property
    def keys(self) -> frozenset[str]:
        return frozenset(class_key(each.label) for each in self.classed.values())

    @property
    def choices(self) -> Mapping[str, set[str]]:
        if self.layout is None:
            return self.doubt.choices if self.doubt else {}
        levels = (self.layout.first, self.layout.last or self.layout.first + 2)
        return {depth_flag(levels): set(self.layout.classes)}


def adopted(candidates: list[Candidate], folders: Folders, notes: list[str]) -> list[Candidate]:
    """Lists of splits and lists that declare labels. Another is used only where nothing else gives the classes."""
    has_classes = len(folders.keys) > 1
    if has_classes:
        # What a list says of one class's photos alone, such as their boxes, is no label.
        candidates = [each for each in candidates if each.columns.declared or not _lies_in_one_class(each, folders)]
    candidates = [each for each in candidates if _is_credible(each, candidates, folders, notes)]
    of_splits = [each for each in candidates if each.is_of_split]
    splits_suffice = any(each.may_label for each in of_splits) or (has_classes and bool(of_splits))
    chosen = [each for each in candidates if each.is_of_split or each.columns.declared]
    for each in candidates:
        if each in chosen or not (each.may_label or each.columns.split is not None):
            continue
        outranked = not each.is_named_for_labels and any(other.columns.declared for other in chosen)
        if splits_suffice or outranked or _is_about_a_few(each, folders):
            notes.append(f"Did not use {each.sheet.file}. --list chooses the lists.")
        elif (
            not each.may_label or each.is_named_for_labels or _agrees(each, folders) or not _could_differ(each, folders)
        ):
            chosen.append(each)
        else:
            raise unread(each, folders)
    if has_classes or any(each.may_label or len(each.folders) > 1 for each in chosen):
        return chosen
    notes += [f"{each.sheet.file} names photos, but gives them no labels." for each in candidates[:1]]
    return []


def _is_credible(candidate: Candidate, among: Sequence[Candidate], folders: Folders, notes: list[str]) -> bool:
    """Raises `Ambiguous` if it gives labels, but with too little evidence to outrank the folders."""
    weak = _fits_by_chance(candidate, folders) or _is_a_note(candidate, among, folders)
    if candidate.may_label and _could_differ(candidate, folders):
        if weak:
            raise unread(candidate, folders)
        if _has_a_strange_label(candidate, folders):
            raise unread(candidate, folders, by_name=False)
    if (weak and not candidate.may_label) or _shows_classes(candidate, among):
        notes.append(f"Did not use {candidate.sheet.file}. --list chooses the lists.")
        return False
    return True


def _fits_by_chance(candidate: Candidate, folders: Folders) -> bool:
    """Whether only bare numbers tie it to the photos, as they would a table of expenses or of epochs."""
    sheet = candidate.sheet
    if any(as_number(cell) is None for cell in sheet.values(sheet.path)):
        return False
    announced = plain_split(candidate.stem) or candidate.is_named_for_labels or candidate.columns.split is not None
    return not (announced or sheet.width == 1 or _agrees(candidate, folders))


def _is_a_note(candidate: Candidate, among: Sequence[Candidate], folders: Folders) -> bool:
    """Whether it would stand for a whole split, though it picks a few photos and nothing calls it that split's list."""
    if not candidate.is_of_split or candidate.columns.split is not None or len(folders.keys) < 2:
        return False
    if split := split_named(candidate.stem):
        twins = {split_named(each.stem) for each in among if beside_split(each.stem) == beside_split(candidate.stem)}
        if plain_split(candidate.stem) or len(twins - {None}) > 1:
            return False
    elif "trainval" in words_of(candidate.sheet.file):
        return False
    splits = {folders.classed[parts].split for parts in candidate.folders if parts in folders.classed}
    # Among photos that no folder divides, it is usual for val and test to be few.
    if None in splits and split != "train":
        return False
    photos = sum(folders.sizes[parts] for parts, each in folders.classed.items() if each.split in splits)
    says_no_more = split is None and bool(splits) and not candidate.may_label and candidate.columns.group is None
    return says_no_more or 2 * len(candidate.sheet.photos) < photos


def _is_about_a_few(candidate: Candidate, folders: Folders) -> bool:
    """Whether it remarks on under a quarter of the photos that have class folders, as ratings or favourites do."""
    if len(folders.keys) < 2 or candidate.is_named_for_labels or candidate.columns.split is not None:
        return False
    return 4 * len(candidate.sheet.photos) < sum(folders.sizes[parts] for parts in folders.classed)


def _has_a_strange_label(candidate: Candidate, folders: Folders) -> bool:
    """Whether a split's list would replace the folders' classes by a column that is titled as something else."""
    columns = candidate.columns
    if not (candidate.is_of_split and candidate.sheet.header) or columns.declared or candidate.is_named_for_labels:
        return False
    classes = {folders.classed[parts].label for parts in candidate.folders if parts in folders.classed}
    return columns.labels and len(classes) > 1 and not _agrees(candidate, folders)


def _shows_classes(candidate: Candidate, among: Sequence[Candidate]) -> bool:
    """Whether it has one picture of each class, such as an icon, kept apart from the photos of the splits' lists."""
    sheet, label = candidate.sheet, candidate.columns.label
    of_splits = [each for each in among if each.is_of_split and each.columns.labels]
    if candidate.is_of_split or label is None or not of_splits or len(set(sheet.values(label))) < len(sheet.photos):
        return False
    return all(candidate.folders.isdisjoint(each.folders) for each in of_splits)


def _could_differ(candidate: Candidate, folders: Folders) -> bool:
    """Whether the folders could give its photos classes of their own."""
    return len(folders.keys) > 1 or (folders.doubt is not None and len(candidate.folders) > 2)


def _lies_in_one_class(candidate: Candidate, folders: Folders) -> bool:
    labels = {folders.classed[parts].label if parts in folders.classed else None for parts in candidate.folders}
    return len(labels) == 1 and labels <= set(folder_of(candidate.sheet.file))


def _agrees(candidate: Candidate, folders: Folders) -> bool:
    """Whether its labels are the folders' classes, under their own names or one to one."""
    if not candidate.columns.labels:
        return False
    entries = [entry for _, entry in candidate.listed.entries]
    labels = {class_key(entry.label or "") for entry in entries}
    pairs = {
        (entry.label, folders.classed[parts].label)
        for entry in entries
        if (parts := folder_of(entry.path)) in folders.classed
    }
    numbered = all(map(str.isdecimal, labels)) and len(pairs) == len(labels) == len({name for _, name in pairs})
    return numbered or 2 * len(labels & folders.keys) > len(labels)


def unread(candidate: Candidate, folders: Folders, by_name: bool = True) -> Ambiguous:
    """Without `by_name`, the flags leave the choice of lists open, so that those of the other splits still count."""
    flag = naming("--list", [candidate.sheet.file]) + " " if by_name else ""
    choices = {flag + columns: labels for columns, labels in label_choices(candidate.sheet, candidate.columns).items()}
    return Ambiguous(
        f"{candidate.sheet.source} names the photos and may hold their labels, and so may the folders.",
        {**folders.choices, **choices},
    )
