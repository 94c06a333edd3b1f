"""Which copies of a picture a dataset can do without."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from scenecli.jobs.datasets.albums import with_copies
from scenecli.jobs.datasets.relatives import families
from scenecli.jobs.datasets.standing import standing_of
from scenecli.progress import Progress
from scenecli.results.datasets import SPLITS, SpareCopy
from store import images
from store.database import Store
from store.datasets import Dataset
from store.images import Photo


def spare_copies(store: Store, dataset: Dataset, progress: Progress) -> list[SpareCopy]:
    """The identical files first, and then the near copies. Copies under different labels are left for a person."""
    photos = images.find(store, dataset.id)
    identical = _spares(photos, lambda photo: photo.hash, dataset)
    gone = {spare.photo.path for spare in identical}
    family = families(store, [photo.hash for photo in photos], progress)
    left = [photo for photo in photos if photo.path not in gone]
    return identical + _spares(left, lambda photo: family.get(photo.hash, photo.hash), dataset)


def _spares(photos: Sequence[Photo], picture_of: Callable[[Photo], str], dataset: Dataset) -> list[SpareCopy]:
    """The copy that stays is in the latest split, so that the scores rest on the same pictures, and is the largest."""
    pictures = defaultdict(list)
    for photo in photos:
        pictures[picture_of(photo)].append(photo)
    spare = []
    for copies in pictures.values():
        if len(copies) > 1 and len({photo.label for photo in copies} - {None}) <= 1:
            kept = max(copies, key=lambda photo: (bool(photo.label), (None, *SPLITS).index(photo.split), photo.size))
            # With albums, removing one copy can take others with it.
            staying = with_copies([kept], copies, dataset)
            tested = {photo.hash for photo in copies if photo.split == "test"}
            standing = {photo.id: standing_of(photo.path, photo, dataset, photo.hash in tested) for photo in copies}
            spare += [SpareCopy(standing[photo.id], standing[kept.id]) for photo in copies if photo not in staying]
    return spare
