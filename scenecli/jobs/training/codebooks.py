"""Get each feature ready to describe photos: its weights, and its vocabulary or mixture, learned or reused."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scenecli.config.settings import format_value
from scenecli.errors import SceneError, UnreadableImage, UsageError
from scenecli.features.base import Arrays, Feature, LearnedFeature
from scenecli.images.rendering import Rendering
from scenecli.jobs.job import Job
from scenecli.jobs.lookup import find_run, model_of
from scenecli.jobs.rendering import key_of, rendered, rendering_for
from scenecli.jobs.training.selection import Selection
from scenecli.model.extractor import Extractor, File, digest, identity, opened
from scenecli.model.model import pack, unpack
from scenecli.parallel import parallel_map
from scenecli.results.datasets import Skipped
from store import cache, images, runs
from store.datasets import Dataset
from store.images import Photo
from store.runs import RunImage

# A codebook's sample is bounded, so past this many photos more would only cost decoding.
MOST_PHOTOS_SAMPLED = 5000


@dataclass
class Prepared:
    extractors: list[Extractor] = field(default_factory=list)
    vocabularies: set[int] = field(default_factory=set)
    # The photos behind a reused vocabulary, which count as seen.
    borrowed: list[RunImage] = field(default_factory=list)


def fitting_sizes(job: Job, features: Mapping[str, Feature[Any]], selection: Selection) -> Selection:
    """Leave out the photos that are too small for the settings. If that is most of them, the settings are wrong."""
    photos = [*selection.train, *selection.val]
    sizes = images.sizes(job.store, [photo.hash for photo in photos])
    reasons = {}
    for size in set(sizes.values()):
        try:
            for feature in features.values():
                feature.check_size(*size)
        except UnreadableImage as error:
            reasons[size] = str(error)
    small = [photo for photo in photos if sizes[photo.hash] in reasons]
    if 2 * len(small) > len(photos):
        raise UsageError(f"These settings do not suit most of the photos: {reasons[sizes[small[0].hash]]}")
    job.skip([Skipped(photo.path, reasons[sizes[photo.hash]]) for photo in small])
    selection = selection.without({photo.hash for photo in small})
    for feature in features.values():
        if isinstance(feature, LearnedFeature) and not feature.lender(feature.settings):
            feature.check_training([sizes[file.hash] for file in _sampled(selection.train)])
    return selection


def prepare(
    job: Job, dataset: Dataset, features: Mapping[str, Feature[Any]], train: Sequence[Photo], seed: int
) -> Prepared:
    prepared = Prepared()
    rendering = rendering_for(job.store, dataset, train or None)
    weights = {method: feature.weights_id(job) for method, feature in features.items()}
    for method, feature in features.items():
        codebook: Arrays = {}
        if isinstance(feature, LearnedFeature) and (lender := feature.lender(feature.settings)):
            codebook, seen = _borrow(job, method, feature, lender)
            prepared.borrowed += seen
        elif isinstance(feature, LearnedFeature):
            vocabulary_id, codebook = _learn(job, method, feature, _sampled(train), rendering, seed)
            prepared.vocabularies.add(vocabulary_id)
        prepared.extractors.append(Extractor(method, feature, codebook, weights[method], rendering=rendering))
    return prepared


def _sampled(train: Sequence[Photo]) -> list[File]:
    """Hashes are as good as random, so the lowest ones are a fair sample."""
    paths = {photo.hash: photo.path for photo in train}
    return [File(paths[content], content) for content in sorted(paths)[:MOST_PHOTOS_SAMPLED]]


def _learn(
    job: Job, method: str, feature: LearnedFeature[Any], files: list[File], rendering: Rendering, seed: int
) -> tuple[int, Arrays]:
    def sample(file: File) -> np.ndarray | None:
        try:
            with opened(file, feature.least_side, rendering) as image:
                return feature.sample(image, len(files), np.random.default_rng([seed, int(file.hash[:16], 16)]))
        except UnreadableImage:
            return None

    hashes = [file.hash for file in files]
    shaping = {"settings": feature.codebook_key(), "images": hashes, "seed": seed}
    if rendered(job.store, rendering, hashes):
        shaping |= key_of(rendering)
    key = digest(identity(feature) | shaping)
    if (stored := cache.vocabulary(job.store, key)) is None:
        job.stage(f"Sampling ({method})", len(files))
        feature.load(job)
        samples = []
        for rows in parallel_map(sample, files):
            samples.append(rows)
            job.advance()
        readable = {file: rows for file, rows in zip(files, samples, strict=True) if rows is not None}
        if not readable:
            raise SceneError(f"No training photo can be read now, such as {files[0].path}. Check their drive.")
        if len(readable) < len(files):
            # The key must name only photos that the vocabulary saw. The others are reported when they are described.
            return _learn(job, method, feature, list(readable), rendering, seed)
        job.stage(f"Learning the vocabulary ({method})")
        codebook = feature.learn(np.concatenate(list(readable.values())), seed, job)
        stored = cache.save_vocabulary(job.store, key, pack(codebook))
    return stored[0], unpack(stored[1])


def _borrow(job: Job, method: str, feature: LearnedFeature[Any], lender: str) -> tuple[Arrays, list[RunImage]]:
    run = find_run(job.store, lender)
    theirs = next((each for each in model_of(job.store, run, job.runtime).extractors if each.method == method), None)
    if theirs is None or not isinstance(theirs.feature, LearnedFeature):
        raise UsageError(f"Run {run.id} has no {method} vocabulary: its method is {run.method}.")
    ours = feature.codebook_key()
    for key, value in theirs.feature.codebook_key().items():
        if ours.get(key) != value:
            raise UsageError(f"The vocabulary of run {run.id} needs --set {key}={format_value(value)}.")
    seen = [image for image in runs.images_of(job.store, run.id) if image.role in ("train", "vocabulary")]
    return theirs.codebook, [image._replace(role="vocabulary") for image in seen]
