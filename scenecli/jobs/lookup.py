"""From what users call a dataset or a run to its record."""

import os
from typing import TYPE_CHECKING

from scenecli import command_line
from scenecli.config.runtime import Runtime
from scenecli.errors import SceneError, UsageError, unknown
from store import datasets, experiments, runs
from store.database import Store
from store.datasets import Dataset
from store.experiments import Experiment
from store.runs import Run

if TYPE_CHECKING:
    from scenecli.model.model import Model

BEGIN = "Begin with `scene train PHOTOS`, where PHOTOS has one folder per class."
# In digits. SQLite's integers end within the next.
LONGEST_ID = 18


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
    """The run with this id, name or tag, or the winner of the sweep with this name."""
    if (run := runs.by_id(store, number := id_of(store, reference))) is None:
        raise no_run(number)
    return run


def id_of(store: Store, reference: int | str) -> int:
    """As `find_run`, without reading the run. A number is taken at its word."""
    text = str(reference)
    if _is_id(text):
        if len(text) > LONGEST_ID:
            raise no_run(f"{text[:LONGEST_ID]}…")
        return int(text)
    if text in (names := runs.names(store)):
        return names[text]
    if experiment := experiments.named(store, text):
        return _winner(store, experiment).id
    if os.path.isdir(text):
        raise UsageError(f"{text} is a folder, where a run's number or name belongs. See `scene runs`, and --on.")
    known = [*names, *(each.name for each in experiments.list_all(store))]
    raise unknown("run", text, known) if known else UsageError(f"No run is called '{text}'. See `scene runs`.")


def no_run(number: int | str) -> UsageError:
    return UsageError(f"There is no run {number}. See `scene runs`.")


def no_default_run(store: Store, dataset: Dataset) -> SceneError:
    """A sweep's trials are never the default, but its name stands for its winner."""
    for each in experiments.list_all(store):
        if (each.kind, each.dataset_id) == ("sweep", dataset.id) and runs.best_of(runs.of_experiment(store, each.id)):
            quoted = command_line.quote(each.name)
            return SceneError(
                f"Every model of {dataset.name} is part of a sweep or a repeat, so name one. A sweep's name stands for "
                f"its winner: `scene evaluate {quoted}` scores that of the latest. `scene runs` lists the others."
            )
    return SceneError(
        f"No model has been trained on {dataset.name}. Run `scene train{command_line.dataset_flag(dataset.name)}`, "
        "name another --dataset, or name a run from `scene runs`."
    )


def find_experiment(store: Store, name: str) -> Experiment:
    if found := experiments.named(store, name):
        return found
    raise unknown("sweep or repeat", name, [each.name for each in experiments.list_all(store)])


def check_name(store: Store | None, name: str) -> None:
    """Refuse a name for a run that is taken, or could be read as an id. A run that never finished gives its up."""
    if not name.strip() or _is_id(name):
        raise UsageError(f"'{name}' cannot be a name, since it could be read as a run's number. Put a letter in it.")
    if store is not None and name in runs.names(store):
        holder = find_run(store, name)
        if holder.name != name or holder.status in ("running", "finished"):
            raise UsageError(f"The name '{name}' already stands for run {holder.id}. Choose another.")
    if store is not None and (experiment := experiments.named(store, name)):
        raise UsageError(f"The name '{name}' already stands for a {experiment.kind}. Choose another.")


def model_of(store: Store, run: Run, runtime: Runtime) -> "Model":
    from scenecli.model.model import Model, unpack

    if run.status != "finished":
        raise SceneError(f"Run {run.id} has no model, because its status is {run.status}.")
    if runtime.weights is None and (carried := run.details.get("carried_weights")):
        runtime = Runtime(runtime.device, runtime.precision, store.beside("weights") / carried)
    spec, data = runs.model(store, run.id)
    return Model.restore(spec, unpack(data), runtime, run.id)


def _winner(store: Store, experiment: Experiment) -> Run:
    listing = f"See `scene runs --experiment {command_line.quote(experiment.name)}`."
    if experiment.kind != "sweep":
        raise UsageError(f"{experiment.name} is a repeat, which has no winner. Name one of its runs. {listing}")
    if winner := runs.best_of(runs.of_experiment(store, experiment.id)):
        return winner
    raise SceneError(f"The sweep {experiment.name} has no winner, because no trial has finished. {listing}")


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdigit()
