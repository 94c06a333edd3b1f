"""Telling a person's acts from all else that changes in the sources.

Moving one photo to another class's folder, or editing its row, is an act. Renaming a class or a folder is none, and
nor is a source that comes and goes.
"""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from scenecli.jobs.datasets.facts import claim_at, derived
from scenecli.label_sets import members
from scenecli.sources.labels import class_key
from store.datasets import Dataset
from store.images import Photo
from store.labels import Edit
from store.records import Claims


class Step(NamedTuple):
    """A photo that one source labels both before and now. `old` and `new` are class keys."""

    record: Photo
    path: str
    old: str
    new: str
    # The part of the old class that it was in: its folder and split.
    part: Hashable


class Flows:
    """Where the photos of each class went, in one source."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self._classes: dict[str, Counter[str]] = defaultdict(Counter)
        self._parts: dict[Hashable, Counter[str]] = defaultdict(Counter)
        for step in steps:
            self._classes[step.old][step.new] += 1
            self._parts[step.old, step.part][step.new] += 1

    def renamings(self) -> dict[str, str]:
        """The classes that went as a whole to a name that no other photos keep."""
        moves = {old: new for old, flow in self._classes.items() if (new := _renamed_to(old, flow))}
        return {old: new for old, new in moves.items() if not self._has_stayers(new)}

    def is_act(self, step: Step) -> bool:
        whole, part = self._classes[step.old], self._parts[step.old, step.part]
        if whole.total() == 1:
            # The only photo of its class, put among others, was moved. A renamed class would stand alone.
            return step.record.state == "present" and step.old != step.new and self._has_stayers(step.new)
        renamed = (_renamed_to(step.old, whole), _renamed_to(step.old, part) if part.total() > 1 else None)
        return step.new not in (step.old, *renamed)

    def _has_stayers(self, key: str) -> bool:
        return key in self._classes.get(key, ())


class SetFlows:
    """As `Flows`, where each photo has a set of labels. A label that all its photos lose at once, or that is new and
    comes to several at once, was renamed, dropped or brought in as a whole."""

    def __init__(self, steps: Iterable[Step]) -> None:
        pairs = Counter((step.old, step.new) for step in steps)
        had: Counter[str] = Counter()
        have: Counter[str] = Counter()
        kept: set[str] = set()
        gained: dict[str, Counter[str]] = defaultdict(Counter)
        for (old_set, new_set), count in pairs.items():
            old, new = set(members(old_set)), set(members(new_set))
            had.update(dict.fromkeys(old, count))
            have.update(dict.fromkeys(new, count))
            kept |= old & new
            for name in old - new:
                gained[name].update(dict.fromkeys(new - old, count))
        gone = {name for name in had if name not in kept and had[name] > 1}
        self._whole = gone | {name for name in have if name not in had and have[name] > 1}
        self._renamed = {old: new for old in gone for new, count in gained[old].most_common(1) if 2 * count > had[old]}
        self._kept = kept

    def renamings(self) -> dict[str, str]:
        return {old: new for old, new in self._renamed.items() if new not in self._kept}

    def is_act(self, step: Step) -> bool:
        expected = {self._renamed.get(name, name) for name in members(step.old)}
        return bool((expected ^ set(members(step.new))) - self._whole)


def _renamed_to(old: str, flow: Counter[str]) -> str | None:
    """The class that most of the photos went to, if none stayed."""
    ((new, count),) = flow.most_common(1)
    return new if old not in flow and 2 * count > flow.total() else None


def date_acts(
    records: Mapping[str, Photo], claims: dict[str, Claims], sources: Sequence[int], dataset: Dataset
) -> tuple[set[int], dict[str, str]]:
    """Date the `claims`, which are by path, that a person has edited in one of these `sources`.

    Returns the ids of their photos, and the dataset's merges carried over to the classes' new names.
    """
    differing = [path for path, record in records.items() if record.id and record.claims != claims[path]]
    moved, merges, now = set(), dict(dataset.merges), time.time_ns()
    for place in sources if differing else ():
        steps = {path: step for path, each in records.items() if (step := _step(each, path, claims[path], place))}
        flows = SetFlows(steps.values()) if dataset.multi_label else Flows(steps.values())
        for path in differing:
            own, record = claims[path], records[path]
            if not (claim := own[place]) or not claim.label or claim.suggested:
                continue
            if flows.is_act(steps[path]) if path in steps else _was_put_here(record, path, claim.label, place):
                claims[path] = (*own[:place], claim._replace(edited=now), *own[place + 1 :])
                moved.add(record.id)
        renamed = flows.renamings()
        kept = {key: name for key, name in merges.items() if key not in renamed.values()}
        merges = kept | {new: merges[old] for old, new in renamed.items() if old in merges}
    return moved, merges


def _step(record: Photo, path: str, claims: Claims, place: int) -> Step | None:
    old, new = claim_at(record.claims, place), claims[place]
    if not (old and new and old.label and new.label) or old.suggested or new.suggested:
        return None
    return Step(record, path, class_key(old.label), class_key(new.label), (os.path.dirname(record.path), old.split))


def _was_put_here(record: Photo, path: str, label: str, place: int) -> bool:
    """For a photo that this source had not labelled: whether a person corrected its guess, or moved it in from
    another source. A whole folder that is moved in keeps its name, and is no act."""
    if (old := claim_at(record.claims, place)) and old.label:
        return class_key(old.label) != class_key(label)
    folders = {os.path.basename(os.path.dirname(each)) for each in (record.path, path)}
    return len(folders) == 2 and class_key(label) != class_key(record.source_label or "")


def let_acts_win(after: list[Photo], moved: set[int], before: Sequence[Photo], dataset: Dataset) -> list[Edit]:
    """A move is later than any label that was set in the store, so it takes that label's place on the picture and
    its copies. Changes `after`, and returns the edits by which that can be undone."""
    old = {photo.id: photo for photo in before}
    chosen = {
        photo.hash: derived(photo._replace(own_label=None), dataset).label or "" for photo in after if photo.id in moved
    }
    edits = []
    for row, photo in enumerate(after):
        if photo.hash not in chosen:
            continue
        if photo.own_label and (photo.accepted or class_key(photo.own_label) != class_key(chosen[photo.hash])):
            own = None if photo.id in moved else chosen[photo.hash]
            photo = after[row] = derived(photo._replace(own_label=own, accepted=False), dataset)
        if (was := old.get(photo.id)) and was.label != photo.label:
            edits.append(Edit(photo.id, "move", was.label, was.label_origin, photo.label))
    return edits
