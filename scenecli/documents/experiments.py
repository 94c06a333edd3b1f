"""Sweeps and repeats as rows of text, for the report and the terminal alike."""

from collections import defaultdict

from scenecli.documents.captions import brief, plus_minus, settings_line
from scenecli.documents.label_sets import EXACT_MATCH
from scenecli.results.experiments import Repeat, Sweep, SweepTrial
from scenecli.wording import ABSENT, counted, duration, interval, score, share, some


def sweep_table(sweep: Sweep) -> tuple[list[str], list[list[str]]]:
    tested = any(trial.accuracy is not None for trial in sweep.trials)
    keys = [f">{key}" if all(type(v) in (int, float) for v in values) else key for key, values in sweep.grid.items()]
    rows = [
        [
            str(trial.run),
            *(brief(trial.point[key]) if key in trial.point else ABSENT for key in sweep.grid),
            score(trial.validation_accuracy, trial.validation_images) if trial.status == "finished" else trial.status,
            *([score(trial.accuracy, trial.test_images)] if tested else []),
            duration(trial.seconds),
            _descriptors(trial),
            "winner" if trial.run == sweep.winner else "",
        ]
        for trial in sweep.trials
    ]
    return [">Run", *keys, ">Validation", *([">Test"] if tested else []), ">Time", "Descriptors", ""], rows


def sweep_facts(sweep: Sweep) -> list[tuple[str, str]]:
    rows = [(f"Run {trial.run} failed", trial.error or "") for trial in sweep.trials if trial.status == "failed"]
    warned = defaultdict(list)
    for trial in sweep.trials:
        if trial.warning:
            warned[trial.warning].append(str(trial.run))
    rows += [("Warning", f"{'runs' if len(own) > 1 else 'run'} {some(own)}: {text}") for text, own in warned.items()]
    for trial in sweep.trials:
        if trial.run == sweep.winner:
            point = settings_line({k: v for k, v in trial.point.items() if k not in ("method", "classifier")})
            rows.append(("Winner", f"run {trial.run}: {trial.method} with {trial.classifier}  {point}".strip()))
            if sweep.validation_interval:
                best = score(trial.validation_accuracy, trial.validation_images)
                rows.append(("Validation", f"{best} on {sweep.validated_on} ({interval(sweep.validation_interval)})"))
            if trial.accuracy is not None:
                rows.append(("Test", f"{score(trial.accuracy, trial.test_images)}, which played no part in the choice"))
    rows += [("Figures", EXACT_MATCH)] if sweep.multi_label else []
    return [*rows, ("Training time", duration(sum(trial.seconds or 0.0 for trial in sweep.trials)))]


def repeat_table(repeat: Repeat) -> tuple[list[str], list[list[str]]]:
    if repeat.multi_label:
        return _multi_label_repeat_table(repeat)
    rows = [
        [
            *(f"{count:,}" for count in (size.train_images, size.test_images, size.draws)),
            _spread(share(size.accuracy, size.test_images), size.deviation),
            *(share(bound, size.test_images) for bound in (size.lowest, size.highest)),
            _spread(share(size.mean_class_accuracy, size.test_images), size.mean_class_deviation),
        ]
        for size in repeat.sizes
    ]
    return [
        ">Train",
        ">Test",
        ">Folds" if repeat.folds else ">Draws",
        ">Accuracy ± SD",
        ">Lowest",
        ">Highest",
        ">Mean per class",
    ], rows


def _multi_label_repeat_table(repeat: Repeat) -> tuple[list[str], list[list[str]]]:
    rows = [
        [
            *(f"{count:,}" for count in (size.train_images, size.test_images, size.draws)),
            _spread(share(size.mean_average_precision, size.test_images), size.mean_average_precision_deviation),
            _spread(share(size.macro_f1, size.test_images), size.macro_f1_deviation),
            _spread(share(size.accuracy, size.test_images), size.deviation),
        ]
        for size in repeat.sizes
    ]
    counts = [">Train", ">Test", ">Folds" if repeat.folds else ">Draws"]
    return [*counts, ">Mean average precision", ">Macro F1", ">Exact match"], rows


def repeat_facts(repeat: Repeat) -> list[tuple[str, str]]:
    rows = [("Method", f"{repeat.method} with {repeat.classifier}")]
    if repeat.folds:
        rows += [("Photos", f"all splits together, in {repeat.folds} folds"), *_fold_facts(repeat)]
    elif any(size.train for size in repeat.sizes):
        source = (
            "from all splits together" if repeat.pool else "for training from the train split, for testing from test"
        )
        rows.append(("Photos", f"drawn {source}"))
    else:
        rows.append(("Photos", "the whole train split, with another seed each time"))
    rows += [("Figures", EXACT_MATCH)] if repeat.multi_label else []
    if kept := [draw.finetuned for draw in repeat.draws if draw.finetuned is not None]:
        rows.append(
            ("Fine-tuning", f"validation kept the tuned model in {sum(kept)} of {len(kept)}, else the frozen one")
        )
    ended = [draw for draw in repeat.draws if draw.status == "failed" or repeat.status in ("finished", "failed")]
    if failed := [draw for draw in ended if draw.accuracy is None]:
        many = counted(len(failed), "fold" if repeat.folds else "draw")
        rows.append(("Failed", f"{many}, left out below. Run {failed[0].run}: {failed[0].error or 'not scored'}"))
    return [*rows, ("Training time", duration(sum(draw.seconds or 0.0 for draw in repeat.draws)))]


def _fold_facts(repeat: Repeat) -> list[tuple[str, str]]:
    scored, rows = [draw for draw in repeat.draws if draw.accuracy is not None], []
    if made := repeat.predictions:
        right = sum(each.label == each.predicted for each in made) / len(made)
        folds = "all the folds together" if len(scored) == repeat.folds else f"only {counted(len(scored), 'fold')}"
        rows.append(("Out of fold", f"{score(right, len(made))} right over {folds}"))
    if excluded := sum(draw.excluded or 0 for draw in scored):
        rows.append(
            ("Left out", f"{counted(excluded, 'photo')}, as a borrowed vocabulary had seen them or their relatives")
        )
    if any(draw.groups for draw in scored):
        rows += [(f"Fold {draw.fold}", f"{score(draw.accuracy, draw.images)}: {some(draw.groups)}") for draw in scored]
    return rows


def _descriptors(trial: SweepTrial) -> str:
    if trial.computed is None:
        return ""
    return f"{trial.computed:,} extracted" if trial.computed else "all cached"


def _spread(mean: str, deviation: float | None) -> str:
    return mean if deviation is None else f"{mean} {plus_minus(deviation)}"
