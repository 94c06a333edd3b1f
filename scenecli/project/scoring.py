"""evaluate, mistakes, compare and classify."""

from collections.abc import Iterator, Sequence
from typing import TypedDict, Unpack

from scenecli.errors import UsageError
from scenecli.images.given import Photos
from scenecli.jobs.arguments import PathLike, Paths, RunName, listed, photos_among
from scenecli.jobs.scoring.mistakes import answering, is_mistake, predictions, scored, target_of
from scenecli.jobs.workspace import Workspace
from scenecli.outputs import output_folder, output_path
from scenecli.results.label_sets import AnyEvaluation, AnyPrediction, evaluation_from
from scenecli.results.scoring import (
    USUAL_TOP,
    Classification,
    Comparison,
    Disagreement,
    Placed,
    Tagged,
    Unreadable,
)
from scenecli.sources.reading import ReadingFlags
from scenecli.typechecks import checked_methods
from store.runs import Run


class ModelChoice(TypedDict, total=False):
    """What labels the photos: a run, an exported `model` file, the `builtin` scenes, or labels in words.

    If none is named it is the latest run or, where nothing has been trained, the built-in scenes.
    """

    run: RunName | None
    dataset: str | None
    model: PathLike | None
    builtin: bool
    labels: str | Sequence[str] | None
    # A file of such labels, one a line.
    labels_file: PathLike | None
    # The sentence that each label in words is put in, at {}.
    prompt: str | None
    # The method that reads those labels.
    method: str | None
    # False turns off the check for unknown photos.
    unfamiliar: bool
    # An answer under this confidence, from 0 to 1, is not accepted. It replaces the model's own threshold.
    min_confidence: float | None


@checked_methods
class Scoring(Workspace):
    def evaluate(
        self,
        run: RunName | None = None,
        *,
        split: str | None = None,
        on: PathLike | None = None,
        keep_duplicates: bool = False,
        dataset: str | None = None,
        **reading: Unpack[ReadingFlags],
    ) -> AnyEvaluation:
        """Score a run on a split of its dataset (test unless named), or on another labelled source.

        Photos that the run was fitted on, and their relatives, are left out and counted, unless `keep_duplicates` is
        set. The evaluation is stored with the run.
        """
        from scenecli.jobs.scoring.evaluate import evaluate

        target = target_of(split, on, keep_duplicates, reading)
        # A named run may be scored on a split of another dataset.
        found = self.find_run(run, dataset if run is None or on is not None else None)
        model = self.load_model(found)
        with self.job("evaluate", f"run {found.id}") as job:
            return evaluate(job, found, model, target, dataset)

    def evaluation(
        self, run: RunName | None = None, *, split: str | None = None, dataset: str | None = None
    ) -> AnyEvaluation:
        """The run's latest own evaluation: the one that `predictions` and `mistakes` read."""
        return evaluation_from(scored(self, self.find_run(run, dataset), target_of(split, None)).summary)

    def changed_since_scored(self, run: RunName | None = None) -> int:
        """How many test photos the store has seen come, go or change since the run's latest evaluation."""
        from scenecli.jobs.scoring.outdated import changed_since_scored

        return changed_since_scored(self, self.find_run(run))

    def predictions(
        self,
        run: RunName | None = None,
        *,
        true: str | None = None,
        predicted: str | None = None,
        split: str | None = None,
        on: PathLike | None = None,
        dataset: str | None = None,
        keep_duplicates: bool = False,
        rescan: bool = True,
        **reading: Unpack[ReadingFlags],
    ) -> list[AnyPrediction]:
        """The photos of the run's latest own evaluation, most confident first. `true` and `predicted` are classes.

        If photos or labels have changed since, it is evaluated again, unless `rescan` is off. The name of a
        cross-validation gives the photos of all its folds.
        """
        target = target_of(split, on, keep_duplicates, reading)
        return predictions(self, answering(self, run, dataset, target), target, true, predicted, rescan)

    def mistakes(
        self,
        run: RunName | None = None,
        *,
        true: str | None = None,
        predicted: str | None = None,
        limit: int | None = None,
        split: str | None = None,
        on: PathLike | None = None,
        dataset: str | None = None,
        keep_duplicates: bool = False,
        rescan: bool = True,
        **reading: Unpack[ReadingFlags],
    ) -> list[AnyPrediction]:
        """The photos that a run got wrong, most confident first: those of `predictions`, up to `limit`."""
        target = target_of(split, on, keep_duplicates, reading)
        found = answering(self, run, dataset, target)
        rows = predictions(self, found, target, true, predicted, rescan)
        return [row for row in rows if is_mistake(found[0], row, true, predicted)][:limit]

    def compare(
        self,
        runs: Sequence[RunName],
        *,
        split: str | None = None,
        on: PathLike | None = None,
        no_worse_than: float | None = None,
        **reading: Unpack[ReadingFlags],
    ) -> Comparison:
        """Each run against the first, on the photos that all were scored on and none has seen.

        With `no_worse_than`, in percentage points, `gates` says whether each is shown to be within that of the first.
        """
        from scenecli.jobs.scoring.compare import compare, gated

        if no_worse_than is not None and not 0 <= no_worse_than < 100:
            raise UsageError(f"--no-worse-than is in percentage points, such as 1 or 0.5, not {no_worse_than:g}.")
        found = self._compared(runs)
        comparison = compare(self, found, target_of(split, on, flags=reading))
        return comparison if no_worse_than is None else gated(comparison, found, no_worse_than)

    def disagreements(
        self,
        runs: Sequence[RunName],
        *,
        split: str | None = None,
        on: PathLike | None = None,
        rescan: bool = True,
        **reading: Unpack[ReadingFlags],
    ) -> list[Disagreement]:
        """The photos of `compare` to which the runs give different answers, with each run's answer.

        Those that the first run gets right come first, and those that all get wrong come last.
        """
        from scenecli.jobs.scoring.compare import disagreements

        return disagreements(self, self._compared(runs), target_of(split, on, flags=reading), rescan)

    def _compared(self, runs: Sequence[RunName]) -> list[Run]:
        from scenecli.jobs.scoring.compare import MOST_COMPARED

        if not 2 <= len(runs) <= MOST_COMPARED:
            raise UsageError(f"Name from 2 to {MOST_COMPARED} runs to compare, not {len(runs)}.")
        return [self.find_run(run) for run in runs]

    def classify(
        self, photos: Photos, *, top: int = USUAL_TOP, **choice: Unpack[ModelChoice]
    ) -> list[Classification | Unreadable]:
        """Label one photo or many, with a result for each, in order. A folder stands for the photos under it.

        Each result has the `top` likeliest classes. `label` is the closest even for a photo that the model does not
        know, so look at `accepted` before you rely on it. A photo that cannot be read gets an `Unreadable`, and stops
        nothing.
        """
        return list(self.classify_each(photos, top=top, **choice))

    def classify_each(
        self, photos: Photos, *, top: int = USUAL_TOP, **choice: Unpack[ModelChoice]
    ) -> Iterator[Classification | Unreadable]:
        """`classify`, for more photos than memory holds. It draws on `photos`, and gives its results, some dozens at
        a time."""
        from scenecli.jobs.scoring.classify import Choice, chosen_model, classify, classify_uncached

        found = photos_among(photos, self.progress)
        way = classify if choice.get("model") is None else classify_uncached
        yield from way(self, chosen_model(self, Choice(**choice)), found, top)

    def classify_into(
        self,
        paths: Paths,
        folder: PathLike,
        *,
        link: bool = False,
        dry_run: bool = False,
        top: int = USUAL_TOP,
        **choice: Unpack[ModelChoice],
    ) -> list[Placed | Unreadable]:
        """Copy or link each photo into `folder`, under its label. Unknown and unsure ones are kept apart."""
        from scenecli.jobs.scoring.classify import Choice, chosen_model, classify, classify_uncached
        from scenecli.jobs.scoring.sorting import photos_outside, sort_into

        into = output_folder(folder)
        files = photos_outside(into, listed(paths), self.progress)
        way = classify if choice.get("model") is None else classify_uncached
        model = chosen_model(self, Choice(**choice))
        results = way(self, model, files, top)
        return list(sort_into(results, files, model, into, link=link, dry_run=dry_run))

    def classify_to_sidecars(
        self,
        paths: Paths,
        *,
        exiftool_args: PathLike | None = None,
        dry_run: bool = False,
        top: int = USUAL_TOP,
        **choice: Unpack[ModelChoice],
    ) -> list[Tagged | Unreadable]:
        """Write each photo's labels to its XMP sidecar, as keywords. Here `builtin` may go with another model.

        `exiftool_args` names a file to write, with which ExifTool puts the same keywords inside the JPEGs.
        """
        from scenecli.jobs.scoring.classify import Choice
        from scenecli.jobs.scoring.doubt import keyword_models
        from scenecli.jobs.scoring.tagging import photos_to_tag, tag

        if exiftool_args is not None and dry_run:
            raise UsageError("A dry run writes no file, so give --dry-run or --exiftool-args, not both.")
        arguments = None if exiftool_args is None else output_path(exiftool_args, ".args", ".txt", "")
        with_builtin = choice.pop("builtin", False)
        photos = photos_to_tag(paths, self.progress)
        return tag(self, keyword_models(self, Choice(**choice), with_builtin), photos, top, dry_run, arguments)
