"""The plan of a source that a store holds without one: whichever gives the labels that its photos have there."""

import contextlib
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from scenecli.errors import SceneError
from scenecli.sources.choose_layout import labels_under
from scenecli.sources.columns import find_columns, plan_of
from scenecli.sources.contents import Contents
from scenecli.sources.discovery import list_files
from scenecli.sources.entries import Entry
from scenecli.sources.following import follow
from scenecli.sources.labels import as_number, class_key, natural_order
from scenecli.sources.locate import split_of_list
from scenecli.sources.reading import NONE, OWN_FOLDER, Layout, ListPlan, Plan
from scenecli.sources.sheet import open_sheet
from scenecli.sources.split_folders import positions_of

_DEEPEST = 5
_MOST_COLUMNS = 12
_ENOUGH = 0.75


class Said(NamedTuple):
    """What the sources last said of a photo."""

    label: str
    split: str | None


class _Score(NamedTuple):
    # How many labels a plan gets right.
    labels: int
    # With the splits that it gets right, less something for each other photo that it brings in.
    total: float


# By the photo's absolute path and its size.
Held = Callable[[str, int], Said | None]


def recover(contents: Contents, held: Held) -> Plan | None:
    """None if no plan gives any of the labels. Of equally good ones, folders come before lists."""
    plans = [*_folder_plans(contents), *_list_plans(contents, held)]
    scores = [_score(contents, plan, held) for plan in plans]
    fitting = [(score.total, plan) for score, plan in zip(scores, plans, strict=True) if score.labels]
    return max(fitting, key=lambda each: each[0])[1] if fitting else None


def _pairs(contents: Contents, plan: Plan, held: Held) -> list[tuple[Entry, Said | None]]:
    try:
        entries = follow(contents, plan).entries
    except SceneError:
        return []
    return [(entry, held(os.path.normpath(contents.root / entry.path), entry.size)) for entry in entries]


def _score(contents: Contents, plan: Plan, held: Held) -> _Score:
    pairs = _pairs(contents, plan, held)
    same = [(entry, said) for entry, said in pairs if said and class_key(entry.label or "") == class_key(said.label)]
    splits, others = sum(entry.split == said.split for entry, said in same), len(pairs) - len(same)
    return _Score(len(same), len(same) + splits - others / 2)


def _folder_plans(contents: Contents) -> Iterator[Plan]:
    if contents.only_list:
        return
    filled = contents.filled
    in_splits = any(at.split and at.above_split < len(at.levels) for at in positions_of(filled).values())
    for literal in (False, True):
        for depth in range(1, _DEEPEST):
            layout = Layout(depth, depth, literal=literal, in_splits=in_splits and not literal)
            if classes := labels_under(filled, layout):
                yield Plan(unlisted=replace(layout, classes=tuple(natural_order(classes))))


def _list_plans(contents: Contents, held: Held) -> Iterator[Plan]:
    files = [contents.only_list] if contents.only_list else [file for file in list_files(contents) if "/" not in file]
    lists = [best for file in files if (best := _best_columns(contents, file, held))]
    groups = [[each for each in lists if split_of_list(each.file)], *([each] for each in lists), lists]
    for group in filter(None, groups):
        yield _with_held_names(contents, group, held)


def _best_columns(contents: Contents, file: str, held: Held) -> ListPlan | None:
    """The column that is usually the label, unless it is plainly not. A few of its rows may since have been edited."""
    options: list[tuple[_Score, ListPlan]] = []
    with contextlib.suppress(SceneError):
        sheet = open_sheet(contents, file)
        usual = find_columns(sheet, {}).label
        columns = [usual] if usual is not None else []
        columns += [n for n in range(min(sheet.width, _MOST_COLUMNS)) if n not in (sheet.path, usual)]
        for label in [*({"class": sheet.name_of(column)} for column in columns), {"label": NONE}]:
            plans = [plan_of(sheet, find_columns(sheet, given), given) for given in (label, label | {"split": NONE})]
            scored = [(_score(contents, _with_held_names(contents, [plan], held), held), plan) for plan in plans]
            options.append(max(scored, key=lambda each: each[0].total))
    most = max((score.labels for score, _ in options), default=0)
    return next((plan for score, plan in options if score.labels > _ENOUGH * most), None)


def _with_held_names(contents: Contents, lists: Sequence[ListPlan], held: Held) -> Plan:
    """A number stands for the label that most of its photos have, if no other number does."""
    plan = Plan(tuple(lists), listed=OWN_FOLDER if any(each.columns.get("label") == NONE for each in lists) else None)
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for entry, said in _pairs(contents, plan, held):
        if said and (number := as_number(entry.label or "")) is not None and as_number(said.label) is None:
            votes[str(int(number))][said.label] += 1
    names = {number: counts.most_common(1)[0][0] for number, counts in votes.items()}
    return replace(plan, names=names) if len(set(names.values())) == len(names) else plan
