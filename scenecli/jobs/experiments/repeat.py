"""Train and score one recipe on many seeded draws of photos, or on the folds of a cross-validation.

A draw is an ordinary training on its own training photos, so its vocabulary and its tuning see nothing else. It
depends only on its seed and its sizes: for one seed, a larger size holds every smaller one and has the same test.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace

from scenecli.config.recipe import Recipe
from scenecli.errors import SceneError, UsageError
from scenecli.jobs import tuned_files
from scenecli.jobs.arguments import check_seed
from scenecli.jobs.datasets.absence import present_photos
from scenecli.jobs.datasets.units import with_units
from scenecli.jobs.experiments.folds import cross_validation
from scenecli.jobs.experiments.summary import repeat_summary
from scenecli.jobs.experiments.trials import Trials, experiment_job
from scenecli.jobs.job import Job
from scenecli.jobs.lookup import find_experiment, find_run, model_of
from scenecli.jobs.scoring.evaluate import score
from scenecli.jobs.scoring.exam import exam
from scenecli.jobs.training.selection import Selection, apart, labels_of, select
from scenecli.jobs.training.train import Order, train
from scenecli.jobs.workspace import Workspace
from scenecli.progress import Progress
from scenecli.results.experiments import Repeat
from scenecli.sources.labels import natural_order
from scenecli.sources.split import draw
from scenecli.wording import some
from store import experiments
from store.datasets import Dataset
from store.evaluations import OWN_TEST
from store.experiments import Experiment
from store.images import Photo
from store.records import Trial
from store.runs import Run

USUAL_DRAWS = 10
MOST_DRAWS = 2000


@dataclass(frozen=True)
class Sizes:
    """How many photos a draw takes. None takes all that there are."""

    train: int | None
    test: int | None
    per_class: bool
    # Draw from all the labelled photos, whatever their split.
    pool: bool


@dataclass(frozen=True)
class RepeatRequest:
    draws: int
    train: list[int]
    test: int | None
    per_class: bool
    pool: bool
    seed: int
    keep_models: bool
    # For cross-validation, in place of draws.
    folds: int | None = None

    def __post_init__(self) -> None:
        if self.folds is not None and not 2 <= self.folds <= MOST_DRAWS:
            raise UsageError(f"--folds takes a number from 2 to {MOST_DRAWS:,}, not {self.folds}.")
        if self.folds and (self.draws > 1 or self.train or self.test or self.per_class):
            raise UsageError("--folds scores every photo once. Leave out --draws, --train, --test and --per-class.")
        if any(count is not None and count < 1 for count in (self.draws, self.test, *self.train)):
            raise UsageError("--draws, --train and --test take numbers from 1 up.")
        check_seed(self.seed)
        check_seed(self.seed + self.draws - 1)
        if (total := self.draws * len(self.sizes)) > MOST_DRAWS:
            raise UsageError(f"That is {total:,} draws in all, and the limit is {MOST_DRAWS:,}. Ask for fewer.")
        if self.pool and not (self.train or self.folds):
            raise UsageError("--pool needs --train N, to say how many of the photos to train on.")
        if self.per_class and not (self.train or self.test):
            raise UsageError("--per-class needs --train N or --test N, to say how many photos of each class.")

    @property
    def sizes(self) -> list[Sizes]:
        return [Sizes(count, self.test, self.per_class, self.pool) for count in self.train or (None,)]


@dataclass(frozen=True)
class _Plan:
    orders: list[Order]
    photos_of: Callable[[Order], Selection]


def repeat(
    workspace: Workspace, dataset: str | None, name: str | None, request: RepeatRequest, recipe: Recipe
) -> Repeat:
    recipe.features(workspace.runtime)
    with experiment_job(workspace, "repeat", name, dataset) as (job, found):
        name = _train_each(job, workspace.progress, found, name, request, recipe).name
    result = repeat_summary(job.store, find_experiment(job.store, name))
    failed = [each for each in result.draws if each.accuracy is None]
    # Draws can spare one of their number. Folds cannot, since each is the only one to score its photos.
    if failed and (request.folds or not result.sizes):
        which = f"Fold {failed[0].fold}" if request.folds else "Every draw"
        reason = failed[0].error or "It was trained, but could not be scored."
        raise SceneError(f"{which} of {name} failed. {reason}")
    return result


def _train_each(
    parent: Job, front_end: Progress, dataset: Dataset, name: str | None, request: RepeatRequest, recipe: Recipe
) -> Experiment:
    recipe = recipe.suited(dataset.multi_label)
    if dataset.multi_label and request.per_class:
        raise UsageError("A photo with several labels cannot be counted in one class. Leave out --per-class.")
    needed = ["labelled"] if request.pool else ["train"] if request.folds else ["train", "test"]
    everything = with_units(parent.store, present_photos(parent, dataset, *needed), parent)
    photos = [photo for photo in everything if photo.label]
    whole = select(parent, everything, request.seed, use_all=request.pool, multi_label=dataset.multi_label)
    tests = [photo for photo in photos if photo.split == "test"]
    plan = _folds(whole, request, recipe) if request.folds else _draws(parent, whole, tests, request, recipe)

    def work(job: Job, order: Order, run: Run | None) -> None:
        marks = experiments.cache_marks(job.store)
        if run is None or run.accuracy is None:
            selection = plan.photos_of(order)
            run = run or find_run(job.store, train(job, dataset, selection, order).run)
            model = model_of(job.store, run, job.runtime)
            score(job, run, model, exam(job, run, selection.test or tests, OWN_TEST))
        if not request.keep_models:
            with tuned_files.following_models(job.store):
                experiments.discard_model(job.store, run.id, [parent.id, job.id], marks)

    return Trials(parent, front_end, "repeat", name, dataset, asdict(request), plan.orders, photos).run(work)


def _folds(whole: Selection, request: RepeatRequest, recipe: Recipe) -> _Plan:
    folds = cross_validation(whole, request.folds or 0, request.seed)
    orders = [
        Order(recipe, request.seed, trial=Trial(point={"fold": fold}, folds=len(folds), keep_model=request.keep_models))
        for fold in range(1, len(folds) + 1)
    ]
    return _Plan(orders, lambda order: folds[order.trial["point"]["fold"] - 1].without(()))


def _draws(job: Job, whole: Selection, tests: Sequence[Photo], request: RepeatRequest, recipe: Recipe) -> _Plan:
    if not (tests or request.pool):
        raise SceneError("The dataset has no test photos. Use --pool or --folds, or split it anew.")
    candidates = whole.train if request.pool else apart(tests, [*whole.train, *whole.val])
    unseen = _distinct([photo for photo in candidates if not photo.guessed])
    _check(job, request, whole, unseen)

    def photos_of(order: Order) -> Selection:
        return drawn(whole, unseen, Sizes(**order.trial.get("draw", asdict(request.sizes[0]))), order.seed)

    # Seed by seed, so that an interrupted learning curve already has every size.
    seeds = range(request.seed, request.seed + request.draws)
    orders = [_order(recipe, sizes, seed, request.keep_models) for seed in seeds for sizes in request.sizes]
    return _Plan(orders, photos_of)


def drawn(whole: Selection, unseen: Sequence[Photo], sizes: Sizes, seed: int) -> Selection:
    """One draw, whose test photos come from `unseen`. Where it has none, its test is the dataset's whole split."""
    take = _whole_units if sizes.pool else _some
    test = take(unseen, sizes.test, sizes.per_class, seed) if sizes.test else []
    if sizes.train is None:
        return replace(whole, test=test)
    learned = take(apart(whole.train, test), sizes.train, sizes.per_class, seed)
    if sizes.pool and not (test := test or apart(unseen, learned)):
        raise SceneError("No photo is left to test on, apart from relatives of the training photos. Lower --train.")
    # Tuning on a val split would give a small draw more labelled photos than it claims.
    return replace(whole, train=learned, val=[], test=test).without(())


def _order(recipe: Recipe, sizes: Sizes, seed: int, keep_model: bool) -> Order:
    point = {"train": sizes.train} if sizes.train else {}
    trial = Trial(point=point | {"seed": seed}, keep_model=keep_model)
    if sizes.train or sizes.test:
        trial["draw"] = asdict(sizes)
    return Order(recipe, seed, trial=trial)


def _check(job: Job, request: RepeatRequest, whole: Selection, unseen: Sequence[Photo]) -> None:
    most, test = max(request.train, default=0), request.test or 0
    if not unseen:
        raise SceneError("Every test photo is a relative of a training photo. Use --pool, or split the dataset anew.")
    if not request.per_class and 0 < min(request.train, default=0) < len(whole.classes):
        raise UsageError(f"--train needs at least {len(whole.classes)}, a photo of each class. Or add --per-class.")
    needs = [(most, whole.train, "training"), (test, unseen, "unseen test")]
    for wanted, photos, kind in [(most + (test or 1), unseen, "distinct")] if request.pool else needs:
        held = Counter(labels_of(photos))
        there = max(held.values()) if request.per_class else len(photos)
        if wanted > there:
            where = " in the largest class" if request.per_class else ""
            raise UsageError(f"A draw needs {wanted:,} {kind} photos, and there are {there:,}{where}. Ask for fewer.")
        if request.per_class and (short := natural_order(name for name in held if held[name] < wanted)):
            job.note(f"Fewer than {wanted:,} {kind} photos, so these give what they have: {some(short, 10)}.")


def _some(photos: Sequence[Photo], count: int, per_class: bool, seed: int) -> list[Photo]:
    return [photos[row] for row in draw(labels_of(photos), [photo.hash for photo in photos], count, per_class, seed)]


def _whole_units(photos: Sequence[Photo], count: int, per_class: bool, seed: int) -> list[Photo]:
    """As `_some`, but it takes all of one unit before it opens another, which leaves the most for the other side."""
    rows = draw(
        labels_of(photos), [photo.hash for photo in photos], count, per_class, seed, [photo.unit for photo in photos]
    )
    return [photos[row] for row in rows]


def _distinct(photos: Sequence[Photo]) -> list[Photo]:
    return list({photo.hash: photo for photo in sorted(photos, key=lambda photo: (photo.hash, photo.label))}.values())
