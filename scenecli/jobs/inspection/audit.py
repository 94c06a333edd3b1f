"""Look for what is wrong with a dataset: copies, leaks, doubtful labels, strays and rare classes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import median

import numpy as np

from scenecli.analysis import label_errors
from scenecli.errors import SceneError
from scenecli.jobs.arguments import RunName, checked_split
from scenecli.jobs.datasets.add import current_photos
from scenecli.jobs.datasets.relatives import families
from scenecli.jobs.embedding import Embedding, chosen_embedding
from scenecli.jobs.job import Job
from scenecli.jobs.training.selection import labels_of
from scenecli.jobs.workspace import Workspace
from scenecli.label_sets import for_results, names_of
from scenecli.model.calibration import confidences, fit_temperature
from scenecli.model.familiarity import MOST_REFERENCES, held_out_cosines, largest
from scenecli.model.sketch import even_sample
from scenecli.parallel import blocks, parallel_map
from scenecli.results.inspection import Audit, Copies, Imbalance, Outlier, Suspect
from scenecli.sources.labels import natural_order
from scenecli.sources.split import SMALLEST_SPLIT_CLASS
from store.datasets import Dataset
from store.images import Photo

# A class is rare with under this share of the median class's photos.
RARE = 0.2
LEAST_FOR_OUTLIERS = 20
# Tukey's fence: this many interquartile ranges below the lower quartile.
FENCE = 1.5


def audit(
    workspace: Workspace, split: str | None, run: RunName | None, method: str | None, dataset: str | None
) -> Audit:
    split, found = checked_split(split), workspace.find_dataset(dataset)
    with workspace.job("audit", found.name) as job:
        embedding = chosen_embedding(workspace, run, method, dataset)
        if not (photos := [photo for photo in current_photos(job, found, split) if split in (None, photo.split)]):
            raise SceneError(f"{found.name} has no {split} photos. Leave out --split.")
        return _audit(job, found, embedding.seeing(job, found), photos)


def _audit(job: Job, dataset: Dataset, embedding: Embedding, photos: Sequence[Photo]) -> Audit:
    multi_label = dataset.multi_label
    family_names = families(job.store, [photo.hash for photo in photos], job)
    whole = _grouped(photos, lambda photo: family_names.get(photo.hash, photo.hash))
    exact = [copies for copies in _grouped(photos, lambda photo: photo.hash) if len(copies) > 1]
    near = [family for family in whole if _differ(family, "hash")]
    leaks = [_copies(group, multi_label) for group in exact if _differ(group, "split")]
    near_leaks = [_copies(group, multi_label) for group in near if _differ(group, "split")]

    described = embedding.described(job, sorted(photos, key=lambda photo: (not photo.label, photo.hash, photo.path)))
    points = embedding.centred_points(job, described)
    family_of = {photo.hash: number for number, group in enumerate(whole) for photo in group}
    groups = np.array([family_of[photo.hash] for photo in described])
    labelled = [photo for photo in described if photo.label]
    suspects, agreement = ([], None) if multi_label else _suspects(job, embedding, labelled, points[: len(labelled)])
    return Audit(
        dataset=dataset.name,
        method=embedding.method,
        run=embedding.run,
        images=len(photos),
        duplicates=[[photo.path for photo in group] for group in exact],
        near_duplicates=[[photo.path for photo in group] for group in near],
        leaks=leaks,
        near_leaks=near_leaks,
        conflicts=[_copies(group, multi_label) for group in whole if _differ(group, "label")],
        suspect_labels=suspects,
        agreement=agreement,
        outliers=_outliers(job, described, points, groups, multi_label),
        imbalance=_imbalance(photos, multi_label),
        skipped=job.skipped,
        multi_label=multi_label,
    )


def _grouped(photos: Sequence[Photo], key: Callable[[Photo], str]) -> list[list[Photo]]:
    groups = defaultdict(list)
    for photo in photos:
        groups[key(photo)].append(photo)
    return list(groups.values())


def _differ(group: Sequence[Photo], field: str) -> bool:
    return len({getattr(photo, field) for photo in group} - {None}) > 1


def _copies(group: Sequence[Photo], multi_label: bool) -> Copies:
    paths, labels, splits = zip(
        *((photo.path, for_results(photo.label, multi_label), photo.split) for photo in group), strict=True
    )
    return Copies(list(paths), list(labels), list(splits), len({photo.hash for photo in group}) == 1)


def _suspects(
    job: Job, embedding: Embedding, photos: Sequence[Photo], points: np.ndarray
) -> tuple[list[Suspect], float | None]:
    classes, labels = np.unique(np.array(labels_of(photos), object), return_inverse=True)
    if len(classes) < 2:
        return [], None
    likeness = embedding.likeness(job, photos, list(classes))
    job.stage("Checking labels")
    scores = label_errors.held_out_scores(points, labels, len(classes))
    if likeness is not None:
        scores = label_errors.with_names(scores, likeness, labels)
    best, temperature = scores.argmax(axis=1), fit_temperature(scores, labels)
    suspects = []
    for row in label_errors.suspects(scores, labels):
        photo = photos[row]
        confidence = None if temperature is None else float(confidences(scores[row], temperature)[best[row]])
        suspects.append(
            Suspect(photo.path, photo.hash, photo.label or "", str(classes[best[row]]), confidence, photo.split)
        )
    return _one_suggestion_each(suspects), float((best == labels).mean())


def _one_suggestion_each(suspects: Sequence[Suspect]) -> list[Suspect]:
    """Identical files under two labels each speak for the other's. They can have only one, so the surer is kept."""
    surest: dict[str, str] = {}
    for each in sorted(suspects, key=lambda each: -(each.confidence or 0)):
        surest.setdefault(each.hash, each.suggested)
    return [each for each in suspects if each.suggested == surest[each.hash]]


def _outliers(
    job: Job, photos: Sequence[Photo], points: np.ndarray, groups: np.ndarray, multi_label: bool
) -> list[Outlier]:
    job.stage("Looking for outliers", len(photos))
    kept = even_sample(np.unique(np.array(labels_of(photos), object), return_inverse=True)[1], MOST_REFERENCES)
    references, parts = points[kept], []

    def closeness_of(block: slice) -> np.ndarray:
        return largest(held_out_cosines(points[block], groups[block], references, groups[kept])).mean(axis=1)

    for part in parallel_map(closeness_of, blocks(len(points), len(kept))):
        parts.append(part)
        job.advance(len(part))
    closeness = np.concatenate(parts)
    known = np.isfinite(closeness)
    if known.sum() < LEAST_FOR_OUTLIERS:
        return []
    low, high = np.quantile(closeness[known], [0.25, 0.75])
    strays = known & (closeness < low - FENCE * (high - low))
    rows = sorted(np.flatnonzero(strays).tolist(), key=lambda row: closeness[row])
    return [
        Outlier(
            photos[row].path,
            photos[row].hash,
            for_results(photos[row].label, multi_label),
            photos[row].split,
            float(closeness[row]),
        )
        for row in rows
    ]


def _imbalance(photos: Sequence[Photo], multi_label: bool) -> Imbalance:
    sizes = Counter(name for photo in photos for name in names_of(photo.label, multi_label))
    if not sizes:
        return Imbalance({}, None, [])
    counts = {name: sizes[name] for name in natural_order(sizes)}
    least = max(RARE * median(counts.values()), SMALLEST_SPLIT_CLASS)
    ratio = max(counts.values()) / min(counts.values())
    return Imbalance(counts, ratio, [name for name, count in counts.items() if count < least])
