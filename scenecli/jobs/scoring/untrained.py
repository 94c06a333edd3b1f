"""Models that have seen no photo: the built-in scenes, and labels in words."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scenecli.classifiers.names import name_vectors, text_method
from scenecli.config import methods
from scenecli.config.recipe import Recipe, resolve
from scenecli.errors import UsageError
from scenecli.features.base import TextFeature
from scenecli.jobs.arguments import PathLike
from scenecli.jobs.embedding import Embedding
from scenecli.jobs.training.fitting import classifier_for
from scenecli.jobs.workspace import Workspace
from scenecli.model import builtin
from scenecli.model.decision import OneLabel
from scenecli.model.model import Model
from scenecli.progress import Progress
from scenecli.sources.labels import class_key, clean_label
from scenecli.sources.tables import is_comment, text_lines
from scenecli.wording import counted

MOST_LABELS = 1000


def builtin_model(workspace: Workspace) -> Model:
    groups = builtin.scene_groups()
    workspace.progress.note(f"Choosing among {len(groups)} built-in scenes.")
    # The [zero-shot] table of scenes.toml speaks of the user's own classes.
    config = replace(workspace.config, tables=workspace.config.tables | {methods.ZERO_SHOT: {}})
    model, reader = _unfitted(workspace, resolve(config, methods.TEXT_METHOD, methods.ZERO_SHOT), list(groups))
    scenes, others = np.split(builtin.entry_vectors(reader, workspace.progress), [len(groups)])
    return replace(
        model,
        fitted={"texts": scenes},
        decision=OneLabel(temperature=builtin.TEMPERATURE, others=others),
        groups=groups,
    )


def model_from_words(workspace: Workspace, labels: Sequence[str], method: str | None, prompt: str | None) -> Model:
    """It has no temperature, and finds nothing unfamiliar."""
    classes = list({class_key(name): clean_label(name) for name in labels if name.strip()}.values())
    if not 2 <= len(classes) <= MOST_LABELS:
        raise UsageError(f'Give 2 to {MOST_LABELS:,} different labels: "beach,forest,street", or one a line in a file.')
    settings = None if prompt is None else {"prompt": prompt}
    recipe = resolve(workspace.config, text_method(method, [*classes, prompt or ""]), methods.ZERO_SHOT, settings)
    model, reader = _unfitted(workspace, recipe, classes)
    assert model.classifier.wording is not None
    texts = name_vectors(reader, model.classifier.wording, workspace.progress)
    workspace.progress.note(f"Zero-shot with {model.method}: {counted(len(classes), 'label')}")
    workspace.progress.note(
        "With no labelled photos to go by, it states no confidence. Only --xmp finds photos unknown."
    )
    return replace(model, fitted={"texts": texts})


def labels_in(file: PathLike, progress: Progress) -> list[str]:
    """One a line. `# rooms` is a comment, `#1 kitchen` is a label, and `#kitchen` could be either."""
    notes: list[str] = []
    try:
        lines = text_lines(Path(file).expanduser(), notes)
    except OSError as error:
        raise UsageError(f"Cannot read the labels in {os.fspath(file)}: {error.strerror}.") from None
    for note in notes:
        progress.note(note)
    labels = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith("#") and line[1:2].isalpha():
            raise UsageError(
                f"{os.fspath(file)}, line {number}: '{line}' may be a label or a comment. "
                "Take off the # for a label, or put a space after it for a comment."
            )
        if not is_comment(line):
            labels.append(line)
    return labels


def _unfitted(workspace: Workspace, recipe: Recipe, classes: list[str]) -> tuple[Model, TextFeature[Any]]:
    """A zero-shot model that still lacks the vectors of its names, and the feature that can read them."""
    runtime = workspace.runtime
    classifier = classifier_for(recipe, list(recipe.features(runtime).values()), classes, 0, runtime)
    embedding = Embedding.of_recipe(recipe, runtime, workspace.progress)
    (reader,) = embedding.transform.features
    assert isinstance(reader, TextFeature)
    model = Model(
        method=recipe.method,
        extractors=embedding.extractors,
        transform=embedding.transform,
        classifier_name=recipe.classifier,
        classifier=classifier,
        fitted={},
        decision=OneLabel(),
    )
    return model, reader
