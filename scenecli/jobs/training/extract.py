"""Fill the descriptor cache for a whole dataset, and write its vectors out."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scenecli.config.recipe import Recipe
from scenecli.errors import SceneError
from scenecli.features.base import LearnedFeature
from scenecli.jobs.datasets.absence import present_photos
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.job import Job
from scenecli.jobs.training.codebooks import fitting_sizes, prepare
from scenecli.jobs.training.selection import labels_of, select
from scenecli.label_sets import as_cell, for_results
from scenecli.model.transform import Transform
from scenecli.outputs import writing_output
from scenecli.results.training import Extracted, Vectors
from store.datasets import Dataset


def extract(job: Job, dataset: Dataset, recipe: Recipe, seed: int, out: Path | None) -> Extracted:
    features = recipe.features(job.runtime)
    learns = any(isinstance(feature, LearnedFeature) for feature in features.values())
    photos = present_photos(job, dataset, "train" if learns else None)
    train = [photo for photo in photos if photo.split == "train"]
    if learns:
        # The very photos that `train` will pick, so that it finds this vocabulary in the cache.
        selection = select(job, photos, seed, multi_label=dataset.multi_label, dataset=dataset.name)
        train = fitting_sizes(job, features, selection).train
    extractors = prepare(job, dataset, features, train, seed).extractors

    skipped = {file.path for file in job.skipped}
    views = [Descriptors(job, extractors, view) for view in range(1 + recipe.augmentation.views)]
    descriptors, *extra = views
    if not (photos := descriptors.fill([photo for photo in photos if photo.path not in skipped])):
        raise SceneError(f"With these settings, features can be extracted from no photo of {dataset.name}.")
    usable = {photo.path for photo in photos}
    train = [photo for photo in train if photo.path in usable]
    for view in extra:
        view.fill(train)

    def vectors() -> Vectors:
        try:
            # A pool of unlabelled photos has no train split to fit the transform on.
            transform = Transform.fit(list(features.values()), descriptors.load(train or photos), root=False)
            stacks = descriptors.load(photos)
        except KeyError:
            raise SceneError("These descriptors have since left the cache. Extract them again.") from None
        sets = (for_results(photo.label, dataset.multi_label) for photo in photos)
        return Vectors(
            features=transform(stacks),
            paths=np.array([photo.path for photo in photos]),
            labels=np.fromiter(sets, object) if dataset.multi_label else np.array(labels_of(photos)),
            splits=np.array([photo.split or "" for photo in photos]),
            groups=np.array([photo.group_name or "" for photo in photos]),
        )

    if out is not None:
        job.stage(f"Writing {out.name}")
        with writing_output(out) as file:
            # A file with no pickle in it can hold several labels only as text.
            arrays = vectors()
            np.savez(file, **vars(replace(arrays, labels=np.array([as_cell(each) or "" for each in arrays.labels]))))
    return Extracted(
        dataset=dataset.name,
        method=recipe.method,
        computed=sum(each.computed for each in views),
        cached=sum(each.cached for each in views),
        seconds=job.seconds(),
        skipped=job.skipped,
        out=str(out) if out else None,
        load=vectors,
    )
