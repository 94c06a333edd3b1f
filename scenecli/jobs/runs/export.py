"""Move a model out of the store, or into it."""

from pathlib import Path

import numpy as np

from scenecli.analysis.label_metrics import label_flags
from scenecli.errors import SceneError
from scenecli.features.base import Arrays
from scenecli.jobs.descriptors import Descriptors
from scenecli.jobs.job import Job
from scenecli.label_sets import names_of
from scenecli.model.model import Model, pack
from scenecli.model.model_file import ModelFile, write_model
from scenecli.outputs import check_replaceable, writing_output
from scenecli.progress import Progress
from store import runs
from store.database import Store
from store.images import Photo
from store.runs import Outcome, Run, RunImage

# Of a run, what is known when it begins and what when it finishes. Neither names a path or a dataset.
BEGUN = ("method", "classifier", "request", "settings", "seed")
FINISHED = ("training_error", "validation_accuracy", "seconds", "details")


def export_model(store: Store, progress: Progress, run: Run, model: Model, path: Path, with_weights: bool) -> None:
    weight_files: Arrays = {}
    if with_weights:
        model.check_weights(progress)
        weight_files = {name: file for each in model.extractors for name, file in each.feature.weight_files().items()}
    progress.stage(f"Writing {path.name}")
    seen = sorted({image.hash for image in runs.images_of(store, run.id) if image.role != "test"})
    write_model(path, ModelFile(model, {name: vars(run)[name] for name in BEGUN + FINISHED}, seen), weight_files)


def import_model(job: Job, content: ModelFile, name: str | None) -> int:
    job.stage("Storing the model")
    run_id = runs.begin(job.store, job.id, name=name, origin="import", **{key: content.run[key] for key in BEGUN})
    spec, arrays = content.model.saved()
    columns = {key: content.run[key] for key in ("settings", *FINISHED)}
    columns["details"] |= {"carried_weights": content.weights}
    seen = [RunImage(each, None, None, "train") for each in content.seen]
    runs.finish(job.store, run_id, Outcome(**columns, model=spec, arrays=pack(arrays), images=seen))
    return run_id


def export_arrays(job: Job, run: Run, model: Model, folder: Path) -> list[Path]:
    """Plain .npy files of what the model was fitted on. In a join, a method's own files start with its name."""
    train = [image for image in runs.images_of(job.store, run.id) if image.role == "train"]
    if run.origin == "import":
        raise SceneError(f"Run {run.id} was imported, so its training features are not in this store.")
    arrays = {"classes": np.array(model.classes)}
    for extractor, fitted in zip(model.extractors, model.transform.fitted, strict=True):
        own = extractor.codebook | fitted | extractor.feature.layout()
        prefix = f"{extractor.method}_" if len(model.extractors) > 1 else ""
        arrays |= {prefix + name: array for name, array in own.items()}
    paths = {name: folder / f"{name}.npy" for name in ("features", "labels", *arrays)}
    for path in paths.values():
        check_replaceable(path)

    model.check_weights(job)
    descriptors = Descriptors(job, model.extractors)
    photos = [Photo(0, image.path or "", image.hash, label=image.label) for image in train]
    if descriptors.fill(photos) != photos:
        raise SceneError("Some training photos have no descriptor at this precision, and cannot be read.")
    arrays["features"] = model.transform(descriptors.load(photos))
    flags = label_flags((names_of(photo.label, model.multi_label) for photo in photos), model.classes)
    arrays["labels"] = flags if model.multi_label else flags.argmax(axis=1)

    folder.mkdir(parents=True, exist_ok=True)
    for name, path in paths.items():
        with writing_output(path) as file:
            np.save(file, arrays[name])
    return list(paths.values())
