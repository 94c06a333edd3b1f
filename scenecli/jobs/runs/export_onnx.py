"""Write a run's model as ONNX, once the file has been seen to answer as the model does."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scenecli.errors import SceneError, UnreadableImage, UsageError
from scenecli.images.sample import PAINTERS, draw_scene
from scenecli.model.extractor import File, Input, open_image
from scenecli.model.model import Model
from scenecli.model.onnx_file import INSTEAD, OnnxModel, Outputs, check_portable, onnx_file, outputs_of
from scenecli.outputs import writing_output
from scenecli.parallel import batched, interruptible
from scenecli.progress import Progress
from scenecli.results.runs import Agreement
from scenecli.wording import counted
from store import encodings, images, runs
from store.database import Store
from store.images import Photo
from store.runs import Run, RunImage

MOST_CHECKED = 200
DRAWN_PER_KIND = 4
# Other programs pass whole photos, so the file is given them at well over the size that scene decodes.
LEAST_SIDE = 1000
# Rounding alone moves probabilities by a hundredth or two, and so changes an answer that was all but tied. A file
# plainly disagrees past either of these.
MOST_GAP = 0.05
MOST_DIFFERENT = 0.25
# Fewer photos get the allowance of this many, so that one near tie fails nothing.
LEAST_JUDGED = 10


def export_onnx(store: Store, progress: Progress, run: Run, model: Model, path: Path) -> Agreement:
    check_portable(model)
    used = runs.images_of(store, run.id)
    _check_samples(store, progress, run, model, used)
    model.check_weights(progress)
    progress.stage("Converting the model")
    content = interruptible(lambda: onnx_file(model))
    exported = OnnxModel(content)
    agreement = _agreement(model, exported, _held_out(store, run, used), progress, held_out=True)
    if agreement is None:
        drawn = [draw_scene(kind, number) for kind in PAINTERS for number in range(DRAWN_PER_KIND)]
        agreement = _agreement(model, exported, drawn, progress, held_out=False)
        assert agreement
    _check_agreement(agreement, path)
    with writing_output(path) as file:
        file.write(content)
    if model.decision.temperature is None and len(model.classes) > 1:
        progress.note(f"Run {run.id} is not calibrated, so the file's probabilities only rank the classes.")
    return agreement


def _check_samples(store: Store, progress: Progress, run: Run, model: Model, used: Sequence[RunImage]) -> None:
    """A stray deep photo among ordinary ones does not stand in the way. An imported run does not say which it had."""
    rendering = model.rendering
    if rendering.bands:
        raise UsageError(f"Run {run.id} picks --bands, and an ONNX file takes only 8-bit RGB. {INSTEAD}")
    if not (rendering.integers or rendering.floats):
        return
    training = list({image.hash for image in used if image.role == "train"})
    deep = len(encodings.levels(store, training))
    if run.origin == "import" or not 0 < 2 * deep < len(training):
        raise UsageError(
            f"Run {run.id} learned from photos with deep samples, and an ONNX file takes only 8-bit RGB. {INSTEAD}"
        )
    progress.note(f"The file takes only 8-bit RGB, unlike {counted(deep, 'photo')} that run {run.id} learned from.")


def _held_out(store: Store, run: Run, used: Sequence[RunImage]) -> list[File]:
    """Spread evenly over the photos at hand that the run was not fitted on. No label is needed."""
    fitted = {image.hash for image in used if image.role == "train"}
    others: list[RunImage | Photo] = [*used, *(images.find(store, run.dataset_id) if run.dataset_id else [])]
    files = sorted({File(each.path, each.hash) for each in others if each.path and each.hash not in fitted})
    spread = np.linspace(0, len(files) - 1, min(len(files), MOST_CHECKED)).round().astype(int)
    return [files[place] for place in spread if os.path.isfile(files[place].path)]


def _agreement(
    model: Model, exported: OnnxModel, photos: Sequence[Input], progress: Progress, held_out: bool
) -> Agreement | None:
    """None if no photo can be read."""
    if not photos:
        return None
    for extractor in model.extractors:
        extractor.load(progress)
    progress.stage("Checking the file", len(photos))
    ours: list[Outputs] = []
    theirs: list[Outputs] = []
    for window in batched(photos, model.extractors[0].window()):
        described = [list(each.describe_all(window, progress)) for each in model.extractors]
        for photo, descriptors in zip(window, zip(*described, strict=True), strict=True):
            rows = [each[None] for each in descriptors if not isinstance(each, str)]
            if len(rows) == len(descriptors):
                try:
                    theirs.append(exported(np.asarray(open_image(photo, LEAST_SIDE, model.rendering))))
                except UnreadableImage:
                    continue
                ours.append({name: values[0] for name, values in outputs_of(model, rows).items()})
            progress.advance()
    if not ours:
        return None
    pairs = list(zip(ours, theirs, strict=True))
    gaps = [np.abs(own["probabilities"] - other["probabilities"]).max() for own, other in pairs]
    return Agreement(
        images=len(pairs),
        held_out=held_out,
        same_label=sum(_labels(own) == _labels(other) for own, other in pairs),
        same_accepted=sum(int(own["accepted"] == other["accepted"]) for own, other in pairs),
        probability_gap=float(np.mean(gaps)),
    )


def _labels(outputs: Outputs) -> list[int]:
    return (
        np.flatnonzero(outputs["labels"]).tolist() if "labels" in outputs else [int(outputs["probabilities"].argmax())]
    )


def _check_agreement(agreement: Agreement, path: Path) -> None:
    different = agreement.images - min(agreement.same_label, agreement.same_accepted)
    judged = max(agreement.images, LEAST_JUDGED)
    if different <= MOST_DIFFERENT * judged and agreement.probability_gap * agreement.images <= MOST_GAP * judged:
        return
    raise SceneError(
        f"As ONNX, the model answers otherwise for {different} of {counted(agreement.images, 'photo')}, and its "
        f"probabilities are off by {agreement.probability_gap:.2f} on average. So {path.name} was not written. "
        "Try --precision float32, or export a .scene file."
    )
