"""How single photos stand in their dataset now, for whoever is about to change them."""

import os
from collections import defaultdict
from collections.abc import Sequence

from scenecli.jobs.datasets.albums import with_copies
from scenecli.label_sets import for_results
from scenecli.results.datasets import SPLITS, Standing
from store import datasets, images
from store.database import Store
from store.datasets import Dataset
from store.images import Photo


def standings(store: Store, paths: Sequence[str], preferred: str | None) -> dict[str, Standing]:
    found: dict[str, Standing] = {}
    for dataset in sorted(datasets.list_all(store), key=lambda dataset: dataset.name != preferred):
        for spelled in (os.path.abspath, _in_real_folder):
            asked = {spelled(path): path for path in paths if path not in found}
            # A path can have several records, of which the one that is on the disk counts.
            photos = sorted(images.at_paths(store, dataset.id, list(asked)), key=lambda photo: photo.state != "missing")
            tested = images.with_copy_in(store, photos, "test")
            for photo in photos:
                path = asked[photo.path]
                found[path] = _standing(path, photo, dataset, photo.id in tested)
    return found


def _in_real_folder(path: str) -> str:
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), name)


def _standing(path: str, photo: Photo, dataset: Dataset, tested: bool) -> Standing:
    return Standing(
        dataset=dataset.name,
        path=path,
        hash=photo.hash,
        label=for_results(photo.label, dataset.multi_label),
        split=photo.split,
        removed=photo.state == "removed",
        tested=tested,
    )


def spare_copies(store: Store, dataset: Dataset) -> list[Standing]:
    """Of identical files, all but one. That one is in the latest split, so that the scores rest on the same pictures.

    Copies under different labels are left for a person to settle.
    """
    pictures = defaultdict(list)
    for photo in images.find(store, dataset.id):
        pictures[photo.hash].append(photo)
    spare = []
    for copies in pictures.values():
        if len(copies) > 1 and len({photo.label for photo in copies} - {None}) <= 1:
            kept = max(copies, key=lambda photo: (bool(photo.label), (None, *SPLITS).index(photo.split)))
            # With albums, removing one copy can take others with it.
            staying = with_copies([kept], copies, dataset)
            spare += [
                _standing(photo.path, photo, dataset, kept.split == "test") for photo in copies if photo not in staying
            ]
    return spare
