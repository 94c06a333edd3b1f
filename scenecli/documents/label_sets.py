"""The evaluation of a multi-label model in words and rows, for the report and the terminal alike."""

from collections.abc import Sequence

from scenecli.results.label_sets import LabelScore, MultiLabelEvaluation
from scenecli.wording import counted, score, share, some

# What stands wherever a multi-label run's figure is listed as an accuracy.
EXACT_MATCH = "With several labels a photo, accuracy is exact match: a photo is right only if all its labels are."


def headline_figures(evaluation: MultiLabelEvaluation) -> list[tuple[str, str, list[float] | None]]:
    """Each one's name, value and interval."""
    photos = evaluation.images
    return [
        (
            "Mean average precision",
            share(evaluation.mean_average_precision, photos),
            evaluation.mean_average_precision_interval,
        ),
        ("Macro F1", share(evaluation.macro_f1, photos), evaluation.macro_f1_interval),
        ("Exact match", score(evaluation.exact_match, photos), evaluation.exact_match_interval),
    ]


def remarks(evaluation: MultiLabelEvaluation) -> list[tuple[str, str]]:
    rows = []
    if (target := evaluation.target_precision) is not None:
        short = [row.class_ for row in evaluation.per_class if row.precision is not None and row.precision < target]
        never = [row.class_ for row in evaluation.per_class if not row.given]
        outcome = [f"{words} {some(own, 10)}" for words, own in (("missed by", short), ("no photo got", never)) if own]
        rows.append(("Target precision", f"{target * 100:g}%: {'; '.join(outcome) or 'reached by every label'}"))
    if evaluation.untested_classes:
        rows.append(("Not measured", f"no photos of {some(evaluation.untested_classes, 10)}"))
    if evaluation.unseen_classes:
        rows.append(("Never learned", f"{some(evaluation.unseen_classes, 10)}, counted as missed"))
    if evaluation.unfamiliar:
        rows.append(("Unknown", f"{counted(evaluation.unfamiliar, 'photo')}, given no label and scored so"))
    if evaluation.suggested_labels:
        rows.append(("Left out", f"{counted(evaluation.suggested_labels, 'photo')} whose labels are a model's guess"))
    return rows


def label_table(labels: Sequence[LabelScore]) -> tuple[list[str], list[list[str]]]:
    rows = [
        [
            row.class_,
            f"{row.images:,}",
            share(row.precision, row.given),
            *(share(figure, row.images) for figure in (row.recall, row.f1, row.average_precision)),
        ]
        for row in labels
    ]
    return ["Label", ">Photos", ">Precision", ">Recall", ">F1", ">Average precision"], rows
