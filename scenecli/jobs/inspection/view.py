"""Which run, feature and vocabulary a picture shows."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from scenecli.config import methods
from scenecli.config.recipe import resolve
from scenecli.config.settings import build
from scenecli.documents.captions import scored_on
from scenecli.errors import SceneError, UnreadableImage, UsageError, unknown
from scenecli.features.base import Arrays, Feature
from scenecli.images.rendering import Rendering
from scenecli.jobs.arguments import PathLike, RunName, check_seed
from scenecli.jobs.inspection.drawings import DRAWERS
from scenecli.jobs.scoring import mistakes
from scenecli.jobs.workspace import Workspace
from scenecli.model.extractor import open_image
from scenecli.outputs import output_path
from scenecli.results.inspection import KINDS, Picture
from scenecli.results.scoring import Evaluation
from store import runs
from store.runs import Run

# The methods that each kind of picture looks into.
METHODS_OF = {"filters": ["spm"], "corners": ["spm"], "blocks": ["color"], "tiny": ["tiny"]}
METHODS_OF |= {kind: ["spm", "sift"] for kind in ("words", "histogram")}
NEED_VOCABULARY = ("words", "histogram")


def view(
    workspace: Workspace,
    kind: str,
    image: PathLike | None,
    run: RunName | None,
    settings: Mapping[str, Any] | None,
    dataset: str | None,
    seed: int,
    out: PathLike | None,
) -> Picture:
    if kind not in KINDS:
        raise unknown("view", kind, KINDS)
    path = None if out is None else output_path(out, ".png")
    if kind == "confusion":
        if image is not None or settings:
            raise UsageError("The confusion matrix is of a run, and takes no photo and no settings.")
        picture = _confusion(workspace, run, dataset)
    elif image is None:
        raise UsageError(f"Name a photo, as in `scene view {kind} beach.jpg`.")
    elif path is not None and path.exists() and os.path.exists(image) and path.samefile(image):
        raise UsageError("--out names the photo itself. Choose another file.")
    else:
        picture = _picture_of(workspace, kind, os.path.expanduser(image), run, settings or {}, dataset, seed)
    if path is None:
        return picture
    from scenecli.documents.figures import picture_figure, save

    save(lambda: picture_figure(picture), path)
    return replace(picture, out=str(path))


def _confusion(workspace: Workspace, run: RunName | None, dataset: str | None) -> Picture:
    scored = Evaluation.from_json(mistakes.scored(workspace, workspace.find_run(run, dataset)).summary)
    caption = f"{scored.method} with {scored.classifier}: {scored.accuracy:.1%} right on {scored_on(scored)}."
    data = {"classes": scored.classes, "confusion": scored.confusion}
    return Picture("confusion", None, scored.run, scored.dataset, caption, data)


def _picture_of(
    workspace: Workspace,
    kind: str,
    photo: str,
    run: RunName | None,
    settings: Mapping[str, Any],
    dataset: str | None,
    seed: int,
) -> Picture:
    check_seed(seed)
    if dataset is not None and run is None and kind not in NEED_VOCABULARY:
        raise UsageError(f"`view {kind}` needs no run, so --dataset has none to choose. Name one with --run.")
    found = None if run is None else workspace.find_run(run, dataset)
    if found is None and kind in NEED_VOCABULARY:
        suited = METHODS_OF[kind]

        def suits(run: Run) -> bool:
            return any(part in suited for part in methods.parts_of(run.method))

        found = workspace.default_run(dataset, suits)
        if found is None and workspace.exists:
            found = next(filter(suits, runs.standing_alone(workspace.open_store(), None, imports=True)), None)
        if found is None:
            remedy = f"Train one with `scene train PHOTOS --method {suited[0]}`, or name a run with --run."
            raise SceneError(f"This view needs the vocabulary of a {' or '.join(suited)} run. {remedy}")
    feature, codebook = _feature(workspace, kind, found, settings)
    seeing = found or (workspace.default_run(dataset) if workspace.exists else None)
    rendering = Rendering.restore(runs.rendering(workspace.open_store(), seeing.id)) if seeing else None
    try:
        image = open_image(photo, feature.least_side, rendering)
        feature.check_size(*image.size)
    except UnreadableImage as error:
        raise SceneError(f"Cannot show {photo}: {error}.") from None
    feature.load(workspace.progress)
    run_id, dataset = (found.id, found.dataset) if found else (None, None)
    return Picture(kind, photo, run_id, dataset, **DRAWERS[kind](feature, image, codebook, seed)._asdict())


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
        raise UsageError(f"Run {run.id} is {run.method}, and `view {kind}` needs a run of {' or '.join(suited)}.")
    feature = type(base)(build(base.Settings, asdict(base.settings) | dict(settings)), workspace.runtime)
    if kind in NEED_VOCABULARY and feature.codebook_key() != base.codebook_key():
        raise UsageError("Those settings need another vocabulary. Train a run with them, and name it with --run.")
    return feature, codebook
