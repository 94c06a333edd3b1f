"""An evaluation in the terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from scenecli.documents.captions import run_title, scored_on
from scenecli.results.label_sets import AnyEvaluation, MultiLabelEvaluation
from scenecli.results.scoring import ClassScore, Evaluation
from scenecli.views.confusion import ConfusionMatrix
from scenecli.views.scoring.label_sets import label_set_facts, per_label_view
from scenecli.views.text import bar, facts, plain, table
from scenecli.wording import counted, interval, score, share, some

PAIRS_SHOWN = 5


def evaluation_view(evaluation: AnyEvaluation) -> RenderableType:
    """The headline comes last, where it stays on the screen."""
    if isinstance(evaluation, MultiLabelEvaluation):
        return Group(per_label_view(evaluation.per_class), "", headline_view(evaluation))
    if _knows_one_class(evaluation):
        return headline_view(evaluation)
    matrix = ConfusionMatrix(evaluation.classes, evaluation.confusion)
    return Group(
        per_class_view(evaluation.per_class), "", matrix, "", *_confused(evaluation), headline_view(evaluation)
    )


def headline_view(evaluation: AnyEvaluation) -> RenderableType:
    photos = f"{evaluation.images:,} of {scored_on(evaluation)}"
    if evaluation.independent < evaluation.images:
        photos += f", which count as {evaluation.independent:,} unrelated ones"
    if evaluation.excluded:
        photos += f"; {evaluation.excluded:,} excluded, as the model had seen them or their relatives"
    rows: list[tuple[str, str | Text]] = [("Run", run_title(evaluation)), ("Photos", photos)]
    if isinstance(evaluation, MultiLabelEvaluation):
        return facts([*rows, *label_set_facts(evaluation)])
    if _knows_one_class(evaluation):
        return facts([*rows, *_single_class_facts(evaluation)])
    rows += [
        ("Accuracy", _with_interval(score(evaluation.accuracy, evaluation.images), evaluation.accuracy_interval)),
        (
            "Mean per class",
            _with_interval(share(evaluation.mean_class_accuracy, evaluation.images), evaluation.mean_class_interval),
        ),
    ]
    if accepted := evaluation.accepted:
        kept = f"{counted(accepted.images, 'photo')} ({accepted.images / evaluation.images:.0%})"
        right = f", of which {share(accepted.precision, accepted.images)} are right" if accepted.images else ""
        rows.append(("Accepted", f"{kept}{right}; the target is {accepted.target * 100:g}%"))
    if evaluation.untested_classes:
        rows.append(("Not measured", f"no photos of {some(evaluation.untested_classes, 10)}"))
    if evaluation.top_k:
        rows.append(
            (
                "In the top k",
                ", ".join(f"{share(right, evaluation.images)} at {k}" for k, right in evaluation.top_k.items()),
            )
        )
    if evaluation.calibration_error is None:
        rows.append(("Confidence", "none: the model had too few photos to calibrate"))
    else:
        rows.append(("Calibration error", f"{evaluation.calibration_error:.3f}"))
    if partial := [row for row in evaluation.coverage if row.coverage < 1]:
        lines = [
            f"{share(r.accuracy, round(r.coverage * evaluation.images))} right "
            f"on the {r.coverage:.0%} with confidence ≥ {r.confidence:.3f}"
            for r in partial
        ]
        rows.append(("Most confident", Text("\n".join(lines))))
    if evaluation.unfamiliar is not None:
        rows.append(
            (
                "Unfamiliar",
                f"{counted(evaluation.unfamiliar, 'photo')} ({evaluation.unfamiliar / evaluation.images:.1%})",
            )
        )
    if evaluation.suggested_labels:
        rows.append(("Left out", f"{counted(evaluation.suggested_labels, 'photo')} whose label is a model's guess"))
    return facts(rows)


def per_class_view(classes: Sequence[ClassScore]) -> RenderableType:
    return table(
        ["Class", ">Photos", ">Accuracy", "", ">Precision?", ">F1?"],
        (
            [
                row.class_,
                row.images,
                share(row.accuracy, row.images),
                bar(row.accuracy, 20),
                share(row.precision, row.images),
                share(row.f1, row.images),
            ]
            for row in classes
        ),
    )


def _knows_one_class(evaluation: Evaluation) -> bool:
    return len(evaluation.classes) - len(evaluation.unseen_classes) == 1


def _single_class_facts(evaluation: Evaluation) -> list[tuple[str, str]]:
    return [
        ("Accuracy", "none: the model has no other class to choose"),
        ("Unknown", f"{evaluation.unfamiliar or 0:,} of {counted(evaluation.images, 'photo')}"),
    ]


def _confused(evaluation: Evaluation) -> list[RenderableType]:
    totals = {row.class_: row.images for row in evaluation.per_class}
    rows = [
        [plain(f"{true} → {predicted}"), count, share(count / totals[true], totals[true])]
        for true, predicted, count in evaluation.confused_pairs()[:PAIRS_SHOWN]
    ]
    return [table(["Most confused (true → predicted)", ">Photos", ">Of class"], rows), ""] if rows else []


def _with_interval(figure: str, bounds: list[float]) -> Text:
    return Text.assemble((figure, "bold"), f"  ({interval(bounds)})")
