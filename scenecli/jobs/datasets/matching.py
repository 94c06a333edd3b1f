"""Which stored record each file on disk belongs to. A record follows its picture, and never its path alone."""

import itertools
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence

from scenecli.jobs.job import Job
from store import images
from store.images import Photo

# How many of a path's last names are compared, in turn, to tell identical files apart after a move.
ENDINGS = (6, 4, 3, 2, 1, 0)
# The least correlation between the fine detail of two thumbnails of one picture.
SAME_DETAIL = 0.9


def match(job: Job, before: Sequence[Photo], hashes: Mapping[str, str]) -> tuple[dict[str, Photo], list[Photo]]:
    """The record of each file in `hashes`, which is by path, and the records that are left with no file.

    The tests run from the surest down: the same bytes in the same place, the same bytes anywhere, the same pixels
    anywhere, and last a picture that was edited where it lies.
    """
    records: dict[str, Photo] = {}
    left: list[Photo] = []
    for photo in before:
        if hashes.get(photo.path) == photo.hash and photo.state != "replaced" and photo.path not in records:
            records[photo.path] = photo
        else:
            left.append(photo)
    if not (files := {path: content for path, content in hashes.items() if path not in records}):
        return records, left

    labelled = [photo for photo in before if photo.own_label or photo.guess]
    compared = [*files.values(), *(photo.hash for photo in (*left, *labelled))] if left or labelled else []
    pixels = images.pixel_keys(job.store, compared)
    # An original that comes back over its edited form must find the record of that form, which is the newer.
    replaced = [photo for photo in left if photo.state == "replaced"]
    left = sorted((photo for photo in left if photo.state != "replaced"), key=lambda photo: photo.state != "present")
    left = _take_edited(job, records, files, _take_moved(records, files, left, pixels))
    left += _take_moved(records, files, replaced, pixels)

    # A new copy is the same picture, and has its labels.
    twins = {pixels.get(photo.hash): photo for photo in sorted(labelled, key=lambda photo: photo.state == "present")}
    for path, content in files.items():
        records[path] = Photo(0, path, content)
        if twin := twins.get(pixels.get(content, "")):
            records[path] = records[path]._replace(own_label=twin.own_label, accepted=twin.accepted, guess=twin.guess)
    return records, left


def _take_moved(
    records: dict[str, Photo], files: dict[str, str], left: list[Photo], pixels: Mapping[str, str]
) -> list[Photo]:
    """Move each of the `files` that has the bytes, or else the `pixels`, of a record in `left` to `records`. Returns
    the other records."""
    for key_of, names in itertools.product([{}, pixels], ENDINGS):
        if not (left and files):
            break
        waiting = defaultdict(list)
        for photo in reversed(left):
            waiting[key_of.get(photo.hash, photo.hash), _ending(photo.path, names)].append(photo)
        taken = set()
        for path, content in list(files.items()):
            if same := waiting.get((key_of.get(content, content), _ending(path, names))):
                records[path] = same.pop()
                taken.add(records[path].id)
                del files[path]
        left = [photo for photo in left if photo.id not in taken]
    return left


def _ending(path: str, names: int) -> tuple[str, ...]:
    return tuple(path.rsplit(os.sep, names)[1:])


def _take_edited(job: Job, records: dict[str, Photo], files: dict[str, str], left: list[Photo]) -> list[Photo]:
    """As `_take_moved`, for a file that is an edited form of the one that was last seen at its path.

    A relative of another size was cropped from it. One of the same size may be the next frame, and must line up.
    """
    from scenecli.jobs.datasets.relatives import families

    # Its folder may have been renamed too, so a file that is the only new one of its name also counts.
    by_name = defaultdict(list)
    for path in files:
        by_name[os.path.basename(path)].append(path)
    former = [
        (photo, paths[0])
        for photo in left
        if photo.state in ("present", "copy", "removed")
        and len(paths := [photo.path] if photo.path in files else by_name[os.path.basename(photo.path)]) == 1
    ]
    if not former:
        return left
    contents = [content for photo, path in former for content in (photo.hash, files[path])]
    family, sizes = families(job.store, contents, job), images.sizes(job.store, contents)
    taken, originals = set(), []
    for photo, path in former:
        if (content := files.get(path)) is None:
            continue
        cropped = family.get(photo.hash) == family[content] and sizes[photo.hash] != sizes[content]
        if cropped or _lined_up(job, photo.hash, content):
            records[path] = photo
            taken.add(photo.id)
            del files[path]
            # The label waits for the original too, should that come back.
            originals += [photo._replace(id=0, state="replaced")] if photo.own_label else []
    return [photo for photo in left if photo.id not in taken] + originals


def _lined_up(job: Job, first: str, second: str) -> bool:
    """Whether two contents agree detail for detail, perhaps once turned, as by a change of the orientation tag."""
    import numpy as np

    from scenecli.jobs.datasets.relatives import grey_square

    thumbnails = images.thumbnails(job.store, [first, second])
    one, other = (grey_square(thumbnails.get(content, b""), 24).astype(float) for content in (first, second))

    def detail(grey: np.ndarray) -> np.ndarray:
        return np.concatenate([np.diff(grey, axis=0).ravel(), np.diff(grey, axis=1).ravel()])

    best = max(detail(one) @ detail(np.rot90(side, quarters)) for side in (other, other.T) for quarters in range(4))
    return bool(best > SAME_DETAIL * np.linalg.norm(detail(one)) * np.linalg.norm(detail(other)))
