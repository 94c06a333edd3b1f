"""How photos are compared with one another: by the features of a run, or of a method that needs no training."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, cast

import numpy as np

from scenecli.classifiers.names import Wording, name_vectors, words_of
from scenecli.config.recipe import Recipe, resolve
from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError, UsageError
from scenecli.features.base import LearnedFeature, TextFeature
from scenecli.features.unit import unit_rows
from scenecli.jobs.arguments import RunName
from scenecli.jobs.descriptors import C, Content, Descriptors
from scenecli.jobs.job import Job
from scenecli.jobs.rendering import rendering_for
from scenecli.jobs.workspace import Workspace
from scenecli.model.extractor import Extractor, digest
from scenecli.model.model import Model
from scenecli.model.sketch import Sketch, short_length
from scenecli.model.transform import Transform
from scenecli.parallel import blocks
from scenecli.progress import Progress
from store.datasets import Dataset


@dataclass(frozen=True)
class Embedding:
    method: str
    extractors: Sequence[Extractor]
    transform: Transform
    sketch: Sketch
    model: Model | None = None

    @classmethod
    def of_model(cls, model: Model, progress: Progress) -> "Embedding":
        model.check_weights(progress)
        sketch = model.decision.familiarity.sketch if model.decision.familiarity else Sketch()
        return cls(model.method, model.extractors, model.transform, sketch, model)

    @classmethod
    def of_recipe(cls, recipe: Recipe, runtime: Runtime, progress: Progress) -> "Embedding":
        features = recipe.features(runtime)
        for name, feature in features.items():
            if isinstance(feature, LearnedFeature):
                raise UsageError(
                    f"{name} learns from training photos. Train it and give --run, or use --method dinov2."
                )
        extractors = [Extractor(name, feature, {}, feature.weights_id(progress)) for name, feature in features.items()]
        return cls(recipe.method, extractors, Transform.untrained(list(features.values())), Sketch())

    def seeing(self, job: Job, dataset: Dataset) -> "Embedding":
        """With the bands and the range of a dataset that is up to date, unless it is a model's, which has its own."""
        if self.model:
            return self
        rendering = rendering_for(job.store, dataset)
        return replace(self, extractors=[replace(each, rendering=rendering) for each in self.extractors])

    @property
    def run(self) -> int | None:
        return self.model.run if self.model else None

    @property
    def fingerprint(self) -> str:
        """A digest of all that shapes a photo's vector."""
        arrays = [array for fitted in self.transform.fitted for array in fitted.values()]
        arrays += [] if self.sketch.centre is None else [self.sketch.centre]
        learned = [hashlib.sha256(array.tobytes()).hexdigest() for array in arrays]
        parts = [[each.description, asdict(each.feature.settings), each.rendering.saved()] for each in self.extractors]
        return digest([parts, learned, list(self.transform.weights), self.transform.root, self.sketch.root])

    def __call__(self, descriptors: Sequence[np.ndarray]) -> np.ndarray:
        """Unit vectors, from one stack of descriptors per extractor."""
        return self.sketch(self.transform(descriptors))

    def described(self, job: Job, photos: Sequence[C]) -> list[C]:
        """Cache the descriptors of the photos. Returns those that have them; the others are named."""
        if kept := Descriptors(job, self.extractors).fill(photos):
            return kept
        raise SceneError("None of the photos could be read.")

    def descriptors(self, job: Job, photos: Sequence[Content]) -> Iterator[tuple[slice, list[np.ndarray]]]:
        """Of photos that were `described`, a bounded block at a time."""
        descriptors = Descriptors(job, self.extractors)
        for block in blocks(len(photos), sum(each.feature.length() for each in self.extractors)):
            yield block, descriptors.load(photos[block])
            job.advance(block.stop - block.start)

    def centred_points(self, job: Job, photos: Sequence[Content]) -> np.ndarray:
        """The unit vectors of photos that were `described`, about their own centre."""
        job.stage("Reading descriptors", len(photos))
        features = [each.feature for each in self.extractors]
        width = short_length(sum(feature.length() for feature in features), features[0].kind == "pixels")
        points = np.empty((len(photos), width), np.float32)
        for block, descriptors in self.descriptors(job, photos):
            points[block] = self.sketch.shortened(self.transform(descriptors))
        centre = points.mean(axis=0, dtype=np.float64).astype(np.float32)
        for block in blocks(len(points), width):
            points[block] = unit_rows(points[block] - centre)
        return points

    def likeness(self, job: Job, photos: Sequence[Content], classes: Sequence[str]) -> np.ndarray | None:
        """The cosine of each photo that was `described` to each class's name, less its mean over the photos. None
        without a text tower, or if the names say nothing."""
        taught: dict[str, str] = {}
        if self.model and self.model.classifier.wording:
            taught = dict(zip(self.model.classes, self.model.classifier.wording.words, strict=True))
        wording = Wording([taught.get(name) or words_of(name) for name in classes])
        towers = (place for place, each in enumerate(self.extractors) if isinstance(each.feature, TextFeature))
        if (place := next(towers, None)) is None or not wording.says_something:
            return None
        names = name_vectors(cast(TextFeature[Any], self.extractors[place].feature), wording, job)
        job.stage("Comparing photos with names", len(photos))
        cosines = np.concatenate([descriptors[place] @ names.T for _, descriptors in self.descriptors(job, photos)])
        return cosines - cosines.mean(axis=0)


def chosen_embedding(workspace: Workspace, run: RunName | None, method: str | None, dataset: str | None) -> Embedding:
    """The features of the run or method that is named; else of the default run; else of the default method."""
    if run is not None and method is not None:
        raise UsageError("Give --run or --method, not both.")
    if run is None and (method is not None or not workspace.default_run(dataset)):
        recipe = resolve(workspace.config, method)
        workspace.progress.note(f"Features: {recipe.method}")
        return Embedding.of_recipe(recipe, workspace.runtime, workspace.progress)
    found = workspace.find_run(run, dataset if run is None else None)
    workspace.progress.note(f"Features: {found.method}, from run {found.id}")
    return Embedding.of_model(workspace.load_model(found), workspace.progress)
