"""How far a run's stored score has been overtaken by changes to its dataset."""

from scenecli.jobs.datasets.facts import vouched
from scenecli.jobs.datasets.listing import summary_of
from scenecli.jobs.runs.show import own_evaluation
from scenecli.jobs.scoring.mistakes import is_settled
from scenecli.jobs.workspace import Workspace
from scenecli.results.label_sets import evaluation_from
from scenecli.sources.labels import class_key
from store import evaluations, images
from store.evaluations import ScoredPhoto, StoredEvaluation
from store.images import Photo
from store.runs import Run


def changed_since_scored(workspace: Workspace, run: Run) -> int:
    store = workspace.open_store()
    stored = own_evaluation(store, run, evaluations.of_run(store, run.id))
    if stored is None or stored.target != evaluations.OWN_TEST or is_settled(run):
        return 0
    dataset = workspace.find_dataset(run.dataset)
    scored = evaluations.unlike_dataset(store, stored.id, dataset.id, "test")
    found = images.at_paths(store, dataset.id, list(scored))
    staying = [vouched(photo, dataset) for photo in found if (photo.state, photo.split) == ("present", "test")]
    changed, gone = sum(_differs(photo, scored[photo.path]) for photo in staying), len(scored) - len(staying)
    size = summary_of(dataset, images.counts(store), current=False).splits["test"]
    # A run of the other kind is scored on only a part of the split.
    grown = size - _size_when_scored(stored) if run.multi_label == dataset.multi_label else 0
    return changed + gone + max(0, grown + gone)


def _differs(photo: Photo, scored: ScoredPhoto) -> bool:
    """An accepted suggestion changes no score, and nor does another spelling of a class."""
    return photo.hash != scored.hash or class_key(photo.label or "") != class_key(scored.label)


def _size_when_scored(stored: StoredEvaluation) -> int:
    scored = evaluation_from(stored.summary)
    return scored.images + scored.excluded + scored.suggested_labels + len(scored.skipped)
