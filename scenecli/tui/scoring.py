"""Evaluations for the screens. Making one can take minutes, so it is always a job of its own."""

from collections.abc import Callable
from typing import Any

from scenecli.documents.captions import scored_on
from scenecli.results.label_sets import AnyEvaluation, MultiLabelEvaluation, evaluation_from
from scenecli.tui.launch import Launch
from scenecli.tui.project_app import ProjectApp
from scenecli.wording import score, share, some


def evaluate(app: ProjectApp, run: int, then: Callable[[AnyEvaluation], object] = lambda _: None) -> Launch:
    def heard(launch: Launch, printed: list[Any]) -> None:
        for evaluation in map(evaluation_from, printed):
            caution = ", which was used for tuning" if evaluation.split == "val" else ""
            if isinstance(evaluation, MultiLabelEvaluation):
                figure = f"{share(evaluation.mean_average_precision, evaluation.images)} mean average precision"
            else:
                figure = score(evaluation.accuracy, evaluation.images)
            app.notify(
                f"{figure} on {scored_on(evaluation)}{caution}. {never_learned(evaluation)}".strip(),
                title=f"Run {run} is evaluated",
            )
            then(evaluation)

    return app.launch(["evaluate", str(run), "--json"], f"run {run}", heard)


def never_learned(evaluation: AnyEvaluation) -> str:
    """Why a score may be lower than its model deserves, if that is so."""
    unseen = evaluation.unseen_classes
    return f"Counted as wrong, since the model never saw them: photos of {some(unseen)}." if unseen else ""
