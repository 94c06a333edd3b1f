"""`train --finetune`: the frozen model and a tuned one are judged on photos that the backbone did not learn from.

Those photos also give the validation accuracy, the calibration and every threshold. Of the default's two backbones only
DINOv2 is tuned: on aerial photos that gave a lower validation loss than tuning CLIP, or both.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from scenecli.classifiers.temperature import LEAST_HELD_OUT
from scenecli.classifiers.tuning import standard_error
from scenecli.config.finetuning import Finetuning, tuned_part
from scenecli.jobs import tuned_files
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.training.fitting import Fitted, Fitting
from scenecli.jobs.training.selection import Selection, labels_of
from scenecli.jobs.training.sweep_cache import SweepCache
from scenecli.model.model import Model
from scenecli.sources.split import assign_folds
from store.records import Finetuned, Validated

# Without a val split, one part in MOST_PARTS of train is held out. Few photos give up more, down to one in LEAST_PARTS.
MOST_PARTS, LEAST_PARTS = 7, 3
# Of the head that training starts from. A C chosen on validation would vary the scale of the gradients a thousandfold.
STARTING_C = 100.0


def finetune(frozen: Fitting, settings: Finetuning) -> tuple[Fitted, list[Descriptors]]:
    """The better model, and the descriptors that the tuned backbone gave, whether or not that is kept."""
    job, part = frozen.job, tuned_part(frozen.recipe.method)
    selection = replace(frozen.selection, unlearned=unlearned_units(frozen.selection, frozen.seed))
    if reason := _obstacle(selection):
        job.note(f"The backbone stays frozen: {reason}.")
        return _noting(frozen.run(), Finetuned(backbone=part, kept=False, reason=reason)), []

    # It imports torch.
    from scenecli.jobs.training.tuned_weights import TunedWeights

    # A target precision withholds labels, which says nothing of which backbone is better.
    judged = replace(frozen, selection=selection, cache=SweepCache(), target_precision=None)
    before = replace(judged, job=job.silenced()).run()
    learning = TunedWeights(
        job=job,
        frozen=_starting_model(judged, part),
        selection=selection,
        views=min(len(frozen.views), settings.epochs),
        settings=settings,
        seed=frozen.seed,
    )
    tuning = ""
    try:
        changes = learning.learn()
        extractors = [replace(each, codebook=changes) if each.method == part else each for each in frozen.extractors]
        tuning = "".join(each.feature.tuning or "" for each in extractors)
        views = [Descriptors(job, extractors, view) for view in range(len(frozen.views))]
        selection = selection.described_by(views)
        job.stage(f"Fitting ({frozen.recipe.classifier})")
        tuned = replace(judged, selection=selection, extractors=extractors, views=views, cache=SweepCache())
        after = tuned.run()
    except BaseException:
        tuned_files.forget([tuning])
        if learning.checkpoint.exists():
            job.note("The finished epochs are saved. The same command goes on from there.")
        raise
    learning.checkpoint.unlink(missing_ok=True)

    report = Finetuned(backbone=part, photos=len(selection.held), frozen=_figures(before), tuned=_figures(after))
    if is_better(report["tuned"], report["frozen"], report["photos"]):
        if frozen.target_precision is not None:
            after = replace(tuned, job=job.silenced(), target_precision=frozen.target_precision).run()
        return _noting(after, report | {"kept": True, "weights": tuning}), views
    tuned_files.forget([tuning])
    job.note("The backbone stays frozen: validation does not prefer the tuned one.")
    return _noting(frozen.run(), report | {"kept": False}), views


def is_better(tuned: Validated, frozen: Validated, photos: int) -> bool:
    """The loss decides, since a few hundred photos hold only a few errors. Accuracy may fall by no more than chance."""
    chance = standard_error(frozen["accuracy"], np.ones(photos))
    return tuned["loss"] < frozen["loss"] and tuned["accuracy"] >= frozen["accuracy"] - chance


def unlearned_units(selection: Selection, seed: int) -> frozenset[str]:
    """The val split, or else a stratified part of train that leaves every class something to learn from."""
    if selection.val:
        return frozenset(photo.unit for photo in selection.val)
    known = [photo for photo in selection.train if not photo.guessed]
    parts = min(max(len(known) // LEAST_HELD_OUT, LEAST_PARTS), MOST_PARTS)
    hashes, units = [photo.hash for photo in known], [photo.unit for photo in known]
    folds = assign_folds(labels_of(known), hashes, units, parts, seed, selection.multi_label)
    held = {unit for unit, fold in zip(units, folds, strict=True) if fold == 0}
    of_class = defaultdict(set)
    for photo in selection.train:
        for name in selection.sizes([photo]):
            of_class[name].add(photo.unit)
    return frozenset(held.difference(*(own for own in of_class.values() if own <= held)))


def _obstacle(selection: Selection) -> str | None:
    if len(selection.classes) == 1 and not selection.multi_label:
        return "a single class gives it nothing to tell apart"
    if not selection.can_validate():
        return "no class has two unrelated photos, so none can be held out. Add photos"
    if len(selection.held) >= LEAST_HELD_OUT:
        return None
    needs = f"fine-tuning needs {LEAST_HELD_OUT} photos to validate on"
    if selection.val:
        return f"{needs}, and the val split has {len(selection.val)}. Put more photos in it"
    return f"{needs}, and only {len(selection.held)} can be held out. Add photos"


def _starting_model(judged: Fitting, part: str) -> Model:
    """The backbone on its own, with a head that has not learned from the held-out photos either."""
    job, selection = judged.job.silenced(), judged.selection
    extractors = [each for each in judged.extractors if each.method == part]
    recipe = replace(judged.recipe.tuned({"C": STARTING_C}), method=part, parts={part: judged.recipe.parts[part]})
    alone = Fitting(
        job=job,
        recipe=recipe,
        seed=judged.seed,
        selection=replace(selection, train=selection.learned, val=selection.held),
        extractors=extractors,
        views=[Descriptors(job, extractors)],
        cache=SweepCache(),
    )
    return alone.run().model


def _figures(fitted: Fitted) -> Validated:
    assert fitted.validation_accuracy is not None
    assert fitted.validation_loss is not None
    return Validated(accuracy=fitted.validation_accuracy, loss=fitted.validation_loss)


def _noting(fitted: Fitted, report: Finetuned) -> Fitted:
    return replace(fitted, details=fitted.details | {"finetuning": report})
