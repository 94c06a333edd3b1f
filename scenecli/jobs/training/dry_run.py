"""What a training would build, worked out without describing a photo or storing anything."""

import math
import os
from dataclasses import asdict

from scenecli.config.recipe import Recipe
from scenecli.config.runtime import Runtime
from scenecli.jobs.datasets.scanning import Scanned
from scenecli.jobs.training.fitting import classifier_for
from scenecli.label_sets import names_of
from scenecli.results.training import DryRun
from scenecli.sources.labels import natural_order
from store import images
from store.database import Store
from store.datasets import Dataset

# Stand-ins when there are no photos to count.
ASSUMED_CLASSES = 10
ASSUMED_IMAGES = 1000


def plan(recipe: Recipe, runtime: Runtime, photos: Scanned | tuple[Store, Dataset] | None) -> DryRun:
    """`photos` is a source or a stored dataset."""
    if photos is None:
        multi_label = False
        name, labels = None, [str(number % ASSUMED_CLASSES) for number in range(ASSUMED_IMAGES)]
    elif isinstance(photos, Scanned):
        name, multi_label = os.path.basename(photos.source.path), photos.multi_label
        labels = [entry.label for entry in photos.entries.values() if entry.label and entry.split in (None, "train")]
    else:
        name, multi_label = photos[1].name, photos[1].multi_label
        labels = [photo.label for photo in images.find(photos[0], photos[1].id, split="train") if photo.label]
    classes = natural_order({each for label in set(labels) for each in names_of(label, multi_label)})
    recipe = recipe.suited(multi_label)
    classifier = classifier_for(
        recipe, list(recipe.features(runtime).values()), classes, len(labels), runtime, multi_label
    )
    layers = [asdict(layer) for layer in classifier.layers()]
    length = math.prod(classifier.task.shape)
    return DryRun(recipe.method, recipe.classifier, recipe.settings(), name, len(classes), length, layers)
