"""An evaluation in the terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from scenecli.documents.captions import run_title, scored_on, threshold_text, why_excluded
from scenecli.documents.label_sets import headline_figures, remarks
from scenecli.results.label_sets import AnyEvaluation, MultiLabelEvaluation
from scenecli.results.scoring import ClassScore, Evaluation
from scenecli.views.confusion import ConfusionMatrix
from scenecli.views.hints import classify_next, hint, next_step
from scenecli.views.scoring.label_sets import per_label_view
from scenecli.views.text import bar, facts, plain, prose, sentence, table, whole, with_interval
from scenecli.wording import counted, score, share, some

PAIRS_SHOWN = 5
# A threshold is advised only if this share of the answers that it keeps are right.
WORTH_USING = 0.9

Fact = tuple[str, str | Text]


def evaluation_view(evaluation: AnyEvaluation, photo_flags: Sequence[str] = ()) -> RenderableType:
    """The result comes first, and again at the end, since the tables between can fill many screens.

    `photo_flags` chose the photos. The suggested command needs them too.
    """
    if isinstance(evaluation, MultiLabelEvaluation):
        tables, right = [per_label_view(evaluation.per_class)], evaluation.exact_match
        figure = share(evaluation.mean_average_precision, evaluation.images)
        result = f"mean average precision {figure} on {counted(evaluation.images, 'photo')} of"
    elif evaluation.accuracy is None:
        return Group(headline_view(evaluation), "", classify_next(evaluation.run))
    else:
        matrix = ConfusionMatrix(evaluation.classes, evaluation.confusion)
        tables = [per_class_view(evaluation.per_class), matrix, *_confused(evaluation), *_by_confidence(evaluation)]
        result, right = f"accuracy {score(evaluation.accuracy, evaluation.images)} on", evaluation.accuracy
    # `mistakes` does not reach the splits of another dataset.
    can_list = right < 1 and not (evaluation.split and evaluation.source)
    mistakes = next_step("see the photos that it got wrong", "mistakes", evaluation.run, *photo_flags)
    return Group(
        *(part for each in (headline_view(evaluation), *tables) for part in (each, "")),
        sentence(f"Run {evaluation.run}: {result}", f"{scored_on(evaluation)}.", style="bold"),
        mistakes if can_list else classify_next(evaluation.run),
    )


def headline_view(evaluation: AnyEvaluation) -> RenderableType:
    """The figures, what they were measured on, and then the remarks."""
    figures: Sequence[Fact]
    said: Sequence[Fact]
    if isinstance(evaluation, MultiLabelEvaluation):
        figures = [(name, with_interval(figure, bounds)) for name, figure, bounds in headline_figures(evaluation)]
        said = [(name, prose(remark)) for name, remark in remarks(evaluation)]
    elif evaluation.accuracy is None:
        figures = [("Unknown", f"{evaluation.unfamiliar or 0:,} of {counted(evaluation.images, 'photo')}")]
        said = [("Accuracy", "none: the model has no other class to choose")]
    else:
        figures, said = _figures(evaluation), _remarks(evaluation)
    return facts([*figures, ("Run", run_title(evaluation)), *_photos(evaluation), *said])


def _photos(evaluation: AnyEvaluation) -> list[Fact]:
    photos = f"{evaluation.images:,} of {scored_on(evaluation)}"
    if evaluation.independent < evaluation.images:
        photos += f" ({evaluation.independent:,} unrelated)"
    excluded = prose(f"{counted(evaluation.excluded, 'photo')}, {why_excluded(evaluation.excluded)}")
    return [("Photos", whole(photos)), *([("Excluded", excluded)] if evaluation.excluded else [])]


def _figures(evaluation: Evaluation) -> list[Fact]:
    photos = evaluation.images
    mean = share(evaluation.mean_class_accuracy, photos)
    rows: list[Fact] = [
        ("Accuracy", with_interval(score(evaluation.accuracy, photos), evaluation.accuracy_interval)),
        ("Mean per class", with_interval(mean, evaluation.mean_class_interval)),
    ]
    if accepted := evaluation.accepted:
        kept = f"{counted(accepted.images, 'photo')} ({accepted.images / photos:.0%})"
        right = f", of which {share(accepted.precision, accepted.images)} are right" if accepted.images else ""
        rows.append(("Accepted", prose(f"{kept}{right}; the target is {accepted.target * 100:g}%")))
    return rows


def _remarks(evaluation: Evaluation) -> list[Fact]:
    photos = evaluation.images
    rows: list[Fact] = []
    if evaluation.untested_classes:
        rows.append(("Not measured", prose(f"no photos of {some(evaluation.untested_classes, 10)}")))
    if evaluation.suggested_labels:
        rows.append(("Left out", f"{counted(evaluation.suggested_labels, 'photo')} whose label is a model's guess"))
    if evaluation.unfamiliar is not None:
        rows.append(("Unknown", f"{counted(evaluation.unfamiliar, 'photo')} ({evaluation.unfamiliar / photos:.1%})"))
    rows += [(f"Right in top {k}", share(right, photos)) for k, right in evaluation.top_k.items()]
    if evaluation.calibration_error is None:
        return [*rows, ("Confidence", "none: the model had too few photos to calibrate")]
    return [*rows, ("Calibration error", f"{evaluation.calibration_error:.3f}")]


def _by_confidence(evaluation: Evaluation) -> list[RenderableType]:
    rows, worth_using = [], []
    for row in evaluation.coverage:
        if row.coverage < 1:
            kept = round(row.coverage * evaluation.images)
            rows.append([threshold_text(row.confidence), f"{kept:,} ({row.coverage:.0%})", share(row.accuracy, kept)])
            if row.accuracy >= WORTH_USING and row.accuracy > (evaluation.accuracy or 0):
                worth_using.append(rows[-1])
    if not rows:
        return []
    advice = [
        hint(f"To keep only answers that were {right} right here, give classify `--min-confidence {least}`.", "dim")
        for least, _, right in worth_using[:1]
    ]
    return [table([">Confidence at least", ">Photos kept", ">Right"], rows), *advice]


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


def _confused(evaluation: Evaluation) -> list[RenderableType]:
    totals = {row.class_: row.images for row in evaluation.per_class}
    rows = [
        [plain(f"{true} → {predicted}"), count, share(count / totals[true], totals[true])]
        for true, predicted, count in evaluation.confused_pairs()[:PAIRS_SHOWN]
    ]
    return [table(["Most confused (true → predicted)", ">Photos", ">Of class"], rows)] if rows else []
