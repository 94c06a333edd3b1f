"""Why a photo got its label: the regions that decided it, and the training photos that it is most like."""

from collections.abc import Sequence

import numpy as np
from PIL.Image import Image

from scenecli.analysis import occlusion
from scenecli.errors import SceneError
from scenecli.images.given import Single, path_of
from scenecli.jobs.embedding import Embedding
from scenecli.jobs.inspection.similar import descriptors_of, nearest
from scenecli.jobs.job import Job
from scenecli.jobs.runs.uses import check_explainable
from scenecli.model.extractor import open_image
from scenecli.model.model import Model
from scenecli.progress import Progress
from scenecli.results.inspection import Explanation, Lead
from scenecli.sources.labels import class_named
from store import runs
from store.images import Photo
from store.runs import Run

# The copies that are painted over are no larger, which bounds their memory.
LONGEST_SIDE = 1024


def explain(job: Job, run: Run, model: Model, photo: Single, class_name: str | None, neighbours: int) -> Explanation:
    check_explainable(run)
    asked = None if class_name is None else model.classes.index(class_named(class_name, model.classes))
    embedding = Embedding.of_model(model, job)
    descriptors = descriptors_of(job, embedding, photo)
    verdicts = model.judge(descriptors)
    best = int(verdicts.ranking[0, 0])
    explained = best if asked is None else asked

    image = open_image(photo, max(each.feature.least_side for each in model.extractors), model.rendering)
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    scores = scores_of(model, [image, *occlusion.occluded(image)], job)
    logits = scores / (model.decision.temperature or 1.0)
    odds = logits[:, explained] if model.multi_label else occlusion.log_odds(logits, explained)
    drops = odds[0] - odds[1:]
    deciding = int(drops.argmax())
    shares = model.decision.confidences(scores)
    sure = None if shares is None else shares[:, explained]

    training = [
        Photo(0, seen.path, seen.hash, label=seen.label, split="train")
        for seen in runs.images_of(job.store, run.id)
        if seen.role == "train" and seen.path
    ]
    if not training:
        job.note(f"Run {run.id} was imported without its training photos, so the nearest cannot be shown.")
    return Explanation(
        path=path_of(photo),
        run=run.id,
        dataset=run.dataset,
        method=run.method,
        classifier=run.classifier,
        label=model.classes[best],
        confidence=verdicts.confidence(0, best),
        unfamiliar=verdicts.is_unfamiliar(0),
        explained=model.classes[explained],
        heat=occlusion.heat_map(drops).tolist(),
        region=occlusion.PATCHES[deciding] if drops[deciding] > 1e-4 else None,
        whole_confidence=verdicts.confidence(0, explained),
        hidden_confidence=None if sure is None else float(sure[1 + deciding]),
        rendering=model.rendering.saved(),
        nearest=nearest(job, embedding, embedding(descriptors)[0], training, neighbours, model.multi_label)
        if training and neighbours
        else [],
        lead=_lead(model, descriptors, explained),
        labels=[model.classes[number] for number in np.flatnonzero(verdicts.given[0])] if model.multi_label else None,
    )


def _lead(model: Model, descriptors: Sequence[np.ndarray], explained: int) -> Lead | None:
    from_names = model.classifier.scores_from_names(model.fitted, model.transform(descriptors))
    if from_names is None:
        return None
    temperature = model.decision.temperature or 1.0
    whole, names = model.scores(descriptors)[0] / temperature, from_names[0] / temperature
    if model.multi_label:
        return Lead("its absence", float(names[explained]), float(whole[explained] - names[explained]))
    rival = next(int(number) for number in np.argsort(-whole) if number != explained)
    names_lead = float(names[explained] - names[rival])
    return Lead(model.classes[rival], names_lead, float(whole[explained] - whole[rival]) - names_lead)


def scores_of(model: Model, images: Sequence[Image], progress: Progress) -> np.ndarray:
    progress.stage("Hiding one region at a time", len(images) * len(model.extractors))
    stacks = []
    for extractor in model.extractors:
        described = []
        for descriptor in extractor.describe_all(images, progress):
            if isinstance(descriptor, str):
                raise SceneError(f"This photo cannot be explained: {descriptor}.")
            described.append(descriptor)
            progress.advance()
        stacks.append(np.stack(described))
    return model.scores(stacks).astype(np.float64)
