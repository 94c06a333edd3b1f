"""Choosing the photos that a report shows, and making them small."""

import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenecli.analysis.metrics import accuracy_by_coverage
from scenecli.documents.report import report_page
from scenecli.errors import SceneError, UnreadableImage, UsageError
from scenecli.images.rendering import Rendering
from scenecli.jobs.arguments import PathLike, RunName
from scenecli.jobs.experiments.summary import experiment_summary
from scenecli.jobs.job import Job
from scenecli.jobs.rendering import rendering_of_run
from scenecli.jobs.runs.show import detail_of
from scenecli.jobs.scoring.compare import MOST_COMPARED, compare
from scenecli.jobs.scoring.mistakes import scored
from scenecli.jobs.workspace import Workspace
from scenecli.label_sets import as_cell, for_results, names_of
from scenecli.model.extractor import File, open_image
from scenecli.outputs import output_path, writing_output
from scenecli.parallel import parallel_map
from scenecli.results.experiments import ClassExamples, Example, Examples, ReportContent, Reported, ReportedRun
from scenecli.results.label_sets import evaluation_from
from scenecli.results.scoring import Comparison
from store import evaluations, experiments, images, runs
from store.database import Store
from store.evaluations import Prediction, StoredEvaluation
from store.runs import Run

# About 25 MB of page.
MOST_PHOTOS = 3000
SIDE = 176
COVERAGE_STEPS = 20


def report(
    workspace: Workspace, runs: Sequence[RunName], out: PathLike, examples: int, dataset: str | None
) -> Reported:
    path, store = output_path(out, ".html", ".htm"), workspace.open_store()
    if len(runs) > MOST_COMPARED:
        raise UsageError(f"A report holds up to {MOST_COMPARED} runs, not {len(runs)}.")
    if examples < 0:
        raise UsageError(f"--examples takes a number from 0 up, not {examples}.")
    known = experiments.list_all(store)
    repeats = {each.name for each in known if each.kind == "repeat"}
    named = [workspace.find_run(run, dataset) for run in runs or (None,) if run not in repeats]
    found = list({run.id: run for run in named}.values())
    groups = [each for each in known[::-1] if each.name in runs or any(r.experiment_id == each.id for r in found)]
    scores = [scored(workspace, run) for run in found]
    comparisons, notes = _comparisons(workspace, found)
    if (fitting := examples_that_fit(examples, scores)) < examples:
        notes.append(f"To stay under {MOST_PHOTOS:,} photos, the page shows {fitting} of each kind.")
    for note in notes:
        workspace.progress.note(note)
    with workspace.job_anywhere("report", path.name) as job:
        shown = [reported(store, run, own, fitting) for run, own in zip(found, scores, strict=True)]
        small = thumbnails(job, store, shown)
        job.stage(f"Writing {path.name}")
        page = report_page(
            ReportContent(shown, comparisons, [experiment_summary(store, e) for e in groups], notes, small)
        )
        with writing_output(path) as file:
            size = file.write(page.encode())
    datasets = list(dict.fromkeys(filter(None, [*(r.dataset for r in found), *(e.dataset for e in groups)])))
    return Reported(str(path), [run.id for run in found], datasets, [e.name for e in groups], len(small), size)


def _comparisons(workspace: Workspace, runs: Sequence[Run]) -> tuple[list[Comparison], list[str]]:
    """One for each dataset that several of the runs share, and the reasons where there can be none."""
    by_dataset = defaultdict(list)
    for run in runs:
        by_dataset[run.dataset or scored(workspace, run).target.source].append(run)
    comparisons, notes = [], []
    for rivals in by_dataset.values():
        try:
            comparisons += [compare(workspace, rivals)] if len(rivals) > 1 else []
        except SceneError as error:
            notes.append(f"Not compared: {error}")
    if len(by_dataset) > 1:
        notes.append("Runs on different datasets are not compared with each other.")
    return comparisons, notes


def examples_that_fit(wanted: int, scored: Sequence[StoredEvaluation]) -> int:
    """How many photos of each of a class's four kinds the page has room for."""
    return min(wanted, MOST_PHOTOS // max(1, 4 * sum(len(each.summary["classes"]) for each in scored)))


def reported(store: Store, run: Run, scored: StoredEvaluation, examples: int) -> ReportedRun:
    made = sorted(evaluations.predictions_of(store, scored.id), key=lambda each: -(each.confidence or 0.0))
    training, right, taken_in, missed = (defaultdict[str | None, list[Example]](list) for _ in range(4))
    # Hashes are as good as random, so the lowest ones are a fair sample.
    for image in sorted(runs.images_of(store, run.id), key=lambda image: image.hash):
        for name in names_of(image.label, run.multi_label) if image.role == "train" else ():
            training[name].append(Example(image.path, image.hash))
    for each in made:
        true, given = names_of(each.label, run.multi_label), names_of(each.predicted, run.multi_label)
        true_text, given_text = (as_cell(for_results(own, run.multi_label)) for own in (each.label, each.predicted))
        example = Example(each.path, each.hash, predicted=given_text, confidence=each.confidence)
        for name in true:
            (right if name in given else missed)[name].append(example)
        for name in set(given) - set(true):
            taken_in[name].append(replace(example, true=true_text))
    evaluation = evaluation_from(scored.summary)
    by_class = {
        name: ClassExamples(
            *(Examples(len(kind[name]), kind[name][:examples]) for kind in (training, right, taken_in, missed))
        )
        for name in evaluation.classes
    }
    return ReportedRun(detail_of(store, run), evaluation, by_class, _accuracy_by_coverage(made))


def thumbnails(job: Job, store: Store, shown: Sequence[ReportedRun]) -> dict[str, bytes]:
    """From the photo where it is still there and unchanged, and else the store's own, smaller one."""
    renderings = {run.evaluation.run: rendering_of_run(store, run.evaluation.run) for run in shown}
    places = {
        example.hash: (example.path, renderings[run.evaluation.run])
        for run in shown
        for of_class in run.examples.values()
        for kind in vars(of_class).values()
        for example in kind.shown
    }
    found = images.thumbnails(store, list(places))
    files = [File(path, content) for content, (path, _) in places.items() if path]
    job.stage("Reducing photos", len(files))
    reduced = parallel_map(lambda file: _reduced(file, places[file.hash][1]), files)
    for file, small in zip(files, reduced, strict=True):
        found |= {file.hash: small} if small else {}
        job.advance()
    return found


def _reduced(file: File, rendering: Rendering | None) -> bytes | None:
    try:
        image = open_image(file, SIDE, rendering)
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
