"""How far a run's stored score has been overtaken by changes to its dataset."""

from scenecli.jobs.datasets.facts import vouched
from scenecli.jobs.runs.show import own_evaluation
from scenecli.jobs.scoring.mistakes import is_settled
from scenecli.jobs.workspace import Workspace
from scenecli.sources.labels import class_key
from store import evaluations, images
from store.evaluations import ScoredPhoto
from store.images import Photo
from store.runs import Run


def changed_since_scored(workspace: Workspace, run: Run) -> int:
    store = workspace.open_store()
    stored = own_evaluation(store, run, evaluations.of_run(store, run.id))
    if stored is None or stored.target != evaluations.OWN_TEST or is_settled(run):
        return 0
    dataset = workspace.find_dataset(run.dataset)
    scored = evaluations.unlike_dataset(store, stored.id, dataset.id, "test")
    # An accepted suggestion changes no score, and nor does another spelling of a class.
    now = (vouched(photo, dataset) for photo in images.at_paths(store, dataset.id, list(scored)))
    return len(scored) - sum(_is_as_scored(photo, scored[photo.path]) for photo in now)


def _is_as_scored(photo: Photo, scored: ScoredPhoto) -> bool:
    same = photo.hash == scored.hash and class_key(photo.label or "") == class_key(scored.label)
    return same and (photo.state, photo.split) == ("present", "test")
