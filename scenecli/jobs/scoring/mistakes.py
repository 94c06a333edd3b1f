"""What stored evaluations say, photo by photo. A run that has none yet is evaluated first."""

from collections.abc import Sequence

from scenecli import command_line
from scenecli.errors import SceneError, UsageError
from scenecli.jobs.arguments import PathLike, RunName, checked_split, existing_source, reading_for
from scenecli.jobs.runs.show import own_evaluation
from scenecli.jobs.workspace import Workspace
from scenecli.label_sets import members, names_of
from scenecli.results.label_sets import AnyPrediction, MultiLabelPrediction
from scenecli.results.runs import knows_one_class
from scenecli.results.scoring import PhotoPrediction
from scenecli.sources.labels import class_key, class_named
from scenecli.sources.reading import ReadingFlags
from store import evaluations, experiments, runs
from store.database import Store
from store.evaluations import Prediction, StoredEvaluation, Target
from store.images import Photo
from store.runs import Run

# The run's own evaluation.
OWN = Target(None, None, False)


def target_of(
    split: str | None, on: PathLike | None, keep_duplicates: bool = False, flags: ReadingFlags | None = None
) -> Target:
    if split is not None and on is not None:
        raise UsageError("Give --split or --on, not both.")
    source = None if on is None else existing_source(on)
    return Target(checked_split(split), source, keep_duplicates, reading_for(source, flags or {}).as_json() or None)


def answering(workspace: Workspace, name: RunName | None, dataset: str | None, target: Target) -> list[Run]:
    """The named run; or the folds of the named cross-validation, which between them scored each photo once."""
    store = workspace.open_store()
    experiment = experiments.named(store, name) if isinstance(name, str) else None
    if not (experiment and experiment.plan["request"].get("folds")):
        return [workspace.find_run(name, dataset)]
    if target != OWN:
        raise UsageError(
            f"{name} is a cross-validation, whose folds have their own photos. "
            f"`scene mistakes {command_line.quote(experiment.name)}` lists its mistakes on those."
        )
    folds = [workspace.find_run(run.id, dataset) for run in runs.of_experiment(store, experiment.id)]
    scored_folds = [run for run in folds if run.accuracy is not None]
    if len(scored_folds) < experiment.plan["request"]["folds"]:
        raise SceneError(
            f"Some folds of {name} have not been scored. See `scene show {command_line.quote(experiment.name)}`."
        )
    return scored_folds


def predictions(
    workspace: Workspace, found: Sequence[Run], target: Target, true: str | None, predicted: str | None, rescan: bool
) -> list[AnyPrediction]:
    rows = [row for run in found for row in _rows_of(workspace, run, target, true, predicted, rescan)]
    return sorted(rows, key=lambda row: -(row.confidence or 0.0))


def _rows_of(
    workspace: Workspace, found: Run, target: Target, true: str | None, predicted: str | None, rescan: bool
) -> list[AnyPrediction]:
    stored = scored(workspace, found, target, rescan=rescan)
    true, predicted = (name and class_named(name, stored.summary["classes"]) for name in (true, predicted))
    return [
        _row_of(found, each)
        for each in evaluations.predictions_of(workspace.open_store(), stored.id, None if found.multi_label else true)
        if true in (None, *names_of(each.label, found.multi_label))
        and predicted in (None, *names_of(each.predicted, found.multi_label))
    ]


def is_mistake(run: Run, row: AnyPrediction, true: str | None, predicted: str | None) -> bool:
    """Among several labels, the mistake must be in those named: `true` was missed, and `predicted` wrongly given."""
    if knows_one_class(run.details):
        # Its class is always the closest, so what it decides is whether the photo is unknown.
        return (row.true == row.predicted) == bool(row.unfamiliar)
    if not isinstance(row, MultiLabelPrediction):
        return row.true != row.predicted
    asked = [(name, faults) for name, faults in ((true, row.missed), (predicted, row.extra)) if name]
    return row.true != row.predicted and all(class_key(name) in map(class_key, faults) for name, faults in asked)


def _row_of(run: Run, made: Prediction) -> AnyPrediction:
    if not run.multi_label:
        return PhotoPrediction(
            run.id, made.path, made.hash, made.label, made.predicted, made.confidence, made.unfamiliar
        )
    true, predicted = list(members(made.label)), list(members(made.predicted))
    return MultiLabelPrediction(
        run=run.id,
        path=made.path,
        hash=made.hash,
        true=true,
        predicted=predicted,
        missed=[name for name in true if name not in predicted],
        extra=[name for name in predicted if name not in true],
        confidence=made.confidence,
        unfamiliar=made.unfamiliar,
    )


def scored(
    workspace: Workspace,
    run: Run,
    target: Target = OWN,
    *,
    with_duplicates: bool = True,
    rescan: bool = True,
    quietly: bool = False,
) -> StoredEvaluation:
    """A stored evaluation serves only if it is of the very photos and labels that a new one would have."""
    store = workspace.open_store()
    known = [each for each in evaluations.of_run(store, run.id) if with_duplicates or not each.target.keep_duplicates]
    same = (each for each in known if each.target == target)
    stored = own_evaluation(store, run, known) if target == OWN else next(same, None)
    settled = is_settled(run) or not rescan
    if stored and not target.source and (settled or stored.target.source):
        return stored
    if stored and not target.source and store.read_only:
        workspace.progress.note(f"The store is read-only, so this is run {run.id} as it was last scored.")
        return stored

    from scenecli.jobs.datasets.absence import PhotosAway
    from scenecli.jobs.scoring.evaluate import score
    from scenecli.jobs.scoring.exam import exam_for

    try:
        with (
            workspace.job("evaluate", f"run {run.id}") as job,
            exam_for(job, run, stored.target if stored else target) as exam,
        ):
            if stored and _is_of(store, stored, exam.photos):
                return stored
            if target.source is None and not quietly:
                reason = "was scored before some photos or labels changed" if stored else "has no such evaluation yet"
                job.note(f"Run {run.id} {reason}, so it is evaluated now.")
            score(job, run, workspace.load_model(run), exam)
    except PhotosAway:
        if stored is None:
            raise
        workspace.progress.note(
            f"The photos of {run.dataset} are not on the disk now, so this is as they were last scored."
        )
        return stored
    return evaluations.of_run(store, run.id)[0]


def is_settled(run: Run) -> bool:
    """Whether no dataset can outdate its score. A repeat's draws keep their own photos and labels."""
    return "keep_model" in run.request.get("trial", ()) or run.dataset_id is None


def _is_of(store: Store, stored: StoredEvaluation, photos: Sequence[Photo]) -> bool:
    unusable = {each["path"] for each in stored.summary["skipped"]}
    then = {(each.path, each.hash, class_key(each.label)) for each in evaluations.predictions_of(store, stored.id)}
    return then == {(each.path, each.hash, class_key(each.label or "")) for each in photos if each.path not in unusable}
