"""What stored evaluations say, photo by photo. A run that has none yet is evaluated first."""

from scenecli.errors import UsageError
from scenecli.jobs.arguments import PathLike, checked_split, existing_source
from scenecli.jobs.runs.show import own_evaluation
from scenecli.jobs.workspace import Workspace
from scenecli.results.scoring import PhotoPrediction
from scenecli.sources.labels import class_key, class_named
from store import evaluations, images
from store.database import Store
from store.evaluations import StoredEvaluation, Target
from store.runs import Run

# The run's own evaluation.
OWN = Target(None, None, False)


def target_of(split: str | None, on: PathLike | None, keep_duplicates: bool = False) -> Target:
    if split is not None and on is not None:
        raise UsageError("Give --split or --on, not both.")
    return Target(checked_split(split), None if on is None else existing_source(on), keep_duplicates)


def predictions(
    workspace: Workspace, found: Run, target: Target, true: str | None, predicted: str | None
) -> list[PhotoPrediction]:
    stored = scored(workspace, found, target)
    true, predicted = (name and class_named(name, stored.summary["classes"]) for name in (true, predicted))
    rows = [
        PhotoPrediction(found.id, each.path, each.hash, each.label, each.predicted, each.confidence, each.unfamiliar)
        for each in evaluations.predictions_of(workspace.open_store(), stored.id)
        if true in (None, each.label) and predicted in (None, each.predicted)
    ]
    return sorted(rows, key=lambda row: -(row.confidence or 0.0))


def scored(workspace: Workspace, run: Run, target: Target = OWN, with_duplicates: bool = True) -> StoredEvaluation:
    """Another source is always scored anew, since the store cannot tell whether its files have changed."""
    store = workspace.open_store()
    known = [each for each in evaluations.of_run(store, run.id) if with_duplicates or not each.target.keep_duplicates]
    same = (each for each in known if (each.target.split, each.target.source) == (target.split, None))
    stored = own_evaluation(store, run, known) if target == OWN else next(same, None)
    if stored and target.source is None and not _relabelled_since(store, run, stored):
        return stored

    from scenecli.jobs.scoring.evaluate import evaluate

    model = workspace.load_model(run)
    if target.source is None:
        reason = "was scored before some labels changed" if stored else "has no such evaluation yet"
        workspace.progress.note(f"Run {run.id} {reason}, so it is evaluated now.")
    with workspace.job("evaluate", f"run {run.id}") as job:
        evaluate(job, run, model, target)
    return evaluations.of_run(store, run.id)[0]


def _relabelled_since(store: Store, run: Run, stored: StoredEvaluation) -> bool:
    """A repeat's draws are left as they were scored, since they keep their own labels and seldom a model."""
    if run.dataset_id is None or stored.target.source or "keep_model" in run.request.get("trial", ()):
        return False
    photos = images.find(store, run.dataset_id, split=stored.target.split)
    made = evaluations.predictions_of(store, stored.id)
    keys = {label: class_key(label or "") for label in {photo.label for photo in photos} | {m.label for m in made}}
    hashes, now = {photo.hash for photo in photos}, {(photo.hash, keys[photo.label]) for photo in photos}
    return any(each.hash in hashes and (each.hash, keys[each.label]) not in now for each in made)
