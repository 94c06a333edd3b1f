"""What stored evaluations say, photo by photo. A run that has none yet is evaluated first."""

from collections.abc import Sequence

from scenecli.errors import UsageError, unknown
from scenecli.images.labels import class_key
from scenecli.project.datasets import checked_split
from scenecli.project.workspace import PathLike, RunName, Workspace, existing_source
from scenecli.results.evaluating import Evaluation
from scenecli.results.runs import Comparison, PhotoPrediction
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
        return Evaluation.from_json(self._scored(self._run(run, dataset), _target(split, None)).summary)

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
        stored = self._scored(found, _target(split, on))
        true, predicted = (_class_named(name, stored.summary["classes"]) for name in (true, predicted))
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
        return self._compare(found, _target(split, on))

    def _compare(self, runs: Sequence[Run], target: Target = OWN) -> Comparison:
        from scenecli.jobs.compare import compare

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
        if suited and target.source is None:
            return suited[0]
        from scenecli.jobs.evaluate import evaluate

        model = self._model(run)
        if target.source is None:
            self.progress.note(f"Run {run.id} has no such evaluation yet, so it is evaluated now.")
        with self._job("evaluate", f"run {run.id}") as job:
            evaluate(job, run, model, target)
        return evaluations.of_run(store, run.id)[0]

    def _can_be_tested(self, run: Run) -> bool:
        """Whether its dataset has a test split that it has not trained on."""
        if run.dataset_id is None or run.request.get("all"):
            return False
        return bool(images.find(self._store(), run.dataset_id, split="test", limit=1))


def _target(split: str | None, on: PathLike | None) -> Target:
    if split is not None and on is not None:
        raise UsageError("Give --split or --on, not both.")
    return Target(checked_split(split), None if on is None else existing_source(on), False)


def _class_named(name: str | None, classes: Sequence[str]) -> str | None:
    known = {class_key(each): each for each in classes}
    if name is not None and class_key(name) not in known:
        raise unknown("class", name, classes)
    return None if name is None else known[class_key(name)]
