"""How single photos stand in their dataset now, for whoever is about to change them."""

import os
from collections.abc import Sequence

from scenecli.label_sets import for_results
from scenecli.results.datasets import Standing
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
                found[path] = standing_of(path, photo, dataset, photo.id in tested)
    return found


def _in_real_folder(path: str) -> str:
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), name)


def standing_of(path: str, photo: Photo, dataset: Dataset, tested: bool) -> Standing:
    return Standing(
        dataset=dataset.name,
        path=path,
        hash=photo.hash,
        label=for_results(photo.label, dataset.multi_label),
        split=photo.split,
        removed=photo.state == "removed",
        tested=tested,
    )
