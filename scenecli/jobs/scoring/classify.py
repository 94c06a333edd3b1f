"""Label new photos, through the cache."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from scenecli.classifiers.names import joined_name_vectors
from scenecli.config import methods
from scenecli.config.recipe import Recipe, resolve
from scenecli.config.runtime import Runtime
from scenecli.errors import UsageError
from scenecli.jobs.arguments import PathLike, RunName
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.embedding import Embedding
from scenecli.jobs.training.fitting import classifier_for
from scenecli.jobs.workspace import Workspace
from scenecli.model.decision import Decision
from scenecli.model.model import Model
from scenecli.model.model_file import read_model
from scenecli.progress import Progress
from scenecli.results.scoring import Classification, Unreadable
from scenecli.sources.labels import class_key, clean_label
from scenecli.wording import counted

MOST_LABELS = 1000


def classify(
    workspace: Workspace, model: Model, files: Sequence[str], top: int
) -> Iterator[Classification | Unreadable]:
    with workspace.job_anywhere("classify", f"run {model.run}" if model.run else model.classifier_name) as job:
        model.check_weights(job)
        job.stage("Classifying", len(files))
        for some_paths, described in Descriptors(job, model.extractors).of_paths(files):
            yield from model.label(some_paths, described, top)


def classify_uncached(
    workspace: Workspace, model: Model, files: Sequence[str], top: int
) -> Iterator[Classification | Unreadable]:
    """For a model file, which needs no store."""
    workspace.progress.stage("Classifying", len(files))
    with workspace.connect_cluster() as cluster:
        if cluster is not None:
            model = replace(model, extractors=list(map(cluster.remote, model.extractors)))
        yield from model.stream(files, top, workspace.progress)


def chosen_model(
    workspace: Workspace,
    run: RunName | None = None,
    dataset: str | None = None,
    model: PathLike | None = None,
    labels: str | Sequence[str] | None = None,
    prompt: str | None = None,
    unfamiliar: bool = True,
) -> Model:
    if sum([run is not None or dataset is not None, model is not None, labels is not None]) > 1:
        raise UsageError("Give only one of a run or dataset, a model file, and labels.")
    if prompt is not None and labels is None:
        raise UsageError("--prompt goes with --labels.")
    if labels is not None:
        recipe = resolve(workspace.config, "siglip", methods.ZERO_SHOT, None if prompt is None else {"prompt": prompt})
        words = labels.split(",") if isinstance(labels, str) else labels
        chosen = model_from_words(words, recipe, workspace.runtime, workspace.progress)
        workspace.progress.note(f"Zero-shot with {chosen.method}: {counted(len(chosen.classes), 'label')}")
        workspace.progress.note("With no labelled photos to go by, it states no confidence and flags none as unknown.")
        return chosen
    if model is not None:
        chosen = read_model(model, workspace.runtime).model
        workspace.progress.note(f"Model {os.fspath(model)}: {chosen.method}")
    else:
        found = workspace.find_run(run, dataset)
        chosen = workspace.load_model(found)
        workspace.progress.note(f"Run {found.id}: {found.method}" + (f" on {found.dataset}" if found.dataset else ""))
    if chosen.decision.temperature is None:
        workspace.progress.note("This model had too few photos to calibrate, so it states no confidence.")
    if unfamiliar and (chosen.decision.familiarity is None or chosen.decision.familiarity.threshold is None):
        workspace.progress.note("This model had too few different photos to tell which are unfamiliar.")
    return chosen if unfamiliar else replace(chosen, decision=replace(chosen.decision, familiarity=None))


def model_from_words(labels: Sequence[str], recipe: Recipe, runtime: Runtime, progress: Progress) -> Model:
    """A zero-shot model. It has seen no photo, so it has no temperature and finds nothing unfamiliar."""
    classes = list({class_key(name): clean_label(name) for name in labels if name.strip()}.values())
    if not 2 <= len(classes) <= MOST_LABELS:
        raise UsageError(f'Give 2 to {MOST_LABELS:,} different labels, as in --labels "beach,forest,street".')
    classifier = classifier_for(recipe, list(recipe.features(runtime).values()), classes, 0, runtime)
    embedding = Embedding.of_recipe(recipe, runtime, progress)
    names = joined_name_vectors(embedding.transform.features, classifier.wording, progress)
    assert names is not None
    return Model(
        method=recipe.method,
        extractors=embedding.extractors,
        transform=embedding.transform,
        classifier_name=recipe.classifier,
        classifier=classifier,
        fitted={"texts": names},
        decision=Decision(),
    )
