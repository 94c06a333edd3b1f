"""What a run cannot be used for, as far as its record tells. Completion asks too, so nothing here loads a model."""

from collections.abc import Sequence

from scenecli.errors import SceneError, UsageError
from scenecli.results.runs import knows_one_class
from store.runs import Run


def check_explainable(run: Run) -> None:
    if knows_one_class(run.details):
        raise SceneError(f"Run {run.id} knows one class, so no region can speak for it against another.")


def check_has_confusion(run: Run) -> None:
    if run.multi_label:
        raise UsageError(
            f"Run {run.id} gives a photo several labels, so it has no confusion matrix. "
            f"`scene evaluate {run.id}` has each label's figures."
        )


def check_comparable(runs: Sequence[Run]) -> None:
    ids = [run.id for run in runs]
    if twice := [each for each in ids if ids.count(each) > 1]:
        raise UsageError(f"Run {twice[0]} is named twice. Name different runs.")
    if lone := next((run for run in runs if knows_one_class(run.details)), None):
        raise SceneError(
            f"Run {lone.id} knows one class, so it has no accuracy to compare. "
            f"`scene mistakes {lone.id}` lists the photos that it wrongly accepts or calls unknown."
        )
    if other := next((run for run in runs if run.multi_label != runs[0].multi_label), None):
        several, one = (other, runs[0]) if other.multi_label else (runs[0], other)
        raise SceneError(
            f"Run {several.id} gives a photo several labels and run {one.id} gives it one, so their figures cannot be "
            f"compared. Score them with `scene evaluate {several.id}` and `scene evaluate {one.id}`."
        )
