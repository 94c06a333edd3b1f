"""The photos that a run may honestly be scored on."""

import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from scenecli.command_line import dataset_flag
from scenecli.errors import SceneError
from scenecli.jobs.arguments import check_named
from scenecli.jobs.datasets.absence import how_to_split, present_photos
from scenecli.jobs.datasets.add import refresh
from scenecli.jobs.datasets.albums import once_each
from scenecli.jobs.datasets.facts import vouched
from scenecli.jobs.datasets.scanning import names_in, scan_source
from scenecli.jobs.datasets.units import units_of
from scenecli.jobs.identify import register
from scenecli.jobs.job import Job
from scenecli.jobs.lookup import find_dataset
from scenecli.jobs.rendering import check_bands_of_run
from scenecli.label_sets import joined, members
from scenecli.model.decision import Verdicts
from scenecli.results.datasets import Skipped
from scenecli.results.scoring import Scored
from scenecli.sources.labels import class_key, natural_order
from scenecli.sources.reading import Reading
from scenecli.sources.remedies import offering_add
from scenecli.wording import counted
from store import datasets, evaluations, images, runs
from store.datasets import Source
from store.evaluations import Target
from store.images import Photo
from store.runs import Run


@dataclass(frozen=True)
class Exam:
    target: Target
    # With their units.
    photos: list[Photo]
    # The units of the photos that the run was fitted on. Only `keep_duplicates` lets any of those into `photos`.
    seen: set[str]
    # How many were left out as relatives of those, and how many because their label is a model's guess.
    excluded: int
    guessed: int
    # Whether the run was fitted on photos that this store has never seen, whose relatives may still be in `photos`.
    unchecked: bool


@dataclass(frozen=True)
class Marked:
    """What a run's model made of those of an exam's photos that could be scored."""

    run: Run
    exam: Exam
    photos: list[Photo]
    # The model's classes, and its verdicts on the photos, some at a time.
    classes: list[str]
    judged: list[Verdicts]
    skipped: list[Skipped]

    @property
    def scored(self) -> Scored:
        return Scored(
            run=self.run.id,
            dataset=self.run.dataset,
            method=self.run.method,
            classifier=self.run.classifier,
            split=self.exam.target.split,
            source=self.exam.target.source,
            keep_duplicates=self.exam.target.keep_duplicates,
            images=len(self.photos),
            # Six shots of one scene are right or wrong together, so the intervals count them once.
            independent=len({photo.unit for photo in self.photos}),
            excluded=self.exam.excluded,
        )


def join_classes(known: list[str], names: Collection[str]) -> tuple[list[str], dict[str, int]]:
    """By name: the model's classes, then any that it never saw; and each name's place among them."""
    places = {class_key(name): place for place, name in enumerate(known)}
    classes, place_of = list(known), {}
    for name in natural_order(names):
        place_of[name] = places.setdefault(class_key(name), len(classes))
        if place_of[name] == len(classes):
            classes.append(name)
    return classes, place_of


@contextmanager
def exam_for(job: Job, run: Run, target: Target, dataset: str | None = None) -> Iterator[Exam]:
    """With neither a split nor a source in `target`, it is the test split, or val where there is no test.

    A split is of the run's own dataset, unless `dataset` names another or the run has none.
    """
    check_named(dataset=dataset)
    check_bands_of_run(job.store, run.id, Reading.from_json(target.reading))
    with tempfile.TemporaryDirectory() as scratch:
        if target.source is not None and target.split is None:
            photos = _from_source(job, run, Source(target.source, reading=target.reading), Path(scratch))
        else:
            photos, target = _from_dataset(job, run, target, dataset or target.source or run.dataset)
        yield exam(job, run, photos, target)


def exam(job: Job, run: Run, photos: Sequence[Photo], target: Target) -> Exam:
    """Those of the `photos` that a person labelled, and that are no relatives of what the run was fitted on."""
    # Its val photos only tuned it. They may be scored as val, but not passed off as a test.
    unfitted = ("test", "val") if (target.split, target.source) == ("val", None) else ("test",)
    used = [each for each in runs.images_of(job.store, run.id) if each.role not in unfitted]
    fitted = [Photo(0, "", each.hash, group_name=each.group_name) for each in used]
    units, seen = _units(job, run, photos, fitted, elsewhere=target.source is not None)

    known = [photo._replace(unit=unit) for photo, unit in zip(photos, units, strict=True) if not photo.guessed]
    if not known:
        raise SceneError(
            "Every label here is a model's guess, so there is nothing to score. "
            f"Confirm some with `scene label PHOTO CLASS{dataset_flag(run.dataset)}`."
        )
    if not (kept := [photo for photo in known if target.keep_duplicates or photo.unit not in seen]):
        _withdraw_leaked_accuracy(job, run, fitted)
        raise nothing_unseen(job, run, target)
    hashes = list({photo.hash for photo in fitted})
    unchecked = run.origin == "import" and len(images.sizes(job.store, hashes)) < len(hashes)
    return Exam(
        target, kept, seen, excluded=len(known) - len(kept), guessed=len(photos) - len(known), unchecked=unchecked
    )


def _units(
    job: Job, run: Run, photos: Sequence[Photo], fitted: Sequence[Photo], elsewhere: bool = False
) -> tuple[list[str], set[str]]:
    """The unit of each photo, and the units of the `fitted` ones. Groups that were named later count too, as do photos
    that only link others. Other datasets may group the same photos in other ways, so their groups count only for
    photos from `elsewhere`."""
    grouped = images.groups_of(job.store, [photo.hash for photo in fitted]) if elsewhere else []
    context = [Photo(0, "", content, group_name=group) for content, group in grouped]
    context += images.find(job.store, run.dataset_id, state=None) if run.dataset_id else []
    units = units_of(job.store, [*photos, *fitted, *context], job)
    return units[: len(photos)], set(units[len(photos) : len(photos) + len(fitted)])


def _withdraw_leaked_accuracy(job: Job, run: Run, fitted: Sequence[Photo]) -> None:
    """No new score can replace the run's stored one, which may rest on photos now known to be relatives."""
    if tests := evaluations.own_tests(job.store, run.id):
        made = evaluations.predictions_of(job.store, tests[0].id)
        units, seen = _units(job, run, [Photo(0, "", each.hash) for each in made], fitted)
        right = [each.label == each.predicted for each, unit in zip(made, units, strict=True) if unit not in seen]
        evaluations.correct_accuracy(job.store, run.id, right)


def nothing_unseen(job: Job, run: Run, target: Target) -> SceneError:
    tests = {photo.hash for photo in images.find(job.store, run.dataset_id, split="test")} if run.dataset_id else set()
    unfitted = tests - {each.hash for each in runs.images_of(job.store, run.id) if each.role != "test"}
    flag = dataset_flag(run.dataset)
    if tests and not unfitted:
        remedy = f"train without the test split, as `scene train{flag}` does"
    elif tests and (target.split, target.source) != ("test", None):
        remedy = f"score the test split with `scene evaluate {run.id}`"
    else:
        remedy = f"run `scene split --test 20{flag}`, and train again"
    return SceneError(
        f"Run {run.id} saw every one of these photos in training, or a relative of it. "
        f"Score new ones with `scene evaluate {run.id} --on PHOTOS`, or add --keep-duplicates to score these. "
        f"Or {remedy}."
    )


def _from_dataset(job: Job, run: Run, target: Target, name: str | None) -> tuple[list[Photo], Target]:
    own_test = [image for image in runs.images_of(job.store, run.id) if image.role == "test"]
    if own_test and name == run.dataset and target.split in (None, "test"):
        photos = [Photo(0, image.path or "", image.hash, label=image.label) for image in own_test]
        return photos, replace(target, split="test")
    if name is None and not (run.origin == "import" and datasets.list_all(job.store)):
        raise SceneError(f"Run {run.id} has no dataset in this store. Try `scene evaluate {run.id} --on PHOTOS`.")
    dataset = refresh(job, find_dataset(job.store, name))
    present = present_photos(job, dataset, target.split or "test", "labelled")
    photos = [vouched(photo, dataset) for photo in present if photo.label]
    splits = {photo.split for photo in photos}
    split = target.split or ("val" if "test" not in splits and "val" in splits else "test")
    if photos and all(photo.guessed for photo in photos):
        return photos, target
    if split not in splits:
        raise SceneError(
            f"{dataset.name} has no {split} photos. Score others with `scene evaluate {run.id} --on PHOTOS`. "
            f"Or {how_to_split(dataset, split)}."
        )
    if split == "val":
        lead = "Scoring val" if target.split else "There is no test split, so this scores val"
        job.note(f"{lead}. It was used for tuning, so the figures may flatter the model.")
    other = None if dataset.id == run.dataset_id else dataset.name
    photos = [photo for photo in photos if photo.split == split]
    return _of_own_kind(job, run, photos, dataset.multi_label), replace(target, split=split, source=other)


def _from_source(job: Job, run: Run, source: Source, scratch: Path) -> list[Photo]:
    job.stage("Looking for photos")
    own = next((each for each in datasets.list_all(job.store) if each.id == run.dataset_id), None)
    with offering_add(source.path, run.dataset):
        scanned = scan_source(job, source, scratch, names_in(own))
    entries = scanned.entries
    if tests := {path: entry for path, entry in entries.items() if entry.split == "test"}:
        if len(tests) < len(entries):
            job.note("The source has splits, so this scores its test photos.")
        entries = tests
    if not (hashes := register(job, [path for path, entry in entries.items() if entry.label])):
        raise SceneError("None of the photos could be read, so there is nothing to score.")
    photos = [
        Photo(
            0,
            path,
            hashes[path],
            label=entry.label,
            group_name=entry.group,
            label_origin="suggested" if entry.suggested else "source",
        )
        for path, entry in once_each(scanned, hashes).items()
        if path in hashes
    ]
    return _of_own_kind(job, run, photos, scanned.multi_label)


def _of_own_kind(job: Job, run: Run, photos: list[Photo], multi_label: bool) -> list[Photo]:
    """With labels in the form that the run gives, where the photos have the other."""
    if run.multi_label == multi_label:
        return photos
    if run.multi_label:
        job.note("These photos come with one label each, so any other label that the model gives them counts as wrong.")
        # The same photo under two classes has both.
        names = defaultdict(set)
        for photo in photos:
            names[photo.hash, photo.guessed].add(photo.label or "")
        return [photo._replace(label=joined(names[photo.hash, photo.guessed])) for photo in photos]
    if others := sum(len(members(photo.label or "")) != 1 for photo in photos):
        raise SceneError(
            f"Run {run.id} gives a photo one label, and here {counted(others, 'photo')} should get several or none. "
            f"Train on these photos for a model that can, or use `scene classify PHOTOS --run {run.id}`."
        )
    return [photo._replace(label=members(photo.label or "")[0]) for photo in photos]
