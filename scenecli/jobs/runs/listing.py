"""Choosing, grouping and ordering stored runs."""

import operator
import re
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any

from scenecli.config import methods
from scenecli.config.settings import format_value, parse_value
from scenecli.errors import UsageError, unknown
from scenecli.jobs import lookup
from scenecli.jobs.arguments import check_named
from scenecli.jobs.runs.show import choices_of, collapsed, point_of, summary_of
from scenecli.jobs.workspace import Workspace
from scenecli.results.runs import ORDERS, STATUSES, RunSummary
from store import experiments, runs
from store.experiments import Experiment
from store.runs import Run

ORDER_SPELLINGS = {"val": "validation", "test": "accuracy"} | {field: name for name, (field, _) in ORDERS.items()}
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SECONDS_IN = {"m": 60, "h": 3600, "d": 86400, "w": 604800}


@dataclass(frozen=True)
class Filter:
    """None lets every run through."""

    dataset: str | None
    method: str | None
    classifier: str | None
    status: str | None
    since: str | date | None
    until: str | date | None
    where: Sequence[str]
    experiment: str | None


def list_runs(workspace: Workspace, wanted: Filter, expand: bool) -> list[RunSummary]:
    check_named(dataset=wanted.dataset, method=wanted.method, experiment=wanted.experiment)
    if wanted.status not in (None, *STATUSES):
        raise unknown("status", wanted.status or "", STATUSES)
    if wanted.classifier not in (None, *methods.CLASSIFIERS):
        raise unknown("classifier", wanted.classifier or "", methods.CLASSIFIERS)
    parts = wanted.method and methods.parts_of(wanted.method)
    first, last = (
        moment(wanted.since) if wanted.since else 0.0,
        moment(wanted.until, end=True) if wanted.until else None,
    )
    if not workspace.exists:
        return []
    store = workspace.open_store()
    dataset_id = wanted.dataset and lookup.find_dataset(store, wanted.dataset).id
    every = (
        runs.of_experiment(store, lookup.find_experiment(store, wanted.experiment).id)
        if wanted.experiment
        else runs.where(store)
    )
    conditions = [
        condition(text, every) for text in ([wanted.where] if isinstance(wanted.where, str) else wanted.where)
    ]
    found = [
        run
        for run in every
        if (not dataset_id or run.dataset_id == dataset_id)
        and (not parts or methods.parts_of(run.method) == parts)
        and wanted.classifier in (None, run.classifier)
        and wanted.status in (None, run.status)
        and first <= run.created
        and (last is None or run.created < last)
        and all(holds(run) for holds in conditions)
    ]
    groups = {each.id: each for each in experiments.list_all(store)}
    rows = summaries(found, groups, expand or wanted.experiment is not None)
    if wanted.status:
        # A row now stands for only those trials that have this status.
        rows = [replace(row, status=wanted.status) for row in rows]
    return rows


def ranked(rows: Sequence[RunSummary]) -> list[RunSummary]:
    """By validation accuracy. The draws of a repeat take no part, as they learned from other photos. Nor do runs
    trained on every split, whose validation holds the test photos."""
    rivals = [
        row for row in rows if row.validation_accuracy is not None and row.experiment_kind != "repeat" and not row.all
    ]
    return ordered(rivals, "validation")


def leaders(rows: Sequence[RunSummary], kind: Callable[[RunSummary], Hashable]) -> list[RunSummary]:
    """The best run of each kind, the best first."""
    best: dict[Hashable, RunSummary] = {}
    for row in ranked(rows):
        best.setdefault(kind(row), row)
    return list(best.values())


def adviser(rows: Sequence[RunSummary]) -> RunSummary | None:
    """A later run knows more labels, so it is passed over only if it falls below another's 95% interval."""
    finished = [row for row in rows if row.status == "finished"]
    winners = leaders([row for row in finished if row.experiment], lambda row: row.experiment)
    rivals = sorted([*winners, *(row for row in finished if not row.experiment)], key=lambda row: -row.run)
    validated = [(row, row.validation_accuracy) for row in rivals if row.validation_accuracy is not None]
    if len(validated) < 2:
        return validated[0][0] if validated else next(iter(rivals), None)
    from scenecli.analysis.metrics import wilson_interval

    bar = max(
        min(accuracy, wilson_interval(accuracy * photos, photos)[0])
        for row, accuracy in validated
        for photos in [row.validation_images or 1]
    )
    return next(row for row, accuracy in validated if accuracy >= bar)


def moment(when: str | date, end: bool = False) -> float:
    """A date, a local time, or an age such as 3h, as a timestamp. With `end`, a date means the end of its day."""
    days = {"today": date.today(), "yesterday": date.today() - timedelta(1)}
    text = str(days.get(str(when).lower(), when))
    if age := re.fullmatch(r"([0-9]{1,6})([mhdw])", text):
        return time.time() - int(age[1]) * SECONDS_IN[age[2]]
    try:
        whole_day = end and len(text) <= len("2025-01-31")
        return (datetime.fromisoformat(text) + timedelta(whole_day)).timestamp()
    except (ValueError, OverflowError):
        raise UsageError(f"'{when}' is not a date. Write 2025-01-31, 2025-01-31T14:00, today, 3h or 2d.") from None


def condition(text: str, among: Sequence[Run]) -> Callable[[Run], bool]:
    """The test that `k=1`, `sampler!=random` or `C>=10` asks for. A run without that setting fails it."""
    if not (parts := re.fullmatch(r"\s*([^<>=!\s]+)\s*(<=|>=|!=|=|<|>)\s*(\S.*)", text)):
        raise UsageError(f"A condition is KEY=VALUE, or has one of != < <= > >= in place of =, not '{text}'.")
    key, sign, wanted = parts[1], parts[2], parse_value(parts[3])
    if sign in COMPARISONS and not _is_number(wanted):
        raise UsageError(f"{sign} needs a number, not '{parts[3]}'.")
    _check_key("setting", key, (name for run in among for name in choices_of(run)))

    def holds(run: Run) -> bool:
        values = _values(choices_of(run, tuned=wanted != "auto"), key)
        if sign in COMPARISONS:
            return any(_is_number(value) and COMPARISONS[sign](value, wanted) for value in values)
        return any(
            (value == wanted or format_value(value) == format_value(wanted)) == (sign == "=") for value in values
        )

    return holds


def summaries(found: Sequence[Run], experiments: Mapping[int, Experiment], expand: bool) -> list[RunSummary]:
    """Newest first. Unless `expand` is set, an experiment is one row, in the place of its newest run."""
    trials = defaultdict(list)
    for run in found:
        if run.experiment_id in experiments:
            trials[run.experiment_id].append(run)
    varied = _varied(run for run in found if run.experiment_id not in trials)
    rows = []
    for run in found:
        experiment = experiments.get(run.experiment_id or 0)
        if experiment is None:
            own = choices_of(run)
            differing = {key: own[key] for key in varied[run.method] if own.get(key) is not None}
            rows.append(summary_of(run, None, differing))
        elif expand:
            rows.append(summary_of(run, experiment, point_of(run)))
        elif run is trials[experiment.id][0]:
            rows.append(collapsed(experiment, trials[experiment.id]))
    return rows


def ordered(rows: Sequence[RunSummary], key: str, reverse: bool = False) -> list[RunSummary]:
    """By a column or a setting. Rows that lack it come last."""
    field, descending = ORDERS.get(ORDER_SPELLINGS.get(key, key), (None, False))
    if field is None and rows:
        _check_key("sort key", key, [*ORDERS, "seed", *(name for row in rows for name in row.settings)])

    def value(row: RunSummary) -> Any:
        return vars(row)[field] if field else next(iter(_values(row.settings | {"seed": row.seed}, key)), None)

    def rank(row: RunSummary) -> tuple[bool, Any]:
        return (False, value(row)) if _is_number(value(row)) else (True, format_value(value(row)).casefold())

    # Of equals the earliest comes first, as in choosing a sweep's winner.
    present = sorted((row for row in rows if value(row) is not None), key=lambda row: row.run)
    return sorted(present, key=rank, reverse=descending != reverse) + [row for row in rows if value(row) is None]


def _varied(found: Iterable[Run]) -> dict[str, list[str]]:
    """By method, the choices that were not made alike for all the runs that have them."""
    first: dict[str, dict[str, Any]] = defaultdict(dict)
    varied: dict[str, set[str]] = defaultdict(set)
    for run in found:
        usual = first[run.method]
        asked = choices_of(run, tuned=False)
        varied[run.method].update(key for key, value in asked.items() if usual.setdefault(key, value) != value)
    return {method: [key for key in usual if key in varied[method]] for method, usual in first.items()}


def _values(settings: Mapping[str, Any], key: str) -> list[Any]:
    """`words` also finds the `sift.words` of a join."""
    return [value for name, value in settings.items() if key in (name, name.rpartition(".")[2])]


def _check_key(kind: str, key: str, names: Iterable[str]) -> None:
    known = dict.fromkeys(names)
    if known and not _values(known, key):
        raise unknown(kind, key, known)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
