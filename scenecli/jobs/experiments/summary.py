"""What a stored sweep or repeat found."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from scenecli.jobs.arguments import PathLike
from scenecli.jobs.runs.show import by_size, point_of, spread, status_of
from scenecli.label_sets import members
from scenecli.outputs import output_path
from scenecli.results.experiments import Draw, DrawSize, FoldPrediction, Repeat, Sweep, SweepTrial
from scenecli.results.scoring import ClassScore
from scenecli.sources.labels import class_order, natural_order
from store import evaluations, runs
from store.database import Store
from store.evaluations import StoredEvaluation
from store.experiments import Experiment
from store.runs import Run


def experiment_summary(store: Store, experiment: Experiment) -> Sweep | Repeat:
    return sweep_summary(store, experiment) if experiment.kind == "sweep" else repeat_summary(store, experiment)


def sweep_summary(store: Store, experiment: Experiment) -> Sweep:
    from scenecli.analysis.metrics import wilson_interval

    own, grid = runs.of_experiment(store, experiment.id), experiment.plan["request"]["grid"]

    def place(run: Run) -> list[int]:
        point = point_of(run)
        return [values.index(point[key]) if point.get(key) in values else -1 for key, values in grid.items()]

    trials = [
        SweepTrial(
            run=run.id,
            point=point_of(run),
            method=run.method,
            classifier=run.classifier,
            status=run.status,
            error=run.error,
            validation_accuracy=run.validation_accuracy,
            accuracy=run.accuracy,
            validation_images=run.details.get("validation_images"),
            test_images=run.test_images,
            seconds=run.seconds,
            computed=run.details.get("computed"),
            cached=run.details.get("cached"),
            warning=run.details.get("warning"),
        )
        for run in sorted(own, key=place)
    ]
    winner, validated_on, interval = runs.best_of(own), None, None
    if winner and winner.validation_accuracy is not None:
        validated_on, held = winner.details["validated_on"], winner.details["validation_images"]
        interval = winner.details.get("validation_interval") or wilson_interval(winner.validation_accuracy * held, held)
    return Sweep(
        name=experiment.name,
        dataset=experiment.dataset,
        status=status_of(experiment, own),
        grid=grid,
        trials=trials,
        winner=winner.id if winner else None,
        validated_on=validated_on,
        validation_interval=interval,
        multi_label=any(run.multi_label for run in own),
    )


def repeat_summary(store: Store, experiment: Experiment) -> Repeat:
    own, request = runs.of_experiment(store, experiment.id), experiment.plan["request"]
    groups = {run.id: _held_out_groups(store, run) for run in own if request.get("folds")}
    draws, sizes = [], []
    for count, of_size in by_size(own).items():
        scores = {run.id: stored.summary for run in of_size if (stored := _first_score(store, run))}
        draws += [
            Draw(
                run=run.id,
                train=count,
                seed=run.seed,
                fold=point_of(run).get("fold"),
                status=run.status,
                error=run.error,
                validation_accuracy=run.validation_accuracy,
                accuracy=_accuracy(scores[run.id]) if run.id in scores else None,
                mean_class_accuracy=scores.get(run.id, {}).get("mean_class_accuracy"),
                seconds=run.seconds,
                images=scores.get(run.id, {}).get("images"),
                excluded=scores.get(run.id, {}).get("excluded"),
                finetuned=run.details.get("finetuning", {}).get("kept"),
                groups=natural_order(set(groups.get(run.id, {}).values())),
            )
            for run in of_size
        ]
        if scores:
            sizes.append(_size(count, [run for run in of_size if run.id in scores], list(scores.values())))
    predictions = _out_of_fold(store, own, groups) if request.get("folds") else []
    multi_label = any(run.multi_label for run in own)
    return Repeat(
        name=experiment.name,
        dataset=experiment.dataset,
        status=status_of(experiment, own),
        method=own[0].method if own else "",
        classifier=own[0].classifier if own else "",
        per_class=request["per_class"],
        pool=request["pool"],
        sizes=sizes,
        draws=draws,
        folds=request.get("folds"),
        classes=_class_scores(predictions, own) if predictions and not multi_label else [],
        predictions=predictions,
        multi_label=multi_label,
    )


def _first_score(store: Store, run: Run) -> StoredEvaluation | None:
    """The evaluation that the repeat itself made."""
    tests = evaluations.own_tests(store, run.id)
    return tests[-1] if tests else None


def _held_out_groups(store: Store, fold: Run) -> dict[str, str]:
    """By content."""
    tests = (image for image in runs.images_of(store, fold.id) if image.role == "test")
    return {image.hash: image.group_name for image in tests if image.group_name}


def _out_of_fold(store: Store, folds: Sequence[Run], groups: Mapping[int, Mapping[str, str]]) -> list[FoldPrediction]:
    made = [
        FoldPrediction(
            path=each.path,
            label=list(members(each.label)) if run.multi_label else each.label,
            predicted=list(members(each.predicted)) if run.multi_label else each.predicted,
            fold=point_of(run)["fold"],
            confidence=each.confidence,
            group=groups[run.id].get(each.hash),
        )
        for run in folds
        if (stored := _first_score(store, run))
        for each in evaluations.predictions_of(store, stored.id)
    ]
    return sorted(made, key=lambda each: each.path)


def _class_scores(made: Sequence[FoldPrediction], folds: Sequence[Run]) -> list[ClassScore]:
    from scenecli.analysis import metrics

    trained = max((run.details.get("classes", []) for run in folds), key=len)
    pairs = [(str(each.label), str(each.predicted)) for each in made]
    classes = class_order({name for pair in pairs for name in pair}, trained)
    return metrics.class_scores(classes, metrics.confusion_matrix(classes, pairs))


def _accuracy(summary: dict[str, float]) -> float:
    return summary["exact_match" if "exact_match" in summary else "accuracy"]


def _size(count: int | None, scored: Sequence[Run], scores: Sequence[dict[str, float]]) -> DrawSize:
    accuracies = list(map(_accuracy, scores))
    accuracy, deviation = spread(accuracies)
    mean_class, mean_class_deviation = spread(score.get("mean_class_accuracy") for score in scores)
    precision, precision_deviation = spread(score.get("mean_average_precision") for score in scores)
    f1, f1_deviation = spread(score.get("macro_f1") for score in scores)
    return DrawSize(
        train=count,
        draws=len(scores),
        train_images=round(sum(run.details["images"]["train"] for run in scored) / len(scored)),
        test_images=round(sum(score["images"] for score in scores) / len(scores)),
        accuracy=accuracy or 0.0,
        deviation=deviation,
        lowest=min(accuracies),
        highest=max(accuracies),
        mean_class_accuracy=mean_class,
        mean_class_deviation=mean_class_deviation,
        mean_average_precision=precision,
        mean_average_precision_deviation=precision_deviation,
        macro_f1=f1,
        macro_f1_deviation=f1_deviation,
    )


def plot_path(out: PathLike | None) -> Path | None:
    return None if out is None else output_path(out, ".png", ".svg", ".pdf")


def plotted(result: Sweep | Repeat, path: Path | None) -> str | None:
    if path is None:
        return None
    from scenecli.documents.curves import curve_of
    from scenecli.documents.figures import plot_figure, save

    save(lambda: plot_figure(curve_of(result), f"{result.name} on {result.dataset}"), path)
    return str(path)
