"""What stored evaluations say, photo by photo. A run that has none yet is evaluated first."""

from collections.abc import Sequence

from scenecli.errors import UsageError
from scenecli.jobs.workspace import PathLike, RunName, Workspace
from scenecli.project.training import target_of
from scenecli.results.scoring import Comparison, Evaluation, PhotoPrediction
from scenecli.sources.labels import class_key, class_named
from store import evaluations, images
from store.evaluations import StoredEvaluation, Target
from store.runs import Run

MOST_COMPARED = 20
# The run's test split or, failing that, whatever else it was scored on.
OWN = Target(None, None, False)


class Scores(Workspace):
    def evaluation(
        self, run: RunName | None = None, *, split: str | None = None, dataset: str | None = None
    ) -> Evaluation:
        """The run's latest own evaluation: the one that `predictions` and `mistakes` read."""
        return Evaluation.from_json(self._scored(self._run(run, dataset), target_of(split, None)).summary)

    def predictions(
        self,
        run: RunName | None = None,
        *,
        true: str | None = None,
        predicted: str | None = None,
        split: str | None = None,
        on: PathLike | None = None,
        dataset: str | None = None,
    ) -> list[PhotoPrediction]:
        """The photos of the run's latest own evaluation, most confident first. `true` and `predicted` are classes."""
        found = self._run(run, dataset)
        stored = self._scored(found, target_of(split, on))
        true, predicted = (name and class_named(name, stored.summary["classes"]) for name in (true, predicted))
        rows = [
            PhotoPrediction(found.id, *each)
            for each in evaluations.predictions_of(self._store(), stored.id)
            if true in (None, each.label) and predicted in (None, each.predicted)
        ]
        return sorted(rows, key=lambda row: -(row.confidence or 0.0))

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
    ) -> list[PhotoPrediction]:
        """Those of `predictions` that are wrong."""
        rows = self.predictions(run, true=true, predicted=predicted, split=split, on=on, dataset=dataset)
        return [row for row in rows if row.true != row.predicted][:limit]

    def compare(self, runs: Sequence[RunName], *, split: str | None = None, on: PathLike | None = None) -> Comparison:
        """Each run against the first, on the photos that all were scored on and none has seen."""
        if not 2 <= len(runs) <= MOST_COMPARED:
            raise UsageError(f"Name from 2 to {MOST_COMPARED} runs to compare, not {len(runs)}.")
        found = [self._run(run) for run in runs]
        ids = [run.id for run in found]
        if twice := [each for each in ids if ids.count(each) > 1]:
            raise UsageError(f"Run {twice[0]} is named twice. Name different runs.")
        return self._compare(found, target_of(split, on))

    def _compare(self, runs: Sequence[Run], target: Target = OWN) -> Comparison:
        from scenecli.jobs.scoring.compare import compare

        stored = [self._scored(run, target, with_duplicates=False) for run in runs]
        return compare(runs, [evaluations.predictions_of(self._store(), each.id) for each in stored])

    def _scored(self, run: Run, target: Target = OWN, with_duplicates: bool = True) -> StoredEvaluation:
        """Another source is always scored anew, since the store cannot tell whether its files have changed."""
        store = self._store()
        known = [
            each for each in evaluations.of_run(store, run.id) if with_duplicates or not each.target.keep_duplicates
        ]
        suited = [each for each in known if (each.target.split, each.target.source) == (target.split or "test", None)]
        if not suited and target == OWN and not self._can_be_tested(run):
            suited = [each for each in known if each.target.split != "train"]
        if suited and target.source is None and not self._relabelled_since(run, suited[0]):
            return suited[0]
        from scenecli.jobs.scoring.evaluate import evaluate

        model = self._model(run)
        if target.source is None:
            reason = "was scored before some labels changed" if suited else "has no such evaluation yet"
            self.progress.note(f"Run {run.id} {reason}, so it is evaluated now.")
        with self._job("evaluate", f"run {run.id}") as job:
            evaluate(job, run, model, target)
        return evaluations.of_run(store, run.id)[0]

    def _relabelled_since(self, run: Run, stored: StoredEvaluation) -> bool:
        """A repeat's draws are left as they were scored, since they keep their own labels and seldom a model."""
        if run.dataset_id is None or stored.target.source or "keep_model" in run.request.get("trial", ()):
            return False
        photos = images.find(self._store(), run.dataset_id, split=stored.target.split)
        made = evaluations.predictions_of(self._store(), stored.id)
        keys = {label: class_key(label or "") for label in {photo.label for photo in photos} | {m.label for m in made}}
        hashes, now = {photo.hash for photo in photos}, {(photo.hash, keys[photo.label]) for photo in photos}
        return any(each.hash in hashes and (each.hash, keys[each.label]) not in now for each in made)

    def _can_be_tested(self, run: Run) -> bool:
        """Whether its dataset has a test split that it has not trained on."""
        if run.dataset_id is None or run.request.get("all"):
            return False
        return bool(images.find(self._store(), run.dataset_id, split="test", limit=1))
