"""Which run, feature and vocabulary a picture shows."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from scenecli.config import methods
from scenecli.config.recipe import resolve
from scenecli.config.settings import build, values_of
from scenecli.documents.captions import scored_on
from scenecli.errors import SceneError, UnreadableImage, UsageError, unknown
from scenecli.features.base import Arrays, Feature
from scenecli.features.handmade.spm import Spm
from scenecli.images.given import Single, name_of, path_of
from scenecli.images.rendering import Rendering
from scenecli.jobs.arguments import PathLike, RunName, check_seed
from scenecli.jobs.inspection.drawings import DRAWERS, Drawing, kernels, together
from scenecli.jobs.runs.uses import check_has_confusion
from scenecli.jobs.scoring import mistakes
from scenecli.jobs.workspace import Workspace
from scenecli.model.extractor import open_image
from scenecli.outputs import output_path
from scenecli.paths import real_path
from scenecli.results.inspection import KINDS, METHODS_OF, NEED_VOCABULARY, Picture
from scenecli.results.scoring import Evaluation
from store import runs
from store.runs import Run

MOST_PHOTOS = 12


def view(
    workspace: Workspace,
    kind: str,
    images: Sequence[Single],
    run: RunName | None,
    settings: Mapping[str, Any] | None,
    dataset: str | None,
    seed: int,
    out: PathLike | None,
) -> Picture:
    if kind not in KINDS:
        raise unknown("view", kind, KINDS)
    path = None if out is None else output_path(out, ".png")
    photos = [os.path.expanduser(image) if isinstance(image, str) else image for image in images]
    files = [photo for photo in photos if isinstance(photo, str)]
    if kind == "confusion":
        if photos or settings:
            raise UsageError("The confusion matrix is of a run, and takes no photo and no settings.")
        picture = _confusion(workspace, run, dataset)
    elif not photos and kind != "filters":
        raise UsageError(f"Name a photo, as in `scene view {kind} PHOTO`.")
    elif len(photos) > MOST_PHOTOS:
        raise UsageError(f"One picture holds up to {MOST_PHOTOS} photos, and {len(photos):,} were named.")
    elif path is not None and path.exists() and real_path(path) in map(real_path, files):
        raise UsageError("--out names the photo itself. Choose another file.")
    else:
        picture = _picture_of(workspace, kind, photos, run, settings or {}, dataset, seed)
    if path is None:
        return picture
    from scenecli.documents.figures import picture_figure, save

    save(lambda: picture_figure(picture), path)
    return replace(picture, out=str(path))


def _confusion(workspace: Workspace, run: RunName | None, dataset: str | None) -> Picture:
    found = workspace.find_run(run, dataset)
    check_has_confusion(found)
    scored = Evaluation.from_json(mistakes.scored(workspace, found).summary)
    right = "" if scored.accuracy is None else f"{scored.accuracy:.1%} right "
    caption = f"{scored.method} with {scored.classifier}: {right}on {scored_on(scored)}."
    data = {"classes": scored.classes, "confusion": scored.confusion}
    return Picture("confusion", None, scored.run, scored.dataset, caption, data)


def _picture_of(
    workspace: Workspace,
    kind: str,
    photos: Sequence[Single],
    run: RunName | None,
    settings: Mapping[str, Any],
    dataset: str | None,
    seed: int,
) -> Picture:
    check_seed(seed)
    if dataset is not None and run is None and kind not in NEED_VOCABULARY:
        raise UsageError(f"The {kind} view needs no run, so --dataset has none to choose. Name one with --run.")
    found = None if run is None else workspace.find_run(run, dataset)
    if found is None and kind in NEED_VOCABULARY:
        suited = METHODS_OF[kind]

        def suits(run: Run) -> bool:
            return any(part in suited for part in methods.parts_of(run.method))

        found = workspace.default_run(dataset, suits)
        if found is None and workspace.exists:
            found = next(filter(suits, runs.standing_alone(workspace.open_store(), None, imports=True)), None)
        if found is None:
            remedy = f"Train one with `scene train PHOTOS --method {suited[0]}`, or name a run or a sweep with --run."
            raise SceneError(f"This view needs the vocabulary of a {' or '.join(suited)} run. {remedy}")
    feature, codebook = _feature(workspace, kind, found, settings)
    seeing = found or (workspace.default_run(dataset) if workspace.exists else None)
    rendering = Rendering.restore(runs.rendering(workspace.open_store(), seeing.id)) if seeing else None
    feature.load(workspace.progress)

    def drawing_of(photo: Single) -> Drawing:
        try:
            image = open_image(photo, feature.least_side, rendering)
            feature.check_size(*image.size)
        except UnreadableImage as error:
            raise SceneError(f"Cannot show {name_of(photo)}: {error}.") from None
        return DRAWERS[kind](feature, image, codebook, seed)

    drawings = [drawing_of(photo) for photo in photos] or [kernels(cast(Spm, feature))]
    names = [path_of(photo) or f"photo {number}" for number, photo in enumerate(photos, 1)]
    drawing = drawings[0] if len(drawings) == 1 else together(names, drawings)
    only = names[0] if len(photos) == 1 else None
    run_id, dataset = (found.id, found.dataset) if found else (None, None)
    return Picture(kind, only, run_id, dataset, **drawing._asdict(), photos=names)


def _feature(
    workspace: Workspace, kind: str, run: Run | None, settings: Mapping[str, Any]
) -> tuple[Feature[Any], Arrays]:
    """As the run has it, or else as scenes.toml does; and then with `settings`."""
    suited = METHODS_OF[kind]
    base: Any
    if run is None:
        base, codebook = resolve(workspace.config, suited[0]).features(workspace.runtime)[suited[0]], {}
    elif own := [each for each in workspace.load_model(run).extractors if each.method in suited]:
        base, codebook = own[0].feature, own[0].codebook
    else:
        raise UsageError(f"Run {run.id} is {run.method}, and the {kind} view needs a run of {' or '.join(suited)}.")
    feature = type(base)(build(base.Settings, values_of(base.settings) | dict(settings)), workspace.runtime)
    if kind in NEED_VOCABULARY and feature.codebook_key() != base.codebook_key():
        raise UsageError("Those settings need another vocabulary. Train a run with them, and name it with --run.")
    return feature, codebook
