"""Weighing a source's folders and lists, to settle how it is read or to refuse with the readings that are possible."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from scenecli.errors import SceneError
from scenecli.sources.adoption import Folders, adopted, unread
from scenecli.sources.albums import are_albums
from scenecli.sources.choose_layout import at_depth, choose_layout, labels_under, layout_for_list
from scenecli.sources.column_doubts import refuse_doubtful_columns, refuse_two_label_columns, with_verdicts
from scenecli.sources.columns import plan_of, undecided
from scenecli.sources.combining import Combined, combine
from scenecli.sources.contents import Contents, folder_of
from scenecli.sources.discovery import Candidate, find_candidates, open_candidate
from scenecli.sources.entries import Found, quoted
from scenecli.sources.folder_names import is_container
from scenecli.sources.following import by_lists, follow
from scenecli.sources.label_kind import as_sets, lists_give_sets
from scenecli.sources.labels import SPLIT_WORDS, class_key, natural_order
from scenecli.sources.layout import classes_of
from scenecli.sources.lists import unused_columns
from scenecli.sources.numbering import named, with_names
from scenecli.sources.one_hot_doubts import refuse_doubtful_flags, refuse_extra_columns
from scenecli.sources.other_formats import unreadable_labels, unreadable_splits
from scenecli.sources.plausibility import refuse_implausible
from scenecli.sources.reading import NONE, Layout, Plan, Reading, column_names
from scenecli.sources.refusals import Ambiguous, UnknownColumn, naming


def settle(contents: Contents, reading: Reading, labelled: bool, known: Mapping[str, str]) -> tuple[Plan, Found]:
    """`known` are the names that the dataset has for numbered classes."""
    notes: list[str] = []
    folders = Folders()
    if not labelled:
        reading = replace(reading, columns={r: n for r, n in reading.columns.items() if r != "class"} | {"label": NONE})
    if contents.only_list:
        chosen = [open_candidate(contents, contents.only_list, reading)]
    elif labelled:
        folders = _weigh_folders(contents, reading)
        candidates = find_candidates(contents, reading, folders.keys, notes)
        chosen = candidates if reading.lists else adopted(candidates, folders, notes)
    else:
        chosen = []

    _refuse_unused_flags(contents, reading, chosen)
    weighed = labelled and not contents.only_list
    if weighed and not (reading.class_depth or reading.lists or any(each.may_label for each in chosen)):
        _refuse_unreadable_labels(contents, folders)
    if chosen:
        _refuse_rival_columns(chosen, folders)
        for each in chosen:
            refuse_two_label_columns(each, reading.columns)
            refuse_doubtful_flags(each.sheet, each.columns, reading.columns, each.is_of_split)
            refuse_extra_columns(each.sheet, each.columns, reading.columns, bool(reading.multi_label))
        chosen = [with_verdicts(each, reading.columns) for each in chosen]
        if multi_label := lists_give_sets(chosen, reading.multi_label):
            chosen = as_sets(chosen, notes)
        for each in chosen:
            refuse_doubtful_columns(each, reading.columns, multi_label)
        plan = _plan_for_lists(contents, replace(reading, multi_label=multi_label), chosen, folders, known, labelled)
        found = by_lists(contents, plan, [each.listed for each in chosen], labelled)
        notes += unused_columns([each.listed for each in chosen])
    elif folders.doubt:
        raise SceneError(" ".join([str(folders.doubt), *notes[:2]]))
    else:
        plan = Plan(unlisted=folders.layout, multi_label=bool(reading.multi_label))
        found = follow(contents, plan, labelled)
        if labelled and reading.multi_label is None:
            plan = replace(plan, multi_label=are_albums(contents.root, found.entries))
    refuse_implausible(contents, reading, plan, found.entries)
    if weighed and not any(entry.split for entry in found.entries):
        notes += unreadable_splits(contents)
    return plan, found._replace(notes=notes + found.notes)


def _weigh_folders(contents: Contents, reading: Reading) -> Folders:
    filled = contents.filled
    sizes = {folder.parts: len(folder.photos) for folder in contents.folders if folder.photos}
    try:
        layout = at_depth(filled, reading.class_depth) if reading.class_depth else choose_layout(contents.root, sizes)
    except Ambiguous as doubt:
        return Folders(doubt=doubt)
    return Folders(layout, classes_of(filled, layout), sizes)


def _refuse_unreadable_labels(contents: Contents, folders: Folders) -> None:
    if file := unreadable_labels(contents, folders.classed or classes_of(contents.filled, Layout(1, 1, literal=True))):
        raise Ambiguous(
            f"{contents.root / file} names the photos and may hold their labels, in a format that is not read. "
            "To use them, save them beside it as CSV, with the columns path and label.",
            {flag: {name for name in names if not is_container(name)} for flag, names in folders.choices.items()},
            "--unlabelled takes the photos without labels.",
        )


def _refuse_unused_flags(contents: Contents, reading: Reading, chosen: Sequence[Candidate]) -> None:
    for name in (name for role, given in reading.columns.items() for name in column_names(role, given)):
        if all(each.sheet.column_named(name) is None for each in chosen):
            known = {title for each in chosen for title in each.sheet.header}
            raise UnknownColumn(
                f"No list in {contents.root} that labels its photos has a column '{name}'. "
                + (f"There are {quoted(known)}." if known else "Check --columns, or name the list with --list.")
            )


def _refuse_rival_columns(chosen: Sequence[Candidate], folders: Folders) -> None:
    for each in chosen:
        if each.columns.rivals:
            doubt = undecided(each.sheet, each.columns)
            raise Ambiguous(doubt.cause, {**doubt.choices, **(folders.choices if len(folders.keys) > 1 else {})})


def _plan_for_lists(
    contents: Contents,
    reading: Reading,
    chosen: Sequence[Candidate],
    folders: Folders,
    known: Mapping[str, str],
    labelled: bool,
) -> Plan:
    multi_label = bool(reading.multi_label)
    combined = combine([each.listed for each in chosen], multi_label)
    _refuse_rival_lists(contents, chosen, combined)
    plan = Plan(
        lists=tuple(plan_of(each.sheet, each.columns, reading.columns) for each in chosen), multi_label=multi_label
    )
    if not labelled:
        return plan

    plan = with_names(contents, plan, combined.spread(), known)
    entries = named(contents, plan, combined.spread())
    labels = {class_key(entry.label) for entry in entries if entry.label}
    bare = {folder_of(entry.path) for entry in entries if entry.lacks_label}
    listed = at_depth(bare, reading.class_depth) if reading.class_depth else layout_for_list(contents.root, bare)
    # Training photos are not dropped for the sake of another list's labels. Splits that share no class are refused.
    trains = any(entry.lacks_label and entry.split == "train" for entry in entries)
    if listed and labels and not trains and labels.isdisjoint(map(class_key, labels_under(bare, listed))):
        listed = None
    labels |= set(map(class_key, labels_under(bare, listed))) if listed else set()

    # The folders speak for the photos that no list names, if they and the lists mean the same classes.
    agree = 2 * len(labels & folders.keys) > min(len(labels), len(folders.keys)) and not reading.lists
    if len(folders.keys) > 1 and not (agree or reading.lists or reading.label_column):
        photos = sum(len(folder.photos) for folder in contents.folders if folder.parts in folders.classed)
        if 2 * len(combined.entries) < photos and not any(each.is_of_split for each in chosen):
            raise unread(chosen[0], folders)
    return replace(plan, listed=listed, unlisted=folders.layout if agree else None, folder_splits=True)


def _refuse_rival_lists(contents: Contents, chosen: Sequence[Candidate], combined: Combined) -> None:
    """Lists that disagree about many photos are alternatives, as train1 and test1 are to train2 and test2."""
    disputed = combined.is_widespread(len(combined.disputed))
    if len(chosen) < 2 or not (disputed or combined.is_widespread(len(combined.straddling))):
        return
    families = defaultdict(list)
    split_word = "|".join(sorted([*SPLIT_WORDS, "trainval"], key=len, reverse=True))
    for each in chosen:
        families[re.sub(split_word, "", each.sheet.file.casefold())].append(each)
    if len(families) == 1 and not disputed:
        return
    groups = [families[key] for key in natural_order(families)] if len(families) > 1 else [[each] for each in chosen]
    choices = {
        naming("--list", [each.sheet.file for each in group]): {
            entry.label or posixpath.basename(posixpath.dirname(entry.path))
            for each in group
            for _, entry in each.listed.entries
        }
        for group in groups[:3]
    }
    fault = f"labels of {len(combined.disputed):,}" if disputed else f"splits of {len(combined.straddling):,}"
    raise Ambiguous(
        f"The lists in {contents.root} disagree about the {fault} photos.",
        choices,
        "--exclude NAME passes a list over.",
    )
