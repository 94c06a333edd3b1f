"""From cached descriptors to a model: the transform, the classifier, and the decision."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from scenecli.analysis.metrics import wilson_interval
from scenecli.classifiers.base import Classifier, Task, Training
from scenecli.classifiers.names import beyond_clip, english_words_flag, joined_name_vectors
from scenecli.config import methods
from scenecli.config.recipe import Recipe
from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError
from scenecli.features.base import Feature, TextFeature
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.job import Job
from scenecli.jobs.training.deciding import Evidence, held_loss, one_label, rarest_labels, several_labels
from scenecli.jobs.training.selection import FOLDS, Selection, holdouts
from scenecli.jobs.training.sweep_cache import SweepCache
from scenecli.model import builtin
from scenecli.model.extractor import Extractor
from scenecli.model.familiarity import LEAST_HELD_OUT, Familiarity, Judges, Rivals
from scenecli.model.model import Model, classifier_of
from scenecli.model.transform import Transform, joined_kind
from store.images import Photo
from store.records import Details

# The training error of a larger set is measured on an even sample of this many photos.
TRAINING_ERROR_PHOTOS = 10_000


@dataclass(frozen=True)
class Fitted:
    model: Model
    training_error: float
    validation_accuracy: float | None
    details: Details
    # The log loss of the held-out photos, once calibrated. Only fine-tuning asks for it.
    validation_loss: float | None = None


def classifier_for(
    recipe: Recipe,
    features: Sequence[Feature[Any]],
    classes: list[str],
    images: int,
    runtime: Runtime,
    multi_label: bool = False,
) -> Classifier[Any]:
    """The unfitted classifier. It refuses settings that cannot work."""
    shape = features[0].vector_shape() if len(features) == 1 else (sum(feature.length() for feature in features),)
    task = Task(classes, joined_kind(features), shape, images, multi_label)
    return classifier_of(recipe.classifier, recipe.classifier_settings, task, runtime)


@dataclass(frozen=True)
class Fitting:
    """Its rows are in the order that `holdouts` describes."""

    job: Job
    recipe: Recipe
    seed: int
    selection: Selection
    extractors: Sequence[Extractor]
    # The photos as they are, and then each extra view of them.
    views: Sequence[Descriptors]
    cache: SweepCache
    target_precision: float | None = None

    def run(self) -> Fitted:
        classifier = self._classifier(self.recipe)
        shaping = (classifier.root, classifier.centred, classifier.holdout_share)
        self.cache.turn_to([list(self.recipe.parts.items()), len(self.views), shaping, self.selection, self.seed])
        transform, training = self.cache.once("vectors", lambda: self._transformed(classifier))
        self._note_unreadable_names(classifier)
        names = joined_name_vectors(transform.features, transform.weights, classifier.wording, self.job)
        training = replace(training, names=names)
        fit = self.cache.fit(classifier, training, self.job)
        tuned_classifier = self._classifier(self.recipe.tuned(fit.chosen))
        sample = slice(0, len(self.selection.train), 1 + (len(self.selection.train) - 1) // TRAINING_ERROR_PHOTOS)
        evidence = Evidence(
            fit=fit,
            training=training,
            held_units=np.array([photo.unit for photo in self._held(training)]),
            own_scores=self.cache.training_scores(tuned_classifier, fit.arrays, training.vectors[sample]),
            own_labels=training.labels[sample],
            remedy=tuned_classifier.remedy,
        )
        decided = (several_labels if self.selection.multi_label else one_label)(evidence, self.target_precision)
        familiarity = self.cache.once("familiarity", lambda: self._familiarity(training, transform))
        decision = replace(decided.decision, familiarity=familiarity)
        model = Model(
            method=self.recipe.method,
            extractors=self.extractors,
            transform=transform,
            classifier_name=self.recipe.classifier,
            classifier=tuned_classifier,
            fitted=fit.arrays,
            decision=decision,
            run=self.job.run_id,
        )
        # With too few photos to validate on, a classifier falls back on its usual values.
        tuned = fit.chosen if training.holdouts and not decision.assumed else {}
        details = Details(
            tuned=[key for key in tuned if asdict(classifier.settings)[key] is None],
            classifier=fit.details,
            weights=model.weight_hashes,
            classes=model.classes,
            images={"train": len(self.selection.train), "val": len(self.selection.val)},
            length=int(np.prod(training.task.shape)),
            layers=[asdict(layer) for layer in model.classifier.layers()],
            validated_on=self._validated_on(training, classifier),
            validation_images=len(training.held),
            calibrated=decision.temperature is not None,
            confidence_assumed=decision.assumed,
        )
        details |= decided.details
        accuracy = float(decided.held_right.mean()) if training.holdouts else None
        if accuracy is not None:
            independent = len(set(evidence.held_units))
            details["validation_interval"] = wilson_interval(accuracy * independent, independent)
        if decided.warning:
            details["warning"] = decided.warning
            self.job.note(f"Warning: {decided.warning}")
        loss = held_loss(evidence) if self.selection.unlearned else None
        return Fitted(model, decided.training_error, accuracy, details, loss)

    def _classifier(self, recipe: Recipe) -> Classifier[Any]:
        features = [each.feature for each in self.extractors]
        classes, images = self.selection.classes, len(self.selection.train)
        return classifier_for(recipe, features, classes, images, self.job.runtime, self.selection.multi_label)

    def _note_unreadable_names(self, classifier: Classifier[Any]) -> None:
        readers = [part for part in self.recipe.parts if methods.text_part(part)]
        if (
            classifier.wording
            and readers == [methods.TEXT_METHOD]
            and (advice := beyond_clip(classifier.wording.words))
        ):
            flag = english_words_flag(self.selection.classes, classifier.wording)
            self.job.note(f"{advice} Or give English words with {flag}.")

    def _transformed(self, classifier: Classifier[Any]) -> tuple[Transform, Training]:
        train, val = self.selection.train, self.selection.val
        features, descriptors = [each.feature for each in self.extractors], self._descriptors()
        if classifier.centred:
            transform = Transform.fit(features, [own[: len(train)] for own in descriptors], classifier.root)
        else:
            transform = Transform.untrained(features)
        return transform, Training(
            task=classifier.task,
            vectors=transform(descriptors),
            labels=self.selection.targets(train * len(self.views) + val),
            train=np.arange(len(train) * len(self.views)),
            holdouts=holdouts(self.selection, len(self.views) - 1, classifier.holdout_share, self.seed),
            seed=self.seed,
        )

    def _descriptors(self) -> list[np.ndarray]:
        train, val = self.selection.train, self.selection.val
        if len(self.views) == 1:
            return self.views[0].load([*train, *val])
        pieces = [view.load(train) for view in self.views] + ([self.views[0].load(val)] if val else [])
        return [np.concatenate(own) for own in zip(*pieces, strict=True)]

    def _held(self, training: Training) -> list[Photo]:
        return self.selection.val or [self.selection.train[row] for row in training.held]

    def _familiarity(self, training: Training, transform: Transform) -> Familiarity:
        photos = self.selection.train
        rows: slice | np.ndarray = slice(len(photos))
        judges = None
        if self.selection.unlearned:
            # A tuned backbone draws the photos that it learned closer together than any new one will come.
            val = training.held if self.selection.val else training.held[:0]
            photos, rows = photos + self.selection.val, np.r_[: len(photos), val]
            judges = Judges(np.flatnonzero([photo.unit in self.selection.unlearned for photo in photos]), len(val))
        groups = np.unique([photo.unit for photo in photos], return_inverse=True)[1]
        plain_histograms = training.task.kind == "histogram" and not transform.root
        rivals, labels, multi_label = self._rivals(), training.labels[rows], self.selection.multi_label
        familiarity = Familiarity.fit(
            vectors=training.vectors[rows],
            labels=rarest_labels(labels) if multi_label else labels,
            groups=groups,
            root=plain_histograms,
            rivals=rivals,
            descriptors=self.views[0].load(photos) if rivals else (),
            lenient=multi_label,
            judges=judges,
        )
        if familiarity.threshold is None and len(training.task.classes) == 1 and not multi_label:
            raise SceneError(
                f"A single class needs {LEAST_HELD_OUT} clearly different training photos or more, to learn where it "
                "ends. Add photos, or use every one with --all."
            )
        return familiarity

    def _rivals(self) -> Rivals | None:
        for part, each in enumerate(self.extractors):
            if each.method == methods.TEXT_METHOD and isinstance(each.feature, TextFeature):
                return Rivals(part, builtin.entry_vectors(each.feature, self.job) / builtin.TEMPERATURE)
        return None

    def _validated_on(self, training: Training, classifier: Classifier[Any]) -> str | None:
        if self.selection.val:
            return "the val split"
        if self.selection.unlearned:
            return f"{len(training.held) / len(self.selection.train):.0%} of train"
        if not (used := len(training.holdouts)):
            return None
        if classifier.holdout_share:
            return f"{classifier.holdout_share:.0%} of train"
        return f"{FOLDS} folds of train" if used == FOLDS else f"{used} of {FOLDS} folds of train"
