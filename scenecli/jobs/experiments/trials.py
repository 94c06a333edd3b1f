"""Running the trials of a sweep or a repeat. Each is a job and a run of its own, and none is done twice."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from scenecli.config import methods
from scenecli.errors import UsageError, explain
from scenecli.jobs import lookup
from scenecli.jobs.datasets.add import refresh
from scenecli.jobs.job import Job
from scenecli.jobs.lookup import find_run
from scenecli.jobs.rendering import bands_of
from scenecli.jobs.training.train import Order, begin_run
from scenecli.jobs.workspace import Workspace
from scenecli.model.extractor import digest
from scenecli.progress import Progress
from scenecli.wording import counted
from store import experiments, jobs, runs
from store.datasets import Dataset
from store.errors import StoreError
from store.experiments import Experiment
from store.images import Photo
from store.records import Plan
from store.runs import Run


@contextmanager
def experiment_job(
    workspace: Workspace, kind: str, name: str | None, dataset: str | None
) -> Iterator[tuple[Job, Dataset]]:
    """The job that lasts for a whole experiment, and its dataset, brought up to date."""
    store, found = workspace.open_store(), workspace.find_dataset(dataset)
    earlier = experiments.named(store, name) if name else None
    if earlier and earlier.kind == kind and earlier.dataset_id not in (found.id, None):
        raise UsageError(f"The {kind} {name} is of {earlier.dataset}, not {found.name}. Choose another name.")
    if name is not None and not (earlier and earlier.kind == kind):
        lookup.check_name(store, name)
    with workspace.job(kind, f"{name} on {found.name}" if name else found.name) as job:
        yield job, refresh(job, found)


class Trials:
    """An experiment under way. `job` lasts as long as it does, and counts its trials for other terminals."""

    def __init__(
        self,
        job: Job,
        front_end: Progress,
        kind: str,
        name: str | None,
        dataset: Dataset,
        request: dict[str, Any],
        orders: Sequence[Order],
        photos: Sequence[Photo],
    ) -> None:
        """`photos` are all that the trials may use. If they change, no earlier trial counts."""
        self._job, self._dataset, self._front_end = job, dataset, _Numbered(front_end)
        self._noun = "trial" if kind == "sweep" else "fold" if request["folds"] else "draw"
        common = [job.runtime.precision, digest(sorted(map(_meaning, photos))), *(bands_of(dataset) or ())]
        keys = [digest([*common, *_identity(job, order)]) for order in orders]
        plan = Plan(request=request, trials=digest(keys), job=job.id, complete=False)
        self.experiment, moved_to = experiments.begin(job.store, kind, dataset.id, name, plan, set(keys))
        self._orders = [
            replace(order, experiment_id=self.experiment.id, trial=order.trial | {"key": key})
            for order, key in zip(orders, keys, strict=True)
        ]
        self._done = {run.request["trial"]["key"]: run for run in runs.of_experiment(job.store, self.experiment.id)}
        # Every trial gets the weights that the first one had, whatever the hub has been given since.
        self._runtime = job.runtime
        if len(self._done) < len(orders):
            for run in self._done.values():
                self._keep_to_weights_of(run)
        job.note(f"{kind.title()} {self.experiment.name} on {dataset.name}: {counted(len(orders), self._noun)}")
        if moved_to:
            job.note(f"Its earlier runs with other settings or photos are now under {moved_to}.")
        if self._done:
            job.note(f"{len(self._done):,} of them finished before, and will not be trained again.")

    def run(self, work: Callable[[Job, Order, Run | None], None]) -> Experiment:
        """Call `work` with each order, and with the run that an earlier command finished for it, if any.

        A trial that fails becomes a failed run, and the rest go on.
        """
        self._job.stage(f"{self._noun.title()}s", len(self._orders))
        for number, order in enumerate(self._orders, 1):
            title = self._front_end.title = f"{self._noun.title()} {number}/{len(self._orders)}"
            done = self._done.get(order.trial["key"])
            try:
                with self._own_job(order, done) as job:
                    work(job, order, done)
            except StoreError:
                raise
            except Exception as error:
                self._job.note(f"{title} failed: {explain(error)}")
            jobs.report(self._job.store, self._job.id, done=number)
        experiments.complete(self._job.store, self.experiment)
        return self.experiment

    def _keep_to_weights_of(self, run: Run) -> None:
        hashes = run.details.get("weights")
        if hashes is None and run.status == "finished":
            # A repeat's run may have kept no model.
            with suppress(StoreError):
                hashes = lookup.model_of(self._job.store, run, self._runtime).weight_hashes
        self._runtime = self._runtime.needing(hashes or {})

    @contextmanager
    def _own_job(self, order: Order, done: Run | None) -> Iterator[Job]:
        store = self._job.store
        with jobs.running(store, "trial", f"{self.experiment.name}: {self._front_end.title.lower()}") as job_id:
            job = Job(store, job_id, self._runtime, self._front_end, self._job.cluster)
            try:
                yield job
            except Exception:
                # Settings that were refused before training began must leave a record too.
                if job.run_id is None and done is None:
                    begin_run(job, self._dataset, order)
                raise
            finally:
                if job.run_id and (run := runs.by_id(store, job.run_id)):
                    self._keep_to_weights_of(run)


class _Numbered(Progress):
    """Says which trial a stage belongs to, and gives each note only once."""

    def __init__(self, front_end: Progress) -> None:
        self.title = ""
        self._front_end = front_end
        self._said: set[str] = set()

    def stage(self, name: str, total: int | None = None) -> None:
        self._front_end.stage(f"{self.title}: {name}", total)

    def advance(self, steps: int = 1) -> None:
        self._front_end.advance(steps)

    def note(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._front_end.note(text)


def _meaning(photo: Photo) -> tuple[str, ...]:
    tie = photo.group_name or ("" if photo.unit == photo.hash else photo.unit)
    return photo.hash, photo.label or "", "guess" if photo.guessed else photo.split or "", tie


def _identity(job: Job, order: Order) -> list[Any]:
    recipe = order.recipe
    versions = [methods.feature_type(part).version for part in recipe.parts]
    # A tag can move to another run.
    named = [methods.feature_type(part).lender(settings) for part, settings in recipe.parts.items()]
    lenders = [find_run(job.store, name).id for name in named if name]
    settings = [recipe.telling_settings(), lenders]
    return [recipe.method, versions, recipe.classifier, settings, order.seed, order.per_class, order.trial]
