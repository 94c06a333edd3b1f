"""Small classification problems, and the steps that a training job takes with a classifier."""

import numpy as np

from scenecli.classifiers.base import Holdout, Task, Training
from scenecli.config.runtime import Runtime
from scenecli.config.settings import build
from scenecli.progress import Progress

CPU = Runtime(device="cpu")


def sample(counts, kind="signed", length=20, noise=0.3, seed=0):
    """Vectors and labels. The classes are the same for every seed, and only the noise differs."""
    labels = np.repeat(np.arange(len(counts)), counts)
    shape = (8, 8, 3) if kind == "pixels" else (length,)
    centres = np.random.default_rng(99).random((len(counts), shape[-1]))[labels]
    scatter = noise * np.random.default_rng(seed).normal(size=(len(labels), *shape))
    if kind == "pixels":
        return np.clip(255 * (centres[:, None, None] + scatter), 0, 255).astype(np.uint8), labels
    vectors = centres + scatter
    if kind == "histogram":
        return (np.abs(vectors) / np.abs(vectors).sum(axis=1, keepdims=True)).astype(np.float32), labels
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32), labels


def training_of(vectors, labels, kind="signed", folds=5, seed=0):
    """Each fold holds every fifth row."""
    rows = np.arange(len(labels))
    task = Task([f"class {label}" for label in range(labels.max() + 1)], kind, vectors.shape[1:], len(labels))
    holdouts = [Holdout(rows[rows % 5 != fold], rows[rows % 5 == fold]) for fold in range(folds)]
    return Training(task, vectors, labels, rows, holdouts, seed)


def make(classifier, task, **settings):
    return classifier(build(classifier.Settings, settings), task, CPU)


def fitted(classifier, training, progress=None, **settings):
    """The fit, and a function from vectors to scores by a fresh classifier with the resolved settings."""
    fit = make(classifier, training.task, **settings).fit(training, progress or Progress())
    resolved = make(classifier, training.task, **settings | fit.chosen)
    return fit, lambda vectors: resolved.scores(fit.arrays, vectors)
