"""Pictures of what the methods see, and reports."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from scenecli.config import methods
from scenecli.config.recipe import resolve
from scenecli.config.settings import build
from scenecli.errors import SceneError, UnreadableImage, UsageError, unknown
from scenecli.files import output_path, replacing
from scenecli.jobs.workspace import PathLike, RunName
from scenecli.project.scoring import MOST_COMPARED, Scores
from scenecli.results.experiments import ReportContent, Reported
from scenecli.results.inspection import KINDS, Picture
from scenecli.results.scoring import Comparison
from store import experiments
from store import runs as stored_runs
from store.runs import Run

if TYPE_CHECKING:
    from scenecli.features.base import Arrays, Feature

# The methods that each kind of picture looks into.
METHODS_OF = {"filters": ["spm"], "corners": ["spm"], "blocks": ["color"], "tiny": ["tiny"]}
METHODS_OF |= {kind: ["spm", "sift"] for kind in ("words", "histogram")}
NEED_VOCABULARY = ("words", "histogram")


class Pictures(Scores):
    def view(
        self,
        kind: str,
        image: PathLike | None = None,
        *,
        run: RunName | None = None,
        settings: Mapping[str, Any] | None = None,
        dataset: str | None = None,
        seed: int = 0,
        out: PathLike | None = None,
    ) -> Picture:
        """One of `KINDS`, of a photo or, for "confusion", of a run. `out` is a PNG file to write it to.

        "words" and "histogram" use the vocabulary of `run`, or else of the latest run that has one.
        """
        if kind not in KINDS:
            raise unknown("view", kind, KINDS)
        path = None if out is None else output_path(out, ".png")
        if kind == "confusion":
            if image is not None or settings:
                raise UsageError("The confusion matrix is of a run, and takes no photo and no settings.")
            picture = self._confusion(run, dataset)
        elif image is None:
            raise UsageError(f"Name a photo, as in `scene view {kind} beach.jpg`.")
        elif path is not None and path.exists() and os.path.exists(image) and path.samefile(image):
            raise UsageError("--out names the photo itself. Choose another file.")
        else:
            picture = self._picture_of(kind, os.path.expanduser(image), run, settings or {}, dataset, seed)
        if path is None:
            return picture
        from scenecli.documents.figures import picture_figure, save

        save(lambda: picture_figure(picture), path)
        return replace(picture, out=str(path))

    def report(
        self, runs: Sequence[RunName] = (), *, out: PathLike, examples: int = 6, dataset: str | None = None
    ) -> Reported:
        """Write one self-contained page about runs, sweeps and repeats; about the latest run if none is named.

        For each class it shows up to `examples` training photos, true positives, false positives and false negatives.
        """
        from scenecli.documents.report import report_page
        from scenecli.jobs.experiments import report
        from scenecli.jobs.experiments.summary import experiment_summary

        path, store = output_path(out, ".html", ".htm"), self._store()
        if len(runs) > MOST_COMPARED:
            raise UsageError(f"A report holds up to {MOST_COMPARED} runs, not {len(runs)}.")
        if examples < 0:
            raise UsageError(f"--examples takes a number from 0 up, not {examples}.")
        known = experiments.list_all(store)
        repeats = {each.name for each in known if each.kind == "repeat"}
        named = [self._run(run, dataset) for run in runs or (None,) if run not in repeats]
        found = list({run.id: run for run in named}.values())
        groups = [each for each in known[::-1] if each.name in runs or any(r.experiment_id == each.id for r in found)]
        scored = [self._scored(run) for run in found]
        comparisons, notes = self._comparisons(found)
        if (fitting := report.examples_that_fit(examples, scored)) < examples:
            notes.append(f"To stay under {report.MOST_PHOTOS:,} photos, the page shows {fitting} of each kind.")
        for note in notes:
            self.progress.note(note)
        with self._job("report", path.name) as job:
            shown = [report.reported(store, run, own, fitting) for run, own in zip(found, scored, strict=True)]
            small = report.thumbnails(job, shown)
            job.stage(f"Writing {path.name}")
            page = report_page(
                ReportContent(shown, comparisons, [experiment_summary(store, e) for e in groups], notes, small)
            )
            with replacing(path) as file:
                size = file.write(page.encode())
        datasets = list(dict.fromkeys(filter(None, [*(r.dataset for r in found), *(e.dataset for e in groups)])))
        return Reported(str(path), [run.id for run in found], datasets, [e.name for e in groups], len(small), size)

    def _comparisons(self, runs: Sequence[Run]) -> tuple[list[Comparison], list[str]]:
        """One for each dataset that several of the runs share, and the reasons where there can be none."""
        by_dataset = defaultdict(list)
        for run in runs:
            by_dataset[run.dataset or self._scored(run).target.source].append(run)
        comparisons, notes = [], []
        for rivals in by_dataset.values():
            try:
                comparisons += [self._compare(rivals)] if len(rivals) > 1 else []
            except SceneError as error:
                notes.append(f"Not compared: {error}")
        if len(by_dataset) > 1:
            notes.append("Runs on different datasets are not compared with each other.")
        return comparisons, notes

    def _confusion(self, run: RunName | None, dataset: str | None) -> Picture:
        from scenecli.views.scoring.evaluate import scored_on

        scored = self.evaluation(run, dataset=dataset)
        caption = f"{scored.method} with {scored.classifier}: {scored.accuracy:.1%} right on {scored_on(scored)}."
        data = {"classes": scored.classes, "confusion": scored.confusion}
        return Picture("confusion", None, scored.run, scored.dataset, caption, data)

    def _picture_of(
        self, kind: str, photo: str, run: RunName | None, settings: Mapping[str, Any], dataset: str | None, seed: int
    ) -> Picture:
        from scenecli.jobs.inspection.view import DRAWERS
        from scenecli.model.extractor import open_image
        from scenecli.project.training import check_seed

        check_seed(seed)
        found = None if run is None else self._run(run)
        if found is None and kind in NEED_VOCABULARY:
            found = self._latest_with(METHODS_OF[kind], dataset)
        feature, codebook = self._feature(kind, found, settings)
        try:
            image = open_image(photo, feature.least_side)
            feature.check_size(*image.size)
        except UnreadableImage as error:
            raise SceneError(f"Cannot show {photo}: {error}.") from None
        feature.load(self.progress)
        run_id, dataset = (found.id, found.dataset) if found else (None, None)
        return Picture(kind, photo, run_id, dataset, *DRAWERS[kind](feature, image, codebook, seed))

    def _feature(self, kind: str, run: Run | None, settings: Mapping[str, Any]) -> "tuple[Feature[Any], Arrays]":
        """As the run has it, or else as scenes.toml does; and then with `settings`."""
        suited = METHODS_OF[kind]
        base: Any
        if run is None:
            base, codebook = resolve(self.config, suited[0]).features(self.runtime)[suited[0]], {}
        elif own := [each for each in self._model(run).extractors if each.method in suited]:
            base, codebook = own[0].feature, own[0].codebook
        else:
            raise UsageError(f"Run {run.id} is {run.method}, and `view {kind}` needs a run of {' or '.join(suited)}.")
        feature = type(base)(build(base.Settings, asdict(base.settings) | dict(settings)), self.runtime)
        if kind in NEED_VOCABULARY and feature.codebook_key() != base.codebook_key():
            raise UsageError("Those settings need another vocabulary. Train a run with them, and name it with --run.")
        return feature, codebook

    def _latest_with(self, suited: Sequence[str], dataset: str | None) -> Run:
        """The run in use if it is of one of these methods, and else the latest that `train` or `import` left."""
        remedy = f"Train one with `scene train PHOTOS --method {suited[0]}`, or name a run with --run."
        every = stored_runs.where(self._store()) if self.exists else []
        usable = [r for r in every if r.status == "finished" and set(methods.parts_of(r.method)) & set(suited)]
        name = self._dataset(dataset).name if dataset or any(run.dataset for run in usable) else None
        pinned = [run for run in usable if run.id == self.pinned_run and dataset is None]
        for run in pinned or (r for r in usable if r.origin == "import" or (r.origin, r.dataset) == ("train", name)):
            return run
        raise SceneError(f"This view needs the vocabulary of a {' or '.join(suited)} run. {remedy}")
