"""Taking back one batch of edits, which may date from when the dataset was of the other kind."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from scenecli.errors import SceneError
from scenecli.jobs.datasets.kinds import as_one, as_set, how_to_allow_several
from scenecli.label_sets import members, names_of
from scenecli.sources.labels import class_key
from store.datasets import Dataset
from store.images import Photo
from store.labels import Edit

_FROM_SOURCE = ("source", "merged")


def merges_before(edits: Sequence[Edit], photos: Sequence[Photo], dataset: Dataset) -> dict[str, str]:
    replaced = edits[0].old_merges
    if replaced is None:
        replaced = _replaced_merges(edits, {photo.id: photo for photo in photos}, dataset)
    return {key: name for key, name in (dataset.merges | replaced).items() if name}


def _replaced_merges(edits: Sequence[Edit], photos: Mapping[int, Photo], dataset: Dataset) -> dict[str, str | None]:
    """With one label a photo, each edit shows what its source's class was merged into. That class may have been
    renamed since, so its name is taken from the photo, unless the photo now has several."""
    replaced: dict[str, str | None] = {}
    for edit in edits:
        if edit.kind == "merge" and edit.old_origin in _FROM_SOURCE:
            names = names_of(photos[edit.image_id].source_label, dataset.multi_label)
            if len(names) == 1:
                replaced[class_key(names[0])] = edit.old_label if edit.old_origin == "merged" else None
            elif edit.old_origin == "source":
                replaced[class_key(edit.old_label or "")] = None
    return replaced


def in_present_kind(edits: Sequence[Edit], photos: Sequence[Photo], dataset: Dataset) -> list[Edit]:
    """`edits` were made while the dataset was of the other kind."""
    rewrite: Callable[[str], str | None] = as_one
    if dataset.multi_label:
        known = {class_key(name) for photo in photos for name in names_of(photo.source_label, multi_label=True)}
        rewrite = partial(as_set, known=known)
    elif any(_restores_a_label(edit) and len(members(edit.old_label or "")) != 1 for edit in edits):
        raise SceneError(
            f"Undoing that change would give a photo several labels, or none. {how_to_allow_several(dataset)}"
        )
    return [
        edit._replace(
            old_label=edit.old_label and rewrite(edit.old_label), new_label=edit.new_label and rewrite(edit.new_label)
        )
        for edit in edits
    ]


def _restores_a_label(edit: Edit) -> bool:
    """Rather than letting the source's label stand again."""
    return edit.old_label is not None and (edit.kind == "move" or edit.old_origin not in _FROM_SOURCE)


def photos_before(edits: Sequence[Edit], photos: Sequence[Photo], dataset: Dataset) -> list[Photo]:
    by_id = {edit.image_id: edit for edit in edits}
    # A copy that came later took the label too.
    by_picture = {photo.hash: by_id[photo.id] for photo in photos if photo.id in by_id}
    before = []
    for photo in photos:
        edit = by_id.get(photo.id) or by_picture.get(photo.hash)
        # A copy that was put in another album is the very act, and has its new label from the source.
        in_album = edit and edit.kind == "move" and dataset.multi_label
        label = photo.label if in_album else photo.own_label or photo.guess
        if edit and (edit.image_id == photo.id or label == edit.new_label):
            photo = _restored(photo, edit)
        before.append(photo)
    return before


def _restored(photo: Photo, edit: Edit) -> Photo:
    if edit.old_origin in _FROM_SOURCE and edit.kind == "merge":
        return photo._replace(label=edit.old_label)
    if edit.old_origin in _FROM_SOURCE and edit.kind == "label":
        return photo._replace(own_label=None, accepted=False, guess=photo.guess if edit.old_label else None)
    if edit.old_origin == "suggested" and not photo.source_label:
        return photo._replace(own_label=None, accepted=False, guess=edit.old_label)
    return photo._replace(own_label=edit.old_label, accepted=edit.old_origin == "suggested")
