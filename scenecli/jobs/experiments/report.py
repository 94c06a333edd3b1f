"""Choosing the photos that a report shows, and making them small."""

import io
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from scenecli.analysis.metrics import accuracy_by_coverage
from scenecli.errors import UnreadableImage
from scenecli.jobs.job import Job
from scenecli.jobs.runs.show import detail_of
from scenecli.model.extractor import File, open_image
from scenecli.parallel import parallel_map
from scenecli.results.experiments import ClassExamples, Example, Examples, ReportedRun
from scenecli.results.scoring import Evaluation
from store import evaluations, images, runs
from store.database import Store
from store.evaluations import Prediction, StoredEvaluation
from store.runs import Run

# About 25 MB of page.
MOST_PHOTOS = 3000
SIDE = 176
COVERAGE_STEPS = 20


def examples_that_fit(wanted: int, scored: Sequence[StoredEvaluation]) -> int:
    """How many photos of each of a class's four kinds the page has room for."""
    return min(wanted, MOST_PHOTOS // max(1, 4 * sum(len(each.summary["classes"]) for each in scored)))


def reported(store: Store, run: Run, scored: StoredEvaluation, examples: int) -> ReportedRun:
    made = sorted(evaluations.predictions_of(store, scored.id), key=lambda each: -(each.confidence or 0.0))
    training, right, taken_in, missed = (defaultdict[str | None, list[Example]](list) for _ in range(4))
    # Hashes are as good as random, so the lowest ones are a fair sample.
    for image in sorted(runs.images_of(store, run.id), key=lambda image: image.hash):
        if image.role == "train":
            training[image.label].append(Example(image.path, image.hash))
    for each in made:
        if each.label == each.predicted:
            right[each.label].append(Example(each.path, each.hash, None, each.confidence))
        else:
            taken_in[each.predicted].append(Example(each.path, each.hash, each.label, each.confidence))
            missed[each.label].append(Example(each.path, each.hash, each.predicted, each.confidence))
    evaluation = Evaluation.from_json(scored.summary)
    by_class = {
        name: ClassExamples(
            *(Examples(len(kind[name]), kind[name][:examples]) for kind in (training, right, taken_in, missed))
        )
        for name in evaluation.classes
    }
    return ReportedRun(detail_of(store, run), evaluation, by_class, _accuracy_by_coverage(made))


def thumbnails(job: Job, shown: Iterable[ReportedRun]) -> dict[str, bytes]:
    """From the photo where it is still there and unchanged, and else the store's own, smaller one."""
    paths = {
        example.hash: example.path
        for run in shown
        for of_class in run.examples.values()
        for kind in vars(of_class).values()
        for example in kind.shown
    }
    found = images.thumbnails(job.store, list(paths))
    files = [File(path, content) for content, path in paths.items() if path]
    job.stage("Reducing photos", len(files))
    for file, small in zip(files, parallel_map(_reduced, files), strict=True):
        found |= {file.hash: small} if small else {}
        job.advance()
    return found


def _reduced(file: File) -> bytes | None:
    try:
        image = open_image(file, SIDE)
    except UnreadableImage:
        return None
    image.thumbnail((SIDE, SIDE))
    image.save(data := io.BytesIO(), "JPEG", quality=72)
    return data.getvalue()


def _accuracy_by_coverage(made: Sequence[Prediction]) -> list[tuple[float, float]]:
    if made[0].confidence is None:
        return []
    confidence, right = np.array([each.confidence for each in made]), np.array([m.label == m.predicted for m in made])
    shares = [step / COVERAGE_STEPS for step in range(1, COVERAGE_STEPS + 1)]
    return [(row.coverage, row.accuracy) for row in accuracy_by_coverage(confidence, right, shares)]
