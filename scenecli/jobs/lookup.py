"""From what users call a dataset or a run to its record."""

from typing import TYPE_CHECKING

from scenecli.errors import SceneError, UsageError, unknown
from scenecli.runtime import Runtime
from store import datasets, runs
from store.database import Store
from store.datasets import Dataset
from store.runs import Run

if TYPE_CHECKING:
    from scenecli.model import Model

BEGIN = "Begin with `scene train PHOTOS`, where PHOTOS has one folder per class."
LARGEST_ID = 2**63 - 1


def find_dataset(store: Store, name: str | None) -> Dataset:
    """The dataset called `name`, or the current one."""
    known = datasets.list_all(store)
    if not known:
        raise SceneError(f"There is no dataset yet. {BEGIN}")
    for dataset in known:
        if name in (None, dataset.name):
            return dataset
    raise unknown("dataset", name or "", [dataset.name for dataset in known])


def find_run(store: Store, reference: int | str) -> Run:
    """The run with this id, name or tag."""
    text = str(reference)
    if _is_id(text):
        run_id = int(text)
    elif text in (names := runs.names(store)):
        run_id = names[text]
    else:
        raise unknown("run", text, names) if names else UsageError(f"No run is called '{text}'. See `scene runs`.")
    if run_id > LARGEST_ID or (run := runs.by_id(store, run_id)) is None:
        raise UsageError(f"There is no run {run_id}. See `scene runs`.")
    return run


def latest_run(store: Store, dataset_name: str | None) -> Run:
    dataset = find_dataset(store, dataset_name) if dataset_name or datasets.list_all(store) else None
    if run := runs.latest(store, dataset.id if dataset else None, imports=dataset_name is None):
        return run
    if dataset is None:
        raise SceneError(f"There is no model yet. {BEGIN}")
    raise SceneError(f"No model has been trained on {dataset.name}. Run `scene train`, or name one from `scene runs`.")


def check_name(store: Store | None, name: str) -> None:
    """Refuse a name for a run that is taken, or could be read as an id. A run that never finished gives its up."""
    if not name.strip() or _is_id(name):
        raise UsageError(f"'{name}' cannot be a name, since it could be read as a run's number. Put a letter in it.")
    if store is not None and name in runs.names(store):
        holder = find_run(store, name)
        if holder.name != name or holder.status in ("running", "finished"):
            raise UsageError(f"The name '{name}' already stands for run {holder.id}. Choose another.")


def model_of(store: Store, run: Run, runtime: Runtime) -> "Model":
    from scenecli.model import Model, unpack

    if run.status != "finished":
        raise SceneError(f"Run {run.id} has no model, because its status is {run.status}.")
    spec, data = runs.model(store, run.id)
    return Model.restore(spec, unpack(data), runtime, run.id)


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdigit()
