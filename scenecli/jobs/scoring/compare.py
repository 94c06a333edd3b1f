"""Several runs side by side, on the photos that all of them were scored on."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from scenecli.analysis.comparison import paired_tests
from scenecli.errors import SceneError
from scenecli.jobs.runs.show import choices_of
from scenecli.jobs.runs.uses import check_comparable
from scenecli.jobs.scoring.mistakes import OWN, scored
from scenecli.jobs.workspace import Workspace
from scenecli.label_sets import members
from scenecli.results.datasets import Label
from scenecli.results.scoring import ComparedClass, ComparedLabel, ComparedRun, Comparison, Disagreement, Gate
from scenecli.sources.labels import class_key, class_order
from scenecli.wording import some
from store import evaluations
from store.evaluations import Prediction, StoredEvaluation, Target
from store.runs import Run

MOST_COMPARED = 20


@dataclass(frozen=True)
class _Answers:
    """Each list has one item for each run."""

    stored: list[StoredEvaluation]
    # How many photos the run was scored on, with copies and without.
    images: list[int]
    distinct: list[int]
    # Its answers for the photos that all have in common, in one order.
    common: list[list[Prediction]]


def _answers_of(workspace: Workspace, runs: Sequence[Run], target: Target, rescan: bool = True) -> _Answers:
    """A photo is known by its content and its true class, wherever the file is."""
    check_comparable(runs)
    stored = [scored(workspace, run, target, with_duplicates=False, rescan=rescan) for run in runs]
    predictions = [evaluations.predictions_of(workspace.open_store(), each.id) for each in stored]
    by_photo = [{(each.hash, class_key(each.label)): each for each in own} for own in predictions]
    common = [photo for photo in by_photo[0] if all(photo in own for own in by_photo)]
    if not common:
        named = some([f"{run.id} ({run.dataset or 'no dataset'})" for run in runs], 6)
        raise SceneError(f"Runs {named} have no test photos in common. Score them on the same ones with --on PHOTOS.")
    return _Answers(
        stored=stored,
        images=list(map(len, predictions)),
        distinct=list(map(len, by_photo)),
        common=[[own[photo] for photo in common] for own in by_photo],
    )


def compare(workspace: Workspace, runs: Sequence[Run], target: Target = OWN) -> Comparison:
    found, multi_label = _answers_of(workspace, runs, target), runs[0].multi_label
    stored, answers, common = found.stored, found.common, len(found.common[0])
    right = [[made.label == made.predicted for made in own] for own in answers]
    share = min(each.summary["independent"] / count for each, count in zip(stored, found.distinct, strict=True))
    independent = max(1, round(min(share, 1) * common))

    per_class = (_per_label if multi_label else _per_class)(answers, stored[0].summary["classes"])
    compared = [
        ComparedRun(
            run=run.id,
            name=run.name,
            dataset=run.dataset,
            method=run.method,
            classifier=run.classifier,
            validation_accuracy=run.validation_accuracy,
            validation_images=run.details.get("validation_images"),
            accuracy=sum(own) / common,
            images=images,
            seconds=run.seconds,
            computed=run.details.get("computed"),
            cached=run.details.get("cached"),
            missing_classes=_missing_classes(run, runs),
        )
        for run, own, images in zip(runs, right, found.images, strict=True)
    ]
    if multi_label:
        compared = list(map(_with_label_figures, compared, answers, stored))
    tests = paired_tests({run.id: own for run, own in zip(runs, right, strict=True)}, independent / common)
    tested = [row["class"] for row in stored[0].summary["per_class"] if row["images"]]
    return Comparison(
        runs=compared,
        images=common,
        independent=independent,
        settings=_differing(runs),
        per_class=per_class,
        tests=tests,
        uncompared_classes=[name for name in tested if name not in {row.class_ for row in per_class}],
        multi_label=multi_label,
    )


def disagreements(workspace: Workspace, runs: Sequence[Run], target: Target, rescan: bool) -> list[Disagreement]:
    def shown(label: str) -> Label:
        return list(members(label)) if runs[0].multi_label else label

    rows = [
        Disagreement(
            path=made[0].path,
            hash=made[0].hash,
            true=shown(made[0].label),
            predicted=[shown(each.predicted) for each in made],
            right=[each.label == each.predicted for each in made],
            confidence=[each.confidence for each in made],
        )
        for made in zip(*_answers_of(workspace, runs, target, rescan).common, strict=True)
        if len({class_key(each.predicted) for each in made}) > 1
    ]
    return sorted(rows, key=lambda row: (row.right, row.confidence[0] or 0.0), reverse=True)


def gated(comparison: Comparison, runs: Sequence[Run], points: float) -> Comparison:
    """A run passes if even the low end of its paired interval is within `points` of the baseline."""
    baseline, *others = comparison.runs
    measured = {class_key(row.class_) for row in comparison.per_class}
    passed_over = measured | set(map(class_key, baseline.missing_classes))
    gates = []
    for run, compared, test in zip(runs[1:], others, comparison.tests, strict=True):
        lost = [name for name in compared.missing_classes if class_key(name) not in passed_over]
        unmeasured = list(dict.fromkeys([*comparison.uncompared_classes, *lost]))
        mute = "promise" in run.details and run.details["promise"]["threshold"] is None
        passed = not (unmeasured or mute) and 100 * test.difference_interval[0] >= -points
        gates.append(
            Gate(run=run.id, points=points, passed=passed, unmeasured_classes=unmeasured, accepts_nothing=mute)
        )
    return replace(comparison, gates=gates)


def _per_class(answers: Sequence[Sequence[Prediction]], classes: list[str]) -> list[ComparedClass]:
    """`answers` holds each run's, on the same photos."""
    rows = defaultdict(list)
    for row, made in enumerate(answers[0]):
        rows[made.label].append(row)
    return [
        ComparedClass(
            name,
            len(rows[name]),
            [fmean(own[row].label == own[row].predicted for row in rows[name]) for own in answers],
        )
        for name in class_order(rows, classes)
    ]


def _per_label(answers: Sequence[Sequence[Prediction]], classes: list[str]) -> list[ComparedLabel]:
    sizes, f1 = Counter(name for made in answers[0] for name in members(made.label)), list(map(_f1_by_label, answers))
    return [
        ComparedLabel(name, sizes[name], [own[class_key(name)] for own in f1]) for name in class_order(sizes, classes)
    ]


def _f1_by_label(answers: Sequence[Prediction]) -> dict[str, float]:
    """Under the key of each label that some photo has or was given."""
    either = Counter(name for made in answers for name in (*members(made.label), *members(made.predicted)))
    both = Counter(name for made in answers for name in members(made.label) if name in members(made.predicted))
    return {class_key(name): 2 * both[name] / count for name, count in either.items()}


def _with_label_figures(run: ComparedRun, answers: Sequence[Prediction], stored: StoredEvaluation) -> ComparedRun:
    """Only answers are stored, and no scores, so average precision cannot be had for a part of the photos."""
    f1 = _f1_by_label(answers)
    precision = stored.summary["mean_average_precision"] if run.images == len(answers) else None
    return replace(run, macro_f1=fmean(f1.values()) if f1 else None, mean_average_precision=precision)


def _missing_classes(run: Run, runs: Sequence[Run]) -> list[str]:
    known = set(map(class_key, run.details["classes"]))
    anywhere = {class_key(name): name for other in runs for name in other.details["classes"]}
    return [name for key, name in anywhere.items() if key not in known]


def _differing(runs: Sequence[Run]) -> dict[str, list[Any]]:
    choices = [choices_of(run) for run in runs]
    # A setting that only one method has says no more than the method's name does.
    held = {key: [own[key] for own in choices if key in own] for each in choices for key in each}
    varied = [key for key, values in held.items() if any(value != values[0] for value in values)]
    return {key: [own.get(key) for own in choices] for key in varied}
