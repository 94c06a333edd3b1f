"""The values that an argument can take, by its metavar: for our shell, and for bash, zsh and fish."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, get_args

import typer

from scenecli.config.methods import CLASSIFIERS, DEFAULT_METHOD, JOINS, METHODS
from scenecli.config.runtime import Device, Precision
from scenecli.errors import SceneError
from scenecli.results.datasets import SPLITS
from scenecli.results.inspection import KINDS
from scenecli.results.runs import STATUSES
from store.errors import StoreError

if TYPE_CHECKING:
    from scenecli.project import Project

# A value, and a few words about it.
Candidate = tuple[str, str]

_FIXED = {
    "SPLIT": SPLITS,
    "DEVICE": get_args(Device),
    "PRECISION": get_args(Precision),
    "STATUS": STATUSES,
    "KIND": KINDS,
}


def candidates(metavar: str, typed: str, given: Mapping[str, Any], project: "Project") -> list[Candidate]:
    """Those that start with `typed`. `given` holds the command's other flags so far, such as its method."""
    kind = next((word for word in reversed(metavar.replace("...", "").split())), "").strip("[]")
    try:
        found = _every_value(kind.partition("=")[0], typed, given, project)
    except (SceneError, StoreError):
        return []
    return [(value, about) for value, about in found if value.startswith(typed)]


def for_system_shell(metavar: str) -> Callable[..., list[Candidate]]:
    """A callback for Typer. With no candidates, the system's shell completes file names."""

    def complete(context: typer.Context, incomplete: str) -> list[Candidate]:
        from scenecli.project import Project

        with Project(store=context.params.get("store") or context.find_root().params.get("store")) as project:
            return candidates(metavar, incomplete, context.params, project)

    return complete


def _every_value(kind: str, typed: str, given: Mapping[str, Any], project: "Project") -> list[Candidate]:
    if kind in _FIXED:
        return [(value, "") for value in _FIXED[kind]]
    match kind:
        case "METHOD":
            joined = typed[: typed.rfind("+") + 1]
            return [(joined + name, method.summary) for name, method in METHODS.items()] + list(JOINS.items())
        case "CLASSIFIER":
            return [(name, summary) for name, (_, summary) in CLASSIFIERS.items()]
        case "DATASET":
            return [(each.dataset, f"{each.images:,} photos") for each in project.datasets()]
        case "CLASS":
            chosen = [each for each in project.datasets() if given.get("dataset") in (None, each.dataset)]
            return [(name, "") for each in chosen[:1] for name in each.classes]
        case "SWEEP":
            return [(name, "in scenes.toml") for name in project.config.sweeps] + list(
                project.experiment_kinds().items()
            )
        case "RUN":
            return list(project.experiment_kinds().items()) + [
                (str(name), f"{run.method} on {run.dataset}" if run.dataset else run.method)
                for run in project.runs()
                for name in (*run.tags, None if run.trials else run.name, run.run)
                if name is not None
            ]
        case "KEY":
            method = given.get("method") or project.config.method or DEFAULT_METHOD
            settings = project.methods(method, given.get("classifier"))[0].settings
            if "=" in typed:
                return [(f"{each.key}={choice}", "") for each in settings for choice in each.choices]
            return [(f"{each.key}=", each.help) for each in settings]
    return []
