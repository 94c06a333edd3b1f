"""Evaluations for the screens. Making one can take minutes, so it is always a job of its own."""

from collections.abc import Callable
from typing import Any

from scenecli.documents.captions import scored_on
from scenecli.results.label_sets import AnyEvaluation, MultiLabelEvaluation, evaluation_from
from scenecli.tui.launch import Launch
from scenecli.tui.project_app import ProjectApp
from scenecli.wording import score, share


def evaluate(app: ProjectApp, run: int, then: Callable[[AnyEvaluation], object] = lambda _: None) -> Launch:
    def heard(launch: Launch, printed: list[Any]) -> None:
        for evaluation in map(evaluation_from, printed):
            caution = ", which was used for tuning" if evaluation.split == "val" else ""
            if isinstance(evaluation, MultiLabelEvaluation):
                figure = f"{share(evaluation.mean_average_precision, evaluation.images)} mean average precision"
            else:
                figure = score(evaluation.accuracy, evaluation.images)
            app.notify(
                f"{figure} on {scored_on(evaluation)}{caution}.",
                title=f"Run {run} is evaluated",
            )
            then(evaluation)

    return app.launch(["evaluate", str(run), "--json"], f"run {run}", heard)
