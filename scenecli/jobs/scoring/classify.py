"""Label new photos, through the cache."""

from collections.abc import Iterator, Sequence

from scenecli.classifiers.zero_shot import ZeroShot
from scenecli.config.recipe import Recipe
from scenecli.config.runtime import Runtime
from scenecli.errors import UsageError
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.embedding import Embedding
from scenecli.jobs.job import Job
from scenecli.jobs.training.fitting import classifier_for
from scenecli.model.decision import Decision
from scenecli.model.model import Model
from scenecli.progress import Progress
from scenecli.results.scoring import Classification, Unreadable
from scenecli.sources.labels import class_key, clean_label

MOST_LABELS = 1000


def classify(job: Job, model: Model, paths: Sequence[str], top: int) -> Iterator[Classification | Unreadable]:
    model.check_weights(job)
    job.stage("Classifying", len(paths))
    for some_paths, described in Descriptors(job, model.extractors).of_paths(paths):
        yield from model.label(some_paths, described, top)


def model_from_words(labels: Sequence[str], recipe: Recipe, runtime: Runtime, progress: Progress) -> Model:
    """A zero-shot model. It has seen no photo, so it has no temperature and finds nothing unfamiliar."""
    classes = list({class_key(name): clean_label(name) for name in labels if name.strip()}.values())
    if not 2 <= len(classes) <= MOST_LABELS:
        raise UsageError(f'Give 2 to {MOST_LABELS:,} different labels, as in --labels "beach,forest,street".')
    classifier = classifier_for(recipe, list(recipe.features(runtime).values()), classes, 0, runtime)
    assert isinstance(classifier, ZeroShot)
    embedding = Embedding.of_recipe(recipe, runtime, progress)
    return Model(
        method=recipe.method,
        extractors=embedding.extractors,
        transform=embedding.transform,
        classifier_name=recipe.classifier,
        classifier=classifier,
        fitted=classifier.arrays(progress),
        decision=Decision(),
    )
