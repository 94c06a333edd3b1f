"""What `evaluate` and `mistakes` return for a model that gives a photo several labels."""

from dataclasses import dataclass
from typing import Any

from scenecli.results.datasets import Skipped
from scenecli.results.scoring import Evaluation, PhotoPrediction, Scored


@dataclass(frozen=True)
class LabelScore:
    class_: str
    # How many photos have it.
    images: int
    precision: float | None
    recall: float | None
    f1: float | None
    average_precision: float | None
    # How many photos the model gave it to.
    given: int


@dataclass(frozen=True)
class MultiLabelEvaluation(Scored):
    """It judges the labels that `classify` gives, so an unknown photo has none. Intervals are at 95%."""

    # Over the labels that some photo has.
    mean_average_precision: float | None
    mean_average_precision_interval: list[float] | None
    # Over the labels that some photo has or was given.
    macro_f1: float | None
    macro_f1_interval: list[float] | None
    # The share of the photos whose labels are all right.
    exact_match: float
    exact_match_interval: list[float]
    unfamiliar: int | None
    # Left out because their labels are a model's guess.
    suggested_labels: int
    classes: list[str]
    # Labels that the model never saw. They count as missed.
    unseen_classes: list[str]
    per_class: list[LabelScore]
    skipped: list[Skipped]
    # What each label's precision was meant to reach, if anything.
    target_precision: float | None

    @property
    def untested_classes(self) -> list[str]:
        return [row.class_ for row in self.per_class if not row.images]

    def mistakes_by_class(self) -> tuple[int, list[int]]:
        """How many photos are wrong, and how often each class was missed."""
        missed = [round(row.images * (1 - (row.recall or 0))) for row in self.per_class]
        return round(self.images * (1 - self.exact_match)), missed


@dataclass(frozen=True)
class MultiLabelPrediction:
    run: int
    path: str
    hash: str
    true: list[str]
    predicted: list[str]
    # The labels that it should have been given and was not, and those that it was given and should not have been.
    missed: list[str]
    extra: list[str]
    # That the answer is right in every label.
    confidence: float | None
    unfamiliar: bool | None


AnyEvaluation = Evaluation | MultiLabelEvaluation
AnyPrediction = PhotoPrediction | MultiLabelPrediction


def evaluation_from(stored: dict[str, Any]) -> AnyEvaluation:
    """The inverse of `as_json`."""
    if "exact_match" not in stored:
        return Evaluation.from_json(stored)
    nested: dict[str, Any] = {"per_class": LabelScore, "skipped": Skipped}
    rows: dict[str, Any] = {key: [kind(*row.values()) for row in stored[key]] for key, kind in nested.items()}
    return MultiLabelEvaluation(**stored | rows)
