"""Stored runs as results: one by one, or a sweep or repeat as a whole."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from scenecli import command_line
from scenecli.config.settings import format_value
from scenecli.results.label_sets import evaluation_from
from scenecli.results.runs import RunDetail, RunSummary
from store import evaluations, experiments, images, runs
from store.database import Store
from store.evaluations import StoredEvaluation
from store.experiments import Experiment
from store.runs import Run

# What stands for the photos of a run whose dataset is not in this store.
UNKNOWN_PHOTOS = "PHOTOS"


def summary_of(run: Run, experiment: Experiment | None = None, differing: dict[str, Any] | None = None) -> RunSummary:
    return RunSummary(
        run=run.id,
        name=run.name,
        dataset=run.dataset,
        method=run.method,
        classifier=run.classifier,
        status=run.status,
        validation_accuracy=run.validation_accuracy,
        accuracy=run.accuracy,
        validation_images=run.details.get("validation_images"),
        test_images=run.test_images,
        all=run.request["all"],
        tags=run.tags,
        settings=run.settings,
        seconds=run.seconds,
        created=datetime.fromtimestamp(run.created).astimezone().isoformat(timespec="seconds"),
        seed=run.seed,
        origin=run.origin,
        experiment=experiment.name if experiment else None,
        experiment_kind=experiment.kind if experiment else None,
        trials=None,
        deviation=None,
        computed=run.details.get("computed"),
        cached=run.details.get("cached"),
        differing=differing or {},
        multi_label=run.multi_label,
    )


def detail_of(store: Store, run: Run) -> RunDetail:
    known = experiments.list_all(store) if run.experiment_id else []
    stored = evaluations.of_run(store, run.id)
    own = own_evaluation(store, run, stored)
    experiment = next((each for each in known if each.id == run.experiment_id), None)
    return RunDetail(
        **vars(summary_of(run, experiment, point_of(run))),
        training_error=run.training_error,
        error=run.error,
        command=command_of(run),
        details=run.details,
        epochs=runs.epochs_of(store, run.id),
        evaluations=[evaluation_from(each.summary) for each in stored],
        own_evaluation=evaluation_from(own.summary) if own else None,
    )


def own_evaluation(store: Store, run: Run, stored: Sequence[StoredEvaluation]) -> StoredEvaluation | None:
    """The latest on its own test split. A run that cannot be tested has its latest on anything but train."""
    suited = [each for each in stored if (each.target.split, each.target.source) == ("test", None)]
    if stored and not suited and not _can_be_tested(store, run):
        suited = [each for each in stored if each.target.split != "train"]
    return next(iter(suited), None)


def _can_be_tested(store: Store, run: Run) -> bool:
    """Whether its dataset has a test split that it has not trained on."""
    if run.dataset_id is None or run.request.get("all"):
        return False
    return bool(images.find(store, run.dataset_id, split="test", limit=1))


def collapsed(experiment: Experiment, trials: Sequence[Run]) -> RunSummary:
    """One row for these runs of an experiment."""
    finished = [run for run in trials if run.status == "finished"]
    shown = runs.best_of(trials) or trials[0]
    summary = summary_of(shown, experiment, point_of(shown))
    if experiment.kind == "repeat" and finished:
        largest = list(by_size(finished).values())[-1]
        accuracy, deviation = spread(run.accuracy for run in largest)
        validation, _ = spread(run.validation_accuracy for run in largest)
        sizes = {key: value for key, value in point_of(largest[0]).items() if key not in ("seed", "fold")}
        summary = summary_of(largest[0], experiment, sizes)
        summary = replace(summary, accuracy=accuracy, deviation=deviation, validation_accuracy=validation)
    return replace(
        summary,
        name=experiment.name,
        status=status_of(experiment, trials),
        trials=len(trials),
        seconds=sum(run.seconds or 0.0 for run in finished),
        computed=sum(run.details["computed"] for run in finished),
        cached=sum(run.details["cached"] for run in finished),
    )


def status_of(experiment: Experiment, trials: Sequence[Run]) -> str:
    if experiment.running:
        return "running"
    if not experiment.plan["complete"]:
        return "interrupted"
    return "finished" if any(run.status == "finished" for run in trials) else "failed"


def point_of(run: Run) -> dict[str, Any]:
    """What its experiment varied, with the values that this run had."""
    return run.request.get("trial", {}).get("point", {})


def by_size(draws: Iterable[Run]) -> dict[int | None, list[Run]]:
    """A repeat's runs by the number of training photos asked for, smallest first, and then by seed or fold."""
    sizes = defaultdict(list)
    for run in sorted(draws, key=lambda run: (point_of(run).get("train", 0), run.seed, point_of(run).get("fold", 0))):
        sizes[point_of(run).get("train")].append(run)
    return sizes


def spread(values: Iterable[float | None]) -> tuple[float | None, float | None]:
    """The mean and the sample standard deviation, of those values that there are."""
    from statistics import fmean, stdev

    known = [value for value in values if value is not None]
    return fmean(known) if known else None, stdev(known) if len(known) > 1 else None


def choices_of(run: Run, tuned: bool = True) -> dict[str, Any]:
    """Its settings, as tuned or as asked for, and the other choices that shaped it."""
    photos: dict[str, Any] = {"per_class": run.request.get("per_class"), "all": run.request.get("all", False)}
    photos["target_precision"] = run.request.get("target_precision")
    photos["train"] = run.request.get("trial", {}).get("draw", {}).get("train")
    return (run.settings if tuned else run.request.get("settings", run.settings)) | {"seed": run.seed} | photos


def command_of(run: Run) -> str:
    """The command line that trains it again."""
    request = run.request
    _, *flags = train_arguments(
        run.dataset, run.method, run.classifier, run.seed, request["settings"], request["per_class"], request["all"]
    )
    flags += ["--target-precision", str(request["target_precision"])] if "target_precision" in request else []
    adding = "" if run.dataset else f"scene add {UNKNOWN_PHOTOS} && "
    if folds := request.get("trial", {}).get("folds"):
        return adding + command_line.join(["scene", "repeat", "--folds", str(folds), "--keep-models", *flags])
    if not (draw := request.get("trial", {}).get("draw")):
        return command_line.join(["scene", "train", *([] if run.dataset else [UNKNOWN_PHOTOS]), *flags])
    sizes = [word for key in ("train", "test") if draw[key] for word in (f"--{key}", str(draw[key]))]
    switches = [f"--{key.replace('_', '-')}" for key in ("per_class", "pool") if draw[key]]
    return adding + command_line.join(["scene", "repeat", "--draws", "1", *sizes, *switches, "--keep-models", *flags])


def train_arguments(
    dataset: str | None,
    method: str,
    classifier: str,
    seed: int,
    settings: Mapping[str, Any],
    per_class: int | None = None,
    all: bool = False,
) -> list[str]:
    """The `scene train` command line that asks for this."""
    arguments = ["train", *(["--dataset", dataset] if dataset else [])]
    arguments += ["--method", method, "--classifier", classifier, "--seed", str(seed)]
    arguments += ["--per-class", str(per_class)] if per_class else []
    arguments += ["--all"] if all else []
    return arguments + [word for key, value in settings.items() for word in ("--set", f"{key}={format_value(value)}")]
